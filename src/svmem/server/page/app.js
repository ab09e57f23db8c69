// Whatever comes from the server or the user goes in through textContent, never as HTML.
const $ = (id) => document.getElementById(id);
const LIST_EVERY_MS = 3000;
const PUSH_EVERY_MS = 500;
const PUSH_SIDE = 1280;

let chosen = location.hash.slice(1);
let events = null;
let camera = null;
const tiles = new Map();
const answers = new Map();

function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function tell(id, message) {
  $(id).textContent = message ?? "";
  $(id).hidden = !message;
}

async function request(path, options) {
  const response = await fetch(path, options);
  if (response.status === 401 && !$("login").open) $("login").showModal();
  if (response.ok) return response.status === 204 ? null : response.json();
  const body = await response.json().catch(() => null);
  throw new Error(body?.error?.message ?? `The server answered ${response.status}.`);
}

function label({ time, clock }) {
  if (clock === null) {
    const parts = [Math.floor(time / 60) % 60, Math.floor(time) % 60].map((part) => String(part).padStart(2, "0"));
    return (time >= 3600 ? [Math.floor(time / 3600), ...parts] : parts).join(":");
  }
  const date = new Date(clock * 1000);
  const today = date.toDateString() === new Date().toDateString();
  const day = today ? "" : date.toLocaleDateString([], { day: "numeric", month: "short" }) + " ";
  return day + date.toLocaleTimeString([], { hourCycle: "h23" });
}

function picture(frame) {
  const figure = element("figure");
  figure.append(Object.assign(new Image(), { src: frame.url, alt: `Frame from ${label(frame)}` }));
  figure.append(element("figcaption", "", label(frame)));
  figure.onclick = () => {
    $("viewer").firstChild.src = frame.url;
    $("viewer").showModal();
  };
  return figure;
}

function quotation({ start, clock, text }) {
  const line = element("blockquote");
  line.append(element("time", "", label({ time: start, clock })), " ", element("bdi", "", text));
  return line;
}

function showStream(stream) {
  $("state").textContent = $("state").dataset.state = stream.state;
  $("facts").textContent = [
    stream.source ?? "Pushed frames",
    `${stream.seen.toLocaleString()} frames seen`,
    stream.dropped && `${stream.dropped.toLocaleString()} dropped`,
    stream.listening && "listening",
    stream.passages && `${stream.passages.toLocaleString()} passage${stream.passages === 1 ? "" : "s"} heard`,
    stream.speech_skipped >= 1 && `${Math.round(stream.speech_skipped).toLocaleString()} s of sound skipped`,
    stream.fades && "the past fades",
    stream.horizon && `deletes after ${label({ time: stream.horizon, clock: null })}`,
  ].filter(Boolean).join(" \u00b7 ");
  tell("problem", stream.problem);
  $("preview").hidden = camera?.name !== stream.name;
  $("live").hidden = !stream.newest;
  $("now").textContent = $("end").textContent = stream.newest ? label(stream.newest) : "";
  if (stream.newest && $("live").complete) $("live").src = `${stream.newest.url}?seen=${stream.seen}`;
  showMemory(stream);
}

function showMemory({ frames, newest, capacity }) {
  $("count").textContent = `${frames.length} of ${capacity} frames`;
  $("start").textContent = frames.length ? label(frames[0]) : "";
  const held = new Set(frames.map((frame) => frame.url));
  for (const [url, { figure, tick }] of tiles) {
    if (held.has(url)) continue;
    figure.remove();
    tick.remove();
    tiles.delete(url);
  }
  // A new frame is always the latest, so appending keeps the order.
  for (const frame of frames) {
    if (!tiles.has(frame.url)) {
      const tile = { figure: picture(frame), tick: element("i") };
      tile.figure.onpointerenter = () => tile.tick.classList.add("pointed");
      tile.figure.onpointerleave = () => tile.tick.classList.remove("pointed");
      $("frames").append(tile.figure);
      $("timeline").append(tile.tick);
      tiles.set(frame.url, tile);
    }
    const span = (newest ?? frames.at(-1)).time - frames[0].time;
    tiles.get(frame.url).tick.style.left = `${(100 * (frame.time - frames[0].time)) / (span || 1)}%`;
  }
}

function follow(name) {
  events?.close();
  chosen = name;
  history.replaceState(null, "", `#${name}`);
  showMemory({ frames: [], newest: null, capacity: 0 });
  $("answers").replaceChildren(...(answers.get(name) ?? []));
  events = Object.assign(new EventSource(`/streams/${name}/events`), { name });
  events.onmessage = (event) => showStream(JSON.parse(event.data));
}

