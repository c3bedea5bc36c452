// Whose scanpath is on show, and its replay.

const [conditionMenu, viewerMenu] = ["condition", "viewer"].map(byId);
const EVERYONE = "*";
/** `followed` is the participant to show in each scene, and `trials` those of the menu. */
const replay = { scene: null, followed: null, trials: [], fixations: [] };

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
  const isClip = imageOf(scene, trials[0].modality).clip;
  const total = (name) => trials.reduce((sum, each) => sum + each[name], 0);
  const facts = {
    Trials: !trial && trials.length,
    Participant: trial?.participant,
    Trial: trial?.trial,
    Task: trials[0].task,
    Images: trial?.screen?.images.map(({ scene, name }) => (name ? `${scene} (${name})` : scene)).join(", "),
    Image: scene.blank && "none: positions are on the screen",
    "Shown before": link(trial?.before),
    "Shown next": link(trial?.after),
    Fixations: isClip ? `${total("fixations")} counted` : `${fixations.length}, of which ${fixations.filter(({ used }) => used).length} counted`,
    Pursuits: isClip && String(total("pursuits")),
    "Dropped frames": total("dropped_clip_frames"),
    "Left out": trials.some((each) => each.beside || (each.screen && !trial)) && "looks at the other images, and between them",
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
      link.addEventListener(type, () => {
        for (const film of pathsPlayer.films) film.singled = on ? place : undefined;
        all("#replay .viewer").forEach((each, other) => each.classList.toggle("faint", on && other !== place));
      });
    }
    return link;
  });
  return fill(keyOf(...entries), { class: "key viewers" }, []);
}

function showPaths() {
  const [{ scene }, trial] = [replay, trialOnShow()];
  const trials = trial ? [trial] : included(replay.trials);
  const isClip = imageOf(scene, trials[0].modality).clip;
  const { shown, fixations, films } = isClip ? drawClip(scene, trials) : trial ? drawTrial(scene, trial) : drawViewers(scene, trials);
  replay.fixations = fixations;
  const facts = factsOf(trial, trials);
  const keys = (linked) => [...(trial ? [] : [viewerKey(trials, linked)]), (isClip ? clipKey : fixationKey)(!trial)];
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
  if (isClip) pathsPlayer.showFilms(films);
  else pathsPlayer.showStill(Math.round(1000 * Math.max(...trials.map((each) => each.trial_duration_s))));
}

function drawUntil(timeMs) {
  const { lastMs, films } = pathsPlayer;
  const [now, whole] = [timeMs, lastMs].map((ms) => number(ms / 1000, 2));
  byId("replay").querySelector(".until").textContent = lastMs ? `${films.length ? "At" : "Drawn up to"} ${now} of ${whole} s` : "";
  for (const { node, onsetMs, endMs } of replay.fixations) {
    node.toggleAttribute("hidden", onsetMs > timeMs);
    node.classList.toggle("now", onsetMs <= timeMs && timeMs < Math.min(endMs, lastMs));
  }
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
const pathsPlayer = new Player(byId("player"), "ms", drawUntil); // Its time follows the choice of a trial.

for (const button of all("[data-trial]")) {
  button.addEventListener("click", () => {
    goTo("scanpaths", { ...button.dataset });
    pathsPlayer.button.focus({ preventScroll: true });
  });
}
