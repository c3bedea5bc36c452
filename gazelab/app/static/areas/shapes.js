// Shapes as scenes.yaml gives them, and what a hand does to them. A point is [x, y], and a box is
// [left, top, right, bottom]. No function changes its arguments.

export const kindOf = (shape) => Object.keys(shape)[0];

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export const midpoint = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const boxAround = (points) =>
  points.reduce(
    ([left, top, right, bottom], [x, y]) => [Math.min(left, x), Math.min(top, y), Math.max(right, x), Math.max(bottom, y)],
    [Infinity, Infinity, -Infinity, -Infinity],
  );

/** A polygon's points, or two opposite corners. A mask has none. */
function pointsOf(shape) {
  const box = shape.rectangle ?? shape.ellipse;
  if (!box) return shape.polygon_px ?? [];
  return [[box.left_px, box.top_px], [box.left_px + box.width_px, box.top_px + box.height_px]];
}

export const boxOf = (shape) => boxAround(pointsOf(shape));

const tidy = (value) => Math.round(value * 1e6) / 1e6;

/** The shape of this kind through these points. A box keeps what else is known of the `former`. */
export function shapeFrom(kind, points, former = {}) {
  if (kind === "polygon_px") return { polygon_px: points.map((point) => point.map(tidy)) };
  const [left, top, right, bottom] = boxAround(points);
  const [left_px, top_px, width_px, height_px] = [left, top, right - left, bottom - top].map(tidy);
  return { [kind]: { ...former[kind], left_px, top_px, width_px, height_px } };
}

export const mapped = (shape, place) =>
  shape.mask ? shape : shapeFrom(kindOf(shape), pointsOf(shape).map(place), shape);

export const isLike = (a, b) => !a.mask && kindOf(a) === kindOf(b) && pointsOf(a).length === pointsOf(b).length;

/** A share of the way from one shape to a like one. */
export function between(from, to, share) {
  const ends = pointsOf(to);
  return mapped(from, (point, index) => point.map((value, axis) => value + share * (ends[index][axis] - value)));
}

/** The function that changes a like shape as `before` was changed into `after`. */
export function changeFrom(before, after) {
  const starts = pointsOf(before);
  const offsets = pointsOf(after).map((point, index) => point.map((value, axis) => Math.round((value - starts[index][axis]) * 10) / 10));
  return (shape) => mapped(shape, (point, index) => point.map((value, axis) => value + offsets[index][axis]));
}

export const middleOf = (shape) => midpoint(boxOf(shape).slice(0, 2), boxOf(shape).slice(2));

export const moved = (shape, [across, down]) => mapped(shape, ([x, y]) => [x + across, y + down]);

/** From one frame of `width_px` and `height_px` onto another. */
export const stretched = (shape, from, onto) =>
  mapped(shape, ([x, y]) => [(x * onto.width_px) / from.width_px, (y * onto.height_px) / from.height_px]);

/** To a tenth of a pixel, as more digits would only clutter the list of scenes. */
export const rounded = (shape) => mapped(shape, (point) => point.map((value) => Math.round(value * 10) / 10));

export function fitted(shape, [left, top, right, bottom]) {
  const [x0, y0, x1, y1] = boxOf(shape);
  return mapped(shape, ([x, y]) => [
    left + ((x - x0) / (x1 - x0 || 1)) * (right - left),
    top + ((y - y0) / (y1 - y0 || 1)) * (bottom - top),
  ]);
}

export function hasExtent(shape, least) {
  const [left, top, right, bottom] = boxOf(shape);
  return right - left >= least && bottom - top >= least;
}

// Where a box's handles lie, clockwise, in shares of its width and height.
const BOX_HANDLES = [[0, 0], [0.5, 0], [1, 0], [1, 0.5], [1, 1], [0.5, 1], [0, 1], [0, 0.5]];

export function handlesOf(shape) {
  if (shape.mask || shape.polygon_px) return pointsOf(shape);
  const [left, top, right, bottom] = boxOf(shape);
  return BOX_HANDLES.map(([u, v]) => [left + u * (right - left), top + v * (bottom - top)]);
}

export function withHandleAt(shape, handle, point) {
  if (shape.polygon_px) return { polygon_px: shape.polygon_px.with(handle, point) };
  const corners = pointsOf(shape);
  BOX_HANDLES[handle].forEach((share, axis) => {
    if (share !== 0.5) corners[share][axis] = point[axis];
  });
  return shapeFrom(kindOf(shape), corners, shape);
}

export function withPointAfter({ polygon_px: points }, index) {
  const added = midpoint(points[index], points[(index + 1) % points.length]);
  return shapeFrom("polygon_px", points.toSpliced(index + 1, 0, added));
}
