// Drawing the timeline: a ruler, and a row for each area with its spans and its keyframes.
// Only what is in sight is drawn, so the work does not grow with the clip or with its tracks.

import { byId } from "../shared/elements.js";
import { SHARED } from "./draft.js";
import { nearestFrame, timeOf } from "./frames.js";
import { firstKeyframe, hasKeyframes, isVisibleAt, spansOf } from "./motion.js";
import { clamp } from "./shapes.js";
import { allAreas, frameNow, isSelected, now, onUpdate, state } from "./state.js";
import { axis, clock, followPlayhead, length_s, timeAt, xOf } from "./time_axis.js";

export const [OVERVIEW_PX, RULER_PX, ROW_PX, EDGE_PX] = [7, 28, 22, 10];
const LABELS_APART_PX = 70;
const STEPS_S = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];
const [scroller, canvas] = [byId("tracks"), byId("tracks-canvas")];
const pen = canvas.getContext("2d");
const style = getComputedStyle(canvas);
const colours = Object.fromEntries(
  ["ink", "quiet", "line", "wash", "blue", "orange", "own-span", "shared-span", "current"].map((name) => [name, style.getPropertyValue(`--${name}`)]),
);
let revealed = null;

export const rowAt = (y) => allAreas()[Math.floor((y - RULER_PX + scroller.scrollTop) / ROW_PX)];

function box(colour, left, top, width, height) {
  pen.fillStyle = colours[colour];
  pen.fillRect(left, top, width, height);
}

function write(colour, text, x, y, weight = 400) {
  Object.assign(pen, { fillStyle: colours[colour], font: `${weight} 12px ${style.fontFamily}` });
  pen.fillText(text, x, y);
}

function within(left, right, draw) {
  pen.save();
  pen.beginPath();
  pen.rect(left, 0, right - left, scroller.clientHeight);
  pen.clip();
  draw();
  pen.restore();
}

const onAxis = (draw) => within(axis.left - EDGE_PX, axis.right + EDGE_PX, draw);
const inSight = (time_s) => clamp(xOf(Math.min(time_s, state.clip.duration_s)), 0, axis.right + EDGE_PX);

/** Keyframes that lie too close for diamonds are ticks. Of those on one pixel, one is drawn. */
function drawKeyframes(area, middle, picked) {
  const after = (x) => firstKeyframe(area, (time_s) => time_s >= timeAt(x));
  const xAt = (index) => xOf(area.keyframes[index]?.time_s ?? Infinity);
  for (let index = after(axis.left - EDGE_PX); xAt(index) < axis.right + EDGE_PX; index = Math.max(index + 1, after(xAt(index) + 2))) {
    const [x, frame] = [xAt(index), nearestFrame(area.keyframes[index].time_s)];
    const colour = picked && picked[0] <= frame && frame <= picked[1] ? "orange" : "ink";
    if (Math.min(xAt(index + 1) - x, Math.abs(x - xAt(index - 1))) < 6) {
      box(colour, Math.round(x), middle - 3, 1, 6);
      continue;
    }
    pen.fillStyle = colours[colour];
    pen.beginPath();
    for (const [across, down] of [[-5, 0], [0, -5], [5, 0], [0, 5]]) pen.lineTo(x + across, middle + down);
    pen.fill();
  }
}

function drawRow(shown, top, width) {
  const [{ area, owner }, isChosen, middle] = [shown, isSelected(shown), top + ROW_PX / 2];
  const picked = isChosen && state.selection.picked;
  if (isChosen) box("current", 0, top, width, ROW_PX);
  box("line", 0, top + ROW_PX - 0.5, width, 0.5);
  within(0, axis.left - EDGE_PX - 4, () => write(isVisibleAt(area, now()) ? "ink" : "quiet", area.name, 10, middle, isChosen ? 600 : 400));
  onAxis(() => {
    for (const span of spansOf(area)) {
      const [left, right] = span.map(inSight);
      if (right <= left) continue;
      box(owner === SHARED ? "shared-span" : "own-span", left, top + 3, Math.max(right - left, 1), ROW_PX - 6);
      if (isChosen) for (const x of [left, right]) box("blue", x - 1, top + 1, 2, ROW_PX - 2);
    }
    if (picked && picked[0] < picked[1]) {
      const [left, right] = picked.map((frame) => inSight(timeOf(frame)));
      for (const y of [top, top + ROW_PX - 2]) box("orange", left, y, right - left, 2);
    }
    if (hasKeyframes(area)) drawKeyframes(area, middle, picked);
  });
}

