// The moment that is shown: playing, stepping, and what the eyes are doing then.

import { countUntil } from "../shared/clip.js";
import { byId, element, fill } from "../shared/elements.js";
import { capitalised, figure } from "../shared/wording.js";
import { clamped, colour, eyeColour } from "./canvas.js";
import { Stage } from "./stage.js";
import { Traces } from "./traces.js";
import { covers, frameAt, movementAt, samplesUntil, tellingMoment } from "./trial.js";

export class Player {
  #frame = null;
  #untouched = true;

  /** `rested` is told the time whenever the user leaves the playhead somewhere. */
  constructor(rested) {
    this.rested = rested;
    this.stage = new Stage(byId("stage").firstElementChild);
    this.traces = new Traces(byId("traces"), (time) => this.seek(time));
    byId("play").addEventListener("click", () => this.toggle());
    byId("fit").addEventListener("change", ({ target }) => {
      this.stage.fitsImages = target.checked;
      this.stage.draw();
    });
    byId("show-areas").addEventListener("change", ({ target }) => {
      this.stage.showsAreas = target.checked;
      this.stage.draw();
    });
  }

  show(trial, time) {
    this.#stop();
    this.trial = trial;
    this.#untouched = time === undefined;
    const pictures = this.stage.show(trial);
    this.traces.show(trial);
    showKey(trial);
    byId("show-areas").parentElement.hidden = !trial.timeline.images.some((image) => image.outlines?.length);
    for (const button of document.querySelectorAll("[data-frames]")) button.hidden = !trial.clips.length;
    this.#go(time ?? tellingMoment(trial));
    return Promise.all([pictures, this.stage.draw()]);
  }

  seek(time) {
    this.#stop();
    this.#untouched = false;
    this.#go(time);
    this.rested(this.time);
  }

  toggle() {
    if (this.#frame !== null) return this.seek(this.time);
    const [start, end] = this.trial.span_s;
    if (this.#untouched || this.time >= end) this.#go(start);
    let last;
    const advance = (now) => {
      this.#go(this.time + ((now - (last ?? now)) / 1000) * byId("speed").value);
      last = now;
      if (this.time < end) this.#frame = requestAnimationFrame(advance);
      else this.seek(end);
    };
    this.#frame = requestAnimationFrame(advance);
    byId("play").textContent = "Pause";
  }

  /** To the middle of the next fixation or pursuit, or with -1 of the last. */
  stepFixation(direction) {
    const [start, end] = this.trial.span_s;
    const middles = this.trial.looks.map((each) => each.onset_s + each.duration_s / 2);
    const beyond = middles.filter((time) => (time - this.time) * direction > 1e-3);
    this.seek(direction > 0 ? (beyond[0] ?? end) : (beyond.at(-1) ?? start));
  }

  /** To the middle of the time for which the next frame of any clip was on show, or the last. */
  stepFrame(direction) {
    const { clips } = this.trial;
    const edges = [...new Set(clips.flatMap(({ frames, end_s }) => [...frames.time_s, end_s]))].sort((a, b) => a - b);
    for (let at = countUntil(edges, this.time) - 1 + direction; at >= 0 && at < edges.length - 1; at += direction) {
      const middle = (edges[at] + edges[at + 1]) / 2;
      if (clips.some((image) => covers(image, middle))) return this.seek(middle);
    }
    this.seek(this.time);
  }

  stepSample(direction) {
    const at = samplesUntil(this.trial, this.time) - 1 + direction;
    this.seek(this.trial.samples.time_s[at] ?? this.time);
  }

  #stop() {
    cancelAnimationFrame(this.#frame);
    this.#frame = null;
    byId("play").textContent = "Play";
  }

  #go(time) {
    this.time = clamped(time, ...this.trial.span_s);
    this.stage.draw(this.time);
    this.traces.mark(this.time);
    fill(byId("moment"), element("b", {}, figure(this.time, 3, " s").replace("-", "−")), describe(this.trial, this.time));
  }
}

function describe(trial, time) {
  const movement = movementAt(trial, time);
  const at = samplesUntil(trial, time) - 1;
  const { x_px, y_px } = trial.samples;
  const place = trial.hasSamples ? [x_px[at], y_px[at]] : [movement?.x_px, movement?.y_px];
  const what = movement && `${capitalised(movement.kind)} of ${figure(movement.duration_s * 1000, 0, " ms")}`;
  const size = movement?.amplitude_deg != null && figure(movement.amplitude_deg, 1, "°");
  const speed = movement?.speed_deg_s != null && movement.kind === "pursuit" && figure(movement.speed_deg_s, 1, "°/s");
  const frames = trial.clips.filter((image) => covers(image, time)).map((image) => frameAt(image, time).frame);
  const where = Number.isFinite(place[0]) ? `x ${figure(place[0], 0)}, y ${figure(place[1], 0)}` : trial.hasSamples && "no gaze";
  return [frames.length && `Frame ${frames.join(" and ")}`, what, size, speed, where].filter(Boolean).join(" · ");
}

function showKey({ recordedEyes, samples, hasSamples, timeline, clips }) {
  const cleaned = samples.pupil?.some(Number.isFinite);
  const entries = [
    ...recordedEyes.map((eye) => [eye === "combined" ? "Gaze" : `${capitalised(eye)} eye`, eyeColour(eye), "line"]),
    cleaned && ["Cleaned", colour("ink"), "line"],
    cleaned && ["Bridged", colour("blink"), "line"],
    ["Fixation", colour("good")],
    hasSamples && clips.length && ["Pursuit", colour("pursuit")],
    hasSamples && ["Saccade", colour("saccade")],
    hasSamples && ["Blink", colour("blink")],
    timeline.responses.length && ["Response", colour("bad"), "mark"],
  ];
  const entry = ([text, shade, kind]) => {
    const swatch = element("i", { class: kind });
    swatch.style.color = shade;
    return element("li", {}, swatch, text);
  };
  fill(byId("key"), entries.filter(Boolean).map(entry));
}
