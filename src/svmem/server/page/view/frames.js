// Under the timeline: the frames in view, or a search's hits.
import { framesInView, nearest, search, viewOf } from "../model/browsing.js";
import { state, update } from "../model/state.js";
import { spanLabel } from "../model/time.js";
import { counted, joined, onSubmit, part, write } from "./dom.js";
import { drawTiles } from "./pieces.js";

let [drawn, drawnFor] = [null, null];

export function drawFrames({ shown }) {
  const events = shown.timeline.events.length;
  if (drawnFor !== shown || (drawn && !shown.search)) part("search-text").value = "";
  [drawn, drawnFor] = [shown.search, shown];
  part("only-events").hidden = !events || Boolean(shown.search);
  part("only-events").ariaPressed = shown.onlyEvents;
  write(part("only-events"), counted(events, "event"));
  part("clear-search").hidden = !shown.search;
  part("frames").classList.toggle("hits", Boolean(shown.search));
  part("search-status").classList.toggle("bad", Boolean(shown.search?.problem));
  write(part("search-status"), shown.search && statusOf(shown.search, shown.timeline.clocks));
  const { tiles, words } = shown.search ? { tiles: (shown.search.hits ?? []).map(tileOf) } : inView(shown);
  write(part("count"), words);
  drawTiles(part("frames"), shown, tiles);
}

function inView(shown) {
  const { frames, count } = framesInView(shown);
  if (!count) {
    const [from, to] = shown.settledView ?? viewOf(shown);
    const frame = nearest(shown, (from + to) / 2);
    if (!frame) return { tiles: [], words: "No frames yet" };
    return { tiles: [{ frame }], words: "None is from this time. This is the nearest." };
  }
  const all = counted(count, "frame");
  const share = frames.length < count ? `${frames.length} of ${all}; zoom in for more` : all;
  return { tiles: frames.map((frame) => ({ frame })), words: `${share}. Drag along the timeline to pick a range.` };
}

function tileOf(hit) {
  return {
    frame: hit.frame,
    moment: hit,
    words: hit.spoken ? `Said: \u201c${hit.text}\u201d` : hit.excerpt,
  };
}

function statusOf({ text, range, hits, problem }, clocks) {
  if (problem) return problem;
  if (!hits) return "Searching\u2026 Frames that are new are indexed first.";
  const where = range && `in ${spanLabel(clocks, range)}`;
  return joined([hits.length ? `The closest to \u201c${text}\u201d, best first` : "Nothing is held", where], ", ");
}

onSubmit("search", () => search(state.shown, part("search-text").value.trim()));
part("search-text").oninput = ({ target }) => target.value || search(state.shown, "");
part("clear-search").onclick = () => {
  part("search-text").focus();
  search(state.shown, "");
};
part("only-events").onclick = () => update(state.shown, { onlyEvents: !state.shown.onlyEvents });
