// The mouse, a pen or a finger on the stage.

import { byId } from "../shared/elements.js";
import { deletePart, insertPoint, move, reshape } from "./edits.js";
import { distance, handlesOf, withHandleAt } from "./shapes.js";
import { drawPointer } from "./stage.js";
import { draft, select, selected, shownAreas, state, update } from "./state.js";
import { clickAt } from "./tools.js";
import { onImage, pan, scenePoint, zoomBy } from "./viewport.js";

const DRAG_FROM_PX = 3;
const DOUBLE_CLICK_MS = 500;
const stage = byId("stage");
/** While a button is down: what dragging does, and what its release does. */
let gesture = null;
let spaceIsDown = false;
/** The browser sees no double click on a handle, which is drawn anew between the two. */
let lastClick = {};

export function holdSpace(isDown) {
  spaceIsDown = isDown;
}

export const isDragging = () => gesture !== null;

/** Give up the drag that is under way, and all that it has changed. */
export function cancelDrag() {
  if (!gesture) return;
  draft.cancel(gesture);
  gesture = null;
  update({ sketch: [] });
}

const client = (event) => [event.clientX, event.clientY];
const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];

function panning(event, click) {
  let last = client(event);
  return {
    drag(next) {
      pan(minus(client(next), last));
      last = client(next);
    },
    release: (_, dragged) => dragged || click?.(),
  };
}

function drawing(event) {
  const isBox = state.tool === "rectangle" || state.tool === "ellipse";
  const first = isBox && !state.sketch.length;
  if (first) clickAt(onImage(scenePoint(event)));
  return { release: (last, dragged) => (dragged || !first) && clickAt(onImage(scenePoint(last))) };
}

function editing(event) {
  const { area, shape: part, handle, after } = document.elementFromPoint(...client(event)).dataset;
  const [start, editor] = [scenePoint(event), {}];
  if (area) {
    const shown = shownAreas()[area];
    select(shown.owner, shown.area.name, Number(part));
  } else if (after) {
    insertPoint(Number(after), editor);
  } else if (handle) {
    update({ selection: { ...state.selection, handle: Number(handle) } });
  } else {
    return panning(event, () => update({ selection: null }));
  }
  const [{ shape }, held] = [selected(), state.selection.handle];
  if (shape.mask) return panning(event);
  editor.drag = (next) => {
    const offset = minus(scenePoint(next), start);
    if (held === null) move(shape, offset, editor);
    else reshape(withHandleAt(shape, held, onImage(handlesOf(shape)[held].map((value, axis) => value + offset[axis]))), editor);
  };
  editor.release = ({ timeStamp }, dragged) => {
    const isDouble = lastClick.handle === handle && timeStamp - lastClick.timeStamp < DOUBLE_CLICK_MS;
    lastClick = dragged || isDouble ? {} : { handle, timeStamp };
    if (isDouble && !dragged && handle && shape.polygon_px) deletePart();
  };
  return editor;
}

stage.addEventListener("pointerdown", (event) => {
  if (gesture) return;
  stage.focus(); // This enters a name that is being typed, before anything else is selected.
  state.byKeys = false;
  const begin = event.button !== 0 || spaceIsDown ? panning : state.tool === "select" ? editing : drawing;
  gesture = Object.assign(begin(event), { from: client(event), pointer: event.pointerId });
  stage.setPointerCapture(event.pointerId);
});

stage.addEventListener("pointermove", (event) => {
  Object.assign(state, { cursor: onImage(scenePoint(event)), byKeys: false });
  if (gesture?.pointer === event.pointerId) {
    gesture.dragged ||= distance(gesture.from, client(event)) >= DRAG_FROM_PX;
    if (gesture.dragged) gesture.drag?.(event);
  }
  drawPointer();
});

stage.addEventListener("pointerup", (event) => {
  if (gesture?.pointer !== event.pointerId) return;
  const ended = gesture;
  gesture = null;
  ended.release?.(event, ended.dragged);
});

stage.addEventListener("pointercancel", cancelDrag);
stage.addEventListener("pointerleave", () => {
  if (!state.byKeys) state.cursor = null;
  drawPointer();
});
// The browser's own handling would take the focus back from a new area's name.
for (const type of ["mousedown", "contextmenu"]) stage.addEventListener(type, (event) => event.preventDefault());

stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const far = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    zoomBy(Math.exp(-far / 500), scenePoint(event));
  },
  { passive: false },
);
