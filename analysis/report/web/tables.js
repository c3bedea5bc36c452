// Tables: which kind is on show, their order, and column heads that stay in view.

keepControl("kind", (kind) => {
  for (const part of all("[data-kind]")) part.classList.toggle("away", part.dataset.kind !== kind);
});

const firstPlaces = new WeakMap();

/** The column that a table is sorted by: from 1, negative if descending, and 0 for none. */
function sortedBy(table) {
  const heading = table.querySelector("[aria-sort]");
  return heading ? (heading.cellIndex + 1) * (heading.getAttribute("aria-sort") === "ascending" ? 1 : -1) : 0;
}

function sortRows(table, by) {
  const rows = [...table.tBodies[0].rows];
  rows.forEach((row, place) => firstPlaces.has(row) || firstPlaces.set(row, place));
  const [heading, sign] = [table.tHead.rows[0].cells[Math.abs(by) - 1], Math.sign(by)];
  for (const other of all("[aria-sort]", table)) other.removeAttribute("aria-sort");
  heading?.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const text = (row) => row.cells[heading.cellIndex].textContent;
  // What is unknown, such as the time of a look that never came, goes last either way.
  const value = (row) => {
    const found = parseFloat(text(row).replace("−", "-").replaceAll(",", ""));
    return Number.isNaN(found) ? sign * Number.MAX_VALUE : found;
  };
  const { compare } = new Intl.Collator("en", { numeric: true });
  const order = heading?.classList.contains("n") ? (a, b) => value(a) - value(b) : (a, b) => compare(text(a), text(b));
  rows.sort((a, b) => (heading && sign * order(a, b)) || firstPlaces.get(a) - firstPlaces.get(b));
  table.tBodies[0].append(...rows);
}

for (const table of all("table:has(button.sort)")) {
  for (const button of all("button.sort", table)) {
    const column = button.parentElement.cellIndex + 1;
    button.addEventListener("click", () => {
      sortRows(table, sortedBy(table) === column ? -column : column);
      table.parentElement.scrollTop = 0;
      remember(table, true);
    });
  }
  const name = `sort-${table.id}`;
  const read = () => ({ [name]: String(sortedBy(table) || "") });
  if (table.id) views.push({ read, show: (settings) => sortRows(table, Number(settings[name] ?? 0)) });
}

// A box that scrolls sideways keeps its heads from sticking to the page, so only a wide table's does.
const fitting = new ResizeObserver((entries) => {
  for (const box of entries.map(({ target }) => target.closest(".scroll"))) {
    const fits = box.firstElementChild.offsetWidth <= box.offsetWidth + 1;
    requestAnimationFrame(() => {
      box.classList.toggle("fits", fits);
      box.tabIndex = fits ? -1 : 0;
    });
  }
});
for (const each of all(".scroll, .scroll > *")) fitting.observe(each);
