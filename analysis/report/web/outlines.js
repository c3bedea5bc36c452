// Where areas are in a clip's frame. The Review page of `gazelab open` imports this too.

/** The `name` and `rings` of each shape that is visible in the frame that begins at `time_s`. */
export function outlinesAt(outlines, time_s) {
  return outlines.flatMap(({ name, rings, keyframes, spans_s }) => {
    if (rings) return { name, rings };
    if (!spans_s.some(([from, to]) => from <= time_s && time_s < to)) return [];
    const next = keyframes.findIndex(([at]) => at > time_s);
    if (next <= 0) return { name, rings: keyframes.at(next)[1] };
    const [[from, before], [to, after]] = [keyframes[next - 1], keyframes[next]];
    const share = (time_s - from) / (to - from);
    const moved = (ring, other) => ring.map((corner, at) => corner.map((px, axis) => px + share * (other[at][axis] - px)));
    return { name, rings: before.map((ring, at) => moved(ring, after[at])) };
  });
}

/** For SVG, or for a Path2D. */
export const pathOf = (rings) => rings.map((ring) => `M${ring.join("L")}Z`).join("");
