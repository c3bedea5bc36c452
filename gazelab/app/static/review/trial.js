// One trial as the server sends it, and what is found at a moment of it.

import { countUntil } from "../shared/clip.js";
import { get, imageAddress } from "../shared/requests.js";

const LONGEST_IMAGE_PX = 1600;

export async function loadTrial({ participant, trial, part }) {
  const loaded = await get("trial", { participant, trial, part });
  const samples = Object.fromEntries(Object.entries(loaded.samples).map(([name, text]) => [name, unpacked(text)]));
  samples.time_s = Float64Array.from(samples.time_s ?? [], (time) => time + loaded.span_s[0]);
  const recordedEyes = ["left", "right", "combined"].filter((eye) => `${eye}_x_px` in samples);
  const fixations = loaded.movements.filter((each) => each.kind === "fixation");
  const looks = loaded.movements.filter((each) => ["fixation", "pursuit"].includes(each.kind));
  loaded.timeline.images.forEach((image, at) => Object.assign(image, loaded.on_show[at], { available: loaded.on_show[at] !== null }));
  const clips = loaded.timeline.images.filter((image) => image.frames);
  return { ...loaded, samples, recordedEyes, fixations, looks, clips, hasSamples: "x_px" in samples };
}

function unpacked(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Float32Array(bytes.buffer);
}

export const pictureAddress = ({ scene, modality }) => imageAddress(scene, modality, LONGEST_IMAGE_PX);

/** How many samples lie at or before a time. */
export const samplesUntil = ({ samples }, time) => countUntil(samples.time_s, time);

/** The `frame` of a clip that was on show at a time, with its own `clip_s`, and the `next` one. */
export function frameAt({ frames }, time) {
  const at = Math.max(0, countUntil(frames.time_s, time) - 1);
  return { frame: frames.frame[at], clip_s: frames.clip_s[at], next: frames.frame[at + 1] };
}

export const covers = ({ start_s, end_s }, time) => start_s <= time && time < end_s;

export const stepAt = (trial, time) => trial.timeline.steps.findLast((step) => covers(step, time));

export const movementAt = (trial, time) =>
  trial.movements.findLast(({ onset_s, duration_s }) => onset_s <= time && time < onset_s + duration_s);

/** The end of the longest display, where the most is to be seen at a glance, or a clip's start. */
export function tellingMoment({ timeline: { images, steps }, span_s: [start, end] }) {
  const shown = images.length ? images : steps.filter((step) => step.start_s >= 0);
  const longest = shown.toSorted((a, b) => b.end_s - b.start_s - (a.end_s - a.start_s))[0];
  if (longest?.is_clip) return Math.max(start, longest.start_s);
  return Math.max(start, Math.min(end, longest?.end_s ?? end) - 0.001);
}

export const stepName = ({ kind, name }) => (name && name !== kind ? `${kind}: ${name}` : kind);
