// Maps arrive as grey pictures, and are coloured here. Each key is made from its palette.

const [FIRST, SECOND, BOTH, CLEAR] = [[255, 149, 0], [26, 163, 255], [255, 255, 255], [0, 0, 0, 0]];
const DIFFERENCE = Array.from({ length: 511 }, (_, index) => [...(index > 255 ? FIRST : SECOND), Math.abs(index - 255)]);
const OVERLAP = [CLEAR, [...FIRST, 255], [...SECOND, 255], [...BOTH, 255]];
const MASK = [[0, 0, 0, 190], [255, 255, 255, 170]];

/**
 * From −1 to 1, for a difference in multiples of an even spread. Every difference map has this one
 * scale. On a linear one, a concentrated map's peak would leave a broad map's side invisible.
 */
const FULL_DIFFERENCE = 20;
const strength = (difference) =>
  Math.sign(difference) * Math.min(Math.log1p(Math.abs(difference)) / Math.log1p(FULL_DIFFERENCE), 1);

/** A small heatmap is enlarged to `size` before it is coloured, which keeps its colours true. */
async function decode(url, size) {
  const image = new Image();
  await new Promise((resolve) => Object.assign(image, { onload: resolve, src: url }));
  const [width, height] = size ?? [image.width, image.height];
  const context = html("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, width, height);
  const rgba = context.getImageData(0, 0, width, height).data;
  const levels = new Uint8Array(width * height);
  let sum = 0;
  for (let i = 0; i < levels.length; i++) sum += levels[i] = rgba[4 * i];
  return { width, height, levels, mean: sum / levels.length || 1 };
}

/** Colour each pixel by the palette's entry `index(pixel)`. */
function paint(canvas, { width, height }, palette, index) {
  const colours = new Uint32Array(new Uint8ClampedArray(palette.flat()).buffer);
  const painting = new ImageData(width, height);
  const pixels = new Uint32Array(painting.data.buffer);
  for (let i = 0; i < pixels.length; i++) pixels[i] = colours[index(i)];
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(painting, 0, 0);
}

function paintMap(canvas, binary, map) {
  if (binary) paint(canvas, map, MASK, (i) => map.levels[i] >> 7);
  else paint(canvas, map, study.heat, (i) => map.levels[i]);
}

function paintDifference(canvas, binary, a, b) {
  if (binary) paint(canvas, a, OVERLAP, (i) => (a.levels[i] >> 7) + 2 * (b.levels[i] >> 7));
  else paint(canvas, a, DIFFERENCE, (i) => Math.round(255 + 255 * strength(a.levels[i] / a.mean - b.levels[i] / b.mean)));
}

const cssColour = ([red, green, blue, alpha = 255]) => `rgb(${red} ${green} ${blue} / ${alpha / 255})`;
const swatch = (colour) => html("span", { class: "swatch" }, html("i", { style: `background:${cssColour(colour)}` }));

/** A palette from left to right. Each of the `ticks` is [its place from 0 to 1, its label]. */
function ramp(palette, ticks) {
  const stops = palette.filter((_, index) => index % 15 === 0).map(cssColour);
  return html(
    "span",
    { class: "scale" },
    html("span", { class: "ramp" }, html("i", { style: `background:linear-gradient(90deg,${stops})` })),
    ticks.map(([place, label]) => html("small", { style: `left:${100 * place}%` }, label)),
  );
}

function mapKey(binary) {
  if (binary) return keyOf([swatch(MASK[1]), "in the binary map"], [swatch(MASK[0]), "outside it"]);
  return keyOf([ramp(study.heat, [[0, "0"], [0.5, "50"], [1, "100"]]), "% of the map’s own peak"]);
}

function differenceKey(binary, first = "the first map", second = "the second") {
  if (binary) return keyOf([swatch(FIRST), `only in ${first}`], [swatch(SECOND), `only in ${second}`], [swatch(BOTH), "in both"]);
  const ticks = [FULL_DIFFERENCE, 5, 1, 0, -1, -5, -FULL_DIFFERENCE].map((value) => [
    (1 - strength(value)) / 2,
    Math.abs(value) === FULL_DIFFERENCE ? `${FULL_DIFFERENCE}+` : String(Math.abs(value)),
  ]);
  return keyOf(
    [`more in ${first}`, ramp([...DIFFERENCE].reverse(), ticks), `more in ${second}`],
    "Both maps are scaled so that evenly spread gaze would be 1 everywhere, and the colour shows their difference. The scale is logarithmic, and the same for every difference map.",
  );
}
