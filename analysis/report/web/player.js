// The controls under a replay: Play, a slider, a clock and, for clips, a frame back or on.

const players = [];
const pauseAll = () => players.forEach((player) => player.pause());

class Player {
  #frame = 0;
  lastMs = 0;
  usualMs = 0;
  timeMs = 0;
  films = [];

  /** The address keeps the time under `setting`. `moved(timeMs)` is told of each change. */
  constructor(root, setting, moved = () => {}) {
    Object.assign(this, { root, moved });
    [this.button, this.slider, this.clock, this.speed] = [".primary", "[type=range]", ".clock", "select"].map((part) => root.querySelector(part));
    this.button.addEventListener("click", () => this.toggle());
    this.slider.addEventListener("input", () => this.rest(this.slider.valueAsNumber));
    this.slider.addEventListener("keydown", (event) => {
      const direction = this.films.length && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (event.key === " ") this.toggle();
      if (!direction || event.altKey || event.metaKey) return;
      event.preventDefault();
      this.step(direction);
    });
    for (const button of all("[data-frames]", root)) button.addEventListener("click", () => this.step(Number(button.dataset.frames)));
    players.push(this);
    views.push({
      read: () => ({ [setting]: this.timeMs === this.usualMs ? "" : String(Math.floor(this.timeMs)) }),
      show: ({ [setting]: ms }) => this.rest(ms >= 0 ? Math.min(ms, this.lastMs) : this.usualMs),
    });
  }

  /** A still image opens at its end, with all that was seen of it. */
  showStill(lastMs) {
    this.#load([], lastMs, lastMs);
  }

  /** Clips open in the middle. */
  showFilms(films) {
    const lastMs = Math.round(1000 * Math.max(0, ...films.map(({ clip }) => clip.duration_s)));
    this.#load(films, lastMs, lastMs / 2);
    this.root.hidden = !films.length;
  }

  #load(films, lastMs, usualMs) {
    for (const film of this.films) film.close();
    Object.assign(this, { films, lastMs, usualMs });
    this.root.hidden = false;
    this.slider.max = lastMs;
    for (const part of all(".of-clips", this.root)) part.hidden = !films.length;
    this.rest(usualMs);
  }

  rest(timeMs) {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.button.textContent = "Play";
    this.#go(timeMs, 0);
  }

  pause() {
    if (this.#frame) this.rest(this.timeMs);
  }

  step(direction) {
    const middles = this.films.map((film) => film.middleOf(film.momentAt(this.timeMs / 1000) + direction));
    const beyond = middles.filter((time) => (1000 * time - this.timeMs) * direction > 0);
    this.rest(beyond.length ? 1000 * (direction > 0 ? Math.min(...beyond) : Math.max(...beyond)) : this.timeMs);
    remember(this.button, true);
  }

  toggle() {
    if (this.#frame) {
      this.pause();
      return remember(this.button, true);
    }
    pauseAll();
    if (this.timeMs >= this.lastMs || this.timeMs === this.usualMs) this.timeMs = 0;
    let before;
    const advance = (now) => {
      const speed = Number(this.speed.value);
      this.#go(Math.min(this.timeMs + (now - (before ?? now)) * speed, this.lastMs), speed);
      before = now;
      if (this.timeMs < this.lastMs) this.#frame = requestAnimationFrame(advance);
      else this.toggle();
    };
    this.button.textContent = "Pause";
    this.#frame = requestAnimationFrame(advance);
  }

  #go(timeMs, speed) {
    const [now, whole] = [timeMs, this.lastMs].map((ms) => number(ms / 1000, 2));
    this.timeMs = this.slider.value = timeMs;
    this.slider.ariaValueText = `${now} s`;
    this.clock.textContent = `${now} / ${whole} s`;
    this.moved(timeMs);
    this.root.ariaBusy = "true";
    const shown = (this.shown = Promise.all(this.films.map((film) => film.show(timeMs / 1000, speed))));
    shown.then(() => shown === this.shown && (this.root.ariaBusy = "false"));
  }
}
