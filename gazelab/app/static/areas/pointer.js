// The mouse, a pen or a finger on the stage, and the following of a drag anywhere.

import { byId } from "../shared/elements.js";
import { canReshape, deletePart, editedTogether, insertPoint, move, reshape } from "./edits.js";
import { stopAtPicture, togglePlaying } from "./playhead.js";
import { distance, handlesOf, withHandleAt } from "./shapes.js";
import { drawPointer } from "./stage.js";
import { allAreas, draft, isSelected, selected, state, update } from "./state.js";
import { clickAt } from "./tools.js";
import { onImage, pan, scenePoint, zoomBy } from "./viewport.js";

const DRAG_FROM_PX = 3;
const DOUBLE_CLICK_MS = 500;
const stage = byId("stage");
/** While a button is down: what dragging does, and what its release does. */
let gesture = null;
/** While Space is down: whether it has served to pan. */
let space = null;
/** The browser sees no double click on a handle, which is drawn anew between the two. */
let lastClick = {};

export function pressSpace() {
  space ??= { hasPanned: false };
}

/** A tap of Space plays or stops the clip. */
export function releaseSpace(isTap) {
  if (isTap && space && !space.hasPanned) togglePlaying();
  space = null;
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
    const shown = allAreas()[area];
    const picked = isSelected(shown) && editedTogether(shown.area).length ? state.selection.picked : null;
    update({ selection: { owner: shown.owner, name: shown.area.name, shape: Number(part), handle: null, picked } });
  } else if (after) {
    insertPoint(Number(after), editor);
  } else if (handle) {
    update({ selection: { ...state.selection, handle: Number(handle) } });
  } else {
    return panning(event, () => update({ selection: null }));
  }
  const [{ shape }, held] = [selected(), state.selection.handle];
  if (!canReshape(selected())) return panning(event);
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

/** `begin` gives, for a press on the element, what dragging does and what the release does. */
export function followDrags(element, begin) {
  element.addEventListener("pointerdown", (event) => {
    if (gesture) return;
    gesture = Object.assign(begin(event), { from: client(event), pointer: event.pointerId });
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (gesture?.pointer !== event.pointerId) return;
    gesture.dragged ||= distance(gesture.from, client(event)) >= DRAG_FROM_PX;
    if (gesture.dragged) gesture.drag?.(event);
  });
  element.addEventListener("pointerup", (event) => {
    if (gesture?.pointer !== event.pointerId) return;
    const ended = gesture;
    gesture = null;
    ended.release?.(event, ended.dragged);
  });
  element.addEventListener("pointercancel", cancelDrag);
  // The browser's own handling would take the focus back from a new area's name.
  element.addEventListener("mousedown", (event) => event.preventDefault());
}

followDrags(stage, (event) => {
  stage.focus(); // This enters a name that is being typed, before anything else is selected.
  state.byKeys = false;
  if (space) space.hasPanned = true;
  if (event.button !== 0 || space) return panning(event);
  stopAtPicture();
  return state.tool === "select" ? editing(event) : drawing(event);
});

stage.addEventListener("pointermove", (event) => {
  Object.assign(state, { cursor: onImage(scenePoint(event)), byKeys: false });
  drawPointer();
});
stage.addEventListener("pointerleave", () => {
  if (!state.byKeys) state.cursor = null;
  drawPointer();
});
stage.addEventListener("contextmenu", (event) => event.preventDefault());

stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const far = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    zoomBy(Math.exp(-far / 500), scenePoint(event));
  },
  { passive: false },
);
