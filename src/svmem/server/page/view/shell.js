// All around a stream: the tabs, the banners, signing in, and the empty page.
import { startCamera, stopCamera } from "../model/camera.js";
import { signIn, signOut } from "../model/session.js";
import { state, update } from "../model/state.js";
import { wantedName } from "../model/streams.js";
import { sendVideos, sizeLimit } from "../model/upload.js";
import { drawList, element, enable, joined, onSubmit, part, write } from "./dom.js";
import { drawState } from "./pieces.js";

export function drawShell({ connection, server, streams, shown, refusal, camera, isCameraOnElsewhere }) {
  const isCameraOn = camera || isCameraOnElsewhere;
  const title = joined([isCameraOn && "\u25cf Camera on", shown?.stream.name, "svmem"]);
  if (document.title !== title) document.title = title;
  part("actions").hidden = !server;
  part("sign-out").hidden = !server?.has_token;
  enable(part("use-camera"), !camera);
  part("stream").hidden = !shown;
  drawTabs(streams, shown);
  drawBanners(state);

  const wasHidden = part("sign-in").hidden;
  part("sign-in").hidden = connection !== "locked";
  write(part("refusal"), refusal);
  if (connection !== "locked") part("token").value = "";
  else if (wasHidden) part("token").focus();

  part("empty").hidden = !server || Boolean(shown);
  write(part("empty-title"), streams.length ? `There is no stream named ${wantedName()}` : "No streams yet");
  part("unsaved").hidden = Boolean(server?.saves);
  write(part("size-limit"), server && sizeLimit());
}

function drawTabs(streams, shown) {
  const create = ({ name }) =>
    element("a", { href: `#${name}`, className: "tab" }, element("span", {}, name), " ", element("small"));
  drawList(
    part("tabs"),
    streams,
    ({ name }) => name,
    create,
    (tab, stream) => {
      drawState(tab.lastChild, stream);
      const isCurrent = stream.name === shown?.stream.name;
      if (isCurrent === tab.hasAttribute("aria-current")) return;
      if (!isCurrent) return tab.removeAttribute("aria-current");
      tab.setAttribute("aria-current", "page");
      requestAnimationFrame(revealCurrentTab);
    },
  );
}

function revealCurrentTab() {
  const tab = part("tabs").querySelector("[aria-current]");
  if (tab) part("tabs").scrollLeft = tab.offsetLeft - Math.max(0, part("tabs").clientWidth - tab.offsetWidth) / 2;
}

function drawBanners({ connection, outage, camera, isCameraOnElsewhere, upload, notice, shown }) {
  // The viewer covers the page, and these must stay in sight and within reach.
  const next = shown?.viewer ? part("viewer-bar") : part("content");
  if (part("banners").nextElementSibling !== next) next.before(part("banners"));
  part("camera-banner").hidden = !camera && !isCameraOnElsewhere;
  write(part("camera-words"), cameraWords(camera, isCameraOnElsewhere));

  part("outage").hidden = connection !== "down";
  write(part("outage"), connection === "down" && joined([outage, shown && "What you see may be out of date."], " "));
  part("upload").hidden = !upload;
  write(part("upload-words"), upload && `Sending ${upload.name}`);
  part("upload-progress").value = upload?.share ?? 0;
  part("notice").hidden = !notice;
  write(part("notice-words"), notice);
}

function cameraWords(camera, isOnElsewhere) {
  if (!camera) return isOnElsewhere && "This device's camera is on, in another tab.";
  if (!camera.media) return "This device's camera is starting.";
  const where = camera.problem ? `but its frames do not arrive. ${camera.problem}` : `and sends to ${camera.name}.`;
  return `This device's camera is on, ${where}`;
}

new ResizeObserver(revealCurrentTab).observe(part("tabs"));
part("use-camera").onclick = startCamera;
part("stop-camera").onclick = stopCamera;
part("dismiss").onclick = () => update(state, { notice: null });
part("sign-out").onclick = signOut;
onSubmit("sign-in", () => signIn(part("token").value.trim()));

part("add-video").onclick = part("choose-video").onclick = () => part("file").click();
addEventListener("beforeunload", (event) => state.upload && event.preventDefault());
part("cancel-upload").onclick = () => state.upload?.stopping.abort();
part("file").onchange = () => {
  sendVideos([...part("file").files]);
  part("file").value = "";
};
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("is-dragging", kind === "dragover");
    if (kind === "drop") sendVideos([...event.dataTransfer.files]);
  });
}
