// Fixations, drawn over what was on the screen.

const VIEWER_COLOURS = ["#f0e442", "#56b4e9", "#e69f00", "#2fd0a0", "#e9a3c9", "#ffffff", "#ff5a3c"];
const viewerColour = (place, count) =>
  count <= VIEWER_COLOURS.length ? VIEWER_COLOURS[place] : `hsl(${(360 * place) / count} 95% ${place % 2 ? 78 : 55}%)`;

/** Each fixation's node and times. With `keep`, only some, and no line bridges those left out. */
function drawPath(path, size, colour, numbered, keep = () => true) {
  const unit = Math.max(...size) / (numbered ? 55 : 100);
  return path.flatMap((fixation, place) => {
    if (!keep(fixation)) return [];
    const [x, y, onsetMs, durationMs, used] = fixation;
    const previous = path[place - 1];
    const node = svg(
      "g",
      { class: used ? "fixation" : "fixation unused", color: colour },
      previous && keep(previous) ? svg("line", { x1: previous[0], y1: previous[1], x2: x, y2: y }) : [],
      svg("circle", { cx: x, cy: y, r: unit * Math.min(Math.sqrt(durationMs / 250), 4) }),
      numbered ? svg("text", { x, y, "font-size": unit }, String(place + 1)) : [],
    );
    return { node, onsetMs, endMs: onsetMs + durationMs, used };
  });
}

/** In an image, positions count from the first pixel's centre. */
const pathInImage = (trial) => trial.path.map(([x, y, ...rest]) => [x + 0.5, y + 0.5, ...rest]);

/** Several images at once: as much of the screen as holds them and the fixations. */
function drawScreen({ size: screenPx, images, path }) {
  const points = [...path, ...images.flatMap(({ rect: [x, y, width, height] }) => [[x, y], [x + width, y + height]])];
  const marginPx = Math.max(...screenPx) / 30;
  const corner = screenPx.map((_, axis) => Math.max(Math.min(...points.map((at) => at[axis])) - marginPx, 0));
  const size = screenPx.map((px, axis) => Math.min(Math.max(...points.map((at) => at[axis])) + marginPx, px) - corner[axis]);
  const moved = ([x, y, ...rest]) => [x - corner[0], y - corner[1], ...rest];
  const fixations = drawPath(path.map(moved), size, VIEWER_COLOURS[0], true);
  const scenes = images.map((image) => sceneNamed(image.scene));
  const placed = images.map(({ modality, rect }, place) => {
    const [left, top, width, height] = moved(rect).map((px, side) => `${(100 * px) / size[side % 2]}%`);
    const image = stimulus(scenes[place], modality);
    Object.assign(image.style, { left, top, width, height });
    return image;
  });
  const shown = layers(
    size,
    html("div", { class: "stimulus", style: `background:${cssColour(Array(3).fill(study.background_grey))}` }),
    placed,
    drawing({ size }, "Scanpath", fixations.map(({ node }) => node)),
    stampOn(images.map(({ modality }, place) => imageOf(scenes[place], modality)), true),
  );
  return { shown, fixations };
}

function drawTrial(scene, trial) {
  if (trial.screen) return drawScreen(trial.screen);
  const fixations = drawPath(pathInImage(trial), scene.size, VIEWER_COLOURS[0], true);
  const paths = drawing(scene, "Scanpath", fixations.map(({ node }) => node));
  return { shown: stack(scene, trial.modality, paths, true), fixations };
}

function drawClip(scene, trials) {
  const [{ modality }] = trials;
  const film = filmOf(imageOf(scene, modality));
  const over = [areaLayer(scene, film, true), gazeLayer(scene, film, trials.map(({ row }) => row))];
  return { shown: filmStack(scene, modality, film, over, true), fixations: [], films: film ? [film] : [] };
}

/** Viewers saw other images beside this one, and in other places, so only looks at it are drawn. */
function drawViewers(scene, trials) {
  const onImage = ([x, y]) => x >= 0 && y >= 0 && x <= scene.size[0] && y <= scene.size[1];
  const each = trials.map((trial, place) =>
    drawPath(pathInImage(trial), scene.size, viewerColour(place, trials.length), false, (at) => !(trial.screen || trial.beside) || onImage(at)),
  );
  const groups = each.map((own) => svg("g", { class: "viewer" }, own.map(({ node }) => node)));
  const paths = drawing(scene, "Scanpaths", groups);
  paths.classList.add("many");
  return { shown: stack(scene, trials[0].modality, paths, true), fixations: each.flat() };
}

function fixationMark(colour, kind = "") {
  const circle = svg("g", { class: `fixation ${kind}`, color: colour }, svg("circle", { cx: 10, cy: 10, r: 6 }));
  return svg("svg", { class: "mark", viewBox: "0 0 20 20", "aria-hidden": true }, circle);
}

const clipKey = (many) =>
  keyOf(
    [fixationMark(many ? "#fff" : VIEWER_COLOURS[0]), "The gaze while this frame was on show, during a fixation or a pursuit."],
    "No ring is drawn during a saccade, a blink or lost data, or for a frame that never came on the screen.",
  );

const fixationKey = (many) =>
  keyOf(
    [fixationMark(many ? "#fff" : VIEWER_COLOURS[0]), `A fixation${many ? "" : ", numbered in order"}. Its area grows with its duration.`],
    [fixationMark(many ? "#fff" : VIEWER_COLOURS[0], "unused"), "This fixation is not counted, because it was under way at the onset, lay off the image or was in an excluded trial."],
  );
