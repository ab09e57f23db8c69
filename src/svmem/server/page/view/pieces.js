// What several parts of the page show: frames that can be opened, and quotations.
import { addressOf } from "../model/api.js";
import { state } from "../model/state.js";
import { label } from "../model/time.js";
import { view } from "../model/viewer.js";
import { drawList, element, write } from "./dom.js";

const THUMBNAIL_SIDE = devicePixelRatio > 1 ? 480 : 320;

// A tile has a `frame`, and may have the `moment` at which that stood, `words` and `others` for the viewer.
export function drawTiles(parent, shown, tiles) {
  const keyOf = ({ frame, moment, words }) => [shown.stream.id, frame.time, moment?.time, words].join();
  drawList(parent, tiles, keyOf, createTile, (button, { frame, moment, others }) => {
    write(button.querySelector("time"), label(moment ?? frame)); // it gains a date at midnight
    const image = button.firstChild;
    const hasFailed = image.complete && !image.naturalWidth;
    // One that failed is tried again after an outage.
    if (!image.src || (hasFailed && button.triedIn !== state.upSince)) {
      image.src = addressOf(shown.stream, frame.url, { side: THUMBNAIL_SIDE });
      button.triedIn = state.upSince;
    }
    button.onclick = () => view(shown, frame, { others, at: moment?.time });
  });
}

function createTile({ words }) {
  const image = element("img", { alt: "Frame", loading: "lazy", decoding: "async", draggable: false });
  const button = element("button", { className: "tile" }, image, element("time"));
  if (words) button.append(element("span", { className: "words", dir: "auto" }, words));
  return button;
}

export function drawQuotations(parent, passages, now) {
  const create = ({ text }) => element("blockquote", {}, element("time"), " ", element("bdi", {}, text));
  drawList(
    parent,
    passages,
    ({ start, text }) => `${start} ${text}`,
    create,
    (line, { start, end, clock }) => {
      write(line.firstChild, label({ time: start, clock }));
      line.classList.toggle("current", start <= now && now < end);
    },
  );
}

export function drawState(node, stream) {
  node.dataset.state = state.connection === "up" ? stream.state : "unreachable";
  node.classList.toggle("has-problem", Boolean(stream.problem || stream.warnings.length));
  const words =
    node.dataset.state + (node.dataset.state === "ended" && stream.warnings.length ? " with a warning" : "");
  write(node, words);
}
