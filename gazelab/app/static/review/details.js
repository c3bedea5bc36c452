// The words and figures of a trial: its heading, quality, responses, variables and calibration.

import { byId, element, fill, svgElement } from "../shared/elements.js";
import { capitalised, counted, figure } from "../shared/wording.js";
import { clamped } from "./canvas.js";

export function showDetails(trial) {
  const state = (kind, text) => element("span", { class: `state ${kind}` }, text);
  const personOut = trial.participant_excluded !== null;
  byId("title").textContent = `${trial.participant}, trial ${trial.trial}`;
  fill(
    byId("states"),
    trial.practice && state("", "Practice"),
    trial.interrupted && state("doubt", "Interrupted"),
    (trial.excluded !== null || personOut) && state("out", "Excluded"),
  );
  byId("exclude-trial").textContent = trial.excluded === null ? "Exclude trial…" : "Include trial again";
  byId("exclude-person").textContent = personOut ? "Include person again" : "Exclude person…";
  byId("exclude-trial").disabled = trial.practice || trial.in_use;
  byId("exclude-person").disabled = trial.in_use;
  byId("part").hidden = trial.parts === 1;
  const part = (_, at) => element("option", { value: at + 1, selected: at + 1 === trial.part }, `Part ${at + 1} of ${trial.parts}`);
  fill(byId("part"), Array.from({ length: trial.parts }, part));
  fill(
    byId("details"),
    cautions(trial),
    element("div", {}, quality(trial), responses(trial), variables(trial)),
    element("div", {}, calibration(trial)),
  );
}

function cautions({ excluded, participant_excluded, in_use, figures, practice, hasSamples, has_onsets, clips }) {
  const caution = (text, kind = "") => element("p", { class: `caution ${kind}` }, text);
  return [
    participant_excluded !== null && caution(`This person is excluded: ${participant_excluded}`, "problem"),
    excluded !== null && caution(`This trial is excluded: ${excluded}`, "problem"),
    !practice && figures?.broken_rules.length > 0 && caution(`The protocol’s rules leave out gaze here: ${figures.broken_rules.join("; ")}.`),
    clips.some(({ frames }) => !frames.logged) && caution("The recording does not say which frames were on show, so each is taken to have come on time."),
    in_use && caution("This session is in use, as while it is recorded. It can be changed once that has ended."),
    !hasSamples && caution(`This session was imported from fixations, and has no samples.${has_onsets ? "" : " They came without onsets, and are laid end to end."}`),
  ];
}

/** A row is a name, a value, and perhaps whether that is past its limit. */
function block(title, rows, ...more) {
  const pairs = rows.filter(Boolean).map(([name, value, past]) => [element("dt", {}, name), element("dd", { class: past && "past" }, value)]);
  return pairs.length + more.length > 0 && [element("h2", {}, title), more, element("dl", { class: "pairs" }, pairs)];
}

function quality({ figures, drift_deg, limits, hasSamples }) {
  const sampled = figures && hasSamples;
  return block("Quality", [
    sampled && ["Loss", figure(figures.loss_percent, 1, "%"), figures.loss_percent > limits.max_loss_percent],
    drift_deg !== null && ["Drift", figure(drift_deg, 2, "°"), drift_deg > limits.max_drift_deg],
    sampled && ["RMS-S2S", figure(figures.rms_s2s_deg, 2, "°"), figures.rms_s2s_deg > limits.max_rms_s2s_deg],
    sampled && ["Rate", figure(figures.rate_hz, 0, " Hz")],
    figures && ["Counted", counted(figures.fixations, "fixation") + (figures.pursuits === null ? "" : `, ${counted(figures.pursuits, "pursuit")}`)],
    figures?.dropped_frames != null && ["Dropped", counted(figures.dropped_frames, "frame"), figures.dropped_frames > 0],
  ]);
}

function responses({ timeline }) {
  const row = ([, { name, kind, value, rt_us, correct }]) => {
    const after = rt_us !== null && `after ${figure(rt_us / 1e6, 2, "\u00a0s")}`;
    const verdict = correct !== null && (correct ? "correct" : "wrong");
    return [capitalised(name && name !== "show" ? name : kind), [element("b", {}, value ?? "none"), [after, verdict].filter(Boolean).map((text) => `, ${text}`)]];
  };
  return block("Responses", timeline.responses.map(row));
}

function variables({ task, group, timeline, variables: { task: _, ...others } }) {
  const images = timeline.images.map(({ scene, modality }) => `${scene} (${modality})`);
  return block("Trial", [
    ["Task", task],
    ["Group", group],
    [images.length > 1 ? "Images" : "Image", [...new Set(images)].join(", ") || "none"],
    ...Object.entries(others).filter(([, value]) => value),
  ]);
}

function calibration({ calibration: found, limits, screen }) {
  if (!found) return block("Calibration", [], element("p", { class: "quiet" }, "The recording says nothing of it."));
  const { accuracy_deg, rms_s2s_deg, closing_accuracy_deg, eyes, attempt, age_s, concerns, reason, points } = found;
  const rows = [
    ["Accuracy", figure(accuracy_deg, 2, "°"), accuracy_deg > limits.max_accuracy_deg],
    rms_s2s_deg !== null && ["RMS-S2S", figure(rms_s2s_deg, 2, "°"), rms_s2s_deg > limits.max_rms_s2s_deg],
    closing_accuracy_deg !== null && ["At the end", figure(closing_accuracy_deg, 2, "°"), closing_accuracy_deg > limits.max_drift_deg],
    eyes && ["Eyes used", eyes.join(" and ")],
    attempt !== null && ["Attempt", attempt],
    age_s !== null && ["Made", `${age_s < 120 ? figure(age_s, 0, " s") : figure(age_s / 60, 0, " min")} before`],
    concerns.length && ["Concerns", concerns.join("; "), true],
    reason !== null && ["Accepted as", reason],
  ];
  const caption = element("p", { class: "foot" }, "Each eye’s error at the validation points, in degrees. The circles are to scale.");
  return block("Calibration", rows, points.length > 0 && [validationMap(points, screen), caption]);
}

function validationMap(points, { width_px, height_px, px_per_deg }) {
  const targets = new Set(points.map((point) => String(point.target_px))).size;
  const size = width_px / (targets > 9 ? 30 : 19);
  const mark = ({ eye, target_px: [x, y], accuracy_deg }) => {
    const side = eye === "right" ? 1 : -1;
    const place = { x: clamped(x, 2.3 * size, width_px - 2.3 * size) + side * size * 0.2, y: y + size * (y > height_px * 0.8 ? -0.9 : 1.7) };
    return svgElement(
      "g",
      { class: side > 0 ? "right" : "left" },
      svgElement("title", {}, `${capitalised(eye)} eye: ${accuracy_deg === null ? "not seen" : figure(accuracy_deg, 2, "°")}`),
      accuracy_deg !== null && svgElement("circle", { cx: x, cy: y, r: Math.abs(accuracy_deg) * px_per_deg }),
      svgElement("text", { ...place, "font-size": size, "text-anchor": side > 0 ? "start" : "end" }, figure(accuracy_deg, 2)),
    );
  };
  const dot = ({ target_px: [x, y] }) => svgElement("path", { d: `M${x} ${y}h0.1`, "stroke-linecap": "round" });
  const about = { viewBox: `0 0 ${width_px} ${height_px}`, role: "img", "aria-label": "The validation points" };
  return svgElement("svg", about, points.map(mark), points.map(dot));
}
