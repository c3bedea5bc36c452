// One scene's areas of interest.

function tableRow(words, numbers) {
  const [name, ...others] = words;
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, name),
    others.map((text) => html("td", {}, text)),
    numbers.map(([value, digits, sd]) => {
      const spread = sd == null ? [] : html("small", { class: "below" }, ` SD ${number(sd, digits)}`);
      return html("td", { class: "n" }, number(value, digits), spread);
    }),
  );
}

const ruler = document.createElement("canvas").getContext("2d");

/** A name at the first free place around its outline. With none free, only the tooltip has it. */
function label(name, rings, size, [width, height], taken) {
  ruler.font = `600 ${size}px ${getComputedStyle(document.body).fontFamily}`;
  const natural = ruler.measureText(name).width + size / 2;
  const [wide, tall] = [Math.min(natural, width), 1.4 * size];
  const extent = (axis, pick) => rings[0].reduce((most, at) => pick(most, at[axis]), rings[0][0][axis]);
  const [left, top, bottom] = [extent(0, Math.min), extent(1, Math.min), extent(1, Math.max)];
  const within = (value, most) => Math.max(Math.min(value, most), 0);
  const x = within(left, width - wide);
  const y = [top, top - tall, bottom, bottom - tall, top - 2 * tall, bottom + tall]
    .map((each) => within(each, height - tall))
    .find((each) => !taken.some((t) => x < t.x + t.wide && t.x < x + wide && Math.abs(each - t.y) < tall - 0.01));
  if (y === undefined) return [];
  taken.push({ x, y, wide });
  return svg("text", { x: x + size / 4, y: y + 1.05 * size, "font-size": (size * wide) / natural }, name);
}

function drawOutlines(scene, outlines, named) {
  const [size, taken] = [Math.max(...scene.size) / 48, []];
  return [
    ...outlines.map(({ name, rings }) => svg("path", { class: "outline", d: pathOf(rings) }, svg("title", {}, name))),
    ...outlines.flatMap(({ name, rings }) => (named ? label(name, rings, size, scene.size, taken) : [])),
  ];
}

const areasPlayer = byId("areas") && new Player(byId("areas-player"), "areas_ms");

function showAreas(scene) {
  const image = scene.images.find(({ clip }) => clip?.url) ?? scene.images.find(({ clip }) => !clip) ?? scene.images[0];
  const [{ modality }, film] = [image, filmOf(image)];
  const shown = image.clip
    ? filmStack(scene, modality, film, [areaLayer(scene, film, true)])
    : stack(scene, modality, drawing(scene, "Areas of interest", drawOutlines(scene, scene.outlines, true)));
  areasPlayer.showFilms(film ? [film] : []);
  byId("outlines").replaceChildren(
    picture("areas", shown, {
      heading: `${sceneTitle(scene, modality)}: areas of interest`,
      key: keyOf("Each outline is an area as it was drawn, without its margin."),
    }),
  );

  const columns = JSON.parse(byId("areas").dataset.columns);
  const areas = [...scene.areas]
    .sort((a, b) => `${a.area} ${a.title}`.localeCompare(`${b.area} ${b.title}`, "en", { numeric: true }))
    .map((row) =>
      tableRow([row.area, row.title], columns.map(([name, , digits]) => [row[name], digits, row[`${name}_sd`]])),
    );
  const transitions = scene.transitions.map((row) =>
    tableRow([row.title, row.from_area, row.to_area], [[row.count, 0]]),
  );
  for (const [id, rows] of [["scene-areas", areas], ["transitions", transitions]]) {
    const table = byId(id);
    table.tBodies[0].replaceChildren(...rows);
    for (const heading of all("[aria-sort]", table)) heading.removeAttribute("aria-sort");
    table.parentElement.hidden = !rows.length;
  }
}

if (byId("areas")) sceneViews.push(showAreas);
