// Messages above the scene that stay until they are dismissed, one of each kind.

import { byId, element } from "../shared/elements.js";

const shown = new Map();

/** With no lines, the last message of this kind goes. `extra` is a button to put beside it. */
export function showAlert(kind, lines, extra = null) {
  shown.get(kind)?.remove();
  if (!lines.length) return;
  const dismiss = element("button", { type: "button", class: "link", onclick: () => showAlert(kind, []) }, "Dismiss");
  shown.set(kind, element("div", { class: "caution", "data-kind": kind }, element("p", {}, lines.join("\n")), extra, dismiss));
  byId("alerts").append(shown.get(kind));
}
