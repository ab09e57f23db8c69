// The stream's name, state and newest picture.
import { state } from "../model/state.js";
import { deleteStream } from "../model/streams.js";
import { elapsed, label, zoneAt } from "../model/time.js";
import { view } from "../model/viewer.js";
import { counted, enable, joined, part, showBlob, write } from "./dom.js";
import { drawState } from "./pieces.js";

const FEW_FRAMES = 3;

let drawn = null;

export function drawScreen({ shown, camera, server }) {
  const { stream, newest } = shown;
  // An image keeps its old picture until the new one is decoded, and that must not be another stream's.
  if (drawn !== shown) showBlob(part("newest"));
  drawn = shown;
  showBlob(part("newest"), newest?.blob);
  const media = camera?.name === stream.name ? camera.media : null;
  if (part("preview").srcObject !== media) part("preview").srcObject = media;
  part("preview").hidden = !media;
  enable(part("screen"), Boolean(newest));
  write(part("now"), newest && label(newest));
  write(part("stream-name"), stream.name);
  drawState(part("state"), stream);
  write(part("problems"), joined([stream.problem, ...stream.warnings], "\n"));
  write(part("facts"), server && factsOf(stream, server));
}

function factsOf(stream, { utc_offset, saves }) {
  const { newest, duration } = stream;
  const isUnderWay = stream.state === "watching" && newest?.time < duration;
  const hours = utc_offset / 3600;
  return joined([
    stream.source,
    isUnderWay ? `${elapsed(newest.time)} of ${elapsed(duration)} watched` : `${counted(stream.seen, "frame")} seen`,
    stream.dropped && `${stream.dropped.toLocaleString()} dropped`,
    stream.unindexed > FEW_FRAMES && `${stream.unindexed.toLocaleString()} still to index, which a question waits for`,
    stream.listening && "listening",
    stream.passages && `${counted(stream.passages, "passage")} heard`,
    stream.speech_skipped >= 1 && `${Math.round(stream.speech_skipped).toLocaleString()} s of sound skipped`,
    !saves && "not saved",
    stream.fades && "the past fades",
    stream.horizon && `deletes after ${elapsed(stream.horizon)}`,
    newest?.clock &&
      utc_offset !== zoneAt(Date.now() / 1000) &&
      `times within questions and answers are the server's, UTC${hours < 0 ? "" : "+"}${hours}`,
  ]);
}

part("screen").onclick = () => {
  const { shown } = state;
  if (shown.newest) view(shown, { time: shown.newest.time, clock: shown.newest.clock, url: "/newest.jpg" });
};

part("delete").onclick = () => {
  const { name, configured, source } = state.shown.stream;
  const question = `Delete ${name} for good, with all its frames, its transcript and the answers about it?`;
  const returning = `Its source, ${source}, is configured, so the stream will return when the server next starts.`;
  if (confirm(joined([question, configured && returning], "\n\n"))) {
    deleteStream(state.shown);
    part("content").focus({ preventScroll: true }); // the button is about to be another stream's
  }
};
