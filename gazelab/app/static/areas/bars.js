// The toolbar, and the lines above and below the scene.

import { byId, element, fill } from "../shared/elements.js";
import { get } from "../shared/requests.js";
import { redo, undo } from "./edits.js";
import { save } from "./saving.js";
import { counted, draft, onUpdate, scene, selected, state, update } from "./state.js";
import { chooseTool } from "./tools.js";
import { fit, view, zoomBy } from "./viewport.js";

const tools = [...byId("tools").children];
let offered = null;

function hint() {
  const shape = selected()?.shape;
  if (state.proposing) return "Looking at the image. The first click on each takes a while, and the very first downloads the model (160 MB).";
  if (state.tool === "proposal") return "Click on an object, and SAM 2.1 proposes its outline. The first click ever downloads the model (160 MB).";
  if (state.tool === "polygon_px") return "Click each corner. To finish, press Enter or click the first corner again.";
  if (state.tool !== "select") return "Drag from one corner to the opposite one. Or move with the arrow keys, and press Space at both.";
  if (shape?.mask) return "A mask can be renamed, tagged and deleted here.";
  if (shape?.polygon_px) return "Drag a point to move it, or a round handle to add one. Double-click a point to delete it.";
  if (shape) return "Drag the shape or its handles. Shapes with the same name are one area.";
  return "Click an area to edit it. Scroll to zoom, and drag beside the areas to pan.";
}

function scaleKey() {
  const range = state.aids?.px_per_deg.get(state.scene);
  if (!range) return [];
  const { margin_deg, accuracy_deg, gaze } = state.aids;
  const inPixels = (deg) => `${Math.round(deg * range[1])} px`;
  const item = (mark, text) => element("li", {}, mark && element("i", { class: mark }), text);
  return [
    item("of-margin", `Margin ${margin_deg}° (${inPixels(margin_deg)})`),
    accuracy_deg === null
      ? item(null, "No accuracy has been measured")
      : item("of-accuracy", `Mean ${gaze === "human" ? "" : `${gaze} `}accuracy ${accuracy_deg.toFixed(2)}° (${inPixels(accuracy_deg)}), around the pointer`),
    range[1] > 1.02 * range[0] && item(null, "For the smallest of its sizes on the screen"),
  ];
}

function drawModalities() {
  const { images } = scene();
  if (JSON.stringify(images) !== offered) {
    offered = JSON.stringify(images);
    fill(byId("modalities"), images.map(([modality, simulated]) =>
      element("label", {},
        element("input", { type: "radio", name: "modality", value: modality, onchange: () => update({ modality }) }),
        element("span", {}, simulated ? `${modality} (simulated)` : modality),
      ),
    ));
  }
  byId("modalities").hidden = images.length < 2 && !images[0]?.[1];
  for (const radio of byId("modalities").querySelectorAll("input")) radio.checked = radio.value === state.modality;
}

/** A screen reader speaks some of these again whenever they are written. */
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

onUpdate(() => {
  const [{ id, width_px, height_px }, unsaved] = [scene(), draft.edits().length];
  for (const button of tools) button.setAttribute("aria-pressed", button.dataset.tool === state.tool);
  byId("undo").disabled = !draft.canUndo && !state.sketch.length;
  byId("redo").disabled = !draft.canRedo;
  byId("save").disabled = !unsaved || state.saving;
  byId("save-state").classList.toggle("unsaved", unsaved > 0);
  byId("show-gaze").checked = state.gaze !== null;
  setText("save-state", state.saving ? "Saving…" : unsaved ? counted(unsaved, "unsaved change") : "All saved");
  setText("fit", `${Math.round(100 * view().zoom)}%`);
  setText("scene-name", id);
  setText("scene-size", `${width_px} × ${height_px} px`);
  setText("hint", hint());
  fill(byId("scale-key"), scaleKey());
  drawModalities();
});

async function toggleGaze({ target }) {
  update({ gaze: target.checked ? "loading" : null });
  if (!state.gaze) return;
  let gaze = null;
  try {
    gaze = await get("areas/gaze");
  } finally {
    if (state.gaze) update({ gaze });
  }
}

for (const button of tools) {
  button.addEventListener("click", () => {
    chooseTool(button.dataset.tool);
    byId("stage").focus();
  });
}
const clicks = { undo, redo, save, fit, "zoom-in": () => zoomBy(1.25), "zoom-out": () => zoomBy(0.8), "show-keys": () => byId("keys-dialog").showModal() };
for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
for (const button of document.querySelectorAll("[data-close]")) button.addEventListener("click", () => button.closest("dialog").close());
byId("show-margin").addEventListener("change", ({ target }) => update({ showMargin: target.checked }));
byId("show-gaze").addEventListener("change", toggleGaze);
