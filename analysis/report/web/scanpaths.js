// Whose scanpath is on show, and its replay.

const [conditionMenu, viewerMenu, playButton, timeSlider] = ["condition", "viewer", "play", "time"].map(byId);
const EVERYONE = "*";
/** `followed` is the participant to show in each scene, and `trials` those of the menu. */
const replay = { scene: null, followed: null, trials: [], fixations: [], frame: 0 };

const included = (trials) => trials.filter((trial) => !trial.reason);
const trialOnShow = () => replay.trials[viewerMenu.selectedIndex]; // None, for all viewers.
const trialSettings = ({ participant, trial, presentation }) =>
  ({ participant, trial: String(trial), presentation: presentation > 1 ? String(presentation) : "" });
const trialLink = (scene, trial, ...words) =>
  html("a", { href: addressOf("scanpaths", { scene, ...trialSettings(trial) }) }, ...words);

function trialLabel(trial) {
  const again = replay.trials.filter((each) => each.participant === trial.participant && each.trial === trial.trial).length > 1;
  return `${trial.participant}, trial ${trial.trial}${again ? `, image ${trial.presentation}` : ""}${trial.reason ? " (excluded)" : ""}`;
}

/** Stay with the same participant, in another condition if need be, and say what had to change. */
function showScanpaths(scene) {
  const before = conditionMenu.value;
  replay.scene = scene;
  const titles = scene.images.flatMap(({ modality }) =>
    [...new Set(scene.trials.filter((trial) => trial.modality === modality).map((trial) => trial.title))].sort(),
  );
  conditionMenu.replaceChildren(...titles.map((title) => new Option(title, title)));
  const own = scene.trials.filter((trial) => trial.participant === replay.followed);
  const seenIn = own.length ? own.map((trial) => trial.title) : titles;
  showCondition(seenIn.includes(before) ? before : seenIn[0]);
  if (before && before !== conditionMenu.value) byId("changed").append(`The condition is now “${conditionMenu.value}”.`);
}

function showCondition(title, wanted) {
  conditionMenu.value = title;
  replay.trials = replay.scene.trials.filter((trial) => trial.title === title);
  replay.followed ??= replay.trials[0].participant;
  const several = included(replay.trials).length > 1;
  viewerMenu.replaceChildren(
    ...replay.trials.map((trial) => new Option(trialLabel(trial))),
    ...(several ? [new Option("All included viewers")] : []),
  );
  const own = replay.trials.findIndex((trial) => (wanted ? trial === wanted : trial.participant === replay.followed));
  const place = replay.followed === EVERYONE && several ? replay.trials.length : own;
  viewerMenu.selectedIndex = Math.max(place, 0);
  showPaths();
  if (place >= 0) return;
  const why = replay.followed === EVERYONE ? "Fewer than two trials are included here" : `${replay.followed} has no trial here`;
  byId("changed").append(`${why}, so this is ${trialOnShow().participant}. `);
}

function factsOf(trial, trials) {
  const { scene, fixations } = replay;
  const link = (other) => other && trialLink(other.scene, { ...trial, ...other }, other.scene);
  const facts = {
    Trials: !trial && trials.length,
    Participant: trial?.participant,
    Trial: trial?.trial,
    Task: trials[0].task,
    Images: trial?.screen?.images.map(({ scene, name }) => (name ? `${scene} (${name})` : scene)).join(", "),
    Image: scene.blank && "none: positions are on the screen",
    "Shown before": link(trial?.before),
    "Shown next": link(trial?.after),
    Fixations: `${fixations.length}, of which ${fixations.filter(({ used }) => used).length} counted`,
    "Left out": !trial && trials.some((each) => each.screen) && "looks at the other images, and between them",
    "Data loss": trial?.loss_percent != null && `${number(trial.loss_percent, 1)}%`,
    Excluded: trial?.reason,
  };
  return Object.entries(facts).filter(([, fact]) => fact);
}

/** Each viewer's colour. On the page, a name leads to its trial, and pointing at it singles it out. */
function viewerKey(trials, linked) {
  const entries = trials.map((trial, place) => {
    const again = trials.some((other) => other !== trial && other.participant === trial.participant);
    const name = again ? trialLabel(trial) : trial.participant;
    const mark = fixationMark(viewerColour(place, trials.length));
    if (!linked) return [mark, name];
    const link = trialLink(replay.scene.name, trial, mark, name);
    for (const type of ["pointerenter", "focus", "pointerleave", "blur"]) {
      const on = ["pointerenter", "focus"].includes(type);
      link.addEventListener(type, () => all("#replay .viewer").forEach((each, other) => each.classList.toggle("faint", on && other !== place)));
    }
    return link;
  });
  return fill(keyOf(...entries), { class: "key viewers" }, []);
}

