// The timeline. It is drawn by the pixel, so its cost does not grow with the archive.
import { extentOf, viewOf } from "../model/browsing.js";
import { state, update } from "../model/state.js";
import { countBelow, spanLabel, ticks } from "../model/time.js";
import { counted, drawList, element, enable, part, write } from "./dom.js";
import "./timeline-controls.js";

const TICK_PIXELS = 85;
const MARK_PIXELS = 3;
const [EVENTS_TOP, EVENTS_HEIGHT, FRAMES_TOP] = [5, 9, 18];
const styles = getComputedStyle(document.documentElement);
const COLOURS = Object.fromEntries(
  ["accent", "event", "good", "line", "ink"].map((name) => [name, styles.getPropertyValue(`--${name}`)]),
);

let size = { width: 0, height: 0 };

export function drawTimeline({ shown }) {
  const { clocks, times, events } = shown.timeline;
  const view = viewOf(shown);
  const [first, last] = extentOf(shown);
  const placeOf = (time) => ((time - view[0]) / (view[1] - view[0])) * (size.width - MARK_PIXELS);
  const marked = times.length ? ticks(clocks, view, Math.max(4, size.width / TICK_PIXELS)) : [];
  drawMarks(shown, view, placeOf, marked);
  const labelled = marked.filter(({ time }) => placeOf(time) < size.width - TICK_PIXELS * 0.7);
  drawList(
    part("ticks"),
    labelled,
    ({ time, text }) => `${time} ${text}`,
    ({ text }) => element("span", {}, text),
    (tick, { time }) => {
      tick.style.translate = `${placeOf(time)}px`;
    },
  );

  write(part("in-view"), times.length && spanLabel(clocks, view));
  part("marks").ariaLabel = `Timeline of ${counted(times.length, "frame")} and ${counted(events.length, "event")}`;
  for (const name of ["zoom-out", "zoom-all"]) enable(part(name), Boolean(shown.view));
  enable(part("pan-earlier"), view[0] > first);
  enable(part("pan-later"), view[1] < last);
  part("pick-view").hidden = !shown.view;
}

function drawMarks({ timeline, range, search }, [from, to], placeOf, marked) {
  const { width, height } = size;
  const canvas = Object.assign(part("marks"), { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const fill = (colour, start, end, top, tall) => {
    const left = Math.max(-MARK_PIXELS, placeOf(start));
    if (end < from || start > to) return;
    pen.fillStyle = COLOURS[colour];
    pen.fillRect(left, top, Math.max(MARK_PIXELS - 1, Math.min(width, placeOf(end)) - left), tall);
  };
  for (const { time } of marked) fill("line", time, time, 0, height);
  for (const { start, end } of timeline.events) fill("event", start, end, EVENTS_TOP, EVENTS_HEIGHT);

  // Where frames crowd, a mark is taller.
  const seconds = (MARK_PIXELS * (to - from)) / (width || 1);
  const { times } = timeline;
  const columns = [];
  for (let place = countBelow(times, from); times[place] <= to;) {
    const end = (Math.floor(times[place] / seconds) + 1) * seconds;
    const count = Math.max(1, countBelow(times, end) - place);
    columns.push([Math.max(from, end - seconds), count]);
    place += count;
  }
  const most = Math.max(...columns.map(([, count]) => count));
  for (const [time, count] of columns) {
    const tall = (height - FRAMES_TOP) * (0.3 + 0.6 * Math.sqrt(count / Math.max(most, 3)));
    fill("accent", time, time, height - tall, tall);
  }
  for (const { time } of search?.hits ?? []) fill("good", time, time + seconds, 0, height);
  if (!range) return;
  for (const end of range) fill("ink", end, end, 0, height);
  pen.globalAlpha = 0.16;
  fill("ink", ...range, 0, height);
}

new ResizeObserver(([{ contentRect }]) => {
  size = contentRect;
  update(state, {});
}).observe(part("marks"));
