// The dialog with one frame.
import { look, search } from "../model/browsing.js";
import { state, update } from "../model/state.js";
import { fileLabel, label } from "../model/time.js";
import { close, neighbour, step } from "../model/viewer.js";
import { enable, part, showBlob, write } from "./dom.js";
import { drawQuotations } from "./pieces.js";

const NEARBY_SECONDS = 30;
const dialog = part("viewer");

export function drawViewer({ shown }) {
  const viewer = shown?.viewer;
  showBlob(part("full"), viewer?.blob);
  drawQuotations(part("said"), viewer?.said ?? [], viewer?.at);
  if (!viewer) return dialog.close();
  if (!dialog.open) dialog.showModal();
  const { frame, blob, problem, isActualSize } = viewer;
  write(part("viewer-title"), `${shown.stream.name}, ${label(frame, true)}`);
  write(part("viewer-status"), !blob && (problem ?? "Loading\u2026"));
  part("full").alt = `The frame from ${label(frame)}`;
  part("said").hidden = !shown.stream.passages;
  part("said").dataset.empty = blob ? (problem ?? "Nothing was said then.") : "";
  part("stage").classList.toggle("is-actual-size", isActualSize);
  part("actual-size").ariaPressed = isActualSize;
  enable(part("previous"), Boolean(neighbour(shown, -1)));
  enable(part("next"), Boolean(neighbour(shown, 1)));
  enable(part("save"), Boolean(blob));
  Object.assign(part("save"), { href: part("full").src, download: `${shown.stream.name}-${fileLabel(frame)}.jpg` });
}

const leave = () => state.shown && close(state.shown);

part("close").onclick = leave;
// `close` comes late, and a draw before it would open the dialog again. `cancel` does not always come.
dialog.oncancel = leave;
dialog.onclose = () => dialog.open || leave();
part("previous").onclick = () => step(state.shown, -1);
part("next").onclick = () => step(state.shown, 1);
dialog.onkeydown = ({ key, target, altKey }) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const isScrolling = target === part("stage") && state.shown.viewer.isActualSize;
  if (direction && !altKey && !isScrolling) step(state.shown, direction);
};
part("actual-size").onclick = () => update(state.shown.viewer, { isActualSize: !state.shown.viewer.isActualSize });
part("save").onclick = () => Boolean(state.shown.viewer.blob);
part("locate").onclick = () => {
  const { shown } = state;
  const time = shown.viewer.at ?? shown.viewer.frame.time;
  leave();
  search(shown, "");
  look(shown, time - NEARBY_SECONDS, time + NEARBY_SECONDS);
  part("timeline").scrollIntoView({ block: "center" });
};
