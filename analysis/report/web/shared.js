// What all sections share. The scripts are joined into one module, this one first.
// Text from the study only ever becomes text nodes, never markup.

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const chosen = (name) => document.querySelector(`[name=${name}]:checked`).value;
const readData = (id) => JSON.parse(byId(id).textContent);
const study = readData("study");

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const number = (value, digits) => value?.toFixed(digits).replace("-", "−") ?? "–";
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A stimulus with an optional layer over it, stamped with whatever in it is not real. */
function stack(scene, modality, layer, showsGaze) {
  const image = scene.images.find((each) => each.modality === modality);
  const stamps = [];
  if (showsGaze && study.gaze !== "human") stamps.push(`${study.gaze} gaze`);
  if (image.simulated) stamps.push("simulated image");
  return html(
    "div",
    { class: "stack", style: `--aspect:${scene.size[0] / scene.size[1]}` },
    html("img", { src: image.url, alt: [`Scene ${scene.name}`, image.title].filter(Boolean).join(", ") }),
    layer ?? [],
    stamps.length ? html("span", { class: "stamp" }, stamps.join(", ")) : [],
  );
}

/** A layer to draw on, in the scene's own pixels. */
const drawing = (scene, label, children) =>
  svg("svg", { viewBox: `0 0 ${scene.size.join(" ")}`, role: "img", "aria-label": label }, children);

// One scene is shown at a time, in every section that has a picker.
const pickers = all("select.scene");
const sceneViews = [];

function showScene(index) {
  const scene = readData(`scene-${index}`);
  for (const picker of pickers) picker.selectedIndex = index;
  for (const view of sceneViews) view(scene);
}

/** Change the scene without moving the control in use, though sections above it change height. */
function pickScene(control, index) {
  const before = control.getBoundingClientRect().top;
  showScene(index);
  scrollBy(0, control.getBoundingClientRect().top - before);
}

for (const picker of pickers) {
  picker.addEventListener("change", () => pickScene(picker, picker.selectedIndex));
}
for (const button of all("[data-step]")) {
  button.addEventListener("click", () => {
    const { selectedIndex, length } = pickers[0];
    pickScene(button, (selectedIndex + Number(button.dataset.step) + length) % length);
  });
}
queueMicrotask(() => showScene(0)); // Once the other scripts have added their views.

// The kind of table. Print shows them all.
function showKind() {
  for (const part of all("[data-kind]")) {
    part.classList.toggle("away", part.dataset.kind !== chosen("kind"));
  }
}
for (const radio of all("[name=kind]")) radio.addEventListener("change", showKind);
showKind();

addEventListener("beforeprint", () => all("details").forEach((each) => (each.open = true)));

for (const button of all("button.sort")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const table = heading.closest("table");
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of all("[aria-sort]", table)) other.removeAttribute("aria-sort");
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const text = (row) => row.cells[heading.cellIndex].textContent;
    // What is unknown, such as the time of a look that never came, goes last either way.
    const value = (row) => {
      const found = parseFloat(text(row).replace("−", "-"));
      return Number.isNaN(found) ? sign * Number.MAX_VALUE : found;
    };
    const order = heading.classList.contains("n")
      ? (a, b) => value(a) - value(b)
      : (a, b) => text(a).localeCompare(text(b), "en", { numeric: true });
    table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => sign * order(a, b)));
  });
}

function markSection() {
  const links = all("nav a");
  const reached = (link) => byId(link.hash.slice(1)).getBoundingClientRect().top < innerHeight / 3;
  const current = links.findLast(reached) ?? links[0];
  for (const link of links) link.ariaCurrent = link === current ? "true" : null;
}
addEventListener("scroll", markSection, { passive: true });
markSection();
