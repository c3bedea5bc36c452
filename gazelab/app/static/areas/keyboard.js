// The keys. The dialog in areas.html lists them.

import { byId } from "../shared/elements.js";
import { openCopyDialog } from "./copy_dialog.js";
import { canReshape, deletePart, insertPoint, move, redo, reshape, selectNext, undo } from "./edits.js";
import { seek, step as stepFrames, togglePlaying } from "./playhead.js";
import { cancelDrag, isDragging, pressSpace, releaseSpace } from "./pointer.js";
import { save } from "./saving.js";
import { stepScene } from "./scene_list.js";
import { handlesOf, middleOf, withHandleAt } from "./shapes.js";
import { allAreas, isSelected, select, selected, state, update } from "./state.js";
import { zoomTime } from "./time_axis.js";
import { appearHere, deletePicked, disappearHere, jumpToKeyframe, nudgeKeyframes, pickToHere, toggleKeyframe } from "./time_edits.js";
import { chooseTool, clickAt, closePolygon, editField, takeNextProposal } from "./tools.js";
import { fit, onImage, pan, reveal, view, zoomBy } from "./viewport.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN_PX = 40;
const FIELDS = "input:not([type=checkbox], [type=radio])";
const [stage, tracks] = [byId("stage"), byId("tracks")];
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
  } else if (!shape || !canReshape(selected())) {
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
  return handlesOf(shape)[state.selection.handle] ?? middleOf(shape);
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
  else if (state.selection?.picked) update({ selection: { ...state.selection, picked: null } });
  else update({ selection: state.selection?.handle == null ? null : { ...state.selection, handle: null } });
}

function erase() {
  if (state.sketch.length) undo();
  else if (state.selection?.picked && state.selection.handle === null) deletePicked();
  else deletePart();
}

function selectRow(step) {
  const rows = allAreas();
  const row = rows[rows.findIndex(isSelected) + step];
  if (row) select(row.owner, row.area.name);
}

const toKeyframe = (way) => (event) => (event.shiftKey ? nudgeKeyframes(way) : jumpToKeyframe(way));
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

/** These work in a clip, wherever no text is being typed. */
const IN_CLIP = new Map(Object.entries({
  ",": () => stepFrames(-1),
  ".": () => stepFrames(1),
  "<": () => stepFrames(-10),
  ">": () => stepFrames(10),
  home: () => seek(0),
  end: () => seek(Infinity),
  j: toKeyframe(-1),
  l: toKeyframe(1),
  k: (event) => (event.shiftKey ? pickToHere() : toggleKeyframe()),
  a: () => appearHere(),
  d: () => disappearHere(),
}));

/** These come first while the timeline has the focus. */
const ON_TIMELINE = new Map(Object.entries({
  arrowleft: (event) => stepFrames(event.shiftKey ? -10 : -1),
  arrowright: (event) => stepFrames(event.shiftKey ? 10 : 1),
  arrowup: () => selectRow(-1),
  arrowdown: () => selectRow(1),
  " ": (event) => event.repeat || togglePlaying(),
  enter: () => editField("name"),
  "+": () => zoomTime(2),
  "=": () => zoomTime(2),
  "-": () => zoomTime(0.5),
  0: () => zoomTime(0),
}));

function timeActionOf(event) {
  if (!state.clip || event.altKey || event.ctrlKey || event.metaKey || event.target.closest(`${FIELDS}, select`)) return undefined;
  const key = event.key.toLowerCase();
  return (event.target === tracks && ON_TIMELINE.get(key)) || IN_CLIP.get(key);
}

function onStage(event) {
  if (event.key in ARROWS) arrow(ARROWS[event.key], event);
  else if (event.key === "Enter") state.sketch.length ? closePolygon() : editField("name");
  else if (event.key !== " ") return;
  else if (state.byKeys && state.cursor && state.tool !== "select") event.repeat || clickAt(state.cursor);
  else pressSpace();
  event.preventDefault();
}

function actionOf(event) {
  const [key, field] = [event.key.toLowerCase(), event.target.closest(FIELDS)];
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
  const inTime = timeActionOf(event);
  const action = inTime ?? actionOf(event);
  if (action) {
    event.preventDefault();
    if (!inTime || event.target !== tracks) stage.focus();
    action(event);
  } else if (event.target === stage && !event.altKey) {
    onStage(event);
  }
});
addEventListener("keyup", (event) => event.key === " " && releaseSpace(true));
addEventListener("blur", () => releaseSpace(false));
