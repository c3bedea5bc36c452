// The steps, the detected events, x, y and the pupil against time. A drag seeks, the wheel zooms.

import { clamped, cleared, colour, eyeColour, font } from "./canvas.js";
import { samplesUntil, stepName } from "./trial.js";

const LEFT = 84;
const [STEPS, EVENTS, AXIS, GAP] = [20, 9, 20, 7];
const SHORTEST_S = 0.05;
const PUPIL_UNITS = { mm: "mm", diameter_au: "a.u.", area_au: "area" };

export class Traces {
  constructor(holder, seek) {
    this.holder = holder;
    this.canvas = holder.querySelector("canvas");
    this.playhead = holder.querySelector("i");
    new ResizeObserver(() => this.trial && this.#draw()).observe(holder);
    holder.addEventListener("pointerdown", (event) => {
      holder.setPointerCapture(event.pointerId);
      seek(this.#timeAt(event));
    });
    holder.addEventListener("pointermove", (event) => holder.hasPointerCapture(event.pointerId) && seek(this.#timeAt(event)));
    holder.addEventListener("wheel", (event) => this.#turn(event), { passive: false });
  }

  show(trial) {
    this.trial = trial;
    this.span = [...trial.span_s];
    this.holder.setAttribute("aria-valuemin", this.span[0].toFixed(3));
    this.holder.setAttribute("aria-valuemax", this.span[1].toFixed(3));
    this.#draw();
  }

  /** Move the playhead, and the view too if it has left that. */
  mark(time) {
    this.time = time;
    const [start, end] = this.span;
    if (time < start || time > end) this.#look(time - (end - start) * (time < start ? 0.9 : 0.1), end - start);
    this.holder.setAttribute("aria-valuenow", time.toFixed(3));
    this.#placePlayhead();
  }

  zoom(factor, around = this.time) {
    const [start, end] = this.span;
    const length = Math.max(SHORTEST_S, (end - start) / factor);
    this.#look(around - ((around - start) * length) / (end - start), length);
  }

  #turn(event) {
    event.preventDefault();
    const [start, end] = this.span;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.#look(start + (event.deltaX / 800) * (end - start), end - start);
    else this.zoom(2 ** -clamped(event.deltaY / 240, -0.5, 0.5), this.#timeAt(event));
  }

  #look(start, length) {
    const [first, last] = this.trial.span_s;
    length = Math.min(length, last - first);
    start = clamped(start, first, last - length);
    this.span = [start, start + length];
    this.#draw();
  }

  #x = (time) => LEFT + ((time - this.span[0]) / (this.span[1] - this.span[0])) * (this.width - LEFT - 1);

  #timeAt({ clientX }) {
    const share = (clientX - this.holder.getBoundingClientRect().left - LEFT) / (this.width - LEFT - 1);
    return this.span[0] + clamped(share, 0, 1) * (this.span[1] - this.span[0]);
  }

  #placePlayhead() {
    const x = this.#x(this.time);
    this.playhead.hidden = !(x >= LEFT - 1 && x <= this.width);
    this.playhead.style.left = `${x}px`;
  }

  #draw() {
    const [context, width, height] = cleared(this.canvas);
    this.width = width;
    const { trial } = this;
    const rows = [Math.max(0, samplesUntil(trial, this.span[0]) - 1), samplesUntil(trial, this.span[1]) + 1];
    const plot = { context, trial, x: this.#x, width, rows };
    const lanes = [positionLane(trial, "x", rows), positionLane(trial, "y", rows), pupilLane(trial, rows)].filter(Boolean);
    const top = STEPS + EVENTS + 2 * GAP - 3;
    const each = (height - AXIS - top + GAP) / lanes.length;
    lanes.forEach((lane, at) => drawLane(plot, lane, top + at * each, each - GAP));
    drawAxis(plot, this.span, height - AXIS);
    clipped(plot, 0, height - AXIS, () => {
      drawSteps(plot);
      drawMovements(plot, STEPS + 4, EVENTS, { fixation: "good", pursuit: "pursuit", saccade: "saccade", blink: "blink" });
      drawResponses(plot, height - AXIS);
    });
    write(context, "Steps", 0, STEPS / 2, "left", "ink", 600);
    write(context, "Events", 0, STEPS + 4 + EVENTS / 2, "left", "ink", 600);
    this.#placePlayhead();
  }
}

function positionLane(trial, axis, rows) {
  const name = `${axis}_px`;
  const size = trial.screen[axis === "x" ? "width_px" : "height_px"];
  const lines = trial.recordedEyes.map((eye) => ({ values: trial.samples[`${eye}_${name}`], colour: eyeColour(eye) }));
  const places = trial.hasSamples ? lines.map((line) => line.values.subarray(...rows)) : [trial.fixations.map((each) => each[name])];
  const [least, most] = extent(places, size / 20) ?? [0, size];
  const range = [clamped(least, -0.2 * size, size), clamped(most, 0, 1.2 * size)];
  return { title: axis, unit: "px", lines, level: name, range: axis === "y" ? range.reverse() : range };
}

function pupilLane({ samples, pupil_unit }, rows) {
  const eyes = ["left", "right", "combined"].filter((eye) => samples[`${eye}_pupil`]?.some(Number.isFinite));
  if (!eyes.length) return null;
  const lines = eyes.map((eye) => ({ values: samples[`${eye}_pupil`], colour: eyeColour(eye), faint: true }));
  // A closing lid would squeeze all else into a line, so the scale is that of the sound samples.
  const sound = (values) => values.subarray(...rows).filter((_, at) => samples.bridged?.[rows[0] + at] === 0 && samples.pupil[rows[0] + at] > 0);
  const all = lines.map((line) => line.values.subarray(...rows));
  const range = extent(lines.map((line) => sound(line.values)), 0.05) ?? extent(all, 0.05) ?? [0, 1];
  if (samples.pupil) {
    lines.push({ values: samples.pupil, colour: colour("blink"), width: 1.8 });
    lines.push({ values: samples.pupil.map((size, at) => (samples.bridged[at] ? NaN : size)), colour: colour("ink"), width: 1.8 });
  }
  return { title: "Pupil", unit: PUPIL_UNITS[pupil_unit], lines, range };
}

/** The least and the most, with a margin. Null if there is no number. */
function extent(lists, narrowest) {
  let [least, most] = [Infinity, -Infinity];
  for (const list of lists) {
    for (const value of list) {
      if (value < least) least = value;
      if (value > most) most = value;
    }
  }
  const margin = Math.max((most - least) * 0.1, (narrowest - (most - least)) / 2);
  return least <= most ? [least - margin, most + margin] : null;
}

function drawLane(plot, { title, unit, lines, level, range: [bottom, summit] }, top, height) {
  const { context, trial, x, width } = plot;
  const y = (value) => top + height * (1 - (value - bottom) / (summit - bottom));
  write(context, title, 0, top + height / 2 - 7, "left", "ink", 600);
  write(context, unit, 0, top + height / 2 + 7, "left");
  const marks = ticks(Math.min(bottom, summit), Math.max(bottom, summit), Math.max(2, height / 28));
  clipped(plot, top, height, () => {
    context.fillStyle = colour("wash");
    context.fillRect(LEFT, top, width, height);
    context.globalAlpha = 0.22;
    drawMovements(plot, top, height, level ? { pursuit: "pursuit", saccade: "saccade", blink: "blink" } : { blink: "blink" });
    context.globalAlpha = 1;
    context.fillStyle = colour("line");
    for (const [value] of marks) context.fillRect(LEFT, Math.round(y(value)), width, 1);
    context.fillStyle = colour("good");
    context.globalAlpha = trial.hasSamples ? 0.28 : 1;
    for (const each of level ? trial.fixations : []) {
      context.fillRect(x(each.onset_s), y(each[level]) - 2.5, x(each.onset_s + each.duration_s) - x(each.onset_s), 5);
    }
    context.globalAlpha = 1;
    for (const line of lines) drawLine(plot, line, y);
  });
  for (const [value, text] of marks) write(context, text, LEFT - 6, clamped(y(value), top + 3, top + height - 3), "right");
}

/** Each column of pixels gets its lowest and its highest sample, so that no spike is hidden. */
function drawLine({ context, trial, x, rows: [first, stop] }, { values, colour: strokeStyle, width = 1, faint }, y) {
  const { time_s } = trial.samples;
  context.beginPath();
  let joined = false;
  for (let at = first; at < stop && at < values.length; ) {
    if (Number.isNaN(values[at])) {
      [joined, at] = [false, at + 1];
      continue;
    }
    const column = x(time_s[at]);
    let [low, high] = [at, at];
    for (; at < values.length && !Number.isNaN(values[at]) && x(time_s[at]) < column + 0.5; at++) {
      if (values[at] < values[low]) low = at;
      if (values[at] > values[high]) high = at;
    }
    if (!joined) context.moveTo(column - 0.7, y(values[Math.min(low, high)]));
    context.lineTo(column, y(values[Math.min(low, high)]));
    if (low !== high) context.lineTo(column, y(values[Math.max(low, high)]));
    joined = true;
  }
  Object.assign(context, { strokeStyle, lineWidth: width, globalAlpha: faint ? 0.55 : 0.9 }).stroke();
  context.globalAlpha = 1;
}

function drawMovements({ context, trial, x }, top, height, colours) {
  for (const [kind, name] of Object.entries(colours)) {
    context.fillStyle = colour(name);
    for (const { onset_s, duration_s } of trial.movements.filter((each) => each.kind === kind)) {
      context.fillRect(x(onset_s), top, Math.max(1, x(onset_s + duration_s) - x(onset_s) - 0.5), height);
    }
  }
}

function drawSteps({ context, trial, x, width }) {
  for (const step of trial.timeline.steps) {
    const images = trial.timeline.images.filter((image) => Math.abs(image.start_s - step.start_s) < 1e-3);
    const [left, right] = [Math.max(LEFT, x(step.start_s)), Math.min(width, x(step.end_s))];
    if (right <= left) continue;
    context.fillStyle = images.length ? "#cfe4f2" : "#e9edf1";
    context.fillRect(left, 0, Math.max(1, right - left - 1), STEPS);
    const text = images.length ? images.map((image) => image.scene).join(", ") : stepName(step);
    context.font = font(12);
    const fitting = [text, step.kind].find((each) => context.measureText(each).width < right - left - 8);
    if (fitting) write(context, fitting, left + 5, STEPS / 2 + 0.5, "left", "ink");
  }
}

function drawResponses({ context, trial, x }, bottom) {
  Object.assign(context, { strokeStyle: colour("bad"), fillStyle: colour("bad"), lineWidth: 1 });
  for (const [time] of trial.timeline.responses) {
    context.fill(new Path2D(`M${x(time) - 5} ${STEPS - 9}h10l-5 9z`));
    context.setLineDash([3, 3]);
    context.stroke(new Path2D(`M${x(time)} ${STEPS}V${bottom}`));
    context.setLineDash([]);
  }
}

function drawAxis({ context, x, width }, [start, end], top) {
  for (const [time, text] of ticks(start, end, width / 80)) {
    context.fillStyle = colour("quiet");
    context.fillRect(Math.round(x(time)), top, 1, 4);
    if (x(time) < width - 16) write(context, `${text} s`, x(time), top + 12, "center");
  }
}

/** About so many round values, each with its text. */
function ticks(least, most, count) {
  const rough = (most - least) / count;
  if (!(rough > 0)) return [];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((each) => each * power >= rough * 0.75);
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const first = Math.ceil(least / step);
  const values = Array.from({ length: Math.floor(most / step) - first + 1 }, (_, at) => (first + at) * step);
  return values.map((value) => [value, value.toFixed(digits).replace("-", "−")]);
}

function clipped({ context, width }, top, height, draw) {
  context.save();
  context.beginPath();
  context.rect(LEFT, top, width - LEFT, height);
  context.clip();
  draw();
  context.restore();
}

function write(context, text, x, y, textAlign, name = "quiet", weight = 400) {
  Object.assign(context, { textAlign, fillStyle: colour(name), font: font(name === "quiet" ? 11 : 12, weight) });
  context.fillText(text, x, y);
}
