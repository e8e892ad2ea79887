// A conversation's transcript as an operator reads it, and the box that they answer in.

import { arrange, el } from "../../shared/dom.js";
import { newKey } from "../../shared/http.js";
import { formatTime } from "../../shared/language.js";
import { tabStore } from "../../shared/storage.js";
import { api } from "../api.js";
import { said, t } from "./parts.js";

const NEAR_END_PX = 48;
const MAX_CHARS = 8_000;

const line = (who, at, text, ...details) =>
  el("div", { class: `line from-${who}` }, el("span", { class: "note" }, `${t(who)} · ${formatTime(at)}`, details), said("p", text));
const aside = (text) => said("p", text, { class: "note line-aside" });

/** A field as the customer was shown it. A blank stands for one that is empty. */
function fieldLine({ label, value, options, error }) {
  const named = [value].flat().map((each) => options.find((option) => option.value === each)?.label ?? each);
  return `${label}: ${named.join(", ") || "____"}${error && ` (${error})`}`;
}

function turnLines({ kind, text, reply, status, silent, choices, form, created_at, trace_id }, operator) {
  const offered = choices.map((choice, index) => `${index + 1}. ${choice.label}`);
  const answer = [reply, ...offered, ...(form?.fields ?? []).map(fieldLine)].join("\n");
  return [
    kind === "message" ? line("customer", created_at, text) : aside(t(`kind.${kind}`, { operator: operator ?? t("staff") })),
    !silent && (status === "done" ? line("bot", created_at, answer, " · ", el("a", { href: `#traces?id=${trace_id}` }, t("trace"))) : aside(t("working"))),
  ];
}

/** `names()` gives the operators who decided and who wrote, as a ticket lists them. */
export function transcript(conversation, names, onEarlier) {
  const earlier = el("button", { type: "button", class: "text-button", hidden: true, onclick: onEarlier }, t("earlier"));
  const log = el("div", { role: "log", "aria-label": t("transcript") });
  const node = el("div", { class: "inbox-log", tabindex: "0", role: "group", "aria-label": t("transcript") }, earlier, log);
  const built = new Map();
  const once = (key, build) => built.get(key) ?? built.set(key, build()).get(key);
  let following = true;
  node.addEventListener("scroll", () => (following = node.scrollHeight - node.scrollTop - node.clientHeight < NEAR_END_PX));
  const follow = () => following && (node.scrollTop = node.scrollHeight);
  new ResizeObserver(follow).observe(node);

  function update() {
    const { decided_by, written_by } = names();
    const turns = conversation.turns.map((turn) => ({
      place: [turn.number, 0],
      node: once(`turn ${turn.number} ${turn.silent || turn.status === "done"} ${decided_by[turn.number]}`, () => el("div", {}, turnLines(turn, decided_by[turn.number]))),
    }));
    const notices = conversation.notices.map(({ number, kind, text, at, after_turn }) => ({
      place: [after_turn, number],
      node: once(`notice ${number} ${written_by[number]}`, () => (kind === "staff" ? line("staff", at, text, written_by[number] && ` · ${written_by[number]}`) : kind === "update" ? line("bot", at, text) : aside(text))),
    }));
    const ordered = [...turns, ...notices].sort(({ place: a }, { place: b }) => a[0] - b[0] || a[1] - b[1]);
    earlier.hidden = conversation.earlier === null;
    arrange(log, ordered.map((each) => each.node));
    follow();
  }
  return { node, update };
}

/** `send(text, key)` says whether it worked. If not, the text comes back, and a retry has the same key. */
export function composer(id, send) {
  const box = el("textarea", { rows: "2", maxlength: MAX_CHARS, "aria-label": t("message"), placeholder: t("keys") });
  const node = el("form", { class: "inbox-composer", hidden: true }, box, el("button", { class: "button primary" }, t("send")));
  let last = null;
  let sending = Promise.resolve();
  let unsent = 0;
  const draft = `draft:${id}:${api.operator}`;
  box.value = tabStore.get(draft) ?? "";
  const keep = () => tabStore.set(draft, box.value || null);
  box.addEventListener("input", keep);
  box.addEventListener("keydown", (event) => {
    // An input method's Enter picks a word. Safari reports it only by this code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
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
