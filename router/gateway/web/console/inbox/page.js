// The inbox: tickets and approvals beside the conversation that is open.

import { el, setText } from "../../shared/dom.js";
import { formatTime } from "../../shared/language.js";
import { api } from "../api.js";
import { failure, loading } from "../states.js";
import { coalesced, reasons, redrawn, said, standing, t } from "./parts.js";
import { isOnDuty, keepPresent, presence, setOnDuty } from "./presence.js";
import { showTicket } from "./ticket.js";

const CLOSED_SHOWN = 10;
const addressOf = (id) => `#inbox?${new URLSearchParams({ id })}`;

export async function show(root, params, signal) {
  const open = params.get("id");
  const lists = el("div", { class: "inbox-lists" }, loading());
  const trouble = el("div");
  const writesOff = el("p", { class: "alert inbox-writes-off", role: "status", hidden: true }, t("writesOff"));
  const staffing = el("p", { class: "note" });
  const detail = el("section", { class: "inbox-detail" }, !open && el("p", { class: "empty card" }, t("pick")));
  const duty = el("input", { type: "checkbox", checked: isOnDuty(), onchange: () => setOnDuty(duty.checked) });
  root.classList.toggle("reading", Boolean(open));
  root.append(
    el("div", { class: "row spread" }, el("h2", {}, t("inbox")), el("div", { class: "row" }, staffing, el("label", { class: "row duty" }, duty, t("onDuty")))),
    writesOff,
    el("div", { class: "inbox" }, el("div", { class: "inbox-side" }, trouble, lists, opener()), detail),
  );

  const draw = redrawn(lists, (...data) => groups(open, ...data));
  const refresh = coalesced(async () => {
    const read = (path) => api.json(`/v1/operator/${path}`, { signal });
    const paths = ["switches", "approvals", "tickets", "tickets?state=claimed&limit=500", `tickets?state=closed&limit=${CLOSED_SHOWN}`];
    try {
      const [{ switches }, ...listed] = await Promise.all(paths.map(read));
      writesOff.hidden = switches.writes;
      draw(...listed);
      trouble.replaceChildren();
    } catch (error) {
      if (signal.aborted) return;
      lists.querySelector(".loading")?.remove();
      trouble.replaceChildren(failure(error, refresh));
    }
  });
  function heard() {
    const names = presence.staffing?.on_duty;
    if (names) setText(staffing, names.length ? t("staffing", { names: names.join(", ") }) : t("nobody"));
    duty.checked = isOnDuty();
    return refresh();
  }
  presence.addEventListener("change", heard, { signal });
  await Promise.all([heard(), open && showTicket(detail, open, keepPresent, signal)]);
}

function groups(open, { approvals }, waiting, claimed, closed) {
  const entry = (key, id, customer, text, ...foot) =>
    el(
      "li",
      {},
      el(
        "a",
        { href: addressOf(id), "data-key": key, "aria-current": id === open && "true" },
        el("strong", {}, customer),
        said("span", text, { class: "title" }),
        el("span", { class: "row" }, foot),
      ),
    );
  const ofTicket = (ticket) =>
    entry(ticket.id, ticket.conversation_id, ticket.customer, ticket.title || t("untitled"), reasons(ticket), ticket.unanswered && el("span", { class: "badge warn" }, t("unanswered", { time: formatTime(ticket.unanswered_since) })), el("span", { class: "note" }, standing(ticket)));
  const ofApproval = ({ proposal, conversation_id, customer, since }) =>
    entry(proposal.id, conversation_id, customer, proposal.text, el("span", { class: "badge warn" }, t("state.awaiting_approval")), el("span", { class: "note" }, t("ticket.waiting", { time: formatTime(since) })));
  const group = (name, entries, { total = entries.length, empty } = {}) =>
    (entries.length > 0 || empty) &&
    el(
      "section",
      { class: `inbox-${name}` },
      el("h3", {}, t(name), " ", name !== "closed" && el("span", { class: "badge" }, String(total))),
      entries.length ? el("ul", {}, entries) : el("p", { class: "note" }, t(empty)),
      total > entries.length && el("p", { class: "note" }, t("andMore", { count: total - entries.length })),
    );
  const own = (ticket) => ticket.operator === api.operator;
  return [
    group("mine", claimed.tickets.filter(own).map(ofTicket)),
    group("approvals", approvals.map(ofApproval)),
    group("waiting", waiting.tickets.map(ofTicket), { total: waiting.total, empty: "nobodyWaits" }),
    group("claimed", claimed.tickets.filter((ticket) => !own(ticket)).map(ofTicket)),
    group("closed", closed.tickets.map(ofTicket)),
  ];
}

function opener() {
  const id = el("input", { required: true, autocomplete: "off", spellcheck: "false" });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = addressOf(id.value.trim().split("-")[0]); // A turn's, ticket's or proposal's id will do too.
  }
  return el("form", { class: "filters", onsubmit }, el("label", { class: "field" }, t("openById"), id), el("button", { class: "button" }, t("open")));
}
