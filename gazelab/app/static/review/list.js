// The list of trials: one person's in order, or the study's worst.

import { byId, element, fill } from "../shared/elements.js";
import { address, get } from "../shared/requests.js";
import { counted, figure } from "../shared/wording.js";

const same = (a, b) => a.participant === b?.participant && a.trial === b.trial;

export class TrialList {
  rows = [];
  #links = [];
  #of = null;

  /** `choose` is given a trial that is clicked. */
  constructor(choose) {
    this.choose = choose;
  }

  /** The list for a view, unless it is there already. A person's comes without the loss at first. */
  load({ order, participant }) {
    const key = order === "worst" ? "" : participant;
    if (this.#of?.key !== key) {
      const of = (this.#of = { key, order });
      this.#show(of, [], order === "worst" ? "Reading every session…" : "");
      of.loaded = this.#fetch(of).catch((error) => {
        if (this.#of === of) this.#of = null;
        throw error;
      });
    }
    return this.#of.loaded;
  }

  async #fetch(of) {
    if (of.order !== "worst") return this.#show(of, (await get("trials", { participant: of.key })).trials);
    const { trials, total } = await get("trials/worst");
    this.#show(of, trials, `${trials.length < total ? `The worst ${trials.length} of ` : ""}${counted(total, "trial")}`);
  }

  /** It takes all of a person's samples, so it waits until their first trial is shown. */
  async addLoss() {
    const of = this.#of;
    if (!of || of.order === "worst" || of.hasLoss) return;
    of.hasLoss = true;
    const { trials } = await get("trials", { participant: of.key, with_loss: true });
    this.#show(of, trials.map((row) => ({ ...row, excluded: (this.rows.find((old) => same(old, row)) ?? row).excluded })));
  }

  #show(of, rows, note = counted(rows.length, "trial")) {
    if (of !== this.#of) return;
    this.rows = rows;
    this.#links = rows.map((row) => this.#link(row, of.order));
    fill(byId("trials"), this.#links.map((link) => element("li", {}, link)));
    byId("list-note").textContent = note;
    this.mark(this.current);
  }

  #link(row, order) {
    const { participant, trial, scenes, task, practice, interrupted, past_limits } = row;
    const cell = (name, digits, unit) => element("span", { class: past_limits.includes(name) && "past" }, figure(row[name], digits, unit));
    const what = order === "worst" ? [element("b", {}, participant), `trial ${trial}`] : [element("b", {}, trial), practice ? "practice" : scenes.join(", ") || task];
    const doubt = interrupted ? "Interrupted" : past_limits.includes("accuracy_deg") && `Accuracy ${figure(row.accuracy_deg, 2, "°")}`;
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.choose(row);
    };
    const name = element("span", { class: doubt ? "past" : practice && "quiet", title: doubt }, what);
    const href = address("review", { participant, trial, order });
    return element("a", { href, onclick, class: row.excluded !== null && "excluded" }, name, cell("loss_percent", 0, "%"), cell("drift_deg", 2, "°"));
  }

  /** Take over whether a trial that was just read is excluded. */
  update(trial) {
    const at = this.rows.findIndex((row) => same(row, trial));
    if (at < 0) return;
    this.rows[at].excluded = trial.excluded;
    this.#links[at].classList.toggle("excluded", trial.excluded !== null);
  }

  mark(current) {
    this.current = current;
    const at = this.rows.findIndex((row) => same(row, current));
    byId("trials").querySelector("[aria-current]")?.removeAttribute("aria-current");
    byId("previous").disabled = !this.neighbour(-1);
    byId("next").disabled = !this.neighbour(1);
    if (at < 0) return;
    this.#links[at].setAttribute("aria-current", "true");
    this.#links[at].scrollIntoView({ block: "nearest" });
  }

  neighbour(direction) {
    return this.rows[this.rows.findIndex((row) => same(row, this.current)) + direction];
  }
}
