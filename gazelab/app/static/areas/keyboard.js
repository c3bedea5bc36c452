// The keys. The dialog in areas.html lists them.

import { byId } from "../shared/elements.js";
import { openCopyDialog } from "./copy_dialog.js";
import { deletePart, insertPoint, move, redo, reshape, selectNext, undo } from "./edits.js";
import { cancelDrag, holdSpace, isDragging } from "./pointer.js";
import { save } from "./saving.js";
import { stepScene } from "./scene_list.js";
import { boxOf, handlesOf, midpoint, withHandleAt } from "./shapes.js";
import { selected, state, update } from "./state.js";
import { chooseTool, clickAt, closePolygon, editField, takeNextProposal } from "./tools.js";
import { fit, onImage, pan, reveal, view, zoomBy } from "./viewport.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN_PX = 40;
const stage = byId("stage");
/** A key that is held down is one step to undo. */
let gesture = {};

function arrow(direction, event) {
  const step = direction.map((sign) => sign * (event.shiftKey ? 10 : 1));
  const stepped = (point) => onImage(point.map((value, axis) => value + step[axis]));
  const [shape, handle] = [selected()?.shape, state.selection?.handle];
  if (!event.repeat) gesture = {};
  if (state.tool !== "select") {
    update({ cursor: stepped((state.cursor ?? view().middle).map(Math.round)), byKeys: true });
    reveal(state.cursor);
  } else if (!shape || shape.mask) {
    pan(step.map((far) => -far * PAN_PX));
  } else if (handle === null) {
    move(shape, step, gesture);
  } else {
    reshape(withHandleAt(shape, handle, stepped(handlesOf(shape)[handle])), gesture);
  }
}

/** The selected handle, or the selected shape's middle. */
function selectedPoint() {
  const shape = selected()?.shape;
  if (!shape || shape.mask) return undefined;
  return handlesOf(shape)[state.selection.handle] ?? midpoint(boxOf(shape).slice(0, 2), boxOf(shape).slice(2));
}

function revealSelection() {
  if (selectedPoint()) reveal(selectedPoint());
}

function nextHandle(step) {
  const count = state.selection ? handlesOf(selected().shape).length : 0;
  if (!count) return;
  const handle = ((state.selection.handle ?? (step > 0 ? -1 : 0)) + step + count) % count;
  update({ tool: "select", selection: { ...state.selection, handle } });
  revealSelection();
}

function escape() {
  if (state.sketch.length) update({ sketch: [] });
  else if (state.tool !== "select") chooseTool("select");
  else update({ selection: state.selection?.handle == null ? null : { ...state.selection, handle: null } });
}

const erase = () => (state.sketch.length ? undo() : deletePart());
const zoom = (factor) => () => zoomBy(factor, selectedPoint() ?? (state.byKeys ? state.cursor : null) ?? undefined);
const direction = (event) => (event.shiftKey ? -1 : 1);

/** These work wherever no text is being typed, and bring the focus to the stage. */
const ANYWHERE = new Map(Object.entries({
  v: () => chooseTool("select"),
  r: () => chooseTool("rectangle"),
  e: () => chooseTool("ellipse"),
  p: () => chooseTool("polygon_px"),
  o: () => chooseTool("proposal"),
  n(event) {
    selectNext(direction(event));
    revealSelection();
  },
  h: (event) => nextHandle(direction(event)),
  i: () => insertPoint(state.selection?.handle ?? 0),
  t: () => editField("tags"),
  f2: () => editField("name"),
  c: openCopyDialog,
  x: takeNextProposal,
  m: () => byId("show-margin").click(),
  g: () => byId("show-gaze").click(),
  "?": () => byId("show-keys").click(),
  "+": zoom(1.25),
  "=": zoom(1.25),
  "-": zoom(0.8),
  0: fit,
  pageup: () => stepScene(-1),
  pagedown: () => stepScene(1),
  delete: erase,
  backspace: erase,
  escape,
}));

function onStage(event) {
  if (event.key in ARROWS) arrow(ARROWS[event.key], event);
  else if (event.key === "Enter") state.sketch.length ? closePolygon() : editField("name");
  else if (event.key !== " ") return;
  else if (state.byKeys && state.cursor && state.tool !== "select") event.repeat || clickAt(state.cursor);
  else holdSpace(true);
  event.preventDefault();
}

function actionOf(event) {
  const [key, field] = [event.key.toLowerCase(), event.target.closest("input:not([type=checkbox], [type=radio])")];
  if (event.altKey) return undefined;
  if (!(event.ctrlKey || event.metaKey)) return field ? undefined : ANYWHERE.get(key);
  if (key === "s") return save;
  if (field && field.value !== field.defaultValue) return undefined; // The field undoes its own typing.
  if (key === "z" || key === "y") return key === "y" || event.shiftKey ? redo : undo;
  return undefined;
}

addEventListener("keydown", (event) => {
  if (state.scene === null || !event.key || document.querySelector("dialog[open]")) return;
  if (isDragging()) {
    if (event.key === "Escape") cancelDrag();
    return;
  }
  const action = actionOf(event);
  if (action) {
    event.preventDefault();
    stage.focus();
    action(event);
  } else if (event.target === stage && !event.altKey) {
    onStage(event);
  }
});
addEventListener("keyup", (event) => event.key === " " && holdSpace(false));
addEventListener("blur", () => holdSpace(false));
