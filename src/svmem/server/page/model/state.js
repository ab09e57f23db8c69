// All that the page shows.

export const state = {
  connection: "connecting", // or "up", "down", or "locked" until there is a token
  upSince: 0,
  outage: null,
  server: null,
  refusal: null,
  streams: [],
  shown: null,
  memos: new Map(), // by name, what must outlast a look at another stream: a draft, and questions not yet sent
  camera: null,
  isCameraOnElsewhere: false,
  upload: null,
  notice: null,
};

// Work for a stream writes to that stream's own object, so a late reply cannot land on another.
export function showingOf(stream) {
  const memo = state.memos.get(stream.name) ?? { draft: "" };
  if (memo.id !== stream.id) Object.assign(memo, { id: stream.id, unsent: [], order: [] });
  state.memos.set(stream.name, memo);
  return {
    stream,
    memo,
    leaving: new AbortController(),
    newest: null,
    timeline: { times: [], clocks: [], events: [], oldest_allowed: 0 },
    view: null, // [from, to] in the stream's seconds, or null for all
    settledView: null, // that, once it has come to rest
    range: null,
    onlyEvents: false,
    search: null,
    exchanges: [],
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
  update(state, { connection: "locked", streams: [], server: null, notice: null, memos: new Map() });
}
