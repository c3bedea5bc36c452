// What a click does with each drawing tool, whether it comes from the pointer or from a key.

import { byId } from "../shared/elements.js";
import { showNotice } from "../shared/notices.js";
import { post } from "../shared/requests.js";
import { showAlert } from "./alerts.js";
import { addArea, drawnAt, reshapeThroughout } from "./edits.js";
import { distance, hasExtent, shapeFrom, stretched } from "./shapes.js";
import { draft, frameNow, isClip, scene, selected, state, update } from "./state.js";
import { view } from "./viewport.js";

const SAME_PLACE_PX = 6;

export function chooseTool(tool) {
  if (tool === "proposal" && state.aids?.why_no_proposals) showAlert("proposals", [state.aids.why_no_proposals]);
  else update({ tool, sketch: [], playing: state.playing && tool === "select", selection: tool === "select" ? state.selection : null });
}

export function clickAt(point) {
  const { tool, sketch } = state;
  const near = (other) => other && distance(point, other) * view().zoom < (state.byKeys ? 0.01 : SAME_PLACE_PX);
  if (tool === "proposal") propose(point);
  else if (near(sketch[0]) || near(sketch.at(-1))) closePolygon();
  else if (tool === "polygon_px" || !sketch.length) update({ sketch: [...sketch, point] });
  else finish(shapeFrom(tool, [sketch[0], point]));
}

export function closePolygon() {
  if (state.sketch.length >= 3) finish(shapeFrom("polygon_px", state.sketch));
}

function finish(shape) {
  if (!hasExtent(shape, 1)) return;
  update({ tool: "select", sketch: [] });
  addArea(shape);
  editField("name");
}

export function editField(id) {
  if (!state.selection) return;
  byId(id).focus();
  byId(id).select();
}

async function propose([x_px, y_px]) {
  if (state.proposing) return;
  const [{ scene: owner, modality }, frame, time_s] = [state, isClip() ? frameNow() : null, drawnAt()];
  update({ proposing: true, playing: false });
  try {
    const { shapes, proposed_by } = await post("areas/proposal", { scene: owner, modality, frame, x_px, y_px });
    if (!shapes.length) return showNotice("The model sees no object there.");
    if (byId("details").contains(document.activeElement)) byId("stage").focus(); // Enters what is typed there.
    state.proposals = shapes;
    addArea(shapes[0], { owner, time_s, proposed_by });
  } finally {
    update({ proposing: false });
  }
}

/** The model's next outline, as long as the selected shape is one of the last click's, untouched. */
export function nextProposal() {
  const [shapes, now] = [state.proposals ?? [], JSON.stringify(selected()?.shape)];
  const index = shapes.findIndex((shape) => JSON.stringify(shape) === now);
  return index >= 0 && shapes.length > 1 && selected().area.keyframes.length === 1 ? shapes[(index + 1) % shapes.length] : null;
}

export function takeNextProposal() {
  const next = nextProposal();
  if (next) reshapeThroughout(() => stretched(next, scene(), draft.frames.get(state.selection.owner)));
}
