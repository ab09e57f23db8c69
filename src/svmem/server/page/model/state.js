// All that the page shows.

export const state = {
  connection: "connecting", // or "up", "down", or "locked" until there is a token
  upSince: 0,
  outage: null,
  server: null,
  refusal: null,
  streams: [],
  shown: null,
  camera: null,
  isCameraOnElsewhere: false,
  upload: null,
  notice: null,
};

// Work for a stream writes to that stream's own object, so a late reply cannot land on another.
export function showingOf(stream) {
  return {
    stream,
    leaving: new AbortController(),
    newest: null,
    timeline: { times: [], clocks: [], events: [] },
    view: null, // [from, to] in the stream's seconds, or null for all
    settledView: null, // that, once it has come to rest
    range: null,
    onlyEvents: false,
    search: null,
    exchanges: [],
    unsent: [],
    revision: 0,
    viewer: null,
  };
}

let draw = () => {};
let isDue = false;

export function drawOnChange(drawing) {
  draw = drawing;
  update(state, {});
}

export function update(part, changes) {
  Object.assign(part, changes);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw(state);
  });
}

export function show(stream) {
  if (stream && stream.id === state.shown?.stream.id) return update(state.shown, { stream });
  state.shown?.leaving.abort();
  update(state, { shown: stream ? showingOf(stream) : null });
}

export function lock() {
  state.camera?.stopping.abort();
  state.upload?.stopping.abort();
  show(null);
  update(state, { connection: "locked", streams: [], server: null });
}
