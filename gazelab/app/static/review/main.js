// The Review page. The address says what is shown: participant, trial, order, part and time.

import { byId } from "../shared/elements.js";
import { showError } from "../shared/notices.js";
import { address } from "../shared/requests.js";
import { showDetails } from "./details.js";
import { toggleExclusion } from "./exclusion.js";
import { TrialList } from "./list.js";
import { Player } from "./player.js";
import { loadTrial } from "./trial.js";

const people = byId("person");
const list = new TrialList(({ participant, trial }) => go({ order: view.order, participant, trial }));
const player = new Player(noteTime);
let view, shown, noting;

function addressed() {
  const query = new URLSearchParams(location.search);
  const number = (name) => (query.get(name) && Number.isFinite(+query.get(name)) ? +query.get(name) : undefined);
  const order = query.get("order") === "worst" ? "worst" : undefined;
  return { participant: query.get("participant") ?? undefined, trial: number("trial"), order, part: number("part"), t: number("t") };
}

function go(next) {
  history.pushState(null, "", address("review", next));
  return open(next);
}

/** Browsers limit how often the address may change, and a drag would pass that. */
function noteTime(time) {
  clearTimeout(noting);
  view.t = +time.toFixed(4);
  noting = setTimeout(() => history.replaceState(null, "", address("review", view)), 150);
}

async function open(next) {
  clearTimeout(noting);
  view = next;
  if (next.order !== "worst") next.participant ??= people.options[0].value;
  document.querySelector(`[name=order][value=${next.order ?? "person"}]`).checked = true;
  people.hidden = next.order === "worst";
  people.value = next.participant;
  byId("view").setAttribute("aria-busy", true);
  try {
    if (next.trial === undefined || next.participant === undefined) await chooseFirst(next);
    if (view !== next) return;
    list.mark({ participant: next.participant, trial: next.trial });
    const trial = await loadTrial(next);
    if (view !== next) return;
    byId("view").hidden = false;
    byId("no-trial").hidden = true;
    describe(trial);
    await player.show(trial, next.t);
  } catch (error) {
    if (error.status === undefined) throw error;
    if (view !== next) return;
    shown = null;
    byId("view").hidden = true;
    Object.assign(byId("no-trial"), { hidden: false, textContent: error.message });
  }
  if (view !== next) return;
  byId("view").setAttribute("aria-busy", false);
  list.load(next).then(() => list.addLoss()).catch((error) => shown && showError(error));
}

async function chooseFirst(next) {
  await list.load(next);
  if (view !== next) return;
  const first = list.rows.find((row) => !row.practice) ?? list.rows[0];
  if (!first) throw { status: 404, message: `${next.participant ?? "The study"} has no trial to review yet.` };
  Object.assign(next, { participant: first.participant, trial: first.trial });
  history.replaceState(null, "", address("review", next));
}

function describe(trial) {
  shown = trial;
  showDetails(trial);
  list.update(trial);
  document.title = `${trial.participant}, trial ${trial.trial} – Review`;
  const option = [...people.options].find((each) => each.value === trial.participant);
  if (option) option.textContent = trial.participant + (trial.participant_excluded === null ? "" : " (excluded)");
}

/** Whatever comes of it, the trial is then shown as the disk has it. */
async function exclude(wholePerson) {
  const [before, { participant, trial, part, excluded, participant_excluded }] = [view, shown];
  if (byId("view").getAttribute("aria-busy") === "true") return;
  try {
    await toggleExclusion(participant, wholePerson ? null : trial, wholePerson ? participant_excluded : excluded);
  } finally {
    const now = await loadTrial({ participant, trial, part });
    if (view === before) describe(now);
    else list.update(now);
  }
}

function stepTrial(direction) {
  const row = list.neighbour(direction);
  if (row) list.choose(row);
}

function stepPerson(direction) {
  const at = [...people.options].findIndex((option) => option.value === view.participant);
  const option = people.options[at + direction];
  if (option) go({ participant: option.value });
}

const ANYWHERE = {
  ArrowUp: () => stepTrial(-1),
  ArrowDown: () => stepTrial(1),
  PageUp: () => stepPerson(-1),
  PageDown: () => stepPerson(1),
  "?": () => byId("keys").showModal(),
};
const IN_A_TRIAL = {
  " ": () => player.toggle(),
  ArrowLeft: () => player.stepFixation(-1),
  ArrowRight: () => player.stepFixation(1),
  ",": () => player.stepSample(-1),
  ".": () => player.stepSample(1),
  "[": () => player.stepFrame(-1),
  "]": () => player.stepFrame(1),
  Home: () => player.seek(-Infinity),
  End: () => player.seek(Infinity),
  "+": () => player.traces.zoom(2),
  "=": () => player.traces.zoom(2),
  "-": () => player.traces.zoom(0.5),
  a: () => byId("show-areas").click(),
  f: () => byId("fit").click(),
  x: () => byId("exclude-trial").click(),
  p: () => byId("exclude-person").click(),
};

addEventListener("keydown", (event) => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const action = ANYWHERE[key] ?? (shown && IN_A_TRIAL[key]);
  const taken = event.target.matches?.(key === " " ? "select, button, input" : "select, [type=radio]");
  if (!action || taken || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  if (!(event.repeat && "xpfa ".includes(key))) action();
});

// After a click, the keys are the page's again. Whoever moves by Tab keeps their place.
let pointing = false;
addEventListener("pointerdown", () => (pointing = true));
addEventListener("keydown", () => (pointing = false));
const release = ({ target }) => pointing && !target.closest("dialog") && target.blur();
addEventListener("click", (event) => event.target.matches("button, input") && release(event), true);
addEventListener("change", release);

people.addEventListener("change", () => go({ participant: people.value }));
for (const radio of document.getElementsByName("order")) {
  radio.addEventListener("change", () => go(radio.value === "worst" ? { order: "worst" } : { participant: view.participant, trial: view.trial }));
}
byId("part").addEventListener("change", ({ target }) => go({ ...view, part: +target.value, t: undefined }));
byId("previous").addEventListener("click", () => stepTrial(-1));
byId("next").addEventListener("click", () => stepTrial(1));
for (const button of document.querySelectorAll("[data-frames]")) button.addEventListener("click", () => player.stepFrame(+button.dataset.frames));
byId("exclude-trial").addEventListener("click", () => exclude(false));
byId("exclude-person").addEventListener("click", () => exclude(true));
byId("show-keys").addEventListener("click", ANYWHERE["?"]);
byId("keys").querySelector("button").addEventListener("click", () => byId("keys").close());
addEventListener("popstate", () => open(addressed()));
open(addressed());
