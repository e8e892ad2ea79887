// One turn in the transcript, with its form or choices, and its rating.
// While it runs, its draft is hidden from screen readers; the finished reply is then added to the log in one piece,
// and so is announced exactly once.

import { arrange, el, setText, svg } from "../shared/dom.js";
import { guessTag, tagFor } from "../shared/language.js";
import { customerBubble, deskBubble, paragraphsOf, speaker } from "./bubbles.js";
import { cardView } from "./card.js";
import { formView } from "./form.js";
import { t } from "./text.js";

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

function finishedView(turn, conversation, actions) {
  const view = replyView(turn.reply, turn.proposals, tagFor(turn.language), actions);
  if (turn.form) {
    view.form = formView(turn, conversation, actions);
    view.node.append(view.form.node);
  } else if (turn.choices.length) view.choices = view.node.appendChild(choicesView(turn, actions.send));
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

  function update(turn, conversation, { latestCards, latest, choosing, usable }) {
    if (turn.silent) return arrange(node, said); // An operator answers it.
    const done = turn.status === "done";
    if (done) {
      show(() => finishedView(turn, conversation, actions), turn.reply, turn.choices.length, turn.proposals.map((proposal) => proposal.id));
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
    reply.form?.update({ latest, usable: choosing && usable });
    arrange(node, [...said, reply.node, ...(done ? [] : [waiting])]);
  }

  return { node, update, reply: () => reply };
}

// A turn's choices: buttons, or tick boxes when several may be picked. A pick is sent as its label.

/** A fieldset, so that setting `disabled` retires all of it. */
function choicesView(turn, send) {
  const lang = tagFor(turn.language);
  const labels = turn.choices.map((choice) => choice.label);
  return el(
    "fieldset",
    { class: turn.many ? "choices many" : "choices", "aria-label": t("choices") },
    turn.many ? tickBoxes(labels, lang, send) : buttons(labels, lang, send),
  );
}

function buttons(labels, lang, send) {
  return labels.map((label) => el("button", { type: "button", class: "button choice", lang, onclick: () => send(label) }, label));
}

function tickBoxes(labels, lang, send) {
  const ticked = () => labels.filter((_, index) => boxes[index].checked);
  const done = el(
    "button",
    { type: "button", class: "button primary", disabled: true, onclick: () => send(ticked().join("\n")) },
    t("continue"),
  );
  const boxes = labels.map(() => el("input", { type: "checkbox", onchange: () => (done.disabled = !ticked().length) }));
  return [
    el("p", { class: "note" }, t("chooseMany")),
    labels.map((label, index) => el("label", { class: "button choice", lang }, boxes[index], label)),
    done,
  ];
}

// Thumbs up and down under a reply. Pressing the same one again takes the rating back.

const THUMB = "M8 11l3.5-7a2.2 2.2 0 0 1 2.2 2.6L13.2 10H18a2 2 0 0 1 2 2.4l-1.2 6a2 2 0 0 1-2 1.6H8zm0 0H4v9h4";

const thumb = () => svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: THUMB }));

/** `rate(turnId, rating)` stores a rating, or throws. */
function ratingView(turn, rate) {
  let wanted = turn.rating ?? null;
  let sending = false;
  const failure = el("span", { class: "error", "aria-live": "polite" });
  const buttons = Object.entries({ up: t("helpful"), down: t("unhelpful") }).map(([value, title]) =>
    el("button", { type: "button", class: "icon-button", value, title, "aria-label": title, onclick: () => press(value) }, thumb()),
  );
  const draw = () => buttons.forEach((button) => button.setAttribute("aria-pressed", button.value === wanted));

  /** One request at a time, so that the last press is the one that is kept. */
  async function press(value) {
    wanted = wanted === value ? null : value;
    setText(failure, "");
    draw();
    if (sending) return;
    sending = true;
    try {
      for (let sent = wanted; turn.rating !== sent; sent = wanted) {
        await rate(turn.id, sent);
        turn.rating = sent;
      }
    } catch {
      wanted = turn.rating;
      setText(failure, t("notRated"));
      draw();
    }
    sending = false;
  }

  draw();
  return el("div", { class: "rating", role: "group", "aria-label": t("rateReply"), "aria-live": "off" }, buttons, failure);
}
