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

function showAreas(scene) {
  const size = Math.max(...scene.size) / 48;
  const outlines = scene.outlines.flatMap(({ name, rings }) => {
    const [x, y] = rings[0][0];
    return [
      svg("path", { class: "outline", d: rings.map((ring) => `M${ring.join("L")}Z`).join("") }),
      svg("text", { x: Math.max(x, 0) + size / 4, y: Math.max(y, 0) + size, "font-size": size }, name),
    ];
  });
  const layer = drawing(scene, "Areas of interest", outlines);
  byId("outlines").replaceChildren(stack(scene, scene.images[0].modality, layer));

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
