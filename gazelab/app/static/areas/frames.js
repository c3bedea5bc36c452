// Areas on the frames of the open clip. An area gives times, and a hand works on frames.

import { SHARED } from "./draft.js";
import { appearing, firstKeyframe, hasKeyframes, isVisibleAt, spansOf, standing, withKeyframes, withSpans } from "./motion.js";
import { endOf, frameNow, inMicroseconds, now, state } from "./state.js";

/** A frame's start as a file holds it. After the last frame comes the clip's end. */
export const timeOf = (frame) => inMicroseconds(state.clip.times_s[frame] ?? state.clip.duration_s);

/**
 * A keyframe may lie between two frames, as one from a table or from another modality does. Those
 * past the clip's end are on the frame after the last, so that no edit of the last one takes them.
 */
export function nearestFrame(time_s) {
  const frame = state.clip.frameAt(time_s);
  return timeOf(frame + 1) - time_s < time_s - timeOf(frame) ? frame + 1 : frame;
}

/** From the first frame of a range to its last, both included. */
export function keyframesOn(area, [first, last]) {
  if (!hasKeyframes(area)) return [];
  return area.keyframes.slice(...[first, last + 1].map((frame) => firstKeyframe(area, (time_s) => nearestFrame(time_s) >= frame)));
}

/** The one that an edit on this frame replaces. */
export function keyframeOn(area, frame) {
  const away = ({ time_s }) => Math.abs(time_s - timeOf(frame));
  return keyframesOn(area, [frame, frame]).sort((a, b) => away(a) - away(b))[0];
}

/** The first frame in which an area is visible. */
export function firstFrameOf(area) {
  const frame = state.clip.frameAt(spansOf(area)[0][0]);
  return isVisibleAt(area, state.clip.times_s[frame]) ? frame : Math.min(frame + 1, state.clip.frames - 1);
}

/** With the area appearing at the playhead. A new span lasts to a keyframe that is still to come. */
export function spansFromHere({ owner, area }) {
  const last = keyframesOn(area, [frameNow() + 1, Infinity]).at(-1);
  return appearing(spansOf(area), timeOf(frameNow()), last ? timeOf(nearestFrame(last.time_s) + 1) : endOf(owner));
}

/**
 * The area with these shapes at the playhead. One that stood still keeps its place on the frame in
 * which it appears. It stays still if it is shared, or edited on the clip's first frame.
 */
export function withShapesHere({ owner, area }, shapes) {
  const frame = frameNow();
  if (!hasKeyframes(area) && (frame === 0 || owner === SHARED)) return { ...area, keyframes: standing(shapes) };
  const before = hasKeyframes(area) ? area : { ...area, keyframes: [{ ...area.keyframes[0], time_s: timeOf(firstFrameOf(area)) }] };
  const replaced = keyframeOn(before, frame);
  const placed = withKeyframes(before, [{ time_s: timeOf(frame), shapes }], replaced ? [replaced] : []);
  // Whoever puts an area on a new frame sees its object there.
  return replaced || isVisibleAt(area, now()) ? placed : withSpans(placed, spansFromHere({ owner, area }), endOf(owner));
}

export const pickedKeyframes = (area) => (state.clip && state.selection?.picked ? keyframesOn(area, state.selection.picked) : []);
