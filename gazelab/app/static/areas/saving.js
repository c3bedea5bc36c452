// Reading the study's areas and saving them, so that neither side's work is lost.

import { byId, element } from "../shared/elements.js";
import { clearNotice } from "../shared/notices.js";
import { get, post } from "../shared/requests.js";
import { showAlert } from "./alerts.js";
import { cancelDrag } from "./pointer.js";
import { downloadTable } from "./rescue_table.js";
import { draft, onUpdate, openScene, state, update } from "./state.js";

/** The tab keeps unsaved work and the playhead through a reload, and a visit to another page. */
const STORED = `areas ${location.pathname}`;
const PLAYHEAD = `playhead ${location.pathname}`;
const query = new URLSearchParams(location.search);
let queue = Promise.resolve();
/** Whether a conflict has come up since Save was pressed. Nothing is saved before it is seen. */
let hasNewConflict = false;

/** One at a time, so that an older listing never arrives after a newer one. */
function inTurn(job) {
  const result = queue.then(job);
  queue = result.catch(() => {});
  return result;
}

function takeIn(listing, sent) {
  const { changed, conflicts } = draft.meet(listing, sent);
  hasNewConflict ||= conflicts.length > 0;
  if (conflicts.length) showAlert("conflict", [...conflicts, "Look at both, keep what you want, and save."]);
  const [first] = draft.scenes;
  byId("editor").hidden = !first;
  byId("no-scenes").hidden = Boolean(first);
  const wanted = state.scene ?? query.get("scene");
  if (first) openScene(draft.scenes.some(({ id }) => id === wanted) ? wanted : first.id);
  else state.scene = null;
  if (changed) cancelDrag();
}

const refresh = async () => takeIn(await get("areas"));

export async function load() {
  state.modality = query.get("modality");
  draft.restore(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"));
  const { scene, time_s } = JSON.parse(sessionStorage.getItem(PLAYHEAD) ?? "{}");
  await inTurn(refresh);
  if (scene === state.scene) update({ time_s });
}

async function send() {
  await refresh();
  if (hasNewConflict || !draft.edits().length) return;
  const sent = draft.unsaved();
  try {
    takeIn(await post("areas", { edits: draft.edits() }), sent);
  } catch (error) {
    await refresh();
    if (hasNewConflict) return;
    throw error;
  }
  for (const kind of ["conflict", "unsaved"]) showAlert(kind, []);
  clearNotice();
}

export async function save() {
  if (state.saving) return;
  hasNewConflict = false;
  update({ saving: true });
  try {
    await inTurn(send);
  } catch (error) {
    const isGone = error.status === 0 || error.status === 403;
    const rescue = isGone && element("button", { type: "button", class: "link", onclick: downloadTable }, "Download as a table");
    const lines = isGone
      ? ["Nothing was saved, because gazelab open has stopped. Download what you drew, and add it with: gazelab areas STUDY areas.csv --replace", "The table holds no deletions, shared areas or masks."]
      : [`Nothing was saved, and your drawing is still here.\n${error.message}`];
    showAlert("unsaved", lines, rescue);
  } finally {
    update({ saving: false });
  }
}

function store() {
  try {
    sessionStorage.setItem(PLAYHEAD, JSON.stringify({ scene: state.scene, time_s: state.time_s }));
    sessionStorage.setItem(STORED, JSON.stringify(draft.toKeep()));
  } catch {
    sessionStorage.removeItem(STORED); // Too much to keep. Leaving the page still asks first.
  }
}

let timer;
onUpdate(() => {
  clearTimeout(timer);
  timer = setTimeout(store, 500);
});

addEventListener("beforeunload", (event) => {
  if (state.scene === null) return;
  byId("stage").focus(); // This enters a name that is being typed.
  store();
  if (draft.edits().length || state.sketch.length) event.preventDefault();
});

// Whoever comes back from an editor sees their change. If the file is faulty, saving will say so.
addEventListener("focus", () => state.scene !== null && inTurn(refresh).catch(() => {}));