function drawRuler(width) {
  const { times_s, duration_s } = state.clip;
  const px_per_s = (axis.right - axis.left) / length_s();
  const step_s = STEPS_S.find((each) => each * px_per_s >= LABELS_APART_PX) ?? STEPS_S.at(-1);
  const digits = step_s < 0.1 ? 2 : step_s < 1 ? 1 : 0;
  box("wash", 0, 0, width, RULER_PX);
  box("line", 0, RULER_PX - 1, width, 1);
  write("quiet", "Time (s)", 10, 16);
  if (axis.zoom > 1) {
    const whole = axis.right - axis.left;
    box("line", axis.left, 1, whole, OVERVIEW_PX - 2);
    box("quiet", axis.left + (axis.from_s / duration_s) * whole, 1, Math.max(whole / axis.zoom, 4), OVERVIEW_PX - 2);
  }
  onAxis(() => {
    for (let tick = Math.floor(axis.from_s / step_s); tick * step_s <= axis.from_s + length_s(); tick += 1) {
      const [x, label] = [Math.round(xOf(tick * step_s)), clock(tick * step_s, digits)];
      box("quiet", x, 12, 1, RULER_PX - 12);
      if (x + pen.measureText(label).width < axis.right + EDGE_PX - 4) write("quiet", label, x + 4, 15);
    }
    if ((px_per_s * duration_s) / times_s.length < 5) return;
    for (let frame = state.clip.frameAt(axis.from_s); xOf(times_s[frame]) <= axis.right; frame += 1) box("quiet", Math.round(xOf(times_s[frame])), RULER_PX - 4, 1, 3);
  });
}

function drawPlayhead(height) {
  const [x, end] = [xOf(now()), xOf(timeOf(frameNow() + 1))];
  pen.globalAlpha = 0.14;
  box("blue", x, OVERVIEW_PX, end - x, height);
  pen.globalAlpha = 1;
  box("blue", x - 0.75, OVERVIEW_PX, 1.5, height);
  pen.beginPath();
  for (const [across, up] of [[-6, 9], [6, 9], [0, 1]]) pen.lineTo(x + across, RULER_PX - up);
  pen.fill();
}

function draw() {
  if (!state.clip) return;
  const [rows, { clientWidth: width, clientHeight: height }] = [allAreas(), scroller];
  const size = [width, height].map((px) => Math.round(px * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  canvas.style.height = `${height}px`;
  byId("tracks-rows").style.height = `${RULER_PX + rows.length * ROW_PX}px`;
  Object.assign(axis, { left: clamp(width * 0.16, 100, 190), right: width - EDGE_PX });
  followPlayhead();
  const chosen = rows.findIndex(isSelected);
  if (chosen !== revealed && chosen >= 0) scroller.scrollTop = clamp(scroller.scrollTop, (chosen + 1) * ROW_PX + RULER_PX - height, chosen * ROW_PX);
  revealed = chosen;
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.textBaseline = "middle";
  pen.clearRect(0, 0, width, height);
  const { scrollTop } = scroller;
  for (let index = Math.floor(scrollTop / ROW_PX); rows[index] && index * ROW_PX < scrollTop + height; index += 1) {
    drawRow(rows[index], RULER_PX + index * ROW_PX - scrollTop, width);
  }
  if (!rows.length) write("quiet", "Each area that you draw gets a row here.", axis.left + 10, RULER_PX + ROW_PX);
  drawRuler(width);
  onAxis(() => drawPlayhead(height));
}

onUpdate(draw);
scroller.addEventListener("scroll", draw);
new ResizeObserver(draw).observe(scroller);
