// A proposal's card: its text, then either Confirm, Edit and Decline or its state, with Withdraw while staff decide.

import { arrange, el, setText } from "../shared/dom.js";
import { serverNow } from "../shared/http.js";
import { formatTime, language, tagFor } from "../shared/language.js";
import { unbroken } from "./prose.js";
import { t } from "./text.js";

/** The state to show. A pending proposal expires on time, without waiting to be told. */
function stateOf(proposal, deciding) {
  const overdue = proposal.state === "pending" && !deciding && Date.parse(proposal.expires_at) <= serverNow();
  return overdue ? "expired" : proposal.state;
}

export function cardView({ id, text }, lang, actions) {
  const button = (decision, label, style) =>
    el("button", { type: "button", class: style, onclick: () => actions.decide(id, decision) }, t(label));
  const confirm = button("confirm", "confirm", "button primary");
  const edit = button("edit", "edit", "button");
  const decline = button("reject", "decline", "button");
  const withdraw = button("reject", "withdraw", "button");
  const expiry = el("span", { class: "card-expiry note" });
  const status = el("span", { class: "card-state note" });
  const failure = el("span", { class: "error", role: "alert" }, t("decisionFailed"));
  // Not live: the reply that follows a decision says what came of it.
  const foot = el("div", { class: "card-foot", lang: tagFor(language), "aria-live": "off" });
  const node = el(
    "div",
    { class: "card", role: "group", "aria-label": t("proposal"), "data-proposal": id },
    el("p", { class: "card-text", lang }, unbroken(text)),
    foot,
  );

  function update(conversation, { latest, usable }) {
    const proposal = conversation.proposals.get(id);
    if (!proposal) return;
    const deciding = conversation.deciding(id);
    const state = stateOf(proposal, deciding);
    const open = state === "pending" && latest;
    node.dataset.state = state;
    node.classList.toggle("open", open);
    confirm.disabled = edit.disabled = decline.disabled = withdraw.disabled = deciding || !usable;
    const failed = conversation.decisions.get(id)?.failed ? [failure] : [];
    if (open) {
      setText(expiry, deciding ? t("sending") : t("validUntil", { time: formatTime(proposal.expires_at) }));
      arrange(foot, [confirm, ...(proposal.editable && !conversation.withStaff ? [edit] : []), decline, expiry, ...failed]);
    } else {
      setText(status, t(state === "pending" ? "shownBelow" : proposal.ticket && state === "done" ? "state.passed" : `state.${state}`));
      arrange(foot, state === "awaiting_approval" && latest ? [status, withdraw, ...failed] : [status]);
    }
  }

  return { id, node, update };
}