function showPaths() {
  pause();
  const [{ scene }, trial] = [replay, trialOnShow()];
  const trials = trial ? [trial] : included(replay.trials);
  const { shown, fixations } = trial ? drawTrial(scene, trial) : drawViewers(scene, trials);
  replay.fixations = fixations;
  const facts = factsOf(trial, trials);
  const keys = (linked) => [...(trial ? [] : [viewerKey(trials, linked)]), fixationKey(!trial)];
  const said = facts.filter(([, fact]) => !fact.href).map(([name, fact]) => `${name}: ${fact}`);
  const whose = trial ? `scanpath of ${trialLabel(trial)}` : "scanpaths of all included viewers";
  const figure = picture("scanpath", shown, {
    heading: `${trial?.screen ? `Scenes ${trial.screen.images.map((image) => image.scene).join(", ")}` : sceneTitle(scene, trials[0].modality)}: ${whose}`,
    caption: html("div", { class: "when-enlarged" }, [`Condition: ${conditionMenu.value}`, ...said].join(" · "), " · ", html("span", { class: "until" })),
    key: keys(false),
  });
  byId("replay").replaceChildren(figure);
  byId("replay").parentElement.style.setProperty("--aspect", shown.style.getPropertyValue("--aspect"));
  byId("changed").replaceChildren();
  byId("trial").replaceChildren(...facts.flatMap(([name, fact]) => [html("dt", {}, name), html("dd", {}, fact)]));
  byId("path-key").replaceChildren(...keys(true));
  timeSlider.max = Math.round(1000 * Math.max(...trials.map((each) => each.trial_duration_s)));
  seek(Number(timeSlider.max));
}

function seek(timeMs) {
  const lastMs = Number(timeSlider.max);
  const [now, whole] = [timeMs, lastMs].map((ms) => number(ms / 1000, 2));
  timeSlider.value = timeMs;
  timeSlider.ariaValueText = `${now} s`;
  byId("clock").textContent = `${now} / ${whole} s`;
  byId("replay").querySelector(".until").textContent = `Drawn up to ${now} of ${whole} s`;
  for (const { node, onsetMs, endMs } of replay.fixations) {
    node.toggleAttribute("hidden", onsetMs > timeMs);
    node.classList.toggle("now", onsetMs <= timeMs && timeMs < Math.min(endMs, lastMs));
  }
}

function pause() {
  cancelAnimationFrame(replay.frame);
  replay.frame = 0;
  playButton.textContent = "Play";
}

function play() {
  const lastMs = Number(timeSlider.max);
  let timeMs = timeSlider.valueAsNumber < lastMs ? timeSlider.valueAsNumber : 0;
  let before;
  function step(now) {
    timeMs = Math.min(timeMs + (now - (before ?? now)) * byId("speed").value, lastMs);
    before = now;
    seek(timeMs);
    if (timeMs < lastMs) replay.frame = requestAnimationFrame(step);
    else playOrPause();
  }
  playButton.textContent = "Pause";
  replay.frame = requestAnimationFrame(step);
}

function playOrPause() {
  if (!replay.frame) return play();
  pause();
  remember(playButton, true);
}

const follow = () => (replay.followed = trialOnShow()?.participant ?? EVERYONE);

sceneViews.push(showScanpaths);
conditionMenu.addEventListener("change", () => {
  showCondition(conditionMenu.value);
  follow();
});
viewerMenu.addEventListener("change", () => {
  showPaths();
  follow();
});
playButton.addEventListener("click", playOrPause);
timeSlider.addEventListener("keydown", ({ key }) => key === " " && playOrPause());
timeSlider.addEventListener("input", () => {
  pause();
  seek(timeSlider.valueAsNumber);
});

views.push({
  read() {
    const usual = { participant: "", trial: "", presentation: "", viewers: "" };
    if (!trialOnShow()) return { ...usual, viewers: conditionMenu.value };
    return conditionMenu.selectedIndex || viewerMenu.selectedIndex ? { ...usual, ...trialSettings(trialOnShow()) } : usual;
  },
  show({ participant, trial, presentation = 1, viewers }) {
    const wanted = replay.scene.trials.find((each) =>
      viewers
        ? each.title === viewers
        : each.participant === participant && (!trial || (each.trial === Number(trial) && each.presentation === Number(presentation))),
    );
    if (viewers && !wanted) lacks(`condition “${viewers}” in this scene`);
    else if (participant && !wanted) lacks(`such trial of “${participant}” in this scene`);
    replay.followed = viewers ? EVERYONE : wanted?.participant;
    showCondition(wanted?.title ?? conditionMenu.options[0].value, viewers ? null : wanted);
  },
});
views.push({
  read: () => ({ ms: timeSlider.valueAsNumber < Number(timeSlider.max) ? String(Math.floor(timeSlider.valueAsNumber)) : "" }),
  show({ ms }) {
    pause();
    seek(ms >= 0 ? Math.min(ms, timeSlider.max) : Number(timeSlider.max));
  },
});

for (const button of all("[data-trial]")) {
  button.addEventListener("click", () => {
    goTo("scanpaths", { ...button.dataset });
    playButton.focus({ preventScroll: true });
  });
}
