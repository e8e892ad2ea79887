// One turn in the transcript. While it runs, its draft is hidden from screen readers; the
// finished reply is then added to the log in one piece, and so is announced exactly once.

import { customerBubble, deskBubble, paragraphsOf, speaker } from "./bubbles.js";
import { cardView } from "./card.js";
import { choicesView } from "./choices.js";
import { arrange, el, setText } from "./dom.js";
import { guessTag, t, tagFor } from "./language.js";
import { ratingView } from "./rating.js";

/** The reply's paragraphs, with each proposal in the place of its text, or else at the end. */
function placeProposals(reply, proposals) {
  const parts = paragraphsOf(reply);
  for (const proposal of proposals) {
    const own = paragraphsOf(proposal.text);
    const at = parts.findIndex((_, start) => own.every((paragraph, offset) => parts[start + offset] === paragraph));
    parts.splice(at < 0 ? parts.length : at, own.length, proposal);
  }
  return parts;
}

function replyView(text, proposals, lang, actions) {
  const cards = [];
  const nodes = placeProposals(text, proposals).map((part) => {
    if (typeof part === "string") return deskBubble(part, lang);
    cards.push(cardView(part, lang, actions));
    return cards.at(-1).node;
  });
  return { node: el("div", { class: "reply" }, speaker("desk"), nodes), cards };
}

function finishedView(turn, actions) {
  const view = replyView(turn.reply, turn.proposals, tagFor(turn.language), actions);
  if (turn.choices.length) view.choices = view.node.appendChild(choicesView(turn, actions.send));
  if (turn.reply) view.node.append(ratingView(turn, actions.rate));
  return view;
}

function draftView(text, proposals, steps, actions) {
  const view = replyView(text, proposals, guessTag(text), actions);
  const lines = steps.map(({ status, label }) => el("li", { "data-status": status, lang: guessTag(label) }, label));
  view.node.append(el("ul", { class: "progress" }, lines));
  view.node.classList.add("draft");
  view.node.setAttribute("aria-hidden", "true");
  for (const link of view.node.querySelectorAll("a")) link.tabIndex = -1;
  return view;
}

/** The tools' progress lines, and a general one whenever no tool is at work. */
function progress(turn, draft) {
  const steps = [...draft.steps.values()].filter((step) => step.label);
  if (steps.some((step) => step.status === "started")) return steps;
  return [...steps, { status: "started", label: t(draft.started || turn.status === "running" ? "working" : "queued") }];
}

export function turnView({ id, kind, text }, actions) {
  const node = el("div", { class: "turn", "data-turn": id });
  const said = kind === "message" ? [customerBubble(text)] : [];
  const waiting = el("span", { class: "visually-hidden", "aria-live": "off" });
  let reply;
  let shown;

  /** Builds the reply again only if what it shows has changed. */
  function show(build, ...content) {
    const signature = JSON.stringify(content);
    if (signature !== shown) reply = build();
    shown = signature;
  }

  function update(turn, conversation, { latestCards, choosing, usable }) {
    if (turn.silent) return arrange(node, said); // An operator answers it.
    const done = turn.status === "done";
    if (done) {
      show(() => finishedView(turn, actions), turn.reply, turn.choices.length, turn.proposals.map((proposal) => proposal.id));
    } else {
      const draft = conversation.draft(id);
      const streamed = [...draft.paragraphs].sort(([a], [b]) => a - b).map(([, paragraph]) => paragraph);
      const content = [streamed.join("\n\n"), [...draft.proposals.values()], progress(turn, draft)];
      show(() => draftView(...content, actions), "draft", content);
      setText(waiting, t("working"));
    }
    node.dataset.status = turn.status;
    for (const card of reply.cards) card.update(conversation, { latest: latestCards.get(card.id) === id, usable: usable && done });
    if (reply.choices) reply.choices.disabled = !(choosing && usable);
    arrange(node, [...said, reply.node, ...(done ? [] : [waiting])]);
  }

  return { node, update };
}
