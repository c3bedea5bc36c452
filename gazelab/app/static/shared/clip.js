// A clip's frames by number. The server decodes them, so each is exact, whatever the file's codec.

import { get } from "./requests.js";

const KEPT_FRAMES = 24;

export async function openClip(scene, modality) {
  return new Clip({ scene, modality }, await get("clip", { scene, modality }));
}

/** How many of some rising values lie at or before one. */
export function countUntil(values, value) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Clip {
  #name;
  #kept = new Map();
  #queue = Promise.resolve();

  /** `name` is the scene and the modality. Pictures alone need no timing. */
  constructor(name, { times_s = [], duration_s } = {}) {
    this.#name = name;
    Object.assign(this, { times_s, duration_s, frames: times_s.length });
  }

  frameAt = (time_s) => Math.max(0, countUntil(this.times_s, time_s + 1e-6) - 1);

  /** A promise of an ImageBitmap, which may be smaller than the scene. */
  picture(frame) {
    // One request at a time keeps them in order, and the server decodes fastest forwards.
    const picture = this.#kept.get(frame) ?? this.#queue.then(() => get("frame", { ...this.#name, frame })).then(createImageBitmap);
    if (!this.#kept.delete(frame)) this.#queue = picture.catch(() => this.#kept.delete(frame));
    this.#kept.set(frame, picture);
    if (this.#kept.size > KEPT_FRAMES) this.#kept.delete(this.#kept.keys().next().value);
    return picture;
  }

  close() {
    this.#kept.clear();
  }
}

/** Makes a function that runs `work` for one wish at a time, and skips all but the latest. */
export function latestOnly(work) {
  let wish, running;
  async function run() {
    try {
      while (wish) {
        const taken = wish;
        wish = null;
        await work(...taken);
      }
    } finally {
      running = null;
    }
  }
  return (...wanted) => {
    wish = wanted;
    return (running ??= Promise.resolve().then(run));
  };
}

/** One frame of a clip at a time. `painted(bitmap, frame)` is called for each that arrives. */
export class ClipView {
  frame = null;
  bitmap = null;
  #tick = null;

  constructor(clip, painted) {
    Object.assign(this, { clip, painted });
  }

  get playing() {
    return this.#tick !== null;
  }

  /** It resolves once this frame, or one that was wanted later, has been painted. */
  show(frame) {
    this.pause();
    return this.#deliver(Math.max(0, Math.min(frame, this.clip.frames - 1)));
  }

  /** By the clip's own times, leaving frames out if need be. `playing` is false at the last. */
  play(from = this.frame ?? 0, speed = 1) {
    this.pause();
    let began;
    const advance = (now) => {
      const frame = this.clip.frameAt(this.clip.times_s[from] + ((now - (began ??= now)) / 1000) * speed);
      this.#tick = frame < this.clip.frames - 1 ? requestAnimationFrame(advance) : null;
      if (frame === this.frame && this.playing) return;
      this.#deliver(frame).catch((error) => {
        this.pause();
        throw error;
      });
    };
    this.#tick = requestAnimationFrame(advance);
  }

  pause() {
    cancelAnimationFrame(this.#tick);
    this.#tick = null;
  }

  close() {
    this.pause();
    this.painted = () => {};
    this.clip.close();
  }

  #deliver = latestOnly(async (frame) => {
    this.bitmap = await this.clip.picture(frame);
    this.frame = frame;
    this.painted(this.bitmap, frame);
    if (this.playing && frame + 1 < this.clip.frames) this.clip.picture(frame + 1);
  });
}
