// What all sections share. The scripts are joined into one module, this one first.
// Text from the study only ever becomes text nodes, never markup.

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const chosen = (name) => document.querySelector(`[name=${name}]:checked`).value;
const study = JSON.parse(byId("study").textContent);

async function unzipped(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
}

/** A scene is parsed when it is shown. Its pictures lie apart, so that scenes can share them. */
const sceneLines = (await unzipped(byId("scene-lines").textContent)).split("\n");
const readScene = (index) =>
  JSON.parse(sceneLines[index], (_, value) => (value?.embedded >= 0 ? byId(`embedded-${value.embedded}`).textContent : value));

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

// A browser takes Space on a slider for "a page down".
addEventListener("keydown", (event) => {
  if (event.key === " " && event.target.type === "range") event.preventDefault();
});
addEventListener("beforeprint", () => all("details").forEach((each) => (each.open = true)));
