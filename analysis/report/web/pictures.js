// Pictures of stimuli, with what is drawn over them.

/** What in a picture of these images is not real. */
function stampOn(images, showsGaze) {
  const stamps = [];
  if (showsGaze && study.gaze !== "human") stamps.push(`${study.gaze} gaze`);
  if (images.some((image) => image.simulated)) stamps.push("simulated image");
  return stamps.length ? html("span", { class: "stamp" }, stamps.join(", ")) : [];
}

const imageOf = (scene, modality) => scene.images.find((each) => each.modality === modality);
const sceneTitle = (scene, modality) =>
  scene.blank ? "The screen, with no image" : [`Scene ${scene.name}`, imageOf(scene, modality).title].filter(Boolean).join(", ");
const stimulus = (scene, modality) =>
  html("img", { class: "stimulus", src: imageOf(scene, modality).url, alt: sceneTitle(scene, modality) });
const layers = ([width, height], ...children) =>
  html("div", { class: "stack", style: `--aspect:${width / height}` }, ...children);

/** A stimulus with an optional layer over it, stamped with whatever in it is not real. */
const stack = (scene, modality, layer, showsGaze) =>
  layers(scene.size, stimulus(scene, modality), layer ?? [], stampOn([imageOf(scene, modality)], showsGaze));

/** A layer to draw on, in the pixels of a scene or a screen. */
const drawing = ({ size }, label, children) =>
  svg("svg", { viewBox: `0 0 ${size.join(" ")}`, role: "img", "aria-label": label }, children);

const keyOf = (...entries) => html("ul", { class: "key" }, entries.map((entry) => html("li", {}, entry)));

/**
 * A `stack` that can be enlarged and saved. `name` is what the address calls it, and `caption` goes
 * under it. Its `heading` and `key` are shown only once it is enlarged: the page has them nearby.
 */
function picture(name, shown, { heading, caption = [], key = [] }) {
  const figure = html(
    "figure",
    { "data-picture": name },
    html("p", { class: "heading when-enlarged" }, heading),
    shown,
    html("figcaption", {}, caption),
    html("div", { class: "when-enlarged" }, key),
  );
  return enlargeable(figure, shown, heading);
}
