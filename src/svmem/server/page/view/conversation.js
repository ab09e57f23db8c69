// The questions, their answers, and what each rests on.
import { pick } from "../model/browsing.js";
import { ask, cancel, exchangesOf, forget, isOpen, retry } from "../model/conversation.js";
import { state } from "../model/state.js";
import { spanLabel } from "../model/time.js";
import { counted, drawList, joined, onSubmit, part, write } from "./dom.js";
import { drawQuotations, drawTiles } from "./pieces.js";

const WORDS = {
  sending: "Sending\u2026",
  loading: "Working: loading the model\u2026",
  working: "Working\u2026",
  cancelled: "Cancelled",
};

let drawn = null;
let followedTo = 0; // null once the user has scrolled away from the latest question

export function drawConversation({ shown }) {
  const exchanges = exchangesOf(shown);
  if (drawn !== shown) followedTo = 0;
  drawn = shown;
  const create = () => part("exchange").content.firstElementChild.cloneNode(true);
  drawList(
    part("exchanges"),
    exchanges,
    ({ key }) => key,
    create,
    (article, one) => drawExchange(article, shown, one),
  );
  if (part("question").value !== shown.memo.draft) part("question").value = shown.memo.draft;
  part("forget").hidden = !exchanges.length;
  part("question").placeholder = `Ask about ${shown.stream.name}`;
  part("range").hidden = !shown.range;
  write(
    part("range-words"),
    shown.range && `Questions and searches cover ${spanLabel(shown.timeline.clocks, shown.range)}`,
  );
}

function drawExchange(article, shown, exchange) {
  const { asked, result } = exchange;
  const inner = (name) => article.querySelector(`.${name}`);
  const frames = result?.frames ?? [];
  article.dataset.outcome = !result ? exchange.progress : !result.found ? "not-found" : result.cut ? "cut" : "answered";
  article.setAttribute("aria-busy", exchange.progress === "working");
  write(inner("asked"), asked.question);
  write(inner("bounds"), asked.since !== null && spanLabel(shown.timeline.clocks, [asked.since, asked.until]));
  write(inner("answer"), exchange.text);
  write(inner("progress"), progressOf(exchange));
  Object.assign(inner("cancel"), { hidden: !isOpen(exchange), onclick: () => cancel(shown, exchange) });
  Object.assign(inner("retry"), { hidden: isOpen(exchange), onclick: () => again(shown, exchange) });
  drawTiles(
    inner("evidence"),
    shown,
    frames.map((frame) => ({ frame, others: frames })),
  );
  drawQuotations(inner("quote"), result?.quote ? [result.quote] : []);
  drawQuotations(inner("passages"), result?.transcript ?? []);
  inner("passages").parentNode.hidden = !result?.transcript.length;
}

function progressOf(exchange) {
  const { progress, ahead, result, problem, expired_frames } = exchange;
  if (isOpen(exchange) && state.connection !== "up") return "Waiting for the server\u2026";
  if (progress === "queued") return `Queued behind ${counted(ahead, "question")}`;
  if (!result) return problem ? `Failed: ${problem}` : WORDS[progress];
  const count = result.frames.length + expired_frames;
  return joined([
    !result.found && "Not found",
    result.cut && "Cut off at its length limit",
    count && (result.found ? `From ${counted(count, "frame")}` : `The closest ${count === 1 ? "frame" : "frames"}`),
    expired_frames && `${expired_frames} since deleted`,
  ]);
}

function again(shown, exchange) {
  followedTo = 0;
  retry(shown, exchange);
}

// The latest question stays in sight, with as much of its answer as fits.
function followLatest() {
  const latest = part("exchanges").lastElementChild;
  if (followedTo === null || !latest) return;
  part("scroller").scrollTop = latest.offsetTop;
  followedTo = part("scroller").scrollTop;
}

const resizing = new ResizeObserver(followLatest);
for (const name of ["exchanges", "scroller"]) resizing.observe(part(name));
new MutationObserver(followLatest).observe(part("exchanges"), { childList: true });
part("scroller").onscroll = ({ target }) => {
  const isAtEnd = target.scrollTop + target.clientHeight >= target.scrollHeight - 2;
  followedTo =
    isAtEnd || (followedTo !== null && Math.abs(target.scrollTop - followedTo) < 2) ? target.scrollTop : null;
};

part("question").oninput = ({ target }) => (state.shown.memo.draft = target.value);
onSubmit("ask", () => {
  const question = part("question").value.trim();
  part("question").value = state.shown.memo.draft = "";
  if (!question) return;
  followedTo = 0;
  ask(state.shown, question);
  requestAnimationFrame(() => part("asking").scrollIntoView({ block: "nearest" }));
});
part("forget").onclick = () => {
  part("question").focus();
  forget(state.shown);
};
part("clear-range").onclick = () => {
  part("question").focus();
  pick(state.shown, null);
};
