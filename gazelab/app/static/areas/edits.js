// What can be done to areas, whether by the pointer, by a key or in the panel. Each is one undo.

import { showError, showNotice } from "../shared/notices.js";
import { SHARED, freeName, plainName } from "./draft.js";
import { nearestFrame, pickedKeyframes, withShapesHere } from "./frames.js";
import { dependsOnTime, firstShapes, fittedInTime, hasKeyframes, hasMask, oneAfterTheOther, shapesAt, sideBySide, standing, throughout, withEachShape } from "./motion.js";
import { boxOf, changeFrom, clamp, hasExtent, moved, rounded, stretched, withPointAfter } from "./shapes.js";
import { counted, draft, endOf, frameNow, inMicroseconds, isClip, isSelected, now, openScene, scene, selected, shownAreas, state, update } from "./state.js";

const LEAST_PX = 1;

function commit(lists, changes, gesture) {
  draft.change(lists, { place: { scene: state.scene, time_s: state.time_s }, gesture });
  update({ playing: false, ...changes });
}

const replacing = (owner, area, ...others) => [owner, draft.areas(owner).flatMap((each) => (each === area ? others : each))];
const namesake = (owner, name) => draft.areas(owner).find((area) => plainName(area.name) === plainName(name));

/** Null if its times do not fit the other's clip. */
function carried(area, from, onto) {
  const fitted = fittedInTime(area, endOf(from), endOf(onto));
  return fitted && withEachShape(fitted, (shape) => stretched(shape, draft.frames.get(from), draft.frames.get(onto)));
}

export function replaceSelected(changed, changes, gesture) {
  const { owner, area } = selected();
  commit([replacing(owner, area, changed)], changes, gesture);
}

/** The time from which an area that is drawn now is visible. */
export const drawnAt = () => (isClip() ? inMicroseconds(now()) : 0);

/** The new area is selected if its scene is still open. Before its time, nobody has seen it. */
export function addArea(shape, { owner = state.scene, time_s = drawnAt(), proposed_by = null } = {}) {
  const name = freeName([...draft.areas(owner), ...draft.areas(SHARED)], (number) => `area ${number}`);
  const shapes = [rounded(shape)];
  const timing = time_s ? { keyframes: [{ time_s, shapes }], visible_s: [[time_s, endOf(owner)]] } : { keyframes: standing(shapes), visible_s: null };
  draft.change([[owner, [...draft.areas(owner), { name, tags: [], ...timing, proposed_by }]]], { place: { scene: owner, time_s } });
  update(owner === state.scene ? { selection: { owner, name, shape: 0, handle: null } } : {});
}

/** On a still image, and until a clip's times are known, there is no frame to put a keyframe on. */
export const canReshape = ({ area, shape }) => !shape.mask && (isClip() ? Boolean(state.clip) : !dependsOnTime(area));

/** Several keyframes that an edit changes alike: those that are picked, if the playhead is among them. */
export function editedTogether(area) {
  const picked = pickedKeyframes(area);
  return picked.length > 1 && nearestFrame(picked[0].time_s) <= frameNow() && frameNow() <= nearestFrame(picked.at(-1).time_s) ? picked : [];
}

/** Give the selected shape another form at the playhead, in the scene's pixels. */
export function reshape(shape, gesture) {
  const [{ owner, area }, part] = [selected(), state.selection.shape];
  if (!canReshape(selected()) || !hasExtent(shape, LEAST_PX)) return update();
  const [before, after] = [shapesAt(area, now()), stretched(rounded(shape), scene(), draft.frames.get(owner))];
  const together = new Set(editedTogether(area));
  if (!together.size) {
    const shapes = (hasKeyframes(area) ? before.map(rounded) : before).with(part, after);
    const changed = hasMask(area) ? { ...area, keyframes: standing(shapes) } : withShapesHere({ owner, area }, shapes);
    return replaceSelected(changed, { selection: { ...state.selection, picked: null } }, gesture);
  }
  const change = changeFrom(before[part], after);
  const keyframes = area.keyframes.map((each) => (together.has(each) ? { ...each, shapes: each.shapes.with(part, change(each.shapes[part])) } : each));
  const isFlat = keyframes.some((each, index) => each !== area.keyframes[index] && !hasExtent(each.shapes[part], LEAST_PX / 10));
  return isFlat ? update() : replaceSelected({ ...area, keyframes }, {}, gesture);
}

/** Change the selected shape in every keyframe, as they must stay alike. */
export function reshapeThroughout(change, handle = null, gesture = undefined) {
  const part = state.selection.shape;
  const changed = throughout(selected().area, (shapes) => shapes.with(part, change(shapes[part])));
  replaceSelected(changed, { selection: { ...state.selection, handle } }, gesture);
}

/** The shape's middle stays on the image, unless it was off it already. One that moves may leave. */
export function move(shape, offset, gesture) {
  const [box, size] = [boxOf(shape), [scene().width_px, scene().height_px]];
  const allowed = offset.map((far, axis) => {
    const middle = (box[axis] + box[axis + 2]) / 2;
    const beyond = state.clip && now() > 0 ? middle - box[axis] : 0;
    return clamp(far, Math.min(-middle - beyond, 0), Math.max(size[axis] - middle + beyond, 0));
  });
  reshape(moved(shape, allowed), gesture);
}

