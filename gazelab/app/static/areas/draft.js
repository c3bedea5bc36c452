// The areas as they are saved and as they are drawn, with the steps that lead from one to the other.
//
// An area is { name, tags, keyframes, visible_s, proposed_by }, and is replaced rather than changed.
// motion.js says what its times mean. Its owner is a scene's id, or SHARED.

import { withEachShape } from "./motion.js";
import { stretched } from "./shapes.js";

export const SHARED = null;

export const plainName = (name) => name.trim().toLowerCase().split(/\s+/).join(" ");

/** For a function of something that never changes. A scene may hold thousands of keyframes. */
export function remembering(work) {
  const known = new WeakMap();
  return (key) => known.get(key) ?? known.set(key, work(key)).get(key);
}

const keyframeText = remembering(JSON.stringify);
const restText = remembering((area) => JSON.stringify([area.name, area.tags, area.keyframes.length, area.visible_s, area.proposed_by ?? null]));
const sameKeyframe = (a, b) => a === b || keyframeText(a) === keyframeText(b);
const same = (a, b) => a === b || Boolean(a && b && restText(a) === restText(b) && a.keyframes.every((each, index) => sameKeyframe(each, b.keyframes[index])));
const byName = remembering((areas) => new Map(areas.map((area) => [area.name, area])));
const named = (areas, name) => byName(areas).get(name);

/** The names of the areas that differ between two lists. */
function differing(a, b) {
  if (a === b) return [];
  const names = new Set([...a, ...b].map((area) => area.name));
  return [...names].filter((name) => !same(named(a, name), named(b, name)));
}

/** The first of the names that `numbered` gives for 1, 2 and so on that none of these areas has. */
export function freeName(areas, numbered) {
  const taken = new Set(areas.map((area) => plainName(area.name)));
  let number = 1;
  while (taken.has(plainName(numbered(number)))) number += 1;
  return numbered(number);
}

const savedKeyframe = ({ time_s = null, shapes, ...shape }) => ({ time_s, shapes: shapes ?? [shape] });

const savedArea = ([name, { tags = [], visible_s = null, keyframes, ...still }, proposed_by]) =>
  ({ name, tags, keyframes: (keyframes ?? [still]).map(savedKeyframe), visible_s, proposed_by });

function savedFrame({ areas, ...frame }) {
  const parsed = areas.map(savedArea);
  return { ...frame, areas: parsed, stored: areas };
}

export class Draft {
  /** By owner: its size, and its areas as the study has them. */
  frames = new Map();
  #drawn = new Map();
  #done = [];
  #undone = [];

