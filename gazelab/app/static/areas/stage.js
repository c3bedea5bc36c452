// Drawing the scene: its image, the gaze, and over them the areas in the stage's own pixels.

import { byId, fill, svgElement as svg } from "../shared/elements.js";
import { showError } from "../shared/notices.js";
import { imageAddress } from "../shared/requests.js";
import { SHARED } from "./draft.js";
import { canReshape } from "./edits.js";
import { hasKeyframes } from "./motion.js";
import { boxAround, boxOf, distance, handlesOf, kindOf, mapped, middleOf, midpoint, shapeFrom } from "./shapes.js";
import { counted, isClip, isSelected, now, onUpdate, pxPerDeg, scene, selected, shown, shownAreas, state } from "./state.js";
import { onImage, placing, view } from "./viewport.js";

const SHORTEST_SPLIT_SIDE_PX = 26;
const TRAIL_S = 1;
let pictured = null;
let dotted = null;

/** Areas are drawn for the frame that is seen, also while the next one is on its way. */
const seenAt = () => state.painted_s ?? now();

const through = (points) => `M${points.join("L")}`;

function pathOf(shape, place) {
  if (shape.mask) return (state.masks.get(shape.mask) ?? []).map((ring) => `${through(ring.map(place))}Z`).join("");
  if (shape.polygon_px) return `${through(shape.polygon_px.map(place))}Z`;
  const [left, top, right, bottom] = boxOf(mapped(shape, place));
  if (shape.rectangle) return `M${left},${top}H${right}V${bottom}H${left}Z`;
  const [arc, level] = [`A${(right - left) / 2},${(bottom - top) / 2} 0 0 1`, (top + bottom) / 2];
  return `M${left},${level}${arc} ${right},${level}${arc} ${left},${level}Z`;
}

function drawPicture(place) {
  const { id, width_px, height_px } = scene();
  const key = JSON.stringify([id, state.modality, width_px, height_px]);
  if (key !== pictured) {
    pictured = key;
    const onerror = () => showError(`The image of ${id} cannot be shown. To see why, run: gazelab check STUDY`);
    fill(byId("picture"), !isClip() && svg("image", { href: imageAddress(id, state.modality), width: width_px, height: height_px, preserveAspectRatio: "none", onerror }));
  }
  byId("world").setAttribute("transform", `translate(${place([0, 0])}) scale(${view().zoom})`);
  const [frame, [left, top]] = [byId("frame"), place([0, 0])];
  frame.hidden = state.painted_s === null;
  Object.assign(frame.style, { left: `${left}px`, top: `${top}px`, width: `${width_px * view().zoom}px`, height: `${height_px * view().zoom}px` });
  for (const each of [frame, byId("picture")]) each.classList.toggle("close", view().zoom >= 4);
}

function drawGaze() {
  const { gaze } = state;
  const found = gaze?.images?.find(([id, modality]) => id === state.scene && modality === state.modality)?.[2];
  const points = isClip() ? found?.[state.clip?.frameAt(seenAt())] : found;
  if (points !== dotted) {
    dotted = points;
    const d = points?.map((point) => `M${point}h0`).join("");
    fill(byId("fixations"), d ? [svg("path", { d }), svg("path", { d })] : []);
  }
  byId("stamp").hidden = !gaze;
  byId("stamp").textContent = !gaze?.images
    ? "Finding the fixations…"
    : `${counted(points?.length ?? 0, `${gaze.source} ${isClip() ? "viewing" : "fixation"}`)}${isClip() ? " of this frame" : ""}. Areas that are drawn around the gaze bias the results.`;
}

