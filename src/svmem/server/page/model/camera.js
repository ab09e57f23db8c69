// This device's camera. One tab at a time has it, and every tab knows.
import { addressOf, pause, request } from "./api.js";
import { cameraName } from "./keys.js";
import { state, update } from "./state.js";
import { goTo, refresh } from "./streams.js";

const PUSH_SECONDS = 0.5;
const PUSH_SIDE = 1280;
const LOCK = "svmem camera";
const ALLOW =
  "Allow the camera for this site, by the icon beside the address, and press \u201cUse my camera\u201d again.";
const ADVICE = {
  NotAllowedError: `The browser did not let this page have the camera. ${ALLOW}`,
  NotFoundError: "No camera was found. Connect one, or add a video file.",
  NotReadableError: "The camera would not start. Close other programs that use it, and try again.",
};

const otherTabs = new BroadcastChannel(LOCK);
otherTabs.onmessage = ({ data }) => (data === "stop" ? state.camera?.stopping.abort() : lookAtOtherTabs());
if (navigator.locks) setInterval(lookAtOtherTabs, 1000); // a tab that is closed says nothing

export async function startCamera() {
  if (state.camera) return;
  if (!navigator.mediaDevices)
    return update(state, { notice: "A browser gives its camera only to localhost or HTTPS." });
  const camera = { name: cameraName(), media: null, problem: null, stopping: new AbortController() };
  const stopped = new Promise((resolve) => camera.stopping.signal.addEventListener("abort", resolve));
  update(state, { camera, notice: null });
  try {
    await navigator.locks.request(LOCK, { ifAvailable: true }, (lock) => {
      if (!lock) throw new Error("The camera is already on in another tab. Stop it first.");
      otherTabs.postMessage("changed");
      return Promise.race([stopped, film(camera, stopped)]);
    });
  } catch (error) {
    update(state, { notice: ADVICE[error.name] ?? error.message });
  }
  camera.stopping.abort();
  update(state, { camera: null });
  otherTabs.postMessage("changed");
}

export function stopCamera() {
  state.camera?.stopping.abort();
  otherTabs.postMessage("stop");
}

async function lookAtOtherTabs() {
  const isCameraOnElsewhere = (await navigator.locks.query()).held.some(({ name }) => name === LOCK) && !state.camera;
  if (isCameraOnElsewhere !== state.isCameraOnElsewhere) update(state, { isCameraOnElsewhere });
}

async function film(camera, stopped) {
  const media = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment", width: PUSH_SIDE } });
  const [track] = media.getVideoTracks();
  stopped.then(() => track.stop()); // also if that was while the browser asked
  const video = Object.assign(document.createElement("video"), { srcObject: media, muted: true, playsInline: true });
  update(camera, { media });
  await video.play();
  while (!camera.stopping.signal.aborted) {
    if (track.readyState === "ended")
      throw new Error(`The camera was unplugged, or its permission withdrawn. ${ALLOW}`);
    const picture = await still(video);
    // A track that has ended or been muted gives black.
    if (track.muted) update(camera, { problem: "The system has paused it." });
    if (picture && track.readyState === "live" && !track.muted) await push(camera, picture);
    await pause(PUSH_SECONDS);
  }
}

function still(video) {
  const canvas = Object.assign(document.createElement("canvas"), {
    width: video.videoWidth,
    height: video.videoHeight,
  });
  canvas.getContext("2d").drawImage(video, 0, 0);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85));
}

// With the stream's id, a push does not bring back a stream that was deleted. Only a restart gives it a new one.
async function push(camera, body) {
  const address = camera.stream ? addressOf(camera.stream, "/frames") : `/streams/${camera.name}/frames`;
  try {
    if (!camera.stream) camera.run = (await request("/session")).run;
    await request(address, { method: "POST", body, signal: camera.stopping.signal });
  } catch (error) {
    if ([400, 401, 403, 409, 413].includes(error.status)) throw new Error(`The camera has stopped: ${error.message}`);
    if (error.status !== 404) return update(camera, { problem: error.message });
    const server = await request("/session").catch(() => null);
    if (server?.run === camera.run) throw new Error(`The camera has stopped, as ${camera.name} was deleted.`);
    return server && update(camera, { stream: null });
  }
  if (!camera.stream) await (camera.hasBeenShown ? refresh() : goTo(camera.name));
  camera.stream ??= state.streams.find(({ name }) => name === camera.name);
  update(camera, { problem: null, hasBeenShown: true });
}