  get scenes() {
    return [...this.frames.values()].filter((frame) => frame.id !== SHARED);
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  get canRedo() {
    return this.#undone.length > 0;
  }

  areas(owner) {
    return this.#drawn.get(owner) ?? [];
  }

  area(owner, name) {
    return named(this.areas(owner), name);
  }

  unsavedNames(owner) {
    return differing(this.frames.get(owner).areas, this.areas(owner));
  }

  /** Give owners new lists, as one step. Changes of the same `gesture` are undone together. */
  change(lists, { place, gesture = {} }) {
    if (lists.every(([owner, areas]) => !differing(this.areas(owner), areas).length)) return;
    if (this.#done.at(-1)?.gesture !== gesture) this.#done.push({ place, gesture, lists: new Map() });
    const before = this.#done.at(-1).lists;
    for (const [owner, areas] of lists) {
      if (!before.has(owner)) before.set(owner, this.areas(owner));
      this.#drawn.set(owner, areas);
    }
    this.#undone = [];
  }

  /** Both give the place at which the step was made: { scene, time_s }. */
  undo() {
    return this.#swap(this.#done, this.#undone);
  }

  redo() {
    return this.#swap(this.#undone, this.#done);
  }

  cancel(gesture) {
    if (this.#done.at(-1)?.gesture === gesture) this.#swap(this.#done, []);
  }

  #swap(from, onto) {
    const step = from.pop();
    if (!step) return undefined;
    onto.push({ place: step.place, lists: new Map([...step.lists.keys()].map((owner) => [owner, this.areas(owner)])) });
    for (const [owner, areas] of step.lists) this.#drawn.set(owner, areas);
    return step.place;
  }

  /** What saving sends: each area as the study had it, and as it is to be. */
  edits() {
    return [...this.frames.values()].flatMap(({ id, stored }) =>
      this.unsavedNames(id).map((name) => ({
        scene: id,
        name,
        old: stored.find(([key]) => key === name)?.[1] ?? null,
        new: this.area(id, name) ?? null,
      })),
    );
  }

  /** The unsaved work with what it started from. */
  unsaved() {
    const frames = [...this.frames.values()].filter(({ id }) => this.unsavedNames(id).length);
    return frames.map((frame) => [frame, this.areas(frame.id)]);
  }

  /** The least of `unsaved` that `restore` needs, as a browser keeps only a few megabytes. */
  toKeep() {
    return this.unsaved().map(([{ stored, ...frame }, areas]) => {
      const names = new Set(this.unsavedNames(frame.id));
      const changed = (list) => list.filter(({ name }) => names.has(name));
      return [{ ...frame, areas: changed(frame.areas) }, changed(areas)];
    });
  }

  restore(unsaved) {
    for (const [frame, areas] of unsaved) {
      this.frames.set(frame.id, frame);
      this.#drawn.set(frame.id, areas);
    }
  }

  /**
   * Take in the study as it is now, and keep the unsaved work on top of it. `sent` is the `unsaved`
   * that this listing has saved. Gives whether the drawing changed, and a sentence for each conflict.
   */
  meet(listing, sent = []) {
    for (const [frame, areas] of sent) this.frames.set(frame.id, { ...frame, areas });
    const frames = new Map([listing.shared, ...listing.scenes].map((each) => [each.id, savedFrame(each)]));
    const gone = this.unsaved().filter(([{ id }]) => !frames.has(id));
    const conflicts = gone.map(([{ id }]) => `Scene ${id} has left the study, so what you drew there cannot be saved.`);
    let changed = frames.size !== this.frames.size;
    for (const [owner, now] of frames) {
      const mine = this.areas(owner);
      const merged = merge(this.frames.get(owner) ?? { ...now, areas: [] }, mine, now, conflicts);
      changed ||= differing(mine, merged).length > 0;
      this.#drawn.set(owner, differing(now.areas, merged).length ? merged : now.areas);
    }
    this.frames = frames;
    // Undoing a step would bring back its whole lists, and so take back what somebody else did.
    if (changed) [this.#done, this.#undone] = [[], []];
    return { changed, conflicts };
  }
}

/** Where both sides changed one area, theirs keeps its name and mine stays beside it. */
function merge(then, mine, now, conflicts) {
  let merged = now.areas;
  for (const name of differing(then.areas, mine)) {
    const [theirs, drawn] = [named(now.areas, name), named(mine, name)];
    if (same(theirs, drawn)) continue;
    const resized = then.width_px !== now.width_px || then.height_px !== now.height_px;
    const kept = drawn && resized ? withEachShape(drawn, (shape) => stretched(shape, then, now)) : drawn;
    const place = `“${name}” of ${now.id === SHARED ? "all scenes" : now.id}`;
    if (same(theirs, named(then.areas, name))) {
      merged = theirs ? merged.flatMap((area) => (area === theirs ? (kept ?? []) : area)) : [...merged, kept];
    } else if (!kept) {
      conflicts.push(`${place} was changed elsewhere, so it is not deleted or renamed.`);
    } else if (!theirs) {
      conflicts.push(`${place} was deleted elsewhere. Your version is still here, unsaved.`);
      merged = [...merged, kept];
    } else {
      const aside = freeName([...merged, ...mine], (n) => `${name.slice(0, 180)} (mine${n > 1 ? ` ${n}` : ""})`);
      conflicts.push(`${place} was changed elsewhere, and stays as it was saved. Your version is beside it, as “${aside}”.`);
      merged = [...merged, { ...kept, name: aside }];
    }
  }
  return merged;
}
