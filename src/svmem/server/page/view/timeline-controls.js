// The wheel zooms, a drag picks a range, and a click opens the nearest frame. Buttons do the same for a keyboard.
import { look, nearest, pan, pick, viewOf, zoom } from "../model/browsing.js";
import { state } from "../model/state.js";
import { view } from "../model/viewer.js";
import { part } from "./dom.js";

const ZOOM = 3;
const PAN = 0.6;
const LEAST_DRAG_PIXELS = 6;
const WHEEL_PIXELS = 300;

const timeline = part("timeline");
let drag = null;

function shareAt({ clientX }) {
  const { left, width } = timeline.getBoundingClientRect();
  return Math.min(Math.max((clientX - left) / width, 0), 1);
}

function timeAt(event) {
  const [from, to] = viewOf(state.shown);
  return from + shareAt(event) * (to - from);
}

timeline.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const [across, down] = [event.deltaX, event.deltaY];
    if (event.shiftKey || Math.abs(across) > Math.abs(down)) pan(state.shown, (across || down) / timeline.clientWidth);
    else zoom(state.shown, Math.exp(down / WHEEL_PIXELS), shareAt(event));
  },
  { passive: false },
);

timeline.onpointerdown = (event) => {
  if (event.button) return;
  timeline.setPointerCapture(event.pointerId);
  drag = { shown: state.shown, x: event.clientX, time: timeAt(event), hasMoved: false };
};
timeline.onpointermove = (event) => {
  if (!drag || drag.shown !== state.shown) return;
  drag.hasMoved ||= Math.abs(event.clientX - drag.x) >= LEAST_DRAG_PIXELS;
  if (drag.hasMoved)
    pick(
      drag.shown,
      [drag.time, timeAt(event)].sort((one, other) => one - other),
    );
};
timeline.onlostpointercapture = () => (drag.shown = null);
// Any sooner, and a finger's click would land on the viewer that it has opened.
timeline.onclick = (event) => {
  const frame = !drag?.hasMoved && nearest(state.shown, timeAt(event));
  if (frame) view(state.shown, frame);
};

part("zoom-in").onclick = () => {
  const { shown } = state;
  const [from, to] = viewOf(shown);
  const [since, until] = shown.range ?? [from, to];
  const margin = (until - since) / 10;
  // A range is how a finger says where to zoom.
  if (since >= from && until <= to && until - since < (to - from) / 2) look(shown, since - margin, until + margin);
  else zoom(shown, 1 / ZOOM);
};
part("zoom-out").onclick = () => zoom(state.shown, ZOOM);
part("zoom-all").onclick = () => look(state.shown, -Infinity, Infinity);
part("pan-earlier").onclick = () => pan(state.shown, -PAN);
part("pan-later").onclick = () => pan(state.shown, PAN);
part("pick-view").onclick = () => {
  pick(state.shown, viewOf(state.shown));
  part("question").focus();
};
