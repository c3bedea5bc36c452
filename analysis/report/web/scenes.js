// The scene browser. Maps arrive as grey pictures and are coloured here.

const INFERNO = [
  [0, 0, 4], [33, 12, 74], [87, 16, 110], [138, 34, 106], [188, 55, 84],
  [228, 90, 49], [249, 142, 9], [249, 203, 53], [252, 255, 164],
];
const [FIRST, SECOND, BOTH, CLEAR] = [[255, 149, 0], [26, 163, 255], [255, 255, 255], [0, 0, 0, 0]];
const HEAT = Array.from({ length: 256 }, (_, level) => {
  const place = (level / 256) * (INFERNO.length - 1);
  const [low, high] = INFERNO.slice(Math.floor(place));
  const colour = low.map((value, channel) => value + (high[channel] - value) * (place % 1));
  return [...colour, 255 * Math.min(level / 100, 1) ** 0.7];
});
const DIFFERENCE = Array.from({ length: 511 }, (_, index) => {
  const strength = Math.abs(index - 255) / 255;
  return [...(index > 255 ? FIRST : SECOND), 255 * Math.min(1.6 * strength, 1)];
});
const OVERLAP = [CLEAR, [...FIRST, 255], [...SECOND, 255], [...BOTH, 255]];
const MASK = [[0, 0, 0, 190], [255, 255, 255, 170]];

async function decode(url) {
  const image = new Image();
  await new Promise((resolve) => Object.assign(image, { onload: resolve, src: url }));
  const { width, height } = image;
  const context = html("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
  context.drawImage(image, 0, 0);
  const rgba = context.getImageData(0, 0, width, height).data;
  const levels = new Uint8Array(width * height);
  let sum = 0;
  for (let i = 0; i < levels.length; i++) sum += levels[i] = rgba[4 * i];
  return { width, height, levels, sum };
}

/** Colour each pixel by the palette's entry `index(pixel)`. */
function paint(canvas, { width, height }, palette, index) {
  const colours = new Uint32Array(new Uint8ClampedArray(palette.flat()).buffer);
  const picture = new ImageData(width, height);
  const pixels = new Uint32Array(picture.data.buffer);
  for (let i = 0; i < pixels.length; i++) pixels[i] = colours[index(i)];
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(picture, 0, 0);
}

function paintMap(canvas, binary, map) {
  if (binary) paint(canvas, map, MASK, (i) => map.levels[i] >> 7);
  else paint(canvas, map, HEAT, (i) => map.levels[i]);
}

function paintDifference(canvas, binary, a, b) {
  if (binary) return paint(canvas, a, OVERLAP, (i) => (a.levels[i] >> 7) + 2 * (b.levels[i] >> 7));
  // Both maps get the same mass. The scale is the higher peak, so like maps look alike.
  const [ofA, ofB] = [a, b].map(({ sum }) => Math.min(a.sum, b.sum) / sum);
  paint(canvas, a, DIFFERENCE, (i) => Math.round(255 + ofA * a.levels[i] - ofB * b.levels[i]));
}

const tile = (picture, title, ...lines) =>
  html("figure", {}, picture, html("figcaption", {}, html("b", {}, title), lines.map((line) => html("div", {}, line))));
let browsed;

async function showMaps(scene) {
  browsed = scene;
  const kind = chosen("layer");
  const binary = kind === "binary";
  const decoded = new Map(scene.maps.map((map) => [map, decode(binary ? map.mask : map.heat)]));
  const work = [];

  function layer(painter, ...maps) {
    const canvas = html("canvas", { role: "img", "aria-label": maps.map((map) => map.title).join(" against ") });
    const ready = Promise.all(maps.map((map) => decoded.get(map)));
    work.push(ready.then((found) => canvas.isConnected && painter(canvas, binary, ...found)));
    return stack(scene, maps[0].modality, canvas, maps.some((map) => map.condition));
  }

  const rows = scene.images.map(({ modality, title }) => {
    const tiles = scene.maps
      .filter((map) => map.modality === modality)
      .map((map) => {
        const people = `${counted(map.viewers, "viewer")}, ${counted(map.map_fixations, "fixation")}`;
        return tile(layer(paintMap, map), map.title, map.condition ? people : map.map_reason || "model");
      });
    return html("div", { class: "tiles" }, tile(stack(scene, modality), title || scene.name, "stimulus"), tiles);
  });

  const differences = scene.scores.flatMap((scores) => {
    const pair = scores.pair.map((place) => scene.maps[place]);
    if (scores.maps !== kind || pair.some((map) => !map || map.map_reason)) return [];
    const sides = pair.map((map, place) =>
      html("span", {}, html("span", { class: `swatch ${place ? "second" : "first"}` }), " ", map.title),
    );
    const values = ["SSIM", "CC", "IoU", "SIM", "KLS"]
      .map((title) => `${title}\u00a0${number(scores[title.toLowerCase()], 2)}`)
      .join(" · ");
    return tile(layer(paintDifference, ...pair), scores.comparison, ...sides, values);
  });

  byId("maps").replaceChildren(...rows);
  byId("differences").replaceChildren(...differences);
  byId("differences-part").hidden = !differences.length;
  for (const key of all("[data-layer]")) key.hidden = key.dataset.layer !== kind || !scene.maps.length;
  byId("scenes").ariaBusy = "true";
  await Promise.all(work);
  if (browsed === scene && kind === chosen("layer")) byId("scenes").ariaBusy = "false";
}

sceneViews.push(showMaps);
for (const radio of all("[name=layer]")) radio.addEventListener("change", () => showMaps(browsed));
byId("opacity").addEventListener("input", ({ target }) =>
  byId("scenes").style.setProperty("--opacity", target.value / 100),
);
byId("colour").addEventListener("change", ({ target }) =>
  byId("scenes").classList.toggle("colour", target.checked),
);
