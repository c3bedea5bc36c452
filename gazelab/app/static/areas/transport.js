// The buttons above the timeline.

import { byId } from "../shared/elements.js";
import { seek, step, togglePlaying } from "./playhead.js";
import { frameNow, isClip, now, onUpdate, selected, state, update } from "./state.js";
import { axis, clock, mostZoom, zoomTime } from "./time_axis.js";
import { appearHere, disappearHere, frameOfKeyframe, isOnKeyframe, jumpToKeyframe, toggleKeyframe } from "./time_edits.js";

const field = byId("frame-number");

/** By id: what a button does, and whether it can. */
const BUTTONS = {
  "frame-back": [() => step(-1), () => frameNow() > 0],
  play: [togglePlaying, () => true],
  "frame-on": [() => step(1), () => frameNow() < state.clip.frames - 1],
  "keyframe-back": [() => jumpToKeyframe(-1), () => frameOfKeyframe(-1) !== null],
  keyframe: [toggleKeyframe, () => state.selection],
  "keyframe-on": [() => jumpToKeyframe(1), () => frameOfKeyframe(1) !== null],
  appear: [appearHere, () => state.selection],
  disappear: [disappearHere, () => state.selection],
  "time-out": [() => zoomTime(0.5), () => axis.zoom > 1],
  "time-in": [() => zoomTime(2), () => axis.zoom < mostZoom()],
};

for (const [id, [action]] of Object.entries(BUTTONS)) {
  byId(id).addEventListener("click", (event) => {
    action();
    if (event.detail) byId("stage").focus({ focusVisible: false }); // So that Space plays, and does not click again.
  });
}
byId("speed").addEventListener("change", ({ target }) => update({ speed: Number(target.value) }));
field.addEventListener("focus", () => update({ playing: false }));
field.addEventListener("change", () => (Number.isFinite(field.valueAsNumber) ? seek(Math.round(field.valueAsNumber)) : update()));
field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== "Escape") return;
  event.stopPropagation();
  byId("stage").focus();
  update();
});

onUpdate(() => {
  byId("timeline").hidden = byId("clip-keys").hidden = !isClip();
  for (const [id, [, can]] of Object.entries(BUTTONS)) byId(id).disabled = !state.clip || !can();
  if (!state.clip) return;
  const [frame, last] = [frameNow(), state.clip.frames - 1];
  if (field !== document.activeElement || field.defaultValue !== String(frame)) Object.assign(field, { value: frame, defaultValue: frame, max: last });
  byId("clock").textContent = `${clock(now(), 3)} / ${clock(state.clip.duration_s, 3)}`;
  byId("play").setAttribute("aria-pressed", state.playing);
  byId("keyframe").setAttribute("aria-pressed", Boolean(state.selection) && isOnKeyframe(selected()));
  const values = { now: frame, max: last, text: `Frame ${frame}, at ${now().toFixed(3)} seconds` };
  if (!state.playing) for (const [name, value] of Object.entries(values)) byId("tracks").setAttribute(`aria-value${name}`, value);
});
