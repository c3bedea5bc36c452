// The address says what is on show: #section?scene=s07&participant=p03.

/** Each has `read()`, its settings as text that is empty by default, and `show(settings)`. */
const views = [];

function parseAddress(hash) {
  const [, anchor, query] = hash.match(/^#?([^?]*)\??(.*)$/s);
  return { anchor, settings: Object.fromEntries(new URLSearchParams(query)) };
}

function addressOf(anchor, settings) {
  const query = String(new URLSearchParams(Object.entries(settings).filter(([, value]) => value)));
  return `#${anchor}${query && "?"}${query}`;
}

/** Write what is on show into the address, as a step for Back unless `replace`. */
function remember(near, replace = false) {
  const anchor = near.closest("main [id]:is(section, .visited)")?.id ?? parseAddress(location.hash).anchor;
  const address = addressOf(anchor, Object.assign({}, ...views.map((view) => view.read())));
  history[replace || address === location.hash ? "replaceState" : "pushState"]({}, "", address);
}

/** Say that the address names what this report lacks, since something else is then on show. */
function lacks(what) {
  byId("astray").append(`This report has no ${what}. `);
}

/** Keep the inputs or the menu of this name in the address, and call `apply` when they change. */
function keepControl(name, apply) {
  const inputs = all(`[name=${name}]`);
  if (!inputs.length) return;
  const [first] = inputs;
  const value = () => ({ radio: chosen, checkbox: () => (first.checked ? "yes" : first.defaultChecked ? "no" : "") })[first.type]?.(name) ?? first.value;
  const usual = value();
  for (const input of inputs) input.addEventListener(first.type === "range" ? "input" : "change", () => apply(value()));
  views.push({
    read: () => ({ [name]: value() === usual ? "" : value() }),
    show({ [name]: wanted = usual }) {
      const offered = first.options ?? (first.type === "radio" ? inputs : null);
      if (offered && ![...offered].some((each) => each.value === wanted)) {
        lacks(`${name} “${wanted}”`);
        wanted = usual;
      }
      if (first.type === "checkbox") first.checked = wanted === "yes";
      else if (first.type === "radio") inputs.find((each) => each.value === wanted).checked = true;
      else first.value = wanted;
      apply(value());
    },
  });
}

function showViews(settings, isDue) {
  byId("astray").replaceChildren();
  for (const view of views) if (isDue(Object.entries(view.read()))) view.show(settings);
}

function scrollToAnchor(anchor) {
  const target = byId(anchor);
  const kind = target?.closest("[data-kind]")?.dataset.kind;
  if (kind) showViews({ kind }, (own) => own.some(([name]) => name === "kind"));
  for (const other of all(".visited")) other.classList.remove("visited");
  target?.classList.add("visited");
  target?.scrollIntoView();
  return target;
}

/** Go to a place, changing only these settings. A link may give them too: href="#areas?scene=s07". */
function goTo(anchor, settings) {
  showViews(settings, (own) => own.some(([name]) => name in settings));
  history.pushState({}, ""); // Before scrolling, so that Back returns to where the link was.
  const target = scrollToAnchor(anchor);
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  remember(target, true);
}

function followAddress(everything) {
  const { anchor, settings } = parseAddress(location.hash);
  showViews(settings, (own) => everything || own.some(([name, value]) => value !== (settings[name] ?? "")));
  if (history.state) return; // The browser itself returns to where an earlier visit had scrolled.
  scrollToAnchor(anchor);
  history.replaceState({}, "");
}

addEventListener("popstate", () => followAddress(false));
queueMicrotask(() => followAddress(true)); // Once the other scripts have added their views.
addEventListener("change", ({ target }) => {
  byId("astray").replaceChildren();
  remember(target, target.type === "range");
});
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { anchor, settings } = parseAddress(link.getAttribute("href"));
  goTo(anchor, settings);
});

// The bar, and the address, name the section that the reader has scrolled to.
let settling;
function markSection() {
  const links = all("nav a");
  const reached = (link) => byId(link.hash.slice(1)).getBoundingClientRect().top < innerHeight / 3;
  const current = (scrollY > 0 && links.findLast(reached)) || links[0];
  for (const link of links) link.ariaCurrent = link === current ? "true" : null;
  return byId(current.hash.slice(1));
}
addEventListener("scroll", () => {
  const section = markSection();
  clearTimeout(settling);
  settling = setTimeout(() => section.contains(byId(parseAddress(location.hash).anchor)) || remember(section, true), 200);
});
markSection();
new ResizeObserver(([{ target }]) =>
  document.documentElement.style.setProperty("--bar", `${target.offsetHeight}px`),
).observe(document.querySelector(".top"));
