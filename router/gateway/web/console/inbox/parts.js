// What the inbox's list and its ticket both use.

import { el } from "../../shared/dom.js";
import { formatTime, guessTag } from "../../shared/language.js";
import { explain } from "../states.js";
import { translator } from "../text.js";

export const t = translator("inbox");

const URGENT = ["outcome_unknown", "write_burst"];
const KNOWN = ["claimed_by_another", "not_claimed", "own_proposal", "not_awaiting_approval", "switched_off", "not_on_duty", "notes_full"];

export const said = (tag, text, attributes = {}) => el(tag, { lang: guessTag(text), ...attributes }, text);

export const whyNot = (error) => (KNOWN.includes(error.code) ? t(error.code) : explain(error));

export const reasons = ({ causes }) =>
  [...new Set(causes.map((cause) => cause.reason))].map((reason) =>
    el("span", { class: URGENT.includes(reason) ? "badge bad" : "badge" }, t(`reason.${reason}`)),
  );

export const standing = (ticket) =>
  ticket ? t(`ticket.${ticket.state}`, { operator: ticket.operator, time: formatTime(ticket.opened_at) }) : t("noTicket");

/** A function that redraws `node` only when its data has changed, and keeps the focus on the same `data-key`. */
export function redrawn(node, draw) {
  let shown;
  return (...data) => {
    if (shown === (shown = JSON.stringify(data))) return;
    const focused = node.contains(document.activeElement) && document.activeElement.dataset.key;
    node.replaceChildren(...[draw(...data)].flat(Infinity).filter(Boolean));
    if (focused) node.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  };
}

/** A function that runs `work`, and once more afterwards if it was called meanwhile. */
export function coalesced(work) {
  let running = null;
  let again = false;
  async function run() {
    try {
      do {
        again = false;
        await work();
      } while (again);
    } finally {
      running = null;
    }
  }
  return () => {
    again = true;
    return (running ??= run());
  };
}
