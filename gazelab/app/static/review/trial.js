// One trial as the server sends it, and what is found at a moment of it.

import { get, imageAddress } from "../shared/requests.js";

const LONGEST_IMAGE_PX = 1600;

export async function loadTrial({ participant, trial, part }) {
  const loaded = await get("trial", { participant, trial, part });
  const samples = Object.fromEntries(Object.entries(loaded.samples).map(([name, text]) => [name, unpacked(text)]));
  samples.time_s = Float64Array.from(samples.time_s ?? [], (time) => time + loaded.span_s[0]);
  const recordedEyes = ["left", "right", "combined"].filter((eye) => `${eye}_x_px` in samples);
  const fixations = loaded.movements.filter((each) => each.kind === "fixation");
  return { ...loaded, samples, recordedEyes, fixations, hasSamples: "x_px" in samples };
}

function unpacked(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Float32Array(bytes.buffer);
}

export const pictureAddress = ({ scene, modality }) => imageAddress(scene, modality, LONGEST_IMAGE_PX);

/** How many samples lie at or before a time. */
export function samplesUntil({ samples: { time_s } }, time) {
  let [low, high] = [0, time_s.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (time_s[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const covers = ({ start_s, end_s }, time) => start_s <= time && time < end_s;

export const stepAt = (trial, time) => trial.timeline.steps.findLast((step) => covers(step, time));

export const movementAt = (trial, time) =>
  trial.movements.findLast(({ onset_s, duration_s }) => onset_s <= time && time < onset_s + duration_s);

/** The end of the longest display, where the most is to be seen at a glance. */
export function tellingMoment({ timeline: { images, steps }, span_s: [start, end] }) {
  const shown = images.length ? images : steps.filter((step) => step.start_s >= 0);
  const longest = shown.toSorted((a, b) => b.end_s - b.start_s - (a.end_s - a.start_s))[0];
  return Math.max(start, Math.min(end, longest?.end_s ?? end) - 0.001);
}

export const stepName = ({ kind, name }) => (name && name !== kind ? `${kind}: ${name}` : kind);
