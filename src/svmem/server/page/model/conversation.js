// The server holds the conversation, so it outlasts a reload, and goes with its stream.
import { pause, requestAbout } from "./api.js";
import { conversationKey, newKey } from "./keys.js";
import { state, update } from "./state.js";

const BUSY_SECONDS = 0.15;
const IDLE_TICKS = 14;
const lastInLine = new WeakMap();

export const isOpen = ({ progress }) => ["sending", "queued", "loading", "working"].includes(progress);

export function exchangesOf({ exchanges, unsent }) {
  return [...exchanges.filter(({ key }) => !unsent.some((one) => one.key === key)), ...unsent];
}

export async function followConversation(shown) {
  for (let tick = 0; !shown.leaving.signal.aborted; tick++) {
    const isDue = tick % IDLE_TICKS === 0 || shown.exchanges.some(isOpen);
    if (isDue && state.connection === "up" && !document.hidden)
      await inTurn(shown, () => read(shown)).catch(() => pause(1));
    await pause(BUSY_SECONDS);
  }
}

export function ask(shown, question) {
  const [since, until] = shown.range ?? [null, null];
  send(shown, newKey(), { question, since, until });
}

export function retry(shown, { key, asked, result }) {
  send(shown, key, result?.cut ? { ...asked, max_tokens: state.server.max_tokens } : asked);
}

export function cancel(shown, { key }) {
  change(shown, `/${key}/cancel`, "POST");
}

export async function forget(shown) {
  await change(shown, "", "DELETE");
  update(shown, { unsent: [] });
}

function send(shown, key, asked) {
  const unsent = { key, asked, progress: "sending", text: "" };
  const others = () => shown.unsent.filter((one) => one.key !== key);
  update(shown, { unsent: [...others(), unsent] });
  inTurn(shown, async () => {
    try {
      // It is sent even if the user has moved on to another stream.
      await requestAbout(shown, folder(`/${key}`), { method: "PUT", json: asked, signal: null });
      await read(shown).catch(() => {});
      update(shown, { unsent: others() });
    } catch (error) {
      const failed = { ...unsent, progress: "failed", problem: error.message };
      update(shown, { unsent: shown.unsent.map((one) => (one.key === key ? failed : one)) });
    }
  });
}

function change(shown, path, method) {
  return inTurn(shown, async () => {
    await requestAbout(shown, folder(path), { method, signal: null });
    await read(shown).catch(() => {});
  }).catch((error) => update(state, { notice: error.message }));
}

async function read(shown) {
  const { revision, exchanges } = await requestAbout(shown, folder(""), { query: { after: shown.revision } });
  const known = (key) => shown.exchanges.find((one) => one.key === key);
  update(shown, {
    revision,
    exchanges: exchanges.map(([key, news]) => (news ? { key, ...news } : known(key))).filter(Boolean),
  });
}

// Questions arrive in the order in which they were asked, and no older reply undoes a newer.
function inTurn(shown, work) {
  const done = (lastInLine.get(shown) ?? Promise.resolve()).then(work);
  lastInLine.set(
    shown,
    done.catch(() => {}),
  );
  return done;
}

const folder = (path) => `/conversations/${conversationKey()}${path}`;
