// Who was recorded and how well, and what is missing.

import { byId, element, fill } from "../shared/elements.js";
import { address } from "../shared/requests.js";
import { capitalised, counted, figure } from "../shared/wording.js";

const MOST_NAMES = 5;
const folder = byId("facts").firstElementChild;
const personLink = ({ participant }) => element("a", { href: address("review", { participant }) }, participant);

export function showStatus(status) {
  const kept = status.sessions.filter((each) => each.source === status.source && each.excluded === null);
  const sum = (name) => kept.reduce((total, each) => total + each[name], 0);
  const left = status.sessions.filter((each) => each.excluded !== null).length;
  const excluded = [left && counted(left, "participant"), sum("excluded_trials") && counted(sum("excluded_trials"), "trial")];
  const facts = [
    counted(kept.length, status.source === "human" ? "participant" : `${status.source} participant`),
    counted(sum("finished_trials"), "finished trial"),
    counted(status.scenes, "scene"),
    excluded.some(Boolean) && `${excluded.filter(Boolean).join(" and ")} excluded`,
  ];
  fill(byId("facts"), folder, facts.filter(Boolean).map((text) => element("li", {}, text)));
  fill(byId("problems"), status.problems.map((text) => element("p", { class: "caution problem" }, text)));
  fill(byId("missing"), missing(status, kept).map((words) => element("li", {}, words)));
  byId("people").hidden = byId("counts").hidden = !status.sessions.length;
  showSessions(status.sessions);
  showCounts(status);
}

function missing({ sessions, groups, next_group, coverage, without_areas, scenes, notes }, kept) {
  const sizes = Object.values(groups);
  const unfinished = kept.filter((each) => each.finished_trials < each.planned_trials);
  const unseen = coverage.filter((each) => each.least === 0).map((each) => `${each.task} (${each.modality})`);
  const sceneLink = (scene) => element("a", { href: address("areas", { scene }) }, scene);
  const found = [
    !sessions.length && ["Nobody has been recorded yet. Start with ", code("gazelab run"), ", ", code("gazelab import"), " or ", code("gazelab simulate"), "."],
    Math.min(...sizes) < Math.max(...sizes) && `The groups are uneven.${next_group ? ` The next participant joins ${next_group}.` : ""}`,
    unfinished.length && ["Not all trials were finished by ", some(unfinished, personLink), "."],
    sessions.length && unseen.length && ["Some scenes have no viewer yet in ", some(unseen, String), "."],
    without_areas.length && [`No area is marked in ${without_areas.length} of ${counted(scenes, "scene")}: `, some(without_areas, sceneLink), "."],
    ...notes,
  ].filter(Boolean);
  return found.length ? found : ["Nothing. The groups are even, every trial was run, and every scene has viewers and is marked."];
}

const code = (text) => element("code", {}, text);

function some(items, shown) {
  const more = items.length > MOST_NAMES && ` and ${items.length - MOST_NAMES} more`;
  return [items.slice(0, MOST_NAMES).map((each, at) => [at > 0 && ", ", shown(each)]), more];
}

/** A column is its title, what it shows of a row, and perhaps the cell's class. */
function showTable(table, columns, rows, rowClass = () => null) {
  const cell = (row, [, content, kind], at) => element(at ? "td" : "th", { class: kind, scope: !at && "row" }, content(row));
  fill(
    table,
    element("thead", {}, element("tr", {}, columns.map(([title, , kind]) => element("th", { class: kind, scope: "col" }, title)))),
    element("tbody", {}, rows.map((row) => element("tr", { class: rowClass(row) }, columns.map((column, at) => cell(row, column, at))))),
  );
}

function showSessions(sessions) {
  const judged = (name, topic, digits, unit) => (row) =>
    element("span", { class: row.findings.some(([, text]) => text.startsWith(`${topic} `)) && row[name] !== null && "past" }, figure(row[name], digits, unit));
  const columns = [
    ["Participant", personLink],
    ["Group", (row) => row.group],
    sessions.some((row) => row.source !== "human") && ["Gaze", (row) => row.source],
    ["Session", (row) => row.state],
    ["Trials", (row) => `${row.finished_trials} of ${row.planned_trials}`, "n"],
    ["Accuracy", judged("accuracy_deg", "accuracy", 2, "°"), "n"],
    ["Drift", judged("drift_deg", "drift", 2, "°"), "n"],
    ["Loss", judged("loss_percent", "loss", 1, "%"), "n"],
    ["Verdict", verdict, "words"],
  ];
  showTable(byId("sessions"), columns.filter(Boolean), sessions, (row) => row.excluded !== null && "excluded");
}

function verdict({ excluded, excluded_trials, findings, loss_percent, accuracy_deg }) {
  const state = (kind, text) => [element("span", { class: `state ${kind}` }, text), " "];
  if (excluded !== null) return [state("out", "Excluded"), excluded];
  const measured = loss_percent !== null || accuracy_deg !== null;
  return [
    findings.length ? state("doubt", "Check") : measured ? state("good", "Good") : state("", "Not measured"),
    excluded_trials > 0 && state("out", `${counted(excluded_trials, "trial")} excluded`),
    capitalised(findings.map(([, text]) => text).join("; ")),
  ];
}

function showCounts({ groups, next_group, coverage }) {
  const next = Object.keys(groups).length > 1 && next_group;
  const name = ([group]) => [group, " ", group === next && element("span", { class: "state" }, "next")];
  showTable(byId("groups"), [["Group", name], ["Participants", ([, size]) => size, "n"]], Object.entries(groups));
  const columns = [
    ["Task", (row) => row.task],
    ["Modality", (row) => row.modality],
    ["Scenes", (row) => row.scenes, "n"],
    ["Viewers each", (row) => (row.least < row.most ? `${row.least} to ${row.most}` : row.least), "n"],
    coverage.some((row) => row.fewest.length) && ["Fewest", (row) => some(row.fewest, String)],
  ];
  showTable(byId("coverage"), columns.filter(Boolean), coverage);
  byId("coverage").closest(".counts > div").hidden = !coverage.length;
}
