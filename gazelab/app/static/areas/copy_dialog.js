// Choosing the scenes to copy areas to.

import { byId, element, fill } from "../shared/elements.js";
import { copyAreas } from "./edits.js";
import { matches } from "./scene_list.js";
import { counted, draft, onUpdate, selected, state } from "./state.js";

const [dialog, what, filter, all, confirm] = ["dialog", "what", "filter", "all", "confirm"].map((part) => byId(`copy-${part}`));
const boxes = () => [...byId("copy-scenes").querySelectorAll("input")];
const listed = () => boxes().filter((box) => !box.parentNode.hidden);
const ticked = () => boxes().filter((box) => box.checked).map((box) => box.value);
const canCopy = () => draft.areas(state.scene).length > 0 && draft.scenes.length > 1;

function count() {
  all.checked = listed().length > 0 && listed().every((box) => box.checked);
  confirm.disabled = !ticked().length;
  confirm.textContent = ticked().length ? `Copy to ${counted(ticked().length, "scene")}` : "Copy";
}

export function openCopyDialog() {
  if (!canCopy()) return;
  fill(
    what,
    selected()?.owner === state.scene && element("option", { value: "one" }, `The area “${state.selection.name}”`),
    element("option", { value: "all" }, `All areas of ${state.scene}`),
  );
  const others = draft.scenes.filter(({ id }) => id !== state.scene);
  fill(byId("copy-scenes"), others.map(({ id, width_px, height_px }) =>
    element("label", { class: "tick" }, element("input", { type: "checkbox", value: id }), id, element("small", {}, `${width_px} × ${height_px}`)),
  ));
  filter.value = "";
  byId("copy-replace").checked = false;
  count();
  dialog.showModal();
}

filter.addEventListener("input", () => {
  for (const box of boxes()) box.parentNode.hidden = !matches(box.value, filter.value);
  count();
});
all.addEventListener("change", () => {
  for (const box of listed()) box.checked = all.checked;
});
dialog.addEventListener("change", count);
// With hundreds of scenes, Tab would be a long way to the button.
dialog.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  event.stopPropagation();
  confirm.click();
});
confirm.addEventListener("click", () => {
  dialog.close();
  copyAreas(what.value === "one" ? [selected().area] : draft.areas(state.scene), ticked(), byId("copy-replace").checked);
});
byId("copy").addEventListener("click", openCopyDialog);

onUpdate(() => {
  byId("copy").disabled = !canCopy();
});
