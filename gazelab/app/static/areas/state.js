// What the page is showing and doing. Its parts change this, and draw themselves from it.

import { Draft, SHARED } from "./draft.js";
import { stretched } from "./shapes.js";

export const draft = new Draft();

export const state = {
  scene: null,
  modality: null,
  tool: "select",
  /** { owner, name, shape, handle }: the last two are indices, and the handle may be null. */
  selection: null,
  /** The points of the shape that is being drawn. */
  sketch: [],
  /** The pointer or the keyboard's crosshair, in the scene. */
  cursor: null,
  byKeys: false,
  /** The model's outlines for the last click. */
  proposals: null,
  proposing: false,
  saving: false,
  showMargin: true,
  /** While gaze is shown: { source, images }, or "loading". */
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
  const shape = selection && draft.area(selection.owner, selection.name)?.shapes[selection.shape];
  if (!shape) state.selection = null;
  else if (selection.handle >= shape.polygon_px?.length) selection.handle = null;
  for (const listener of listeners) listener();
}

export const scene = () => draft.frames.get(state.scene);

export function openScene(id) {
  const modalities = draft.frames.get(id).images.map(([name]) => name);
  const modality = modalities.includes(state.modality) ? state.modality : modalities[0];
  update(id === state.scene ? { modality } : { scene: id, modality, selection: null, sketch: [], cursor: null });
}

export const select = (owner, name, shape = 0, handle = null) => update({ selection: { owner, name, shape, handle } });

/** The open scene's areas and the shared ones, with `shapes` in this scene's pixels. */
export const shownAreas = () =>
  [state.scene, SHARED].flatMap((owner) => draft.areas(owner).map((area) => shown(owner, area)));

function shown(owner, area) {
  const shapes = owner === SHARED ? area.shapes.map((shape) => stretched(shape, draft.frames.get(SHARED), scene())) : area.shapes;
  return { owner, area, shapes };
}

/** As one of `shownAreas`, with its selected `shape`. */
export function selected() {
  if (!state.selection) return null;
  const { owner, name, shape } = state.selection;
  const found = shown(owner, draft.area(owner, name));
  return { ...found, shape: found.shapes[shape] };
}

export const isSelected = ({ owner, area }) => state.selection?.owner === owner && state.selection.name === area.name;

/** Where a scene is shown in several sizes, that of the smallest, whose margin is the widest. */
export const pxPerDeg = () => state.aids?.px_per_deg.get(state.scene)?.[1];

export const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
