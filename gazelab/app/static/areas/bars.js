// The toolbar, and the lines above and below the scene.

import { byId, element, fill } from "../shared/elements.js";
import { get } from "../shared/requests.js";
import { SHARED } from "./draft.js";
import { editedTogether, redo, undo } from "./edits.js";
import { pickedKeyframes } from "./frames.js";
import { dependsOnTime, hasKeyframes } from "./motion.js";
import { save } from "./saving.js";
import { counted, draft, frameNow, isClip, onUpdate, openScene, scene, selected, state, update } from "./state.js";
import { chooseTool } from "./tools.js";
import { fit, view, zoomBy } from "./viewport.js";

const tools = [...byId("tools").children];
let offered = null;

function hintInClip({ owner, area, visible }) {
  const picked = pickedKeyframes(area).length;
  if (editedTogether(area).length) return `${counted(picked, "keyframe")} are picked. Moving the shape moves them all, and Delete deletes them.`;
  if (picked) return `Drag along the timeline to another frame, or press Delete to delete ${picked > 1 ? "the picked keyframes" : "the keyframe"}.`;
  if (!visible) return "The area is not measured in this frame. Move it onto its object, or choose Appears.";
  if (hasKeyframes(area)) return "Moving or reshaping it sets a keyframe on this frame. It moves evenly between keyframes.";
  if (owner === SHARED) return "A shared area stands still until you give it a keyframe.";
  return frameNow() ? "It stands still so far. Move it onto its object, and it moves there from where it appears." : "To make it follow its object, go to a later frame and move it.";
}

function hint() {
  const shape = selected()?.shape;
  if (state.proposing) return "Looking at the image. The first click on each takes a while, and the very first downloads the model (160 MB).";
  if (state.tool === "proposal") return "Click on an object, and SAM 2.1 proposes its outline. The first click ever downloads the model (160 MB).";
  if (state.tool === "polygon_px") return "Click each corner. To finish, press Enter or click the first corner again.";
  if (state.tool !== "select") return "Drag from one corner to the opposite one. Or move with the arrow keys, and press Space at both.";
  if (shape && !isClip() && dependsOnTime(selected().area)) return "This area belongs to a clip. Choose a clip to edit its shape.";
  if (shape?.mask) return "A mask can be renamed, tagged and deleted here.";
  if (shape && state.clip) return hintInClip(selected());
  if (shape?.polygon_px) return "Drag a point to move it, or a round handle to add one. Double-click a point to delete it.";
  if (shape) return "Drag the shape or its handles. Shapes with the same name are one area.";
  if (isClip()) return "Space plays, and the comma and the full stop step by a frame. Click an area to edit it.";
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
        element("input", { type: "radio", name: "modality", value: modality, onchange: () => openScene(state.scene, { modality }) }),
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

/** The gaze on a clip comes frame by frame, and so for one scene at a time. */
async function loadGaze() {
  const wanted = { scene: state.scene };
  update({ gaze: wanted });
  let gaze = null;
  try {
    gaze = { ...wanted, ...(await get("areas/gaze", wanted)) };
  } finally {
    if (state.gaze === wanted) update({ gaze });
  }
}

onUpdate(() => state.gaze?.images && state.gaze.scene !== state.scene && isClip() && loadGaze());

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
byId("show-gaze").addEventListener("change", ({ target }) => (target.checked ? loadGaze() : update({ gaze: null })));