function drawAreas(place) {
  const pieces = shownAreas(seenAt()).flatMap((each, index) =>
    (each.visible || isSelected(each) ? each.shapes : []).map((shape, part) => {
      const points = shape.mask ? (state.masks.get(shape.mask)?.flat() ?? []) : handlesOf(shape);
      const picked = isSelected(each) && state.selection.shape === part;
      return { ...each, index, part, points, box: boxAround(points), picked, d: pathOf(shape, place), kind: each.owner === SHARED ? "shared" : "own" };
    }),
  ).filter(({ d }) => d);
  // The small ones lie on top, or those within others could not be picked.
  const extent = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
  pieces.sort((a, b) => extent(b) - extent(a));
  const margin = state.showMargin && pxPerDeg() ? state.aids.margin_deg * pxPerDeg() * view().zoom : 0;
  const [[x, y], { zoom }] = [place([0, 0]), view()];
  const image = { x, y, width: scene().width_px * zoom, height: scene().height_px * zoom };
  fill(
    byId("overlay"),
    svg("clipPath", { id: "on-image" }, svg("rect", image)),
    // A round stroke covers exactly what lies within half its width of the outline.
    state.showMargin && svg("g", { "clip-path": "url(#on-image)" }, pieces.map(({ d, kind, visible }) => visible && svg("path", { d, class: `reach ${kind}`, "stroke-width": 2 * margin }))),
    state.clip && state.selection && trail(selected(), place),
    pieces.map(({ d, kind, index, part, picked, visible }) => [
      svg("path", { d, class: "halo" }),
      svg("path", { d, class: `shape ${kind}${picked ? " picked" : ""}${visible ? "" : " absent"}`, "data-area": index, "data-shape": part }),
    ]),
    pieces.map(({ area, points, kind, visible }) => {
      const [left, top] = place(onImage(points.reduce((best, point) => (point[1] < best[1] ? point : best))));
      return svg("text", { x: left + 3, y: top < 22 ? top + 16 : top - 8, class: kind }, visible ? area.name : `${area.name} (not visible)`);
    }),
    state.tool === "select" && state.selection && !state.playing && canReshape(selected()) && handles(selected(seenAt()).shape, place),
  );
}

/** The way that the selected shape's middle takes in the frames around this one. */
function trail({ owner, area }, place) {
  if (!hasKeyframes(area)) return null;
  const [first, last] = [-TRAIL_S, TRAIL_S].map((far_s) => state.clip.frameAt(seenAt() + far_s));
  const steps = state.clip.times_s.slice(first, last + 1).map((time_s) => shown(owner, area, time_s));
  const d = steps.map(({ shapes, visible }, index) => (visible ? `${steps[index - 1]?.visible ? "L" : "M"}${place(middleOf(shapes[state.selection.shape]))}` : "")).join("");
  return d && [svg("path", { d, class: "halo" }), svg("path", { d, class: "trail" })];
}

function handles(shape, place) {
  const points = handlesOf(shape).map(place);
  const between = kindOf(shape) !== "polygon_px" ? [] : points.map((point, index) => {
    const next = points[(index + 1) % points.length];
    const [cx, cy] = midpoint(point, next);
    return distance(point, next) > SHORTEST_SPLIT_SIDE_PX && svg("circle", { cx, cy, r: 4, class: "handle between", "data-after": index });
  });
  const corners = points.map(([x, y], index) =>
    svg("rect", { x: x - 4, y: y - 4, width: 8, height: 8, rx: 1.5, class: `handle${index === state.selection.handle ? " picked" : ""}`, "data-handle": index }),
  );
  return [between, corners];
}

/** What follows the pointer. It is drawn alone when nothing else has changed. */
export function drawPointer() {
  const [{ sketch, cursor, tool, aids }, place] = [state, placing()];
  const points = cursor ? [...sketch, cursor] : sketch;
  const outline = sketch.length > 0 && (tool === "polygon_px" ? through(points.map(place)) : pathOf(shapeFrom(tool, points), place));
  const [cx, cy] = cursor ? place(cursor) : [];
  const haloed = (tag, attributes) => [svg(tag, { ...attributes, class: "halo" }), svg(tag, attributes)];
  fill(
    byId("pointer"),
    outline && haloed("path", { d: outline, class: "sketch" }),
    sketch.map(place).map(([x, y]) => svg("circle", { cx: x, cy: y, r: 3.5, class: "handle" })),
    cursor && aids?.accuracy_deg && pxPerDeg() ? haloed("circle", { cx, cy, r: aids.accuracy_deg * pxPerDeg() * view().zoom, class: "accuracy" }) : null,
    cursor && state.byKeys && tool !== "select" && haloed("path", { d: `M${cx - 12},${cy}h24M${cx},${cy - 12}v24`, class: "crosshair" }),
  );
}

onUpdate(() => {
  const place = placing();
  byId("stage").dataset.tool = state.tool;
  byId("stage").classList.toggle("busy", state.proposing);
  drawPicture(place);
  drawGaze();
  drawAreas(place);
  drawPointer();
});
