// The mouse, a pen or a finger on the timeline.

import { byId } from "../shared/elements.js";
import { keyframesOn, nearestFrame } from "./frames.js";
import { firstKeyframe, hasKeyframes, spansOf } from "./motion.js";
import { seek } from "./playhead.js";
import { followDrags } from "./pointer.js";
import { clamp } from "./shapes.js";
import { isSelected, selected, state, update } from "./state.js";
import { axis, length_s, scrollTo, timeAt, xOf, zoomTime } from "./time_axis.js";
import { moveEdge, shiftKeyframes, toggleKeyframe } from "./time_edits.js";
import { EDGE_PX, OVERVIEW_PX, RULER_PX, rowAt } from "./tracks.js";

const REACH_PX = 6;
const [scroller, canvas] = [byId("tracks"), byId("tracks-canvas")];

const xIn = (event) => event.clientX - canvas.getBoundingClientRect().left;
const yIn = (event) => event.clientY - canvas.getBoundingClientRect().top;
const frameAt = (event) => nearestFrame(timeAt(clamp(xIn(event), axis.left, axis.right)));
const picking = (picked) => ({ selection: state.selection && { ...state.selection, picked } });

/** The frame of the keyframe under the pointer, or the span's edge there, in a row. */
function partAt(event, area) {
  const x = xIn(event);
  const nearest = (parts) => parts.filter((part) => Math.abs(part.x - x) <= REACH_PX).sort((a, b) => Math.abs(a.x - x) - Math.abs(b.x - x))[0];
  const next = firstKeyframe(area, (time_s) => time_s > timeAt(x));
  const keyframes = hasKeyframes(area) ? area.keyframes.slice(Math.max(next - 1, 0), next + 1) : [];
  const keyframe = nearest(keyframes.map(({ time_s }) => ({ x: xOf(time_s), frame: nearestFrame(time_s) })));
  const edge = nearest(spansOf(area).flatMap((span, index) => span.map((time_s, side) => ({ x: xOf(Math.min(time_s, state.clip.duration_s)), index, side }))));
  // Where both lie together, the keyframe has the row's middle, and the edge its top and bottom.
  const isMiddle = rowAt(yIn(event) - 6)?.area === area && rowAt(yIn(event) + 6)?.area === area;
  return isMiddle ? (keyframe ?? edge) : (edge ?? keyframe);
}

function atOnce(event, drag) {
  drag(event);
  return { drag };
}

function begin(event) {
  scroller.focus(); // This enters a name that is being typed, before anything else is selected.
  if (yIn(event) < OVERVIEW_PX && axis.zoom > 1) {
    return atOnce(event, (next) => scrollTo(((xIn(next) - axis.left) / (axis.right - axis.left)) * state.clip.duration_s - length_s() / 2));
  }
  const row = yIn(event) >= RULER_PX && rowAt(yIn(event));
  if (row && !isSelected(row)) update({ tool: "select", sketch: [], selection: { owner: row.owner, name: row.area.name, shape: 0, handle: null } });
  if (xIn(event) < axis.left - EDGE_PX) return {};
  if (!row) return atOnce(event, (next) => seek(frameAt(next)));
  const [shown, start, part, gesture] = [selected(), frameAt(event), partAt(event, row.area), {}];
  const { picked } = state.selection;
  if (event.shiftKey) {
    const pick = (...frames) => picking([Math.min(...frames), Math.max(...frames)]);
    seek(part?.frame ?? start, pick(part?.frame ?? start, ...(picked ?? [])));
    return { drag: (next) => seek(frameAt(next), pick(start, frameAt(next))) };
  }
  if (!part) return atOnce(event, (next) => seek(frameAt(next), picking(null)));
  if (part.frame === undefined) {
    seek(start, picking(null));
    gesture.drag = (next) => moveEdge(shown, part.index, part.side, frameAt(next), gesture);
    return gesture;
  }
  const range = picked && picked[0] <= part.frame && part.frame <= picked[1] ? picked : [part.frame, part.frame];
  seek(part.frame, picking(range));
  gesture.drag = (next) => shiftKeyframes(shown.area, range, frameAt(next) - start, gesture);
  gesture.release = (_, dragged) => dragged || update(picking([part.frame, part.frame]));
  return gesture;
}

followDrags(canvas, (event) => (event.button === 0 && state.clip ? begin(event) : {}));

canvas.addEventListener("pointermove", (event) => {
  if (event.buttons || !state.clip) return;
  const row = yIn(event) >= RULER_PX && rowAt(yIn(event));
  const part = row && partAt(event, row.area);
  canvas.style.cursor = part ? (part.frame === undefined ? "col-resize" : "grab") : "";
  canvas.title = row && xIn(event) < axis.left - EDGE_PX ? row.area.name : "";
});

canvas.addEventListener("dblclick", (event) => {
  const row = yIn(event) >= RULER_PX && xIn(event) >= axis.left && rowAt(yIn(event));
  if (row && !keyframesOn(row.area, [frameAt(event), frameAt(event)]).length && partAt(event, row.area)?.frame === undefined) toggleKeyframe();
});

// Over the rows, the wheel alone scrolls them.
canvas.addEventListener(
  "wheel",
  (event) => {
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const across = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (across) scrollTo(timeAt(axis.left + across * scale));
    else if (event.ctrlKey || event.metaKey || yIn(event) < RULER_PX) zoomTime(Math.exp((-event.deltaY * scale) / 300), timeAt(xIn(event)));
    else return;
    event.preventDefault();
  },
  { passive: false },
);

followDrags(byId("timeline-grip"), (event) => {
  const bottom = event.clientY + scroller.offsetHeight;
  return { drag: (next) => scroller.style.setProperty("height", `${bottom - next.clientY}px`) };
});
