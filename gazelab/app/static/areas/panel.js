// The open scene's list of areas, and the fields of the selected one.

import { byId, element, fill } from "../shared/elements.js";
import { SHARED } from "./draft.js";
import { canReshape, deleteArea, deletePart, rename, reshape, retag, toggleShared } from "./edits.js";
import { dependsOnTime, firstShapes, hasKeyframes } from "./motion.js";
import { boxOf, fitted, kindOf } from "./shapes.js";
import { allAreas, counted, draft, isClip, isSelected, onUpdate, pxPerDeg, select, selected, shownAreas, state, update } from "./state.js";
import { holdStill, seekVisible, showThroughout } from "./time_edits.js";
import { nextProposal, takeNextProposal } from "./tools.js";

const KINDS = { rectangle: "Rectangle", ellipse: "Ellipse", polygon_px: "Polygon", mask: "Mask" };
const SIDES = ["left_px", "top_px", "width_px", "height_px"];
const [list, stage] = [byId("area-list"), byId("stage")];

function newRow(index) {
  const onclick = () => {
    const shown = allAreas()[index];
    update({ tool: "select", sketch: [] });
    select(shown.owner, shown.area.name);
    seekVisible();
    stage.focus();
  };
  return element("button", { type: "button", class: "entry", onclick }, element("i"), element("b"), element("small"));
}

function describe(row, { owner, area, shapes }) {
  const kind = shapes.length > 1 ? `${shapes.length} shapes` : KINDS[kindOf(shapes[0])];
  const facts = [kind, hasKeyframes(area) && counted(area.keyframes.length, "keyframe"), owner === SHARED && "shared", area.proposed_by && "proposed", area.tags.join(", ")];
  row.area = area;
  row.children[1].textContent = area.name;
  row.children[2].textContent = facts.filter(Boolean).join(" · ");
  row.classList.toggle("shared", owner === SHARED);
}

/** Rows are kept, as a click must outlive the redrawing that leaving a field causes. */
function drawList() {
  const areas = shownAreas();
  while (list.children.length > areas.length) list.lastChild.remove();
  areas.forEach((shown, index) => {
    const [{ area }, row] = [shown, list.children[index] ?? list.appendChild(newRow(index))];
    row.classList.toggle("absent", !shown.visible);
    if (row.area !== area) describe(row, shown);
    if (isSelected(shown) && row.getAttribute("aria-current") !== "true") row.scrollIntoView({ block: "nearest" });
    if (row.ariaCurrent !== String(isSelected(shown))) row.setAttribute("aria-current", isSelected(shown));
  });
  byId("no-areas").hidden = areas.length > 0;
}

/** A field's `defaultValue` is what the area has. Typing is kept until it is entered. */
function setField(id, value) {
  const field = byId(id);
  const isTyping = field === document.activeElement && field.value !== field.defaultValue;
  field.defaultValue = value;
  if (!isTyping && field.value !== field.defaultValue) field.value = value;
}

function drawDetails() {
  byId("details").hidden = !state.selection;
  if (!state.selection) return;
  const { owner, area, shape } = selected();
  const [[left, top, right, bottom], parts] = [boxOf(shape), firstShapes(area).length];
  const box = [left, top, right - left, bottom - top];
  setField("name", area.name);
  setField("tags", area.tags.join(", "));
  byId("box").hidden = !canReshape(selected());
  if (!shape.mask) SIDES.forEach((id, index) => setField(id, Number(box[index].toFixed(1))));
  byId("shape-facts").textContent = [
    parts > 1 && `Shape ${state.selection.shape + 1} of ${parts}.`,
    shape.mask ? `Its outline is painted in ${shape.mask}.` : pxPerDeg() && `${box.slice(2).map((px) => `${(px / pxPerDeg()).toFixed(1)}°`).join(" × ")} on the screen.`,
    dependsOnTime(area) && !isClip() && "It belongs to a clip, and is not measured on this still image.",
    area.proposed_by && "A model proposed it.",
  ].filter(Boolean).join(" ");
  byId("shared").checked = owner === SHARED;
  byId("another").hidden = !nextProposal();
  const isPoint = shape.polygon_px && state.selection.handle !== null;
  byId("delete-part").hidden = !isPoint && parts === 1;
  byId("hold-still").hidden = !state.clip || !hasKeyframes(area);
  byId("show-throughout").hidden = !state.clip || !area.visible_s;
  byId("delete-part").textContent = isPoint ? "Delete point" : "Delete shape";
}

function resize() {
  const [left, top, width, height] = SIDES.map((id) => byId(id).valueAsNumber);
  if (width > 0 && height > 0 && Number.isFinite(left + top)) reshape(fitted(selected().shape, [left, top, left + width, top + height]));
  else update();
}

/** Offer the study's own spellings, so that one thing gets one name in every scene. */
function suggest(id, wordsOf) {
  const words = new Set([...draft.frames.keys()].flatMap((owner) => draft.areas(owner).flatMap(wordsOf)));
  fill(byId(id), [...words].slice(0, 300).map((value) => element("option", { value })));
}

for (const [id, enter] of [["name", rename], ["tags", retag], ...SIDES.map((side) => [side, resize])]) {
  const field = byId(id);
  field.addEventListener("focus", () => state.playing && update({ playing: false }));
  field.addEventListener("blur", () => {
    if (state.selection && field.value !== field.defaultValue) enter(field.value);
  });
  field.addEventListener("keydown", (event) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    if (event.key === "Escape") field.value = field.defaultValue;
    event.stopPropagation();
    stage.focus();
  });
}
byId("name").addEventListener("focus", () => suggest("known-names", (area) => (/\d$/.test(area.name) ? [] : area.name)));
byId("tags").addEventListener("focus", () => suggest("known-tags", (area) => area.tags));
byId("shared").addEventListener("change", toggleShared);
for (const [id, action] of [["another", takeNextProposal], ["delete-part", deletePart], ["delete-area", deleteArea], ["hold-still", holdStill], ["show-throughout", showThroughout]]) {
  byId(id).addEventListener("click", () => {
    action();
    stage.focus();
  });
}

onUpdate(() => {
  drawDetails();
  drawList();
});
