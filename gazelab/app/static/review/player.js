// The moment that is shown: playing, stepping, and what the eyes are doing then.

import { byId, element, fill } from "../shared/elements.js";
import { capitalised, figure } from "../shared/wording.js";
import { clamped, colour, eyeColour } from "./canvas.js";
import { Stage } from "./stage.js";
import { Traces } from "./traces.js";
import { movementAt, samplesUntil, tellingMoment } from "./trial.js";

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
  }

  show(trial, time) {
    this.#stop();
    this.trial = trial;
    this.#untouched = time === undefined;
    const pictures = this.stage.show(trial);
    this.traces.show(trial);
    showKey(trial);
    this.#go(time ?? tellingMoment(trial));
    return pictures;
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

  /** To the middle of the next fixation, or with -1 of the last. */
  stepFixation(direction) {
    const [start, end] = this.trial.span_s;
    const middles = this.trial.fixations.map((each) => each.onset_s + each.duration_s / 2);
    const beyond = middles.filter((time) => (time - this.time) * direction > 1e-3);
    this.seek(direction > 0 ? (beyond[0] ?? end) : (beyond.at(-1) ?? start));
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
  const where = Number.isFinite(place[0]) ? `x ${figure(place[0], 0)}, y ${figure(place[1], 0)}` : trial.hasSamples && "no gaze";
  return [what, size, where].filter(Boolean).join(" · ");
}

function showKey({ recordedEyes, samples, hasSamples, timeline }) {
  const cleaned = samples.pupil?.some(Number.isFinite);
  const entries = [
    ...recordedEyes.map((eye) => [eye === "combined" ? "Gaze" : `${capitalised(eye)} eye`, eyeColour(eye), "line"]),
    cleaned && ["Cleaned", colour("ink"), "line"],
    cleaned && ["Bridged", colour("blink"), "line"],
    ["Fixation", colour("good")],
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
