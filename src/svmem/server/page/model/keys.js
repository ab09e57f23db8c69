// Random names. They are all that the page stores in the browser.

let storage = {};
try {
  storage = localStorage;
} catch {
  // With site data blocked, they last as long as the tab.
}

export function newKey(bytes = 12) {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );
}

export const conversationKey = () => (storage.conversation ??= newKey());
export const dropConversationKey = () => delete storage.conversation;
// Each browser has a stream of its own, or two phones would write into one memory.
export const cameraName = () => (storage.camera ??= `camera-${newKey(3)}`);
