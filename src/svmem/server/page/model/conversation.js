// The server holds the conversation, so it outlasts a reload, and goes with its stream.
import { addressOf, pause, request, requestAbout } from "./api.js";
import { conversationKey, newKey } from "./keys.js";
import { state, update } from "./state.js";

const BUSY_SECONDS = 0.15;
const IDLE_TICKS = 14;
const lastInLine = new WeakMap();

export const isOpen = ({ progress }) => ["sending", "queued", "loading", "working"].includes(progress);

// In the order of asking, whether or not the server has them.
export function exchangesOf({ exchanges, memo: { unsent, order } }) {
  const all = [...exchanges, ...unsent.filter(({ key }) => !exchanges.some((one) => one.key === key))];
  return all.sort((one, other) => order.indexOf(one.key) - order.indexOf(other.key));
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
  send(shown, { key: newKey(), asked: { question, since, until } });
}

export function retry(shown, exchange) {
  const { key, asked, result } = exchange;
  if (shown.memo.unsent.includes(exchange)) return send(shown, exchange);
  const longer = result?.cut && { max_tokens: state.server.max_tokens };
  send(shown, { key: newKey(), asked: { ...asked, ...longer }, query: { instead_of: key } });
}

export function cancel(shown, { key }) {
  change(shown, `/${key}/cancel`, "POST");
}

export async function forget(shown) {
  await change(shown, "", "DELETE");
  update(shown.memo, { unsent: [] });
}

export function forgetAll() {
  return Promise.allSettled(
    state.streams.map((stream) => request(addressOf(stream, folder("")), { method: "DELETE" })),
  );
}

function send(shown, { key, asked, query }) {
  const { memo } = shown;
  const note = (...entries) => update(memo, { unsent: [...memo.unsent.filter((one) => one.key !== key), ...entries] });
  memo.order = [...memo.order.filter((one) => one !== key), key];
  note({ key, asked, query, progress: "sending" });
  inTurn(shown, async () => {
    try {
      // It is sent even if the user has moved on to another stream.
      await requestAbout(shown, folder(`/${key}`), { method: "PUT", json: asked, query, signal: null });
      await read(shown).catch(() => {});
      note();
    } catch (error) {
      note({ key, asked, query, progress: "failed", problem: error.message });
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
  const { memo } = shown;
  const keys = exchanges.map(([key]) => key);
  memo.unsent = memo.unsent.filter(({ key }) => !keys.includes(key));
  const stays = (key) => keys.includes(key) || memo.unsent.some((one) => one.key === key);
  memo.order = [...new Set([...memo.order.filter(stays), ...keys])];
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
