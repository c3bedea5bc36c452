// Unsaved areas as a table for `gazelab areas`, for when the server has gone.

import { element } from "../shared/elements.js";
import { SHARED } from "./draft.js";
import { kindOf } from "./shapes.js";
import { draft } from "./state.js";

const BOX = ["left_px", "top_px", "width_px", "height_px"];

function row(scene, { name, tags }, shape) {
  const kind = kindOf(shape);
  const corners = shape.polygon_px?.map((point) => point.join(" ")).join("; ");
  return [scene, name, kind.replace("_px", ""), ...BOX.map((key) => shape[kind][key]), corners, tags.join(", ")];
}

export function downloadTable() {
  const edits = draft.edits().filter((edit) => edit.scene !== SHARED && edit.new?.shapes.every((shape) => !shape.mask));
  const rows = edits.flatMap((edit) => edit.new.shapes.map((shape) => row(edit.scene, edit.new, shape)));
  const quoted = (cell) => `"${String(cell ?? "").replaceAll('"', '""')}"`;
  const lines = [["scene", "area", "shape", ...BOX, "polygon_px", "tags"], ...rows].map((cells) => `${cells.map(quoted)}\n`);
  element("a", { href: URL.createObjectURL(new Blob(lines, { type: "text/csv" })), download: "areas.csv" }).click();
}
