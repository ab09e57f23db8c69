// Sending video files, each of which becomes a stream.
import { Failure, failureOf } from "./api.js";
import { state, update } from "./state.js";
import { goTo } from "./streams.js";

export const sizeLimit = () => `${state.server.max_video_bytes / 2 ** 30} GB`;

export async function sendVideos(files) {
  if (!state.server) return;
  if (state.upload) return update(state, { notice: `${state.upload.name} is still being sent. Add more afterwards.` });
  const upload = { name: "", share: 0, stopping: new AbortController() };
  const problems = [];
  update(state, { upload, notice: null });
  for (const file of files) {
    if (upload.stopping.signal.aborted) break;
    update(upload, { name: file.name, share: 0 });
    try {
      await goTo((await send(file, upload)).name);
    } catch (error) {
      if (!upload.stopping.signal.aborted) problems.push(error.message);
    }
  }
  update(state, { upload: null, notice: problems.join("\n") || state.notice });
}

// Only XMLHttpRequest tells how much has been sent.
function send(file, upload) {
  return new Promise((resolve, reject) => {
    if (file.size > state.server.max_video_bytes) {
      throw new Failure(`${file.name} is over the limit of ${sizeLimit()}. Name it to svmem serve, which has none.`);
    }
    const sending = new XMLHttpRequest();
    sending.open("POST", `/videos?${new URLSearchParams({ name: file.name })}`);
    sending.upload.onprogress = ({ loaded, total }) => update(upload, { share: loaded / (total || 1) });
    sending.onloadend = () => {
      if (sending.status === 201) return resolve(JSON.parse(sending.response));
      const unsent = new Failure(`${file.name} was not sent: it is no readable file, or the server cannot be reached.`);
      reject(sending.status ? failureOf(sending.status, sending.response) : unsent);
    };
    upload.stopping.signal.onabort = () => sending.abort();
    sending.send(file);
  });
}
