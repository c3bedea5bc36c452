// The scene browser: each stimulus, its maps, and where the maps of a comparison differ.

let browsed;
const scenesPlayer = new Player(byId("scenes-player"), "scenes_ms");

async function showMaps(scene) {
  const keptMs = browsed === scene ? scenesPlayer.timeMs : null;
  browsed = scene;
  const kind = chosen("maps");
  const binary = kind === "binary";
  const decoded = new Map(scene.maps.map((map) => [map, map.heat && (binary ? decode(map.mask) : decode(map.heat, scene.heat_size))]));
  const films = new Map(scene.images.filter(({ clip }) => clip).map((image) => [image.modality, filmOf(image)]));
  const work = [];
  const caption = (title, ...lines) => [html("b", {}, title), ...lines.map((line) => html("div", {}, line))];

  function tile(name, painter, maps, words) {
    const canvas = html("canvas", { class: "map", role: "img", "aria-label": maps.map((map) => map.title).join(" against ") });
    if (maps.some((map) => films.has(map.modality))) return filmTile(name, painter, maps, words, canvas);
    const figure = picture(name, stack(scene, maps[0].modality, canvas, maps.some((map) => map.condition)), words);
    const ready = Promise.all(maps.map((map) => decoded.get(map)));
    figure.painted = ready.then((found) => canvas.isConnected && painter(canvas, binary, ...found));
    work.push(figure.painted);
    return figure;
  }

  /** A clip and a still image have no moment in common, and so get no difference map. */
  function filmTile(name, painter, maps, words, canvas) {
    const [{ modality }] = maps;
    const own = maps.map((map) => films.get(map.modality)?.clip.maps[map.file]);
    if (!own.every(Boolean)) return [];
    const [film, when] = [films.get(modality), html("div", { class: "window" })];
    paintWindows(film, canvas, when, own.map(({ windows }) => windows), binary, painter);
    const over = [canvas, areaLayer(scene, film, false), maps.length === 1 ? gazeLayer(scene, film, own[0].rows) : []];
    const shown = filmStack(scene, modality, film, over, maps.some((map) => map.condition));
    return picture(name, shown, { ...words, caption: [...words.caption, when] });
  }

  const rows = scene.images.map(({ modality, title }) => {
    const heading = sceneTitle(scene, modality);
    const film = films.get(modality);
    const shown = films.has(modality) ? filmStack(scene, modality, film, [areaLayer(scene, film, false)]) : stack(scene, modality);
    const plain = picture(`stimulus-${modality}`, shown, {
      heading,
      caption: caption(title || scene.name, scene.blank ? "no image was shown" : "stimulus"),
    });
    const tiles = scene.maps
      .filter((map) => map.modality === modality)
      .flatMap((map) => {
        const people = counted(map.viewers, "viewer") + (map.heat ? `, ${counted(map.map_fixations, "fixation")}` : " in all");
        return tile(`map-${map.model || map.condition}-${modality}`, paintMap, [map], {
          heading: `${heading}: ${binary ? "binary map" : "heatmap"} of ${map.model || map.condition}`,
          caption: caption(map.title, map.condition ? people : map.map_reason || "model"),
          key: mapKey(binary),
        });
      });
    return html("div", { class: "tiles" }, plain, tiles);
  });

  const differences = scene.scores.flatMap((scores) => {
    const pair = scores.pair.map((place) => scene.maps[place]);
    if (scores.maps !== kind || pair.some((map) => !map || map.map_reason)) return [];
    const sides = pair.map((map, place) => [swatch(place ? SECOND : FIRST), " ", map.title]);
    const values = Object.entries(study.metrics).map(([name, title]) => `${title}\u00a0${number(scores[name], 2)}`);
    return tile(`difference-${scores.comparison}`, paintDifference, pair, {
      heading: `${sceneTitle(scene, pair[0].modality)}: where the ${binary ? "binary maps" : "heatmaps"} of “${scores.comparison}” differ`,
      caption: caption(scores.comparison, ...sides, `${pair[0].heat ? "" : "Mean of all windows: "}${values.join(" · ")}`),
      key: differenceKey(binary, ...pair.map((map) => `“${map.title}”`)),
    });
  });

  byId("maps").replaceChildren(...rows, scene.maps.length ? mapKey(binary) : "");
  byId("differences").replaceChildren(...differences);
  byId("differences-key").replaceChildren(differenceKey(binary));
  byId("differences-part").hidden = !differences.length;
  byId("scenes").ariaBusy = "true";
  scenesPlayer.showFilms([...films.values()].filter(Boolean));
  if (keptMs !== null) scenesPlayer.rest(keptMs);
  byId("of-clips")?.toggleAttribute("hidden", !scenesPlayer.films.length);
  await Promise.all([...work, scenesPlayer.shown]);
  if (browsed === scene && kind === chosen("maps")) byId("scenes").ariaBusy = "false";
}

sceneViews.push(showMaps);
keepControl("maps", () => {
  showMaps(browsed);
  showRanking();
});
keepControl("opacity", (percent) => document.documentElement.style.setProperty("--opacity", percent / 100));
for (const name of ["rings", "outlined"]) keepControl(name, (wanted) => document.documentElement.classList.toggle(`not-${name}`, wanted === "no"));
keepControl("colour", (wanted) => document.documentElement.classList.toggle("colour", Boolean(wanted)));
