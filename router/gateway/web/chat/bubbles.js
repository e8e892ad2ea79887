// The plain things in a transcript: what the customer said, what the desk or its staff said, and notices.

import { el } from "../shared/dom.js";
import { formatTime, guessTag } from "../shared/language.js";
import { prose, unbroken } from "./prose.js";
import { t } from "./text.js";

export const speaker = (name) => el("span", { class: "visually-hidden" }, `${t(name)} `);

export const paragraphsOf = (text) => text.split(/\n\s*\n/).map((part) => part.trim()).filter(Boolean);

export const deskBubble = (text, lang) => el("div", { class: "bubble", lang }, prose(text));

/** Not live: customers need not hear their own words read back. */
export function customerBubble(text) {
  const bubble = el("p", { class: "bubble", lang: guessTag(text) }, unbroken(text));
  return el("div", { class: "customer", "aria-live": "off" }, speaker("you"), bubble);
}

export function noticeView({ kind, text, at }) {
  if (kind === "joined" || kind === "left") return { node: el("p", { class: "note handover", lang: guessTag(text) }, text) };
  const from = kind === "staff" ? "staff" : "notice";
  const heading = el("span", { class: "note" }, [t(from), formatTime(at)].filter(Boolean).join(" · "));
  const bubbles = paragraphsOf(text).map((paragraph) => deskBubble(paragraph, guessTag(text)));
  return { node: el("div", { class: `reply ${from}` }, heading, bubbles) };
}

/** A message in the outbox. */
export function unsentView(message, actions) {
  const button = (name) => el("button", { type: "button", class: "text-button", onclick: () => actions[name](message) }, t(name));
  const node = customerBubble(message.text);
  const retry = button("retry");
  let status = null;
  let shownFailure;
  node.classList.add("unsent");

  function update(usable) {
    retry.disabled = message.held || !usable;
    if (message.failure === shownFailure) return;
    shownFailure = message.failure;
    node.dataset.state = message.failure ? "failed" : "sending";
    status?.remove();
    status = message.failure
      ? el("div", { class: "failure" }, el("span", { class: "error", role: "alert" }, t(message.failure)), el("span", {}, retry, button("edit")))
      : el("span", { class: "note" }, t("sending"));
    node.append(status);
  }

  return { node, update };
}
