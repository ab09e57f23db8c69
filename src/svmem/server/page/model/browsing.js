// The part of the timeline that is in view, the range that is picked, and the frames that stand for them.
import { requestAbout } from "./api.js";
import { update } from "./state.js";
import { clockAt, countBelow } from "./time.js";

const SHORTEST_VIEW_SECONDS = 5;
const SETTLING_MS = 150;
const MOST_SHOWN = 16;
const HITS = 12;
const SEARCH_SECONDS = 1800; // it may have to index a backlog first

let settling;

export function extentOf({ timeline: { times, events }, stream }) {
  const last = Math.max(stream.newest?.time ?? 0, times.at(-1) ?? 0);
  const first = Math.min(times[0] ?? last, events[0]?.start ?? last);
  return [first, Math.max(last, first + SHORTEST_VIEW_SECONDS)];
}

export const viewOf = (shown) => shown.view ?? extentOf(shown);

export function look(shown, from, to) {
  const [first, last] = extentOf(shown);
  const length = Math.max(to - from, SHORTEST_VIEW_SECONDS);
  const start = Math.min(Math.max((from + to - length) / 2, first), last - length);
  update(shown, { view: length < last - first ? [start, start + length] : null });
  clearTimeout(settling);
  settling = setTimeout(() => update(shown, { settledView: shown.view }), SETTLING_MS);
}

// What lies at `share` of the width stays there.
export function zoom(shown, factor, share = 0.5) {
  const [from, to] = viewOf(shown);
  const length = Math.max((to - from) * factor, SHORTEST_VIEW_SECONDS);
  const start = from + share * (to - from - length);
  look(shown, start, start + length);
}

export function pan(shown, share) {
  const [from, to] = viewOf(shown);
  look(shown, from + share * (to - from), to + share * (to - from));
}

export function pick(shown, range) {
  update(shown, { range: range && [Math.floor(range[0]), Math.ceil(range[1])] });
}

export async function search(shown, text) {
  shown.search?.stopping.abort();
  const own = text ? { text, range: shown.range, hits: null, problem: null, stopping: new AbortController() } : null;
  update(shown, { search: own, onlyEvents: false });
  if (!own) return;
  const query = { text, limit: HITS, ...(own.range && { since: own.range[0], until: own.range[1] }) };
  const signal = AbortSignal.any([own.stopping.signal, shown.leaving.signal]);
  try {
    update(own, await requestAbout(shown, "/search", { query, signal, seconds: SEARCH_SECONDS }));
  } catch (error) {
    update(own, { problem: error.message });
  }
}

export function dropExpired({ timeline: { oldest_allowed }, search, viewer }) {
  const isHeld = (...times) => Math.min(...times) >= oldest_allowed;
  if (search?.hits) update(search, { hits: search.hits.filter((hit) => isHeld(hit.time, hit.frame.time)) });
  if (!viewer) return;
  update(viewer, { said: viewer.said.filter(({ start }) => isHeld(start)) });
  if (!isHeld(viewer.frame.time)) update(viewer, { blob: null, problem: "This frame has passed the horizon." });
}

export function frameAt({ timeline }, time) {
  return { time, clock: clockAt(timeline.clocks, time), url: `/frames/${time}.jpg` };
}

export function timesOf({ timeline, onlyEvents }) {
  return onlyEvents && timeline.events.length ? timeline.events.map((event) => event.time) : timeline.times;
}

export function nearest(shown, time) {
  const times = timesOf(shown);
  const place = countBelow(times, time);
  const [before, after] = [times[place - 1] ?? -Infinity, times[place] ?? Infinity];
  return times.length ? frameAt(shown, time - before < after - time ? before : after) : null;
}

// Some of the frames in view, and the number of them all. For the whole, the kept ones are the best overview.
export function framesInView(shown) {
  const times = timesOf(shown);
  const [from, to] = shown.settledView ?? [-Infinity, Infinity];
  const first = countBelow(times, from);
  const count = countBelow(times, to + 1e-6) - first;
  const kept = shown.stream.frames;
  if (!shown.settledView && times === shown.timeline.times && count > MOST_SHOWN && kept.length >= MOST_SHOWN / 2) {
    return { count, frames: kept };
  }
  const length = Math.min(count, MOST_SHOWN);
  const places = Array.from({ length }, (_, number) => first + Math.round((number * (count - 1)) / (length - 1 || 1)));
  return { count, frames: places.map((place) => frameAt(shown, times[place])) };
}
