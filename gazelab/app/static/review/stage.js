// The screen as it was at a moment, under the samples and the fixations of its step so far.
// Over a clip, earlier gaze belongs to other frames, so only a short trail of it is drawn.

import { outlinesAt, pathOf } from "../../outlines.js";
import { Clip, latestOnly } from "../shared/clip.js";
import { cleared, font } from "./canvas.js";
import { covers, frameAt, movementAt, pictureAddress, samplesUntil, stepAt, stepName } from "./trial.js";

const MARGIN_PX = 10;
const MOST_DOTS = 12000;
const ON_DARK = { left: "#56b4e9", right: "#ff9a3d", combined: "#56b4e9" };
const FIXATION = "#f0e442";
const PURSUIT = "#c9a7ff";
const AREA = "#3ff";
const TRAIL_S = 0.2;

export class Stage {
  fitsImages = false;
  showsAreas = true;
  #pictures = new Map();
  #clips = new Map();
  #wanted;

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  /** It resolves once the still images are there, or are known to be unreadable. */
  show(trial) {
    this.trial = trial;
    this.#wanted = undefined;
    this.#clips = new Map(trial.clips.map((image) => [image, new Clip({ scene: image.scene, modality: image.modality })]));
    const wanted = trial.timeline.images.filter((image) => image.available && !image.frames).map(pictureAddress);
    const known = (src) => this.#pictures.get(src) ?? Object.assign(new Image(), { src });
    this.#pictures = new Map(wanted.map((src) => [src, known(src)]));
    return Promise.allSettled([...this.#pictures.values()].map((picture) => picture.decode().finally(() => this.draw())));
  }

  /** The last moment stays until this one's frames are there, so gaze never lies on another frame. */
  draw(time = this.#wanted) {
    this.#wanted = time;
    if (time === undefined) return;
    this.canvas.ariaBusy = "true";
    return this.#drawLatest();
  }

  #drawLatest = latestOnly(async () => {
    const [trial, time] = [this.trial, this.#wanted];
    const clips = [...this.#clips].filter(([image]) => covers(image, time));
    const fetched = async ([image, clip]) => [image, await clip.picture(frameAt(image, time).frame).catch((error) => error)];
    const frames = new Map(await Promise.all(clips.map(fetched)));
    if (trial !== this.trial || time === undefined) return;
    const forwards = time > this.time;
    this.#paint(time, frames);
    this.canvas.ariaBusy = String(time !== this.#wanted);
    for (const [image, clip] of forwards && time === this.#wanted ? clips : []) {
      const { next } = frameAt(image, time);
      if (next !== undefined) clip.picture(next);
    }
  });

  #paint(time, frames) {
    this.time = time;
    const { trial } = this;
    const [context, width, height] = cleared(this.canvas);
    const frame = this.#frame();
    const scale = Math.min((width - 2 * MARGIN_PX) / frame.width_px, (height - 2 * MARGIN_PX) / frame.height_px);
    const x = (px) => width / 2 + (px - frame.left_px - frame.width_px / 2) * scale;
    const y = (px) => height / 2 + (px - frame.top_px - frame.height_px / 2) * scale;
    const view = { context, x, y, scale };
    const step = stepAt(trial, time);
    const ended = trial.timeline.steps.filter((each) => each.end_s <= time).map((each) => each.end_s);
    const since = step?.start_s ?? Math.max(trial.span_s[0], ...ended);
    const moves = trial.timeline.images.some((image) => image.is_clip && covers(image, time));
    const recent = moves ? Math.max(since, time - TRAIL_S) : since;
    this.#drawScreen(view, step, time, frames);
    drawSamples(view, trial, recent, time);
    drawFixations(view, trial, since, time, moves);
    drawClicks(view, trial, recent, time);
    drawGaze(view, trial, time);
    if (trial.source !== "human") label(context, `${trial.source.toUpperCase()} GAZE`, 6, 6);
  }

  #frame() {
    const rects = this.trial.timeline.images.map((image) => image.rect);
    if (!this.fitsImages || !rects.length) return { left_px: 0, top_px: 0, ...this.trial.screen };
    const left_px = Math.min(...rects.map((rect) => rect.left_px));
    const top_px = Math.min(...rects.map((rect) => rect.top_px));
    const width_px = Math.max(...rects.map((rect) => rect.left_px + rect.width_px)) - left_px;
    const height_px = Math.max(...rects.map((rect) => rect.top_px + rect.height_px)) - top_px;
    return { left_px, top_px, width_px, height_px };
  }

  #drawScreen({ context, x, y, scale }, step, time, frames) {
    const { screen, background_grey: grey, timeline } = this.trial;
    const ink = grey < 140 ? "#fff" : "#000";
    const write = (text, centreX, centreY) => {
      Object.assign(context, { fillStyle: ink, font: font(13), textAlign: "center" });
      context.fillText(text, centreX, centreY);
    };
    context.fillStyle = `rgb(${grey} ${grey} ${grey})`;
    context.fillRect(x(0), y(0), screen.width_px * scale, screen.height_px * scale);
    context.imageSmoothingQuality = "high";
    const images = timeline.images.filter((image) => covers(image, time));
    for (const image of images) {
      const { left_px, top_px, width_px, height_px } = image.rect;
      const place = [x(left_px), y(top_px), width_px * scale, height_px * scale];
      const picture = image.available && (frames.get(image) ?? this.#pictures.get(pictureAddress(image)));
      const drawable = picture instanceof ImageBitmap || (picture.complete && picture.naturalWidth);
      if (drawable) context.drawImage(picture, ...place);
      context.fillStyle = "#0003"; // So that the samples stand out on any image.
      context.fillRect(...place);
      if (drawable && this.showsAreas) drawAreas(context, image, place, time);
      if (!drawable && picture.complete !== false) {
        const why = picture.status === 0 ? picture.message : `The study no longer has ${image.scene} as it was shown`;
        write(why, x(left_px + width_px / 2), y(top_px + height_px / 2));
      }
    }
    const centre = [x(screen.width_px / 2), y(screen.height_px / 2)];
    if (step?.kind === "cross") cross(context, ...centre, 7, ink);
    else if (step && !images.length && step.kind !== "blank") write(`(${stepName(step)})`, centre[0], y(screen.height_px * 0.08));
  }
}

function drawAreas(context, image, [left, top, width, height], time) {
  const placed = ([x, y]) => [left + (x * width) / image.size_px[0], top + (y * height) / image.size_px[1]];
  context.save();
  context.clip(new Path2D(`M${left} ${top}h${width}v${height}h${-width}z`));
  Object.assign(context, { font: font(11, 600), textAlign: "left", fillStyle: AREA });
  for (const { name, rings } of outlinesAt(image.outlines, image.frames && frameAt(image, time).clip_s)) {
    const corners = rings.map((ring) => ring.map(placed));
    Object.assign(context, { strokeStyle: AREA, lineWidth: 1 }).stroke(new Path2D(pathOf(corners)));
    const least = (axis) => corners[0].reduce((found, corner) => Math.min(found, corner[axis]), Infinity);
    const words = [name, Math.max(least(0), left + 2), Math.max(least(1) - 7, top + 7)];
    Object.assign(context, { strokeStyle: "#000c", lineWidth: 3 }).strokeText(...words);
    context.fillText(...words);
  }
  context.restore();
}

function drawSamples({ context, x, y }, trial, since, time) {
  const [first, stop] = [samplesUntil(trial, since - 1e-5), samplesUntil(trial, time)];
  const stride = Math.ceil((stop - first) / MOST_DOTS);
  const size = stop - first > 3000 ? 1.4 : 2.4;
  context.globalAlpha = 0.85;
  for (const eye of trial.recordedEyes) {
    const [xs, ys] = [trial.samples[`${eye}_x_px`], trial.samples[`${eye}_y_px`]];
    context.fillStyle = ON_DARK[eye];
    for (let at = first; at < stop; at += stride) context.fillRect(x(xs[at]) - size / 2, y(ys[at]) - size / 2, size, size);
  }
  context.globalAlpha = 1;
}

function drawFixations({ context, x, y, scale }, trial, since, time, onlyNow) {
  const seen = trial.fixations.filter(({ onset_s, duration_s }) => onset_s <= time && onset_s + duration_s > (onlyNow ? time : since));
  Object.assign(context, { strokeStyle: "#ffffffb0", lineWidth: 1 });
  context.beginPath();
  for (const { x_px, y_px } of seen) context.lineTo(x(x_px), y(y_px));
  context.stroke();
  Object.assign(context, { font: font(11, 600), textAlign: "left" });
  seen.forEach(({ x_px, y_px, onset_s, duration_s }, at) => {
    const radius = Math.min(30, 4 + 24 * Math.sqrt((Math.min(onset_s + duration_s, time) - Math.max(onset_s, since)) * scale));
    ring(context, x(x_px), y(y_px), radius, FIXATION, 1.4);
    if (onlyNow || seen.length > 60) return;
    const place = [String(at + 1), x(x_px) + radius * 0.75 + 2, y(y_px) - radius * 0.75 - 3];
    Object.assign(context, { strokeStyle: "#000c", lineWidth: 3, fillStyle: FIXATION });
    context.strokeText(...place);
    context.fillText(...place);
  });
}

function drawClicks({ context, x, y }, trial, since, time) {
  for (const [at_s, { place_px }] of trial.timeline.responses) {
    if (place_px && at_s <= time + 0.05 && at_s > since - 0.05) cross(context, x(place_px[0]), y(place_px[1]), 9, "#ff4d6d");
  }
}

function drawGaze({ context, x, y }, trial, time) {
  const at = samplesUntil(trial, time) - 1;
  const { time_s, x_px, y_px } = trial.samples;
  if (at < 0 || time - time_s[at] >= 0.1) return;
  if (movementAt(trial, time)?.kind === "pursuit") ring(context, x(x_px[at]), y(y_px[at]), 13, PURSUIT, 2);
  ring(context, x(x_px[at]), y(y_px[at]), 5, "#fff", 2.5);
}

function ring(context, x, y, radius, colour, lineWidth) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: "#0008", lineWidth: lineWidth + 1.6 }).stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth }).stroke();
}

function cross(context, x, y, arm, colour) {
  context.fillStyle = colour;
  context.fillRect(x - arm, y - 1, 2 * arm, 2);
  context.fillRect(x - 1, y - arm, 2, 2 * arm);
}

function label(context, text, left, top) {
  Object.assign(context, { font: font(10, 600), textAlign: "left", fillStyle: "#000b" });
  context.fillRect(left, top, context.measureText(text).width + 10, 16);
  context.fillStyle = "#fff";
  context.fillText(text, left + 5, top + 8.5);
}
