// `model/` holds the one state and all that changes it. `view/` draws it, and calls the model when the user acts.
import { drawOnChange } from "./model/state.js";
import { keepInStep } from "./model/streams.js";
import { drawConversation } from "./view/conversation.js";
import { drawFrames } from "./view/frames.js";
import { drawScreen } from "./view/screen.js";
import { drawShell } from "./view/shell.js";
import { drawTimeline } from "./view/timeline.js";
import { drawViewer } from "./view/viewer.js";

drawOnChange((state) => {
  drawViewer(state);
  drawShell(state);
  if (state.shown) for (const draw of [drawScreen, drawConversation, drawTimeline, drawFrames]) draw(state);
});
keepInStep();
