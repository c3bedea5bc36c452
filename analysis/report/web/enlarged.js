// Any picture, enlarged on a sheet with its caption, key and stamp. Saving photographs that sheet.

const enlarged = { dialog: byId("enlarged"), name: "" };
const pictureNamed = (name) => all("[data-picture]").find((each) => each.dataset.picture === name);

/** A click on `frame` enlarges the figure, and so does a button in its corner. */
function enlargeable(figure, frame, title) {
  const icon = svg("svg", { viewBox: "0 0 16 16" }, svg("path", { d: "M9.5 2H14v4.5M14 2 9.5 6.5M6.5 14H2V9.5M2 14l4.5-4.5" }));
  const button = html("button", { class: "enlarge", "aria-label": `Enlarge or save: ${title}`, title: "Enlarge or save" }, icon);
  frame.append(button);
  frame.addEventListener("click", () => {
    button.focus({ preventScroll: true }); // Closing returns to it.
    enlarge(figure.dataset.picture);
    remember(figure);
  });
  return figure;
}

/** A copy that stands alone, with what was painted on each canvas as an image. */
function copyOf(figure) {
  const copy = figure.cloneNode(true);
  const painted = all("canvas", figure);
  all("canvas", copy).forEach((canvas, place) =>
    canvas.replaceWith(html("img", { class: canvas.className, src: painted[place].toDataURL(), alt: canvas.getAttribute("aria-label") })),
  );
  for (const part of all(".enlarge, .file", copy)) part.remove();
  for (const part of all("[tabindex]", copy)) part.removeAttribute("tabindex");
  copy.removeAttribute("data-picture");
  return copy;
}

/** The pictures beside this one, with itself. */
const neighbours = (figure) => all("[data-picture]", figure.closest("section")).filter((each) => each === figure || each.offsetParent);

async function enlarge(name) {
  const figure = pictureNamed(name);
  if (name && !figure) lacks(`picture “${name}” of this scene`);
  enlarged.name = figure ? name : "";
  if (!figure) return enlarged.dialog.close();
  pauseAll();
  await Promise.all([figure.painted, ...players.map((player) => player.shown)]);
  if (enlarged.name !== name) return;
  byId("sheet").firstElementChild.replaceWith(copyOf(figure));
  byId("sheet").classList.toggle("of-scenes", byId("scenes").contains(figure));
  const others = neighbours(figure);
  byId("turning").hidden = others.length < 2;
  byId("place").textContent = `${others.indexOf(figure) + 1} of ${others.length}`;
  if (!enlarged.dialog.open) {
    enlarged.dialog.showModal();
    byId("close").focus();
  }
  fitSheet();
}

/** A stimulus gets the height that its caption leaves. A plot gets the width, to be legible. */
function fitSheet() {
  const sheet = byId("sheet");
  const frame = sheet.querySelector(".stack");
  const room = sheet.parentElement;
  const widestPx = room.clientWidth - 64;
  const setWidth = (px) => sheet.style.setProperty("--width", `${Math.floor(Math.min(px, widestPx))}px`);
  setWidth(frame ? widestPx : 1400);
  for (let pass = 0; frame && pass < 3; pass++) { // A narrower caption takes more lines.
    const heightPx = room.clientHeight - 16 - (sheet.offsetHeight - frame.offsetHeight);
    setWidth(Math.max(heightPx, room.clientHeight / 2) * frame.style.getPropertyValue("--aspect"));
  }
}

function turn(step) {
  const figure = pictureNamed(enlarged.name);
  const others = neighbours(figure);
  enlarge(others.at((others.indexOf(figure) + step) % others.length).dataset.picture);
  remember(figure, true);
}

/** The browser draws the sheet once more, with the page's styles, as an image inside an SVG. */
async function photograph(sheet) {
  const { offsetWidth: width, offsetHeight: height } = sheet;
  const scale = Math.max(2, ...all("img", sheet).map((image) => image.naturalWidth / width));
  const root = document.documentElement;
  const copy = sheet.cloneNode(true);
  copy.style.width = `${width}px`;
  const whole = svg(
    "svg",
    { width, height, class: root.className, style: root.style.cssText },
    svg("foreignObject", { width, height }, document.querySelector("style").cloneNode(true), copy),
  );
  // XML cannot hold control characters, which a name in the study may.
  const text = new XMLSerializer().serializeToString(whole).replace(/[\0-\x08\v\f\x0e-\x1f]/g, " ");
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const canvas = html("canvas", { width: Math.round(scale * width), height: Math.round(scale * height) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

async function savePicture() {
  const sheet = byId("sheet");
  const words = sheet.querySelector(".heading").textContent;
  const download = `${words.replace(/[^\p{L}\p{N}]+/gu, " ").slice(0, 80).trim().replaceAll(" ", "-")}.png`;
  const href = URL.createObjectURL(await photograph(sheet));
  html("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

for (const figure of all("figure.plot")) {
  enlargeable(figure, figure.querySelector(".frame"), figure.querySelector("img").alt);
}
for (const button of all("[data-turn]")) button.addEventListener("click", () => turn(Number(button.dataset.turn)));
byId("save").addEventListener("click", () =>
  savePicture().then(() => (byId("unsaved").hidden = true), () => (byId("unsaved").hidden = false)),
);
enlarged.dialog.addEventListener("click", ({ target }) => target.matches("#close, .room") && enlarged.dialog.close());
enlarged.dialog.addEventListener("keydown", ({ key, altKey, metaKey }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step && !altKey && !metaKey) turn(step); // With those, the arrows are Back and Forward.
});
enlarged.dialog.addEventListener("close", () => {
  if (!enlarged.name || enlarged.dialog.open) return; // The address closed it.
  enlarged.name = "";
  remember(enlarged.dialog);
});
addEventListener("resize", () => enlarged.dialog.open && fitSheet());
views.push({ read: () => ({ picture: enlarged.name }), show: ({ picture = "" }) => enlarge(picture) });
