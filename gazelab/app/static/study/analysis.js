// The state of the results, and running the analysis.

import { byId, element, fill } from "../shared/elements.js";
import { clearNotice } from "../shared/notices.js";
import { get, post } from "../shared/requests.js";

const POLL_MS = 400;
const sources = byId("sources").querySelector("select");

export function showResults({ results, sessions, source }) {
  const current = results?.changes.length === 0;
  const badge = byId("freshness");
  badge.hidden = !results;
  badge.textContent = current ? "Up to date" : "Out of date";
  badge.className = `state ${current ? "good" : "doubt"}`;
  fill(byId("results"), element("p", {}, sentence(results, sessions)));

  const ready = Boolean(current && results.has_report);
  byId("report").hidden = !results?.has_report;
  byId("report").textContent = current ? "Open the report" : "Open the last report";
  byId("report").classList.toggle("primary", ready);
  byId("analyse").classList.toggle("primary", !ready);
  byId("analyse").disabled = !sessions.length;

  const present = [...new Set([source, ...sessions.map((each) => each.source)])];
  const chosen = present.includes(sources.value) ? sources.value : source;
  fill(sources, present.map((name) => element("option", { selected: name === chosen }, name)));
  byId("sources").hidden = present.length < 2;
}

function sentence(results, sessions) {
  if (!results) return sessions.length ? "The study has not been analysed yet." : "There is nothing to analyse yet.";
  if (results.changes.length) return results.changes.join(" ");
  const whose = results.gaze === "human" ? "" : `They are of ${results.gaze} gaze. `;
  const tablesOnly = results.has_report ? "" : " It was a quick one, and made no report.";
  return `${whose}Nothing has changed in the protocol, the scenes or the sessions since the last analysis.${tablesOnly}`;
}

/** `refresh` reads the study's status again. An analysis that another tab began is followed too. */
export function followAnalysis(refresh) {
  async function follow(job) {
    const ran = job.state === "running";
    while (job.state === "running") {
      showJob(job);
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      job = await get("analysis");
    }
    try {
      if (ran) await refresh();
    } finally {
      showJob(job);
    }
  }
  byId("analyse").addEventListener("click", async () => {
    clearNotice();
    await follow(await post("analysis", { gaze: byId("sources").hidden ? null : sources.value }));
  });
  byId("stop").addEventListener("click", () => post("analysis/stop"));
  get("analysis").then((job) => job.state === "running" && follow(job));
}

function showJob({ state, step, done, total, messages }) {
  const running = state === "running";
  byId("analyse").hidden = byId("results").hidden = running;
  byId("stop").hidden = byId("progress").hidden = !running;
  const bar = byId("progress").querySelector("progress");
  if (done < total) bar.value = done / total;
  else bar.removeAttribute("value");
  byId("progress").querySelector("p").textContent = done < total ? `${step}: ${done} of ${total}` : `${step}…`;
  fill(
    byId("outcome"),
    state === "stopped" && element("p", { class: "quiet" }, "The analysis was stopped."),
    state === "failed" && element("p", { class: "past" }, "The analysis could not be finished."),
    messages.map((text) => element("p", { class: state === "failed" ? "caution problem" : "caution" }, text)),
  );
}
