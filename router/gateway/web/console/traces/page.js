// Searching traces. The address holds the search, so that it can be shared and gone back to.

import { el, setText } from "../../shared/dom.js";
import { guessTag } from "../../shared/language.js";
import { api } from "../api.js";
import { failure, loading } from "../states.js";
import { address, duration, moment, outcomeBadge, OUTCOMES, t } from "./format.js";
import { showTrace } from "./trace.js";

const FILTERS = ["text", "conversation", "customer", "specialist", "outcome", "rating", "error", "since", "until"];
const ONE_TRACE = /^([0-9a-f]{32}|c[0-9a-f]{24}-t\d+)$/;
const CONVERSATION = /^c[0-9a-f]{24}$/;

let lastSearch = "#traces";

export async function show(root, params, signal) {
  if (params.get("id")) return showTrace(root, params.get("id"), lastSearch, signal);
  const wanted = Object.fromEntries(FILTERS.map((name) => [name, params.get(name)]).filter(([, value]) => value));
  lastSearch = address(wanted);
  const results = el("div", { class: "trace-results" });
  const refresh = () => list(results, wanted, signal);
  root.append(el("h2", {}, t("traces")), form(wanted, refresh), results);
  await refresh();
}

function form(wanted, refresh) {
  const field = (label, control) => el("label", { class: `field field-${control.name}` }, t(label), control);
  const input = (name, more) => el("input", { name, value: wanted[name], maxlength: 200, autocomplete: "off", spellcheck: "false", ...more });
  const time = (name) => input(name, { type: "datetime-local", value: local(wanted[name]), max: "9999-12-31T23:59" });
  const options = OUTCOMES.map((value) => el("option", { value, selected: value === wanted.outcome }, t(value)));
  const ratings = ["down", "up"].map((value) => el("option", { value, selected: value === wanted.rating }, t(`rated_${value}`)));

  function onsubmit(event) {
    event.preventDefault();
    const next = Object.fromEntries([...new FormData(event.target)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value));
    for (const name of ["since", "until"]) if (next[name]) next[name] = new Date(next[name]).toISOString();
    if (CONVERSATION.test(next.text)) {
      next.conversation = next.text;
      delete next.text;
    }
    const target = address(ONE_TRACE.test(next.text) ? { id: next.text } : next);
    if (target === lastSearch) refresh();
    else location.hash = target;
  }

  return el(
    "form",
    { class: "filters card", role: "search", onsubmit },
    field("lookFor", input("text", { type: "search" })),
    wanted.conversation && field("conversation", input("conversation")),
    field("customer", input("customer")),
    field("specialist", input("specialist")),
    field("outcome", el("select", { name: "outcome" }, el("option", { value: "" }, t("all")), options)),
    field("rating", el("select", { name: "rating" }, el("option", { value: "" }, t("all")), ratings)),
    field("error", input("error", { placeholder: t("errorHint") })),
    field("since", time("since")),
    field("until", time("until")),
    el("button", { class: "button primary" }, t("search")),
    Object.keys(wanted).length > 0 && el("a", { class: "button", href: "#traces" }, t("clear")),
  );
}

/** As a datetime-local field spells it. */
function local(iso) {
  const date = new Date(iso);
  return Number.isNaN(date.getTime()) ? null : new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

async function list(results, wanted, signal) {
  const body = el("tbody");
  const count = el("p", { class: "note", role: "status" });
  const foot = el("div", { class: "trace-results" }, loading());
  const headings = ["message", "outcome", "specialist", "customer", "when"].map((name) => el("th", { scope: "col" }, t(name)));
  const table = el("table", {}, el("thead", {}, el("tr", {}, headings, el("th", { scope: "col", class: "number" }, t("took")))), body);
  const card = el("div", { class: "card scroll trace-list", hidden: true }, table);
  results.replaceChildren(count, card, foot);

  async function more(before) {
    foot.replaceChildren(loading());
    try {
      const found = await api.json(`/v1/operator/traces?${new URLSearchParams({ ...wanted, before })}`, { signal });
      const rows = found.traces.map(row);
      body.append(...rows);
      card.hidden = !body.rows.length;
      setText(count, card.hidden ? "" : t("shown", { count: body.rows.length }));
      const parts = [
        found.behind && el("p", { class: "alert" }, t("behind")),
        card.hidden && el("p", { class: "empty", role: "status" }, t(Object.keys(wanted).length ? "none" : "noneYet")),
        found.next && el("button", { class: "button", type: "button", onclick: () => more(found.next) }, t("older")),
      ];
      foot.replaceChildren(...parts.filter(Boolean));
      if (before) rows[0]?.querySelector("a").focus();
    } catch (error) {
      if (!signal.aborted) foot.replaceChildren(failure(error, () => more(before)));
    }
  }

  await more("");
}

function row(head) {
  const link = el("a", { href: address({ id: head.trace_id }), lang: head.text ? guessTag(head.text) : null }, head.text || t(`of_${head.kind}`));
  return el(
    "tr",
    {},
    el("th", { scope: "row" }, link),
    el("td", {}, el("div", { class: "row" }, outcomeBadge(head.outcome), head.errors.map((error) => el("span", { class: "badge bad" }, error)))),
    el("td", {}, head.routes.join(", ")),
    el("td", {}, head.customer),
    el("td", { class: "trace-when" }, moment(head.at)),
    el("td", { class: "number" }, duration(head.seconds)),
  );
}
