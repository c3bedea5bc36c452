// The open scene's clip: its frame under the playhead is painted beneath the areas, or it plays.

import { ClipView, openClip } from "../shared/clip.js";
import { byId } from "../shared/elements.js";
import { clamp } from "./shapes.js";
import { frameNow, isClip, onUpdate, scene, state, update } from "./state.js";

const canvas = byId("frame");
let opened = null;
let view = null;
/** The frame that the view was last asked for, or the speed at which it plays. */
let asked = null;

export function seek(frame, changes = {}) {
  if (state.clip) update({ time_s: state.clip.times_s[clamp(frame, 0, state.clip.frames - 1)], playing: false, ...changes });
}

export const step = (frames) => seek(frameNow() + frames);

export function togglePlaying() {
  if (!state.clip) return;
  const isAtEnd = frameNow() === state.clip.frames - 1;
  update(state.playing ? { playing: false } : { playing: true, sketch: [], time_s: isAtEnd ? 0 : state.time_s });
}

/** What a hand does on the stage, it does to the frame that it sees. */
export function stopAtPicture() {
  const isBehind = state.painted_s !== null && state.painted_s !== state.clip.times_s[frameNow()];
  if (state.playing || isBehind) update({ playing: false, time_s: state.painted_s ?? state.time_s });
}

function paint(bitmap, frame) {
  if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  const painted_s = view.clip.times_s[frame];
  // A frame that was asked for before playing began may still arrive, and must not hold it back.
  const isPlayed = state.playing && painted_s >= view.clip.times_s[frameNow()];
  update(isPlayed ? { painted_s, time_s: painted_s, playing: view.playing || frame < view.clip.frames - 1 } : { painted_s });
}

async function open(key) {
  opened = key;
  view?.close();
  [view, asked] = [null, null];
  if (!isClip()) return;
  const clip = await openClip(state.scene, state.modality);
  if (key !== opened) return;
  view?.close();
  view = new ClipView(clip, paint);
  update({ clip });
}

onUpdate(() => {
  const key = JSON.stringify([state.scene, state.modality, scene().images]);
  if (key !== opened) open(key);
  const wish = state.playing ? `speed ${state.speed}` : frameNow();
  if (!view || wish === asked) return;
  asked = wish;
  if (state.playing) view.play(frameNow(), state.speed);
  else view.show(wish);
});
