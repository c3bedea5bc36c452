// The Areas page. Each module that is imported here draws or listens to one part of it.

import { byId } from "../shared/elements.js";
import { address, get } from "../shared/requests.js";
import { showAlert } from "./alerts.js";
import "./bars.js";
import { SHARED, remembering } from "./draft.js";
import "./keyboard.js";
import "./panel.js";
import { load } from "./saving.js";
import { draft, onUpdate, scene, state, update } from "./state.js";
import "./track_pointer.js";
import "./transport.js";

const asText = remembering(JSON.stringify);
let outlined = [];

/** Masks are traced by the library, which also says what is wrong with a scene's saved areas. */
async function loadOutlines(key) {
  outlined = key;
  showAlert("problems", []);
  const { masks, problems } = await get("areas/outlines", { scene: state.scene });
  for (const [file, rings] of masks) state.masks.set(file, rings);
  if (key === outlined) showAlert("problems", problems);
  if (masks.length) update();
}

onUpdate(() => {
  const here = address("areas", { scene: state.scene, modality: state.modality });
  if (!location.href.endsWith(here)) history.replaceState(null, "", here);
  const saved = [state.scene, asText(scene().stored), asText(draft.frames.get(SHARED).stored)];
  if (saved.some((part, index) => part !== outlined[index])) loadOutlines(saved);
});

await load();
if (state.scene !== null) {
  byId("stage").focus({ focusVisible: false });
  const aids = await get("areas/aids");
  update({ aids: { ...aids, px_per_deg: new Map(aids.px_per_deg) } });
}
