// What the page is showing and doing. Its parts change this, and draw themselves from it.

import { Draft, SHARED } from "./draft.js";
import { dependsOnTime, firstShapes, isVisibleAt, shapesAt } from "./motion.js";
import { stretched } from "./shapes.js";

export const draft = new Draft();

export const state = {
  scene: null,
  modality: null,
  tool: "select",
  /**
   * { owner, name, shape, handle, picked }. The shape and the handle are indices, and the handle may
   * be null. If keyframes are picked, `picked` is their first and last frame.
   */
  selection: null,
  /** The points of the shape that is being drawn. */
  sketch: [],
  /** The pointer or the keyboard's crosshair, in the scene. */
  cursor: null,
  byKeys: false,
  /** The open clip, once its times are known. Null for a still image. */
  clip: null,
  /** The playhead. It keeps its time among modalities whose frames begin at other times. */
  time_s: 0,
  /** The start of the frame that is on the stage, which may be a moment behind the playhead. */
  painted_s: null,
  playing: false,
  speed: 1,
  /** The model's outlines for the last click. */
  proposals: null,
  proposing: false,
  saving: false,
  showMargin: true,
  /** While gaze is shown: { scene }, and once it has come also { source, images }. */
  gaze: null,
  /** The margin, the accuracy and the scenes' scales, once they are known. */
  aids: null,
  /** By file, the rings of each mask that has been seen. */
  masks: new Map(),
};

const listeners = [];

export const onUpdate = (listener) => listeners.push(listener);

export function update(changes = {}) {
  Object.assign(state, changes);
  const { selection } = state;
  const area = selection && draft.area(selection.owner, selection.name);
  const shape = area && firstShapes(area)[selection.shape];
  if (!shape) state.selection = null;
  else if (selection.handle >= shape.polygon_px?.length) selection.handle = null;
  for (const listener of listeners) listener();
}

export const scene = () => draft.frames.get(state.scene);

export function openScene(id, { modality: wanted = state.modality, time_s = id === state.scene ? state.time_s : 0 } = {}) {
  const modalities = draft.frames.get(id).images.map(([name]) => name);
  const modality = modalities.includes(wanted) ? wanted : modalities[0];
  if (id !== state.scene) Object.assign(state, { scene: id, modality: null, selection: null, sketch: [], cursor: null, playing: false });
  if (modality !== state.modality) Object.assign(state, { modality, clip: null, painted_s: null, selection: state.selection && { ...state.selection, picked: null } });
  if (time_s !== state.time_s || !isClip()) state.playing = false;
  update({ time_s });
}

/** Whether the open modality is a clip. */
export const isClip = () => scene().images.some(([name, , moves]) => moves && name === state.modality);

export const frameNow = () => state.clip?.frameAt(state.time_s) ?? 0;

/** The start of the frame under the playhead. */
export const now = () => state.clip?.times_s[frameNow()] ?? state.time_s;

export const inMicroseconds = (time_s) => Math.round(time_s * 1e6) / 1e6;

/** When an owner's longest clip ends, or 0 if it has none. */
export const endOf = (owner) =>
  inMicroseconds(owner === SHARED ? Math.max(...draft.scenes.map(({ duration_s }) => duration_s ?? 0)) : (draft.frames.get(owner).duration_s ?? 0));

export const select = (owner, name, shape = 0, handle = null) => update({ selection: { owner, name, shape, handle } });

/** The open scene's areas and the shared ones. */
export const allAreas = () => [state.scene, SHARED].flatMap((owner) => draft.areas(owner).map((area) => ({ owner, area })));

/** With their `shapes` at a time, in this scene's pixels, and whether they are `visible` then. */
export const shownAreas = (time_s = now()) => allAreas().map(({ owner, area }) => shown(owner, area, time_s));

export function shown(owner, area, time_s = now()) {
  const own = shapesAt(area, time_s);
  const shapes = owner === SHARED ? own.map((shape) => stretched(shape, draft.frames.get(SHARED), scene())) : own;
  return { owner, area, shapes, visible: isClip() ? isVisibleAt(area, time_s) : !dependsOnTime(area) };
}

/** As one of `shownAreas`, with its selected `shape`. */
export function selected(time_s = now()) {
  if (!state.selection) return null;
  const { owner, name, shape } = state.selection;
  const found = shown(owner, draft.area(owner, name), time_s);
  return { ...found, shape: found.shapes[shape] };
}

export const isSelected = ({ owner, area }) => state.selection?.owner === owner && state.selection.name === area.name;

/** Where a scene is shown in several sizes, that of the smallest, whose margin is the widest. */
export const pxPerDeg = () => state.aids?.px_per_deg.get(state.scene)?.[1];

export const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