/** It lies in the middle of its side in every keyframe, so no outline changes. */
export function insertPoint(after, gesture) {
  if (selected()?.shape.polygon_px) reshapeThroughout((shape) => withPointAfter(shape, after), after + 1, gesture);
}

/** The selected point of a polygon, or else the selected shape. */
export function deletePart() {
  if (!state.selection) return;
  const { area, shape } = selected();
  const { handle, shape: index } = state.selection;
  if (shape.polygon_px && handle !== null) {
    if (shape.polygon_px.length === 3) return showNotice("A polygon needs three points.");
    reshapeThroughout(({ polygon_px }) => ({ polygon_px: polygon_px.toSpliced(handle, 1) }));
  } else if (firstShapes(area).length > 1) {
    replaceSelected(throughout(area, (shapes) => shapes.toSpliced(index, 1)), { selection: null });
  } else {
    deleteArea();
  }
}

export function deleteArea() {
  const { owner, area } = selected();
  commit([replacing(owner, area)]);
  if (area.keyframes.length > 1) showNotice(`Deleted “${area.name}” with its ${counted(area.keyframes.length, "keyframe")}. Undo brings it back.`);
}

/** With the name of another area, its shapes join that one, or its track goes on from that one's. */
export function rename(typed) {
  const { owner, area } = selected();
  const name = typed.trim().split(/\s+/).join(" ");
  if (!name) return update();
  const others = owner === SHARED ? draft.scenes.map(({ id }) => id) : [SHARED];
  const clash = others.findIndex((other) => namesake(other, name));
  if (clash >= 0) return refuse(`${owner === SHARED ? `Scene ${others[clash]} has an area` : "A shared area is"} named “${name}”. Choose another name.`);
  const twin = namesake(owner, name);
  if (!twin || twin === area) return commit([replacing(owner, area, { ...area, name })], { selection: { ...state.selection, name } });
  const beside = sideBySide(twin, area);
  const both = beside ?? oneAfterTheOther(twin, area, endOf(owner));
  if (!both) return refuse(`“${twin.name}” and this area can be one only if they are visible at the same times, or are like shapes of which one follows the other. To measure them together, give them one tag.`);
  const joined = { ...both, tags: [...new Set([...twin.tags, ...area.tags])], proposed_by: twin.proposed_by ?? area.proposed_by };
  const areas = replacing(owner, twin, joined)[1].filter((each) => each !== area);
  commit([[owner, areas]], { selection: { owner, name: twin.name, shape: beside ? firstShapes(twin).length : 0, handle: null } });
  return showNotice(beside ? `“${twin.name}” is now one area of ${firstShapes(joined).length} shapes.` : `“${twin.name}” now holds both tracks, one after the other.`);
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
  const handed = carried(area, owner, heir);
  if (!handed) return refuse(`“${area.name}” has times that this scene does not reach. Choose a scene with a longer clip.`);
  const lists = [replacing(owner, area), [heir, [...draft.areas(heir), handed]]];
  return commit(lists, { selection: { ...state.selection, owner: heir } });
}

/** Copy some of the open scene's own areas to other scenes. */
export function copyAreas(areas, ids, replace) {
  const tally = { copied: 0, taken: 0, masks: 0, late: 0 };
  const lists = ids.map((id) => {
    const { width_px, height_px } = draft.frames.get(id);
    const resized = width_px !== scene().width_px || height_px !== scene().height_px;
    let list = draft.areas(id);
    for (const area of areas) {
      const twin = namesake(id, area.name);
      const copy = carried(area, state.scene, id);
      const outcome = resized && hasMask(area) ? "masks" : !copy ? "late" : twin && !replace ? "taken" : "copied";
      tally[outcome] += 1;
      if (outcome === "copied") list = [...list.filter((each) => each !== twin), copy];
    }
    return [id, list];
  });
  commit(lists);
  const sentences = [
    `Copied ${counted(tally.copied, "area")}.`,
    tally.taken && `Left out ${tally.taken} whose name the scene has already.`,
    tally.masks && `Left out ${tally.masks} with a mask, which fits only scenes of one size.`,
    tally.late && `Left out ${tally.late} whose times need a longer clip than the scene has.`,
  ];
  (tally.taken || tally.masks || tally.late ? showError : showNotice)(sentences.filter(Boolean).join(" "));
}

/** Select the next or the previous of the shapes that are visible. */
export function selectNext(step) {
  const all = shownAreas().filter((each) => each.visible || isSelected(each)).flatMap(({ owner, area, shapes }) => shapes.map((_, shape) => ({ owner, name: area.name, shape, handle: null })));
  const index = all.findIndex((each) => ["owner", "name", "shape"].every((key) => each[key] === state.selection?.[key]));
  update({ tool: "select", sketch: [], selection: all.at((index < 0 && step < 0 ? -1 : index + step) % all.length) ?? null });
}

export function undo() {
  if (state.sketch.length) update({ sketch: state.sketch.slice(0, -1) });
  else goTo(draft.undo());
}

export const redo = () => goTo(draft.redo());

function goTo(place) {
  if (!place) return;
  state.selection &&= { ...state.selection, picked: null };
  openScene(place.scene, { time_s: place.time_s });
}

function refuse(reason) {
  showError(reason);
  update();
}
