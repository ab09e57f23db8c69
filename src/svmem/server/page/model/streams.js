// Keeping the state in step with the server, and with the address's #name.
import { pause, readPicture, request, requestAbout } from "./api.js";
import { dropExpired } from "./browsing.js";
import { followConversation } from "./conversation.js";
import { lock, show, state, update } from "./state.js";

const POLL_SECONDS = 1;
const HIDDEN_TICKS = 15;
const PATIENCE_SECONDS = 5;
const SCREEN_SIDE = 1280;
const PICTURE_SECONDS = 60;
const FRAMES_LISTED_A_SECOND = 1000;

let polls = 0;
let lastHeeded = 0;

export const wantedName = () => location.hash.slice(1);

export async function keepInStep() {
  addEventListener("hashchange", choose);
  for (const event of ["online", "offline", "visibilitychange"]) addEventListener(event, refresh);
  for (let tick = 0; ; tick++) {
    if (!document.hidden || tick % HIDDEN_TICKS === 0) await refresh();
    await pause(POLL_SECONDS);
  }
}

export async function refresh() {
  const poll = ++polls;
  const patience = { seconds: PATIENCE_SECONDS };
  let server, streams, failure;
  try {
    server = state.connection === "up" ? state.server : await request("/session", patience);
    streams = await request("/streams", patience);
  } catch (error) {
    failure = error;
  }
  if (poll < lastHeeded) return;
  lastHeeded = poll;
  if (failure?.status === 401) return lock();
  if (failure) return state.connection === "locked" || update(state, { connection: "down", outage: failure.message });
  update(state, { connection: "up", upSince: state.connection === "up" ? state.upSince : Date.now(), server, streams });
  choose();
}

// Not while a question is being typed, or its end would be about another stream.
export async function goTo(name) {
  await refresh();
  if (!state.shown?.memo.draft) location.hash = name;
}

export async function deleteStream(shown) {
  if (state.camera?.name === shown.stream.name) state.camera.stopping.abort();
  try {
    await requestAbout(shown, "", { method: "DELETE", signal: null, seconds: PICTURE_SECONDS });
  } catch (error) {
    return update(state, { notice: error.message });
  }
  await refresh();
  if (wantedName() === shown.stream.name) history.replaceState(null, "", location.pathname);
  choose();
}

// A stream that is gone leaves a gap. Another in its place would get the question that is being typed.
function choose() {
  if (!wantedName() && state.streams.length) history.replaceState(null, "", `#${state.streams[0].name}`);
  const before = state.shown;
  show(state.streams.find((stream) => stream.name === wantedName()));
  if (!state.shown || state.shown === before) return;
  followNewest(state.shown);
  followTimeline(state.shown);
  followConversation(state.shown);
}

function followNewest(shown) {
  const options = { query: { side: SCREEN_SIDE }, read: readPicture, seconds: PICTURE_SECONDS };
  follow(
    shown,
    (stream) => stream.newest?.time,
    async () => {
      update(shown, { newest: shown.stream.newest && (await requestAbout(shown, "/newest.jpg", options)) });
    },
  );
}

function followTimeline(shown) {
  // The horizon moves on, also where nothing else does.
  const versionOf = ({ seen, archived, events, horizon }) => [seen, archived, events, horizon && lastHeeded].join();
  follow(shown, versionOf, async () => {
    update(shown, { timeline: await requestAbout(shown, "/timeline") });
    dropExpired(shown);
    await pause(shown.timeline.times.length / FRAMES_LISTED_A_SECOND);
  });
}

// One load at a time, whenever what it depends on has changed.
async function follow(shown, versionOf, load) {
  let loaded = null;
  while (!shown.leaving.signal.aborted) {
    const version = versionOf(shown.stream);
    if (version !== loaded && state.connection === "up" && !document.hidden) {
      await load().then(
        () => (loaded = version),
        () => pause(POLL_SECONDS),
      );
    }
    await pause(POLL_SECONDS / 10);
  }
}
