// `model/` holds the one state and all that changes it. `view/` draws it, and calls the model when the user acts.
import { drawOnChange, showingOf } from "./model/state.js";
import { keepInStep } from "./model/streams.js";
import { drawConversation } from "./view/conversation.js";
import { keepingFocus } from "./view/dom.js";
import { drawFrames } from "./view/frames.js";
import { drawScreen } from "./view/screen.js";
import { drawShell } from "./view/shell.js";
import { drawTimeline } from "./view/timeline.js";
import { drawViewer } from "./view/viewer.js";

// Drawn where there is no stream, so that nothing of the last one stays in the document.
const NOTHING = showingOf({ name: "", id: "", seen: 0, frames: [], warnings: [] });

function drawAll(state) {
  drawViewer(state);
  drawShell(state);
  const shown = state.shown ?? NOTHING;
  for (const draw of [drawScreen, drawConversation, drawTimeline, drawFrames]) draw({ ...state, shown });
}

drawOnChange((state) => keepingFocus(() => drawAll(state)));
keepInStep();
