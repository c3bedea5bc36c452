// A clip's preview. It has a picture for each "moment", which is one of the clip's frames.
// Whatever lies over it is drawn for the picture that the browser gave, and not by a clock.

const MOST_DRIFT_S = 0.3;

class Film {
  /** Whether a playing video says which frame it is at. Firefox's does not, and so plays by seeking. */
  static tellsFrames = "VideoFrame" in globalThis && "requestVideoFrameCallback" in HTMLVideoElement.prototype;
  /** Each is called with the moment and its picture, whenever another is on show. */
  painters = [];
  #wanted;
  #seeking;
  #closed = false;

  constructor(clip) {
    this.clip = clip;
    this.video = Object.assign(html("video", { playsinline: "", preload: "auto" }), { muted: true, src: clip.url });
    this.broken = new Promise((resolve) => (this.video.onerror = () => resolve(false)));
    this.loaded = this.#event("loadeddata");
    const watch = () =>
      this.video.requestVideoFrameCallback((_, { mediaTime }) => {
        if (this.#closed) return;
        watch();
        if (this.video.paused || this.video.seeking) return;
        const frame = new VideoFrame(this.video); // The video may have moved on from `mediaTime`.
        if (mediaTime > 0 && frame.timestamp === 0) Film.tellsFrames = false;
        else this.#paint(this.momentAt(frame.timestamp / 1e6 + 5e-4), frame);
        frame.close();
      });
    if (Film.tellsFrames) watch();
  }

  momentAt = (time_s) => Math.max(0, this.clip.times_s.findLastIndex((start) => start <= time_s));

  middleOf(moment) {
    const { times_s, duration_s } = this.clip;
    const at = Math.max(0, Math.min(moment, times_s.length - 1));
    return (times_s[at] + (times_s[at + 1] ?? duration_s)) / 2;
  }

  /** With a speed it runs along. At rest, it resolves once the very picture has been painted. */
  show(time_s, speed) {
    const { video } = this;
    this.#wanted = null;
    if (speed && Film.tellsFrames && time_s < this.clip.times_s.at(-1)) {
      const astray = Math.abs(video.currentTime - time_s) > (video.paused ? 0 : MOST_DRIFT_S * Math.max(speed, 1));
      if (astray && !video.seeking) video.currentTime = time_s;
      video.playbackRate = speed;
      if (video.paused && !video.ended) video.play().catch(() => {}); // A pause may come first.
      return;
    }
    video.pause();
    this.#wanted = this.momentAt(time_s);
    return (this.#seeking ??= this.#seek());
  }

  async #seek() {
    let reached = await this.loaded;
    while (reached && this.#wanted !== null) {
      const moment = this.#wanted;
      this.#wanted = null;
      this.video.currentTime = this.middleOf(moment);
      reached = await this.#event("seeked");
      if (reached && this.video.paused) await this.#paint(moment, this.video);
    }
    this.#seeking = null;
  }

  #event = (type) => Promise.race([this.broken, new Promise((resolve) => this.video.addEventListener(type, () => resolve(true), { once: true }))]);

  #paint = (moment, picture) => Promise.all(this.painters.map((painter) => painter(moment, picture)));

  close() {
    this.#closed = true;
    this.video.removeAttribute("src");
    this.video.load();
  }
}

/** Null for a still image, and for a clip that the report had no room for. */
const filmOf = ({ clip }) => (clip?.url ? new Film(clip) : null);

/** As `stack`, over a film. Without one, it says why. */
function filmStack(scene, modality, film, over, showsGaze) {
  const note = (words) => html("p", { class: "absent" }, words);
  if (!film) return layers(scene.size, note("This clip is left out, to keep the report small enough to send. See it with gazelab open or gazelab export-video."));
  const [width, height] = film.clip.size;
  const canvas = html("canvas", { class: "stimulus", width, height, role: "img", "aria-label": sceneTitle(scene, modality) });
  const counter = html("span", { class: "stamp frame-number" });
  const shown = layers(scene.size, canvas, over.flat(), stampOn([imageOf(scene, modality)], showsGaze), counter);
  film.broken.then(() => shown.replaceChildren(note("This browser cannot play the clip, which is H.264.")));
  film.painters.push((moment, picture) => {
    canvas.getContext("2d").drawImage(picture, 0, 0, width, height);
    counter.textContent = `frame ${film.clip.frames[moment]}, ${number(film.clip.times_s[moment], 2)} s`;
  });
  return shown;
}

/** A layer that `draw(moment)` fills anew for each picture. */
function filmLayer(scene, film, label, kind, draw) {
  const layer = fill(drawing(scene, label, []), { class: kind }, []);
  film?.painters.push((moment) => layer.replaceChildren(...draw(moment)));
  return layer;
}

const areaLayer = (scene, film, named) =>
  filmLayer(scene, film, "Areas of interest", "moving-areas", (moment) =>
    drawOutlines(scene, outlinesAt(film.clip.outlines, film.clip.frame_s[moment]), named),
  );

/** A ring for each of these trials. Their positions are 16-bit shares of the scene, and 0 is none. */
function gazeLayer(scene, film, rows) {
  const unpacked = (text) => new DataView(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  const viewers = film ? rows.map((row) => unpacked(film.clip.gaze[row])) : [];
  return filmLayer(scene, film, "Gaze", "moving-gaze", (moment) =>
    viewers.map((own, place) => {
      const shares = [0, 2].map((axis) => own.getUint16(4 * moment + axis, true));
      const [cx, cy] = shares.map((share, axis) => ((share - 1) / 65534) * scene.size[axis]);
      const ring = svg("circle", { cx, cy, r: Math.max(...scene.size) / 60 });
      const faint = film.singled !== undefined && film.singled !== place;
      return svg("g", { class: `viewer fixation${faint ? " faint" : ""}`, color: viewerColour(place, rows.length) }, shares[0] ? ring : []);
    }),
  );
}

/** Paints a canvas with the maps of the window that each picture lies in, and names that window. */
function paintWindows(film, canvas, words, lists, binary, painter) {
  const held = new Map();
  const decoded = (window) => held.get(window) ?? held.set(window, decode(binary ? window.mask : window.heat)).get(window);
  let current, painted;
  film.painters.push((moment) => {
    const time_s = film.clip.frame_s[moment];
    const places = lists.map((list) => list.findIndex(({ span_s: [from, to] }) => from <= time_s && time_s < to));
    if (current === String(places)) return painted;
    const own = (current = String(places));
    const windows = places.map((place, side) => lists[side][place]);
    canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    words.textContent = "This window has no map";
    if (!windows.every(Boolean)) return;
    const sizes = windows.map((each) => each.viewers).filter(Boolean);
    const people = ["", `, ${counted(sizes[0] ?? 0, "viewer")}`, `, ${sizes.join(" vs ")} viewers`][sizes.length];
    words.textContent = `Shown: ${windows[0].span_s.map((s) => number(s, 2)).join(" to ")} s${people}`;
    const coming = places.map((place, side) => lists[side][place + 1]).filter(Boolean);
    for (const window of held.keys()) if (![...windows, ...coming].includes(window)) held.delete(window);
    coming.forEach(decoded);
    return (painted = Promise.all(windows.map(decoded)).then((maps) => own === current && painter(canvas, binary, ...maps)));
  });
}
