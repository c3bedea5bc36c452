// Zoom and pan: where the scene's pixels lie on the stage.

import { byId } from "../shared/elements.js";
import { clamp } from "./shapes.js";
import { scene, state, update } from "./state.js";

const PADDING_PX = 16;
const MOST_ZOOM = 40;
const stage = byId("stage");
/** A view that the user chose: the scene's id, the zoom, and the point in the stage's middle. */
let chosen = null;
let size = [1, 1];

new ResizeObserver(([{ contentRect }]) => {
  size = [contentRect.width, contentRect.height];
  if (state.scene !== null) update();
}).observe(stage);

function wholeScene() {
  const { width_px, height_px } = scene();
  const room = size.map((length) => Math.max(length - 2 * PADDING_PX, 1));
  return { zoom: Math.min(room[0] / width_px, room[1] / height_px), middle: [width_px / 2, height_px / 2] };
}

export const view = () => (chosen?.scene === state.scene ? chosen : wholeScene());

/** The function from a point in the scene to one on the stage, for the view as it is now. */
export function placing() {
  const { zoom, middle } = view();
  return (point) => point.map((value, axis) => (value - middle[axis]) * zoom + size[axis] / 2);
}

export function scenePoint({ clientX, clientY }) {
  const [{ left, top }, { zoom, middle }] = [stage.getBoundingClientRect(), view()];
  return [clientX - left, clientY - top].map((value, axis) => (value - size[axis] / 2) / zoom + middle[axis]);
}

export const onImage = ([x, y]) => [clamp(x, 0, scene().width_px), clamp(y, 0, scene().height_px)];

function look(zoom, middle) {
  chosen = { scene: state.scene, zoom, middle: onImage(middle) };
  update();
}

export function fit() {
  chosen = null;
  update();
}

/** The `anchor` stays where it is on the stage. */
export function zoomBy(factor, anchor = view().middle) {
  const [{ zoom: before, middle }, whole] = [view(), wholeScene().zoom];
  const zoom = clamp(before * factor, Math.min(whole / 2, 1), Math.max(MOST_ZOOM, whole));
  look(zoom, anchor.map((value, axis) => value + ((middle[axis] - value) * before) / zoom));
}

/** Move the picture by so many of the stage's pixels. */
export function pan(offset) {
  const { zoom, middle } = view();
  look(zoom, middle.map((value, axis) => value - offset[axis] / zoom));
}

/** Pan no farther than it takes to have a point in sight. */
export function reveal(point) {
  const offset = placing()(point).map((value, axis) => clamp(value, 0, size[axis]) - value);
  if (offset.some(Boolean)) pan(offset.map((far) => far + Math.sign(far) * PADDING_PX));
}
