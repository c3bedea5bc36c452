// The scenes of one comparison, by score.

const ranking = byId("ranking");

function showRanking() {
  if (!ranking) return;
  const [comparison, kind] = [byId("ranked").value, chosen("maps")];
  const rows = study.scores[comparison][kind].map(([scene, ...scores]) => {
    const link = html("a", { href: addressOf("scenes", { scene }), tabindex: -1 }, scene);
    return html("tr", {}, html("th", { scope: "row" }, link), scores.map((score) => html("td", { class: "n" }, number(score, 3))));
  });
  ranking.caption.textContent = `${comparison}, on ${kind === "binary" ? "binary maps" : "heatmaps"}: ${counted(rows.length, "scene")}`;
  ranking.tBodies[0].replaceChildren(...rows);
  sortRows(ranking, sortedBy(ranking));
  markRanked(browsed);
}

/** Tab stops once in the list, however long it is, and the arrow keys move within it. */
function markRanked(scene) {
  const links = all("tbody a", ranking);
  const current = links.find((link) => link.textContent === scene.name);
  for (const link of links) {
    link.toggleAttribute("data-current", link === current);
    link.tabIndex = link === (current ?? links[0]) ? 0 : -1;
  }
}

if (ranking) {
  sceneViews.push(markRanked);
  keepControl("comparison", showRanking);
  ranking.tBodies[0].addEventListener("keydown", (event) => {
    const row = event.target.closest("tr");
    const next = { ArrowUp: row.previousElementSibling, ArrowDown: row.nextElementSibling }[event.key];
    if (!next) return;
    event.preventDefault();
    const link = next.querySelector("a");
    [event.target.tabIndex, link.tabIndex] = [-1, 0];
    link.focus();
  });
}
