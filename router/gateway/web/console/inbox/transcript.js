// A conversation's transcript as an operator reads it, with their colleagues' notes.

import { arrange, el } from "../../shared/dom.js";
import { formatTime } from "../../shared/language.js";
import { said, t } from "./parts.js";

const NEAR_END_PX = 48;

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

export function transcript(conversation, onEarlier) {
  const earlier = el("button", { type: "button", class: "text-button", hidden: true, onclick: onEarlier }, t("earlier"));
  const log = el("div", { role: "log", "aria-label": t("transcript") });
  const node = el("div", { class: "inbox-log", tabindex: "0", role: "group", "aria-label": t("transcript") }, earlier, log);
  const built = new Map();
  const once = (key, build) => built.get(key) ?? built.set(key, build()).get(key);
  let following = true;
  node.addEventListener("scroll", () => (following = node.scrollHeight - node.scrollTop - node.clientHeight < NEAR_END_PX));
  const follow = () => following && (node.scrollTop = node.scrollHeight);
  new ResizeObserver(follow).observe(node);

  const decided_by = {};
  const written_by = {};
  const staffNotes = new Map();

  /** Takes what only staff may know from a ticket, which names the operators of one page of turns. */
  function annotate(dossier) {
    Object.assign(decided_by, dossier.decided_by);
    Object.assign(written_by, dossier.written_by);
    for (const note of dossier.notes) staffNotes.set(note.number, note);
  }

  function update() {
    const turns = conversation.turns.map((turn) => ({
      place: [turn.number, 0, 0],
      node: once(`turn ${turn.number} ${turn.silent || turn.status === "done"} ${decided_by[turn.number]}`, () => el("div", {}, turnLines(turn, decided_by[turn.number]))),
    }));
    const notices = conversation.notices.map(({ number, kind, text, at, after_turn }) => ({
      place: [after_turn, number, 0],
      node: once(`notice ${number} ${written_by[number]}`, () => (kind === "staff" ? line("staff", at, text, written_by[number] && ` · ${written_by[number]}`) : kind === "update" ? line("bot", at, text) : aside(text))),
    }));
    const notes = [...staffNotes.values()].map(({ number, operator, text, at, after_turn, after_notice }) => ({
      place: [after_turn, after_notice, number],
      node: once(`note ${number}`, () => line("note", at, text, ` · ${operator}`)),
    }));
    const ordered = [...turns, ...notices, ...notes].sort(({ place: a }, { place: b }) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2]);
    earlier.hidden = conversation.earlier === null;
    arrange(log, ordered.map((each) => each.node));
    follow();
  }
  return { node, annotate, update };
}
