// Which stretch of the clip the timeline shows, and where a time lies on it.

import { clamp } from "./shapes.js";
import { now, state, update } from "./state.js";

const FEWEST_FRAMES = 8;
/** `left` and `right` are in the timeline's pixels. `zoom` is 1 for the whole clip. */
export const axis = { left: 0, right: 1, from_s: 0, zoom: 1 };
let followed = {};

export const length_s = () => state.clip.duration_s / axis.zoom;
export const xOf = (time_s) => axis.left + ((time_s - axis.from_s) / length_s()) * (axis.right - axis.left);
export const timeAt = (x) => axis.from_s + ((x - axis.left) / (axis.right - axis.left)) * length_s();
export const mostZoom = () => Math.max(state.clip.frames / FEWEST_FRAMES, 1);

function startAt(from_s) {
  axis.from_s = clamp(from_s, 0, state.clip.duration_s - length_s());
}

export function scrollTo(from_s) {
  startAt(from_s);
  update();
}

/** The `anchor_s` stays where it is. */
export function zoomTime(factor, anchor_s = now()) {
  const before = axis.zoom;
  axis.zoom = clamp(before * factor, 1, mostZoom());
  scrollTo(anchor_s - ((anchor_s - axis.from_s) * before) / axis.zoom);
}

/** Turn the page when the playhead has left it. Another scene is shown whole. */
export function followPlayhead() {
  if (followed.scene !== state.scene) axis.zoom = 1;
  const share = (now() - axis.from_s) / length_s();
  const hasLeft = followed.time_s !== now() && (share < 0 || share > 1);
  startAt(hasLeft ? now() - length_s() * (share < 0 ? 0.9 : 0.1) : axis.from_s);
  followed = { scene: state.scene, time_s: now() };
}

/** As 1:05.25, or as 5.25 within the first minute. */
export function clock(time_s, digits) {
  const whole_s = Number(time_s.toFixed(digits));
  const seconds = (whole_s % 60).toFixed(digits);
  return whole_s < 60 ? seconds : `${Math.floor(whole_s / 60)}:${seconds.padStart(digits ? digits + 3 : 2, "0")}`;
}
