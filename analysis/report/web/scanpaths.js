// Scanpaths, and their replay.

const VIEWER_COLOURS = ["#f0e442", "#56b4e9", "#e69f00", "#2fd0a0", "#e9a3c9", "#ff7a2e", "#ffffff"];
const [conditionMenu, viewerMenu, playButton, timeSlider] = ["condition", "viewer", "play", "time"].map(byId);
const replay = { scene: null, trials: [], fixations: [], frame: 0 };

/** Replace a menu's options, each [value, label], keeping the choice where it still exists. */
function offer(menu, options) {
  const before = menu.value;
  menu.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  if (options.some(([value]) => value === before)) menu.value = before;
}

function showConditions(scene) {
  replay.scene = scene;
  const names = scene.images.flatMap(({ modality }) =>
    [...new Set(scene.trials.filter((trial) => trial.modality === modality).map((trial) => trial.title))].sort(),
  );
  offer(conditionMenu, names.map((name) => [name, name]));
  showViewers();
}

function showViewers() {
  replay.trials = replay.scene.trials.filter((trial) => trial.title === conditionMenu.value);
  const people = replay.trials.map((trial, place) => {
    const again = replay.trials.findIndex((each) => each.participant === trial.participant) < place;
    const label = `${trial.participant}, trial ${trial.trial}${trial.reason ? " (excluded)" : ""}`;
    return [again ? `${trial.participant}/${trial.trial}/${trial.presentation}` : trial.participant, label];
  });
  const several = replay.trials.filter((trial) => !trial.reason).length > 1;
  offer(viewerMenu, several ? [...people, ["*", "All included viewers"]] : people);
  showPaths();
}

function drawPath(trial, colour, numbered) {
  const unit = Math.max(...replay.scene.size) / (numbered ? 55 : 100);
  let previous;
  return trial.path.map(([column, row, onsetMs, durationMs, used], place) => {
    const [x, y] = [column + 0.5, row + 0.5]; // Positions count from the first pixel's centre.
    const radius = unit * Math.min(Math.sqrt(durationMs / 250), 4);
    const node = svg(
      "g",
      { class: used ? "fixation" : "fixation unused", color: colour },
      previous ? svg("line", { x1: previous[0], y1: previous[1], x2: x, y2: y }) : [],
      svg("circle", { cx: x, cy: y, r: radius }),
      numbered ? svg("text", { x, y, "font-size": unit }, String(place + 1)) : [],
    );
    previous = [x, y];
    return { node, onsetMs, endMs: onsetMs + durationMs };
  });
}

function showPaths() {
  pause();
  const many = viewerMenu.value === "*";
  const trials = many
    ? replay.trials.filter((trial) => !trial.reason)
    : [replay.trials[viewerMenu.selectedIndex]];
  replay.fixations = trials.flatMap((trial, place) =>
    drawPath(trial, VIEWER_COLOURS[place % VIEWER_COLOURS.length], !many),
  );
  const paths = drawing(replay.scene, "Scanpath", replay.fixations.map(({ node }) => node));
  paths.classList.toggle("many", many);
  byId("replay").replaceChildren(stack(replay.scene, trials[0].modality, paths, true));

  const [trial] = trials;
  const used = trials.flatMap((each) => each.path).filter((fixation) => fixation[4]).length;
  const facts = {
    ...(many ? { Trials: trials.length } : { Participant: trial.participant, Trial: trial.trial }),
    Task: trial.task,
    Fixations: `${replay.fixations.length}, of which ${used} in the maps`,
    ...(many || trial.loss_percent === null ? {} : { "Data loss": `${number(trial.loss_percent, 1)}%` }),
    ...(trial.reason ? { Excluded: trial.reason } : {}),
  };
  byId("trial").replaceChildren(
    ...Object.entries(facts).flatMap(([name, fact]) => [html("dt", {}, name), html("dd", {}, String(fact))]),
  );
  timeSlider.max = Math.round(1000 * Math.max(...trials.map((each) => each.trial_duration_s)));
  seek(Number(timeSlider.max));
}

function seek(timeMs) {
  const lastMs = Number(timeSlider.max);
  timeSlider.value = timeMs;
  timeSlider.ariaValueText = `${number(timeMs / 1000, 2)} s`;
  byId("clock").textContent = `${number(timeMs / 1000, 2)} / ${number(lastMs / 1000, 2)} s`;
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
    else pause();
  }
  playButton.textContent = "Pause";
  replay.frame = requestAnimationFrame(step);
}

sceneViews.push(showConditions);
conditionMenu.addEventListener("change", showViewers);
viewerMenu.addEventListener("change", showPaths);
playButton.addEventListener("click", () => (replay.frame ? pause() : play()));
timeSlider.addEventListener("input", () => {
  pause();
  seek(timeSlider.valueAsNumber);
});

for (const button of all("[data-trial]")) {
  button.addEventListener("click", () => {
    const { scene, participant, trial, presentation } = button.dataset;
    showScene([...pickers[0].options].findIndex((option) => option.textContent === scene));
    const wanted = replay.scene.trials.find(
      (each) => each.participant === participant && each.trial === Number(trial) && each.presentation === Number(presentation),
    );
    conditionMenu.value = wanted.title;
    showViewers();
    viewerMenu.selectedIndex = replay.trials.indexOf(wanted);
    showPaths();
    byId("scanpaths").scrollIntoView();
    playButton.focus({ preventScroll: true });
  });
}
