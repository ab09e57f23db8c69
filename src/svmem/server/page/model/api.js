// A browser has six connections to a server for all its tabs, so the page polls, and holds none open to listen.

const USUAL_SECONDS = 20;
const GATEWAY_STATUSES = [502, 503, 504];

export class Failure extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status; // 0 if the server did not answer
  }
}

const unreachable = () => new Failure("The server cannot be reached.");

export function failureOf(status, body) {
  const message = parsed(body)?.error?.message;
  if (message) return new Failure(message, status);
  if (GATEWAY_STATUSES.includes(status)) return unreachable();
  const reason = status === 413 ? "allows nothing so large" : `answered with the status ${status}`;
  return new Failure(`A proxy before the server ${reason}.`, status);
}

export async function request(path, { json, seconds = USUAL_SECONDS, read = readJson, signal, ...options } = {}) {
  if (json) Object.assign(options, { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } });
  const ending = new AbortController();
  const end = () => ending.abort();
  const timer = setTimeout(end, seconds * 1000);
  signal?.addEventListener("abort", end);
  try {
    signal?.throwIfAborted();
    const response = await fetch(path, { ...options, signal: ending.signal });
    if (!response.ok) throw failureOf(response.status, await response.text());
    return await read(response);
  } catch (error) {
    throw error instanceof Failure ? error : unreachable();
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", end);
  }
}

// With the stream's id, so that a later stream of its name does not answer in its place.
export function addressOf(stream, path, query = {}) {
  const whole = path.startsWith("/streams/") ? path : `/streams/${stream.name}${path}`;
  return `${whole}?${new URLSearchParams({ id: stream.id, ...query })}`;
}

export function requestAbout(shown, path, { query, ...options } = {}) {
  return request(addressOf(shown.stream, path, query), { signal: shown.leaving.signal, ...options });
}

export async function readPicture(response) {
  return { ...JSON.parse(response.headers.get("X-Frame")), blob: await response.blob() };
}

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

function readJson(response) {
  return response.status === 204 ? null : response.json();
}

function parsed(body) {
  try {
    return JSON.parse(body);
  } catch {
    return null;
  }
}
