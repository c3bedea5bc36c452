// The list of scenes. Thumbnails load as they come into sight, and only changed rows are redrawn.

import { byId, element, fill } from "../shared/elements.js";
import { imageAddress } from "../shared/requests.js";
import { plainName } from "./draft.js";
import { counted, draft, onUpdate, openScene, state } from "./state.js";

const THUMBNAIL_PX = 128;
const [list, filter] = [byId("scene-list"), byId("scene-filter")];
let rows = new Map();
let current = null;

const inSight = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      clearTimeout(target.timer);
      if (!isIntersecting) continue;
      // Rows that only scroll past must not keep the server from the scene itself.
      target.timer = setTimeout(() => {
        inSight.unobserve(target);
        target.firstChild.src = imageAddress(target.dataset.scene, null, THUMBNAIL_PX);
      }, 120);
    }
  },
  { root: list },
);

/** Whether a scene's id, or one of its areas' names or tags, holds what was typed. */
export function matches(id, typed) {
  const words = [id, ...draft.areas(id).flatMap((area) => [area.name, ...area.tags])];
  return words.some((word) => plainName(word).includes(plainName(typed)));
}

function build(scenes) {
  inSight.disconnect();
  rows = new Map(scenes.map(({ id }) => {
    const attributes = { type: "button", class: "entry", tabindex: -1, title: id, "data-scene": id, onclick: () => openScene(id) };
    return [id, { button: element("button", attributes, element("img", { alt: "" }), element("b", {}, id), element("small")) }];
  }));
  fill(list, [...rows.values()].map(({ button }) => button));
  for (const { button } of rows.values()) inSight.observe(button);
  applyFilter();
}

const listed = () => [...rows.keys()].filter((id) => !rows.get(id).button.hidden);

function applyFilter() {
  for (const [id, { button }] of rows) button.hidden = !matches(id, filter.value);
  byId("scene-count").textContent = (filter.value ? `${listed().length} of ` : "") + counted(rows.size, "scene");
}

export function stepScene(step) {
  const ids = listed();
  const next = ids[ids.includes(state.scene) ? ids.indexOf(state.scene) + step : 0];
  if (next !== undefined) openScene(next);
}

onUpdate(() => {
  const { scenes } = draft;
  if (scenes.length !== rows.size || scenes.some(({ id }) => !rows.has(id))) build(scenes);
  for (const { id, areas: saved } of scenes) {
    const [row, areas] = [rows.get(id), draft.areas(id)];
    if (row.areas === areas && row.saved === saved) continue;
    Object.assign(row, { areas, saved });
    const unsaved = draft.unsavedNames(id).length > 0;
    row.button.classList.toggle("unsaved", unsaved);
    row.button.lastChild.textContent = (areas.length ? counted(areas.length, "area") : "No areas") + (unsaved ? " •" : "");
  }
  const { button } = rows.get(state.scene);
  if (button === current) return;
  for (const [each, isOpen] of [[current, false], [button, true]]) {
    each?.setAttribute("aria-current", isOpen);
    each?.setAttribute("tabindex", isOpen ? 0 : -1);
  }
  current = button;
  button.scrollIntoView({ block: "nearest" });
});

filter.addEventListener("input", applyFilter);
filter.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !listed().length) return;
  openScene(listed()[0]);
  event.stopPropagation();
  byId("stage").focus();
});
list.addEventListener("keydown", (event) => {
  if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
  event.preventDefault();
  stepScene(event.key === "ArrowUp" ? -1 : 1);
  current.focus();
});
