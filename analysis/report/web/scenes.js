// The scene browser: each stimulus, its maps, and where the maps of a comparison differ.

let browsed;

async function showMaps(scene) {
  browsed = scene;
  const kind = chosen("maps");
  const binary = kind === "binary";
  const decoded = new Map(scene.maps.map((map) => [map, decode(binary ? map.mask : map.heat)]));
  const work = [];
  const caption = (title, ...lines) => [html("b", {}, title), ...lines.map((line) => html("div", {}, line))];

  function tile(name, painter, maps, words) {
    const canvas = html("canvas", { class: "map", role: "img", "aria-label": maps.map((map) => map.title).join(" against ") });
    const figure = picture(name, stack(scene, maps[0].modality, canvas, maps.some((map) => map.condition)), words);
    const ready = Promise.all(maps.map((map) => decoded.get(map)));
    figure.painted = ready.then((found) => canvas.isConnected && painter(canvas, binary, ...found));
    work.push(figure.painted);
    return figure;
  }

  const rows = scene.images.map(({ modality, title }) => {
    const heading = sceneTitle(scene, modality);
    const plain = picture(`stimulus-${modality}`, stack(scene, modality), {
      heading,
      caption: caption(title || scene.name, scene.blank ? "no image was shown" : "stimulus"),
    });
    const tiles = scene.maps
      .filter((map) => map.modality === modality)
      .map((map) => {
        const people = `${counted(map.viewers, "viewer")}, ${counted(map.map_fixations, "fixation")}`;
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
      caption: caption(scores.comparison, ...sides, values.join(" · ")),
      key: differenceKey(binary, ...pair.map((map) => `“${map.title}”`)),
    });
  });

  byId("maps").replaceChildren(...rows, scene.maps.length ? mapKey(binary) : "");
  byId("differences").replaceChildren(...differences);
  byId("differences-key").replaceChildren(differenceKey(binary));
  byId("differences-part").hidden = !differences.length;
  byId("scenes").ariaBusy = "true";
  await Promise.all(work);
  if (browsed === scene && kind === chosen("maps")) byId("scenes").ariaBusy = "false";
}

sceneViews.push(showMaps);
keepControl("maps", () => {
  showMaps(browsed);
  showRanking();
});
keepControl("opacity", (percent) => document.documentElement.style.setProperty("--opacity", percent / 100));
keepControl("colour", (wanted) => document.documentElement.classList.toggle("colour", Boolean(wanted)));
