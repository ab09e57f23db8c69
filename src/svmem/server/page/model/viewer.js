// One frame, whole, with what was said around it.
import { readPicture, requestAbout } from "./api.js";
import { frameAt, timesOf } from "./browsing.js";
import { update } from "./state.js";
import { countBelow } from "./time.js";

const AROUND_SECONDS = 12;
const LONGEST_PASSAGE_SECONDS = 60;

// `others` are an answer's frames, which the memory may no longer hold. `at` is when it stood, if not when it was taken.
export async function view(shown, frame, { others = [], at } = {}) {
  const isActualSize = Boolean(shown.viewer?.isActualSize);
  close(shown);
  const viewer = {
    frame,
    others,
    at,
    isActualSize,
    blob: null,
    problem: null,
    said: [],
    stopping: new AbortController(),
  };
  const signal = viewer.stopping.signal;
  update(shown, { viewer });
  try {
    const { blob, ...taken } = await requestAbout(shown, frame.url, { signal, read: readPicture, seconds: 120 });
    update(viewer, { blob, frame: { ...frame, ...taken }, at: at ?? taken.time });
    if (!shown.stream.passages) return;
    const [since, until] = [Math.max(0, viewer.at - AROUND_SECONDS), viewer.at + AROUND_SECONDS];
    const query = { since: since.toFixed(3), until: (until + LONGEST_PASSAGE_SECONDS).toFixed(3) };
    const passages = await requestAbout(shown, "/transcript", { signal, query });
    update(viewer, { said: passages.filter((passage) => passage.start <= until) });
  } catch (error) {
    update(viewer, { problem: error.status === 404 ? "The memory no longer holds this frame." : error.message });
  }
}

export function close(shown) {
  shown.viewer?.stopping.abort();
  update(shown, { viewer: null });
}

export function neighbour(shown, direction) {
  const { frame, others } = shown.viewer;
  const times = timesOf(shown);
  const place = countBelow(times, frame.time);
  const held = times.slice(Math.max(0, place - 1), place + 2).map((time) => frameAt(shown, time));
  const beyond = [...others, ...held].filter((one) => direction * (one.time - frame.time) > 0);
  return beyond.sort((one, other) => direction * (one.time - other.time))[0];
}

export function step(shown, direction) {
  const frame = neighbour(shown, direction);
  if (frame) view(shown, frame, { others: shown.viewer.others });
}
