// What can be done to the selected area's keyframes and to when it is visible. Each is one undo.

import { showNotice } from "../shared/notices.js";
import { replaceSelected } from "./edits.js";
import { firstFrameOf, keyframeOn, keyframesOn, nearestFrame, pickedKeyframes, spansFromHere, timeOf } from "./frames.js";
import { TIE_S, disappearing, firstKeyframe, hasKeyframes, hasMask, shapesAt, spansOf, standing, withKeyframes, withSpans } from "./motion.js";
import { seek } from "./playhead.js";
import { clamp, rounded } from "./shapes.js";
import { allAreas, counted, endOf, frameNow, inMicroseconds, now, selected, state } from "./state.js";

/** An action on the selected area, which does nothing where there is no clip or no selection. */
const timed = (action) => (...given) => state.clip && state.selection && action(selected(), ...given);

const picking = (picked) => ({ selection: { ...state.selection, picked } });
const shapesNow = (area) => shapesAt(area, now()).map(rounded);

function drop(area, keyframes) {
  const rest = withKeyframes(area, [], keyframes);
  replaceSelected(rest.keyframes.length ? rest : { ...area, keyframes: standing(shapesNow(area)) }, picking(null));
}

export const toggleKeyframe = timed(({ area }) => {
  const here = keyframesOn(area, [frameNow(), frameNow()]);
  if (here.length) drop(area, here);
  else if (hasMask(area)) showNotice("A mask cannot move. It can appear and disappear.");
  else replaceSelected(withKeyframes(area, [{ time_s: timeOf(frameNow()), shapes: shapesNow(area) }]), picking(null));
});

export const deletePicked = timed(({ area }) => {
  const picked = pickedKeyframes(area);
  if (!picked.length) return;
  drop(area, picked);
  showNotice(`Deleted ${counted(picked.length, "keyframe")}.`);
});

export const holdStill = timed(({ area }) => drop(area, area.keyframes));

/**
 * Move the keyframes on a range of frames, of the area as it was when the gesture began. They stop
 * short of their neighbours, so that none is lost.
 */
export function shiftKeyframes(area, [first, last], frames, gesture) {
  const moving = keyframesOn(area, [first, last]);
  if (!moving.length) return;
  const index = area.keyframes.indexOf(moving[0]);
  const frameOf = (keyframe, otherwise) => (keyframe ? nearestFrame(keyframe.time_s) : otherwise);
  const [from, to] = [frameOf(moving[0]), frameOf(moving.at(-1))];
  const far = clamp(frames, frameOf(area.keyframes[index - 1], -1) + 1 - from, frameOf(area.keyframes[index + moving.length], state.clip.frames) - 1 - to);
  // Each goes by frames, as their lengths may differ, and keeps its distance from its frame's start.
  const shifted = moving.map(({ time_s, shapes }) => {
    const frame = nearestFrame(time_s);
    return { time_s: Math.max(inMicroseconds(timeOf(frame + far) + time_s - timeOf(frame)), 0), shapes };
  });
  const changes = { ...picking([from + far, to + far]), time_s: state.clip.times_s[from + far] };
  replaceSelected(far ? withKeyframes(area, shifted, moving) : area, changes, gesture);
}

export const nudgeKeyframes = timed(({ area }, frames) => shiftKeyframes(area, state.selection.picked ?? [frameNow(), frameNow()], frames));

/** From those that are picked, or else from the keyframe before the playhead, to the playhead. */
export const pickToHere = timed(({ area }) => {
  const before = keyframesOn(area, [0, frameNow()]).at(-1);
  const ends = [frameNow(), ...(state.selection.picked ?? (before ? [nearestFrame(before.time_s)] : []))];
  seek(frameNow(), picking([Math.min(...ends), Math.max(...ends)]));
});

/** The frame of the next or previous keyframe of the selected area, or else of any. */
export function frameOfKeyframe(direction) {
  const areas = (state.selection ? [selected()] : allAreas()).map(({ area }) => area).filter(hasKeyframes);
  const here = frameNow();
  const frames = areas.flatMap((area) => {
    const next = firstKeyframe(area, (time_s) => nearestFrame(time_s) + (direction < 0) > here);
    const keyframe = area.keyframes[direction < 0 ? next - 1 : next];
    return keyframe ? nearestFrame(keyframe.time_s) : [];
  }).filter((frame) => frame < state.clip.frames);
  return frames.length ? direction * Math.min(...frames.map((frame) => direction * frame)) : null;
}

export function jumpToKeyframe(direction) {
  const frame = state.clip && frameOfKeyframe(direction);
  if (frame !== null) seek(frame);
}

/** If the area is not visible now, go to where it first is. */
export const seekVisible = timed(({ area, visible }) => visible || seek(firstFrameOf(area)));

function setSpans({ owner, area }, spans, changes, gesture) {
  const changed = withSpans(area, spans, endOf(owner));
  if (changed.visible_s?.length !== 0) replaceSelected(changed, changes, gesture);
  else showNotice("The area would never be visible. Go to a later frame, or delete the area.");
}

export const appearHere = timed((shown) => setSpans(shown, spansFromHere(shown)));

export const disappearHere = timed((shown) => setSpans(shown, disappearing(spansOf(shown.area), timeOf(frameNow()))));

export const showThroughout = timed((shown) => setSpans(shown, [[0, Infinity]]));

/** Put the start (0) or the end (1) of a span at a frame's start. A frame of the span stays. */
export function moveEdge(shown, index, side, frame, gesture) {
  const spans = spansOf(shown.area);
  const [from, to] = spans[index].map((time_s) => Math.min(time_s, state.clip.duration_s));
  const edge = side ? clamp(frame, state.clip.frameAt(from + TIE_S) + 1, state.clip.frames) : clamp(frame, 0, state.clip.frameAt(to - 2 * TIE_S));
  const time_s = state.clip.times_s[edge - side]; // The first or the last frame in which it is seen.
  setSpans(shown, spans.with(index, spans[index].with(side, timeOf(edge))), { time_s }, gesture);
}

export const isOnKeyframe = ({ area }) => Boolean(state.clip && keyframeOn(area, frameNow()));
