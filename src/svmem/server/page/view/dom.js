// Whatever comes from the server or the user goes in as text, never as HTML.

const parts = new Map();
const lists = new WeakMap();
const blobs = new WeakMap();

export function part(name) {
  if (!parts.has(name)) parts.set(name, document.querySelector(`.${name}`));
  return parts.get(name);
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Text that is set again would lose its selection, and be read aloud again.
export function write(node, text) {
  if (node.textContent !== (text || "")) node.textContent = text || "";
}

// A button that is disabled outright would drop the focus.
export function enable(node, isEnabled) {
  node.setAttribute("aria-disabled", !isEnabled);
}

export function showBlob(image, blob = null) {
  if (blobs.get(image) === blob) return;
  blobs.set(image, blob);
  URL.revokeObjectURL(image.src);
  image.hidden = !blob;
  if (blob) image.src = URL.createObjectURL(blob);
  else image.removeAttribute("src");
}

// An item keeps its element for as long as it keeps its key, and with that its picture and the focus.
export function drawList(parent, items, keyOf, create, refresh = () => {}) {
  const before = lists.get(parent) ?? new Map();
  const after = new Map(items.map((item) => [keyOf(item), before.get(keyOf(item)) ?? create(item)]));
  const focusedPlace = [...parent.children].indexOf(document.activeElement);
  lists.set(parent, after);
  for (const [key, node] of before) {
    if (after.has(key)) continue;
    for (const image of node.querySelectorAll("img")) image.removeAttribute("src"); // or it would go on loading
    node.remove();
  }
  [...after.values()].forEach((node, place) => {
    if (parent.children[place] !== node) parent.insertBefore(node, parent.children[place] ?? null);
  });
  for (const item of items) refresh(after.get(keyOf(item)), item);
  if (focusedPlace >= 0 && !parent.contains(document.activeElement)) {
    (parent.children[focusedPlace] ?? parent.lastElementChild)?.focus({ preventScroll: true });
  }
}

// If drawing takes away what has the focus, it goes to the nearest thing around that which can have it.
export function keepingFocus(draw) {
  const around = [];
  for (let node = document.activeElement; node && node !== document.body; node = node.parentElement) around.push(node);
  draw();
  if (!around.length || (document.activeElement !== document.body && document.activeElement.checkVisibility())) return;
  const fallbacks = [...around, part("viewer"), part("content")];
  fallbacks.find((node) => node.matches("[tabindex]") && node.checkVisibility())?.focus({ preventScroll: true });
}

export function onSubmit(name, action) {
  part(name).onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const joined = (pieces, between = " \u00b7 ") => pieces.filter(Boolean).join(between);
