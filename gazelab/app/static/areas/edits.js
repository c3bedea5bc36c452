// What can be done to areas, whether by the pointer, by a key or in the panel. Each is one undo.

import { showError, showNotice } from "../shared/notices.js";
import { SHARED, freeName, plainName } from "./draft.js";
import { boxOf, clamp, hasExtent, moved, rounded, stretched, withPointAfter } from "./shapes.js";
import { counted, draft, openScene, scene, selected, shownAreas, state, update } from "./state.js";

const LEAST_PX = 1;

function commit(lists, changes, gesture) {
  draft.change(lists, { scene: state.scene, gesture });
  update(changes);
}

const replacing = (owner, area, ...others) => [owner, draft.areas(owner).flatMap((each) => (each === area ? others : each))];
const namesake = (owner, name) => draft.areas(owner).find((area) => plainName(area.name) === plainName(name));
const carried = (area, from, onto) => ({ ...area, shapes: area.shapes.map((shape) => stretched(shape, draft.frames.get(from), draft.frames.get(onto))) });

/** The new area is selected if its scene is still open. */
export function addArea(shape, { owner = state.scene, proposed_by = null } = {}) {
  const name = freeName([...draft.areas(owner), ...draft.areas(SHARED)], (number) => `area ${number}`);
  const area = { name, tags: [], shapes: [rounded(shape)], proposed_by };
  draft.change([[owner, [...draft.areas(owner), area]]], { scene: owner });
  update(owner === state.scene ? { selection: { owner, name, shape: 0, handle: null } } : {});
}

/** Give the selected shape another form, in the scene's pixels. */
export function reshape(shape, gesture) {
  if (shape.mask || !hasExtent(shape, LEAST_PX)) return update();
  const { owner, area } = selected();
  const shapes = area.shapes.with(state.selection.shape, stretched(rounded(shape), scene(), draft.frames.get(owner)));
  return commit([replacing(owner, area, { ...area, shapes })], {}, gesture);
}

/** The shape's middle stays on the image, unless it was off it already. */
export function move(shape, offset, gesture) {
  const [box, size] = [boxOf(shape), [scene().width_px, scene().height_px]];
  const allowed = offset.map((far, axis) => {
    const middle = (box[axis] + box[axis + 2]) / 2;
    return clamp(far, Math.min(-middle, 0), Math.max(size[axis] - middle, 0));
  });
  reshape(moved(shape, allowed), gesture);
}

export function insertPoint(after, gesture) {
  const shape = selected()?.shape;
  if (!shape?.polygon_px) return;
  reshape(withPointAfter(shape, after), gesture);
  update({ selection: { ...state.selection, handle: after + 1 } });
}

/** The selected point of a polygon, or else the selected shape. */
export function deletePart() {
  if (!state.selection) return;
  const { owner, area, shape } = selected();
  const { handle, shape: index } = state.selection;
  if (shape.polygon_px && handle !== null) {
    if (shape.polygon_px.length === 3) return showNotice("A polygon needs three points.");
    state.selection = { ...state.selection, handle: null };
    reshape({ polygon_px: shape.polygon_px.toSpliced(handle, 1) });
  } else if (area.shapes.length > 1) {
    commit([replacing(owner, area, { ...area, shapes: area.shapes.toSpliced(index, 1) })], { selection: null });
  } else {
    deleteArea();
  }
}

export function deleteArea() {
  const { owner, area } = selected();
  commit([replacing(owner, area)]);
}

/** With the name of another area, its shapes join that one. */
export function rename(typed) {
  const { owner, area } = selected();
  const name = typed.trim().split(/\s+/).join(" ");
  if (!name) return update();
  const others = owner === SHARED ? draft.scenes.map(({ id }) => id) : [SHARED];
  const clash = others.findIndex((other) => namesake(other, name));
  if (clash >= 0) return refuse(`${owner === SHARED ? `Scene ${others[clash]} has an area` : "A shared area is"} named “${name}”. Choose another name.`);
  const twin = namesake(owner, name);
  if (!twin || twin === area) return commit([replacing(owner, area, { ...area, name })], { selection: { ...state.selection, name } });
  const joined = {
    name: twin.name,
    tags: [...new Set([...twin.tags, ...area.tags])],
    shapes: [...twin.shapes, ...area.shapes],
    proposed_by: twin.proposed_by ?? area.proposed_by,
  };
  const areas = replacing(owner, twin, joined)[1].filter((each) => each !== area);
  commit([[owner, areas]], { selection: { owner, name: twin.name, shape: twin.shapes.length, handle: null } });
  return showNotice(`“${twin.name}” is now one area of ${joined.shapes.length} shapes.`);
}

export function retag(typed) {
  const { owner, area } = selected();
  const tags = [...new Set(typed.split(",").map(plainName).filter(Boolean))];
  commit([replacing(owner, area, { ...area, tags })]);
}

/** Move the selected area from this scene to all scenes, or back. */
export function toggleShared() {
  const { owner, area } = selected();
  const heir = owner === SHARED ? state.scene : SHARED;
  const rivals = draft.scenes.filter(({ id }) => id !== state.scene && namesake(id, area.name));
  if (heir === SHARED && rivals.length) {
    return refuse(`“${area.name}” is also the name of an area in ${counted(rivals.length, "other scene")}, such as ${rivals[0].id}. Rename this one first.`);
  }
  const lists = [replacing(owner, area), [heir, [...draft.areas(heir), carried(area, owner, heir)]]];
  return commit(lists, { selection: { ...state.selection, owner: heir } });
}

/** Copy some of the open scene's own areas to other scenes. */
export function copyAreas(areas, ids, replace) {
  const tally = { copied: 0, taken: 0, masks: 0 };
  const lists = ids.map((id) => {
    const { width_px, height_px } = draft.frames.get(id);
    const resized = width_px !== scene().width_px || height_px !== scene().height_px;
    let list = draft.areas(id);
    for (const area of areas) {
      const twin = namesake(id, area.name);
      const outcome = resized && area.shapes.some((shape) => shape.mask) ? "masks" : twin && !replace ? "taken" : "copied";
      tally[outcome] += 1;
      if (outcome === "copied") list = [...list.filter((each) => each !== twin), carried(area, state.scene, id)];
    }
    return [id, list];
  });
  commit(lists);
  const sentences = [
    `Copied ${counted(tally.copied, "area")}.`,
    tally.taken && `Left out ${tally.taken} whose name the scene has already.`,
    tally.masks && `Left out ${tally.masks} with a mask, which fits only scenes of one size.`,
  ];
  (tally.taken || tally.masks ? showError : showNotice)(sentences.filter(Boolean).join(" "));
}

/** Select the next or the previous of all the shapes in the scene. */
export function selectNext(step) {
  const all = shownAreas().flatMap(({ owner, area }) => area.shapes.map((_, shape) => ({ owner, name: area.name, shape, handle: null })));
  const now = all.findIndex((each) => ["owner", "name", "shape"].every((key) => each[key] === state.selection?.[key]));
  update({ tool: "select", sketch: [], selection: all.at((now < 0 && step < 0 ? -1 : now + step) % all.length) ?? null });
}

export function undo() {
  if (state.sketch.length) update({ sketch: state.sketch.slice(0, -1) });
  else openScene(draft.undo() ?? state.scene);
}

export const redo = () => openScene(draft.redo() ?? state.scene);

function refuse(reason) {
  showError(reason);
  update();
}
