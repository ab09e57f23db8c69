// Signing in and out.
import { Failure, request } from "./api.js";
import { forgetAll } from "./conversation.js";
import { dropConversationKey } from "./keys.js";
import { state, update } from "./state.js";
import { refresh } from "./streams.js";

export async function signIn(token) {
  update(state, { refusal: null });
  try {
    if (!/^[ -~]+$/.test(token)) throw new Failure("", 401); // no header could carry it
    await request("/session", { method: "POST", headers: { Authorization: `Bearer ${token}` }, seconds: 5 });
  } catch (error) {
    return update(state, { refusal: error.status === 401 ? "That is not the token." : error.message });
  }
  await refresh();
  if (state.connection === "locked") update(state, { refusal: "The token is right, but the browser keeps no cookie." });
}

export async function signOut() {
  state.camera?.stopping.abort();
  await forgetAll();
  try {
    await request("/session", { method: "DELETE" });
  } catch (error) {
    if (error.status !== 401) return update(state, { notice: `You are still signed in. ${error.message}` });
  }
  dropConversationKey();
  await refresh();
}
