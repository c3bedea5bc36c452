// An area in a clip's time. `shapesAt` and `isVisibleAt` follow the library's `Area.at`.
//
// A keyframe is { time_s, shapes }, and those of one area have like shapes. An area that stands
// still has one, whose time is null. `visible_s` holds spans [from, to), or is null for always.
// No function changes its arguments.

import { between, isLike } from "./shapes.js";

/** A frame that begins this much before a time begins at it, since people round to milliseconds. */
export const TIE_S = 0.00055;

export const hasKeyframes = (area) => area.keyframes[0].time_s !== null;

export const dependsOnTime = (area) => hasKeyframes(area) || area.visible_s !== null;

export const standing = (shapes) => [{ time_s: null, shapes }];

/** What kinds of shapes an area has is the same at every time. */
export const firstShapes = (area) => area.keyframes[0].shapes;

export const hasMask = (area) => firstShapes(area).some((shape) => shape.mask);

export const spansOf = (area) => area.visible_s ?? [[0, Infinity]];

export const isVisibleAt = (area, time_s) => spansOf(area).some(([from, to]) => from <= time_s + TIE_S && time_s + TIE_S < to);

/** The index of the first keyframe that passes a test, which all later ones pass too. */
export function firstKeyframe({ keyframes }, passes) {
  let [low, high] = [0, keyframes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(keyframes[middle].time_s)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Before its first keyframe and after its last, an area stays where that one is. */
export function shapesAt(area, time_s) {
  const next = firstKeyframe(area, (each) => each > time_s);
  const [from, to] = [area.keyframes[next - 1], area.keyframes[next]];
  if (!from || !to) return (from ?? to).shapes;
  const share = (time_s - from.time_s) / (to.time_s - from.time_s);
  return from.shapes.map((shape, part) => between(shape, to.shapes[part], share));
}

/** With the same change to the shapes of every keyframe. */
export const throughout = (area, change) => ({
  ...area,
  keyframes: area.keyframes.map((keyframe) => ({ ...keyframe, shapes: change(keyframe.shapes, keyframe.time_s) })),
});

export const withEachShape = (area, change) => throughout(area, (shapes) => shapes.map((shape) => change(shape)));

/** With these keyframes, in place of the `dropped` and of any at their times. */
export function withKeyframes(area, added, dropped = []) {
  const gone = new Set([null, ...[...added, ...dropped].map(({ time_s }) => time_s)]);
  const kept = area.keyframes.filter(({ time_s }) => !gone.has(time_s));
  return { ...area, keyframes: [...kept, ...added].sort((a, b) => a.time_s - b.time_s) };
}

/** Spans that touch become one, and empty ones go. */
export function withSpans(area, spans, end_s) {
  const visible_s = [];
  for (const [from, to] of spans.toSorted((a, b) => a[0] - b[0])) {
    const [last, until] = [visible_s.at(-1), to === Infinity ? end_s : to];
    if (until <= from + TIE_S) continue;
    if (last && from <= last[1] + TIE_S) last[1] = Math.max(last[1], until);
    else visible_s.push([from, until]);
  }
  return { ...area, visible_s: visible_s[0]?.[0] <= 0 && visible_s[0][1] + TIE_S >= end_s ? null : visible_s };
}

/** The spans, of which the one around this time, or else the next or a new one, begins now. */
export function appearing(spans, time_s, end_s) {
  const index = spans.findIndex(([, to]) => to > time_s + TIE_S);
  return index < 0 ? [...spans, [time_s, end_s]] : spans.with(index, [time_s, spans[index][1]]);
}

/** The spans, of which the one around this time, or else the one before, ends now. */
export function disappearing(spans, time_s) {
  const index = spans.findLastIndex(([from]) => from <= time_s + TIE_S);
  return index < 0 ? spans : spans.with(index, [spans[index][0], time_s]);
}

/** For a clip of another length, or null if a keyframe or every span would lie past its end. */
export function fittedInTime(area, from_s, onto_s) {
  if (!dependsOnTime(area) || from_s === onto_s) return area;
  if (!onto_s || area.keyframes.at(-1).time_s > onto_s) return null;
  const fitted = withSpans(area, spansOf(area).map(([from, to]) => [from, to + TIE_S >= from_s ? onto_s : Math.min(to, onto_s)]), onto_s);
  return fitted.visible_s?.length === 0 ? null : fitted;
}

/** One area of both areas' shapes, each moving as before. Null unless they are visible together. */
export function sideBySide(a, b) {
  if (String(spansOf(a)) !== String(spansOf(b))) return null;
  const times = [...new Set([a, b].filter(hasKeyframes).flatMap(({ keyframes }) => keyframes.map(({ time_s }) => time_s)))];
  if (times.length && (hasMask(a) || hasMask(b))) return null;
  const keyframes = (times.length ? times : [null]).map((time_s) => ({ time_s, shapes: [...shapesAt(a, time_s), ...shapesAt(b, time_s)] }));
  return { ...a, keyframes: keyframes.sort((p, q) => p.time_s - q.time_s) };
}

/** One area that is first the one and then the other. Null unless they are alike, and take turns. */
export function oneAfterTheOther(a, b, end_s) {
  const [first, second] = spansOf(a)[0][0] < spansOf(b)[0][0] ? [a, b] : [b, a];
  const [ends_s, begins_s] = [spansOf(first).at(-1)[1], spansOf(second)[0][0]];
  const isAlike = firstShapes(a).length === firstShapes(b).length && firstShapes(a).every((shape, part) => isLike(shape, firstShapes(b)[part]));
  if (ends_s > begins_s + TIE_S || !isAlike) return null;
  // A keyframe on each side of the change keeps both on their own paths for as long as they are seen.
  const edge = (area, time_s) => ({ time_s, shapes: shapesAt(area, time_s) });
  const before = (far_s) => Math.max(Number((begins_s - far_s).toFixed(6)), 0);
  const [last_s, next_s] = [Math.min(ends_s, before(0.002)), before(0.001)]; // Earlier than any tie.
  const keyframes = [
    ...first.keyframes.filter(({ time_s }) => time_s !== null && time_s < last_s),
    edge(first, last_s),
    edge(second, next_s),
    ...second.keyframes.filter(({ time_s }) => time_s > next_s),
  ];
  return withSpans({ ...a, keyframes }, [...spansOf(a), ...spansOf(b)], end_s);
}
