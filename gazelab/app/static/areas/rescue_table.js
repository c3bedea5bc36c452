// Unsaved areas as a table for `gazelab areas`, for when the server has gone.

import { element } from "../shared/elements.js";
import { SHARED } from "./draft.js";
import { dependsOnTime, hasMask } from "./motion.js";
import { kindOf } from "./shapes.js";
import { draft } from "./state.js";

const BOX = ["left_px", "top_px", "width_px", "height_px"];
const TIMES = ["time_s", "visible_s"];

function rowsOf(scene, { name, tags, keyframes, visible_s }) {
  const spans = visible_s?.map((span) => span.join(" ")).join("; ") ?? "always";
  return keyframes.flatMap(({ time_s, shapes }, index) => shapes.map((shape) => {
    const kind = kindOf(shape);
    const corners = shape.polygon_px?.map((point) => point.join(" ")).join("; ");
    return [scene, name, kind.replace("_px", ""), ...BOX.map((key) => shape[kind][key]), corners, tags.join(", "), time_s, index ? "" : spans];
  }));
}

export function downloadTable() {
  const edits = draft.edits().filter((edit) => edit.scene !== SHARED && edit.new && !hasMask(edit.new));
  const header = ["scene", "area", "shape", ...BOX, "polygon_px", "tags", ...(edits.some((edit) => dependsOnTime(edit.new)) ? TIMES : [])];
  const rows = edits.flatMap((edit) => rowsOf(edit.scene, edit.new));
  const quoted = (cell) => `"${String(cell ?? "").replaceAll('"', '""')}"`;
  const lines = [header, ...rows].map((cells) => `${cells.slice(0, header.length).map(quoted)}\n`);
  element("a", { href: URL.createObjectURL(new Blob(lines, { type: "text/csv" })), download: "areas.csv" }).click();
}