async function listStreams() {
  let names;
  try {
    names = (await request("/streams")).map((stream) => stream.name);
  } catch {
    if (!$("login").open) $("state").textContent = $("state").dataset.state = "server unreachable";
    return;
  }
  $("empty").hidden = names.length > 0;
  $("stream").hidden = names.length === 0;
  const name = names.includes(chosen) ? chosen : names[0];
  if (name && (events?.name !== name || events.readyState === EventSource.CLOSED)) follow(name);
  const key = JSON.stringify([names, name]);
  if ($("streams").dataset.key === key) return;
  $("streams").dataset.key = key;
  $("streams").replaceChildren(...names.map((other) => {
    const button = element("button", "", other);
    if (other === name) button.setAttribute("aria-current", "true");
    button.onclick = () => {
      chosen = other;
      listStreams();
    };
    return button;
  }));
}

async function ask(question) {
  const article = element("article");
  const answer = element("p", "answer pending", "Looking through the frames\u2026");
  article.append(element("p", "asked", question), answer);
  answers.set(chosen, [article, ...(answers.get(chosen) ?? [])].slice(0, 20));
  $("answers").replaceChildren(...answers.get(chosen));
  try {
    const result = await request(`/streams/${chosen}/ask`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ question, thumbnails: true }),
    });
    Object.assign(answer, { className: "answer", textContent: result.answer });
    if (result.cut) article.append(element("p", "basis cut", "The answer was cut off at its length limit."));
    const evidence = element("div", "evidence");
    evidence.append(...result.frames.map(picture));
    const count = result.frames.length;
    const basis = !result.found ? "The closest frames" : count === 1 ? "From this frame" : `From these ${count} frames`;
    if (count) article.append(element("p", "basis", basis), evidence);
    if (result.quote) article.append(quotation(result.quote));
    if (result.transcript.length) {
      const said = element("details", "basis");
      said.append(element("summary", "", "What was said"), ...result.transcript.map(quotation));
      article.append(said);
    }
  } catch (error) {
    Object.assign(answer, { className: "answer failed", textContent: error.message });
  }
}

function stopCamera() {
  camera?.media.getTracks().forEach((track) => track.stop());
  camera = null;
  $("preview").hidden = true;
  $("camera").textContent = "Use my camera";
}

async function startCamera() {
  if (!navigator.mediaDevices) throw new Error("The browser allows its camera only on localhost or over HTTPS.");
  const media = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment", width: PUSH_SIDE } });
  // Each browser has a stream of its own, or two phones would write into one memory.
  localStorage.camera ??= `camera-${Math.random().toString(36).slice(2, 6)}`;
  const own = (camera = { media, name: localStorage.camera });
  const video = Object.assign($("preview"), { srcObject: media });
  $("camera").textContent = "Stop my camera";
  await video.play();
  const canvas = element("canvas");
  for (let first = true; camera === own; ) {
    Object.assign(canvas, { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d").drawImage(video, 0, 0);
    const body = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85));
    try {
      if (camera === own) await request(`/streams/${own.name}/frames`, { method: "POST", body });
      tell("notice", null);
      if (first) {
        [first, chosen] = [false, own.name];
        listStreams();
      }
    } catch (error) {
      tell("notice", error.message);
    }
    await new Promise((resolve) => setTimeout(resolve, PUSH_EVERY_MS));
  }
}

$("camera").onclick = () => {
  if (camera) return stopCamera();
  startCamera().catch((error) => {
    stopCamera();
    tell("notice", error.message);
  });
};

$("ask").onsubmit = (event) => {
  event.preventDefault();
  ask($("question").value);
  $("question").value = "";
};

$("delete").onclick = async () => {
  if (!confirm(`Delete ${chosen} with all its frames and its transcript for good?`)) return;
  if (camera?.name === chosen) stopCamera();
  events.close();
  answers.delete(chosen);
  await request(`/streams/${chosen}`, { method: "DELETE" }).catch((error) => tell("notice", error.message));
  listStreams();
};

$("login").onsubmit = async (event) => {
  event.preventDefault();
  try {
    await request("/session", { method: "POST", headers: { Authorization: `Bearer ${$("token").value.trim()}` } });
    $("token").value = "";
    $("login").close();
    listStreams();
  } catch {
    $("refused").hidden = false;
  }
};

$("viewer").onclick = () => $("viewer").close();
listStreams();
setInterval(listStreams, LIST_EVERY_MS);
