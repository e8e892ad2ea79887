// The two boxes that an operator writes in: one to the customer, and one for internal notes.

import { el, isEnter } from "../../shared/dom.js";
import { newKey } from "../../shared/http.js";
import { tabStore } from "../../shared/storage.js";
import { api } from "../api.js";
import { t } from "./parts.js";

const REPLY = { store: "draft", label: "message", hint: "keys", action: "send", style: "primary", maxChars: 8_000 };
const NOTE = { store: "note", label: "note", hint: "noteHint", action: "saveNote", style: "", maxChars: 2_000 };

/** `send(text, key)` says whether it worked. If not, the text comes back, and a retry has the same key. */
function composer({ store, label, hint, action, style, maxChars }, id, send) {
  const box = el("textarea", { rows: "2", maxlength: maxChars, "aria-label": t(label), placeholder: t(hint) });
  const node = el("form", { class: "inbox-composer", hidden: true }, box, el("button", { class: `button ${style}` }, t(action)));
  let last = null;
  let sending = Promise.resolve();
  let unsent = 0;
  const draft = `${store}:${id}:${api.operator}`;
  box.value = tabStore.get(draft) ?? "";
  const keep = () => tabStore.set(draft, box.value || null);
  box.addEventListener("input", keep);
  box.addEventListener("keydown", (event) => {
    if (!isEnter(event) || event.shiftKey) return;
    event.preventDefault();
    node.requestSubmit();
  });
  node.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = box.value;
    if (!text.trim()) return;
    const key = last?.text === text ? last.key : newKey();
    last = null;
    box.value = "";
    keep();
    sending = sending.then(async () => {
      if (await send(text, key)) return;
      unsent += 1;
      node.hidden = false;
      last = { text, key };
      box.value = [text, box.value].filter(Boolean).join("\n");
      keep();
    });
  });
  return {
    node,
    focus: () => box.focus(),
    draft: () => box.value.trim(),
    /** A draft stays in sight after the conversation has been taken back. */
    offer: (mine) => (node.hidden = !mine && !box.value),
    /** Waits for the messages that are on their way, and says whether they all arrived. */
    async delivered() {
      const before = unsent;
      await sending;
      return unsent === before;
    },
  };
}

export const replyBox = (id, send) => composer(REPLY, id, send);

/** It has its own text and draft, and the reply box is hidden while it is open, so no note can be sent as a reply. */
export function noteBox(id, save) {
  const box = composer(NOTE, id, save);
  box.offer(true);
  const label = el("summary", {}, el("span", { class: "when-closed" }, t("addNote")), el("span", { class: "when-open" }, t("closeNote")));
  const node = el("details", { class: "inbox-noting", open: Boolean(box.draft()) }, label, box.node);
  label.addEventListener("click", (event) => {
    event.preventDefault(); // by itself it would open too late to take the focus
    node.open = !node.open;
    box.focus();
  });
  return { node, delivered: box.delivered, saveOpen: () => node.open && box.node.requestSubmit() };
}
