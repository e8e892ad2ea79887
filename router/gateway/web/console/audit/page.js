// The audit trail: filters that live in the address, the latest records, and exports.

import { el, setText } from "../../shared/dom.js";
import { language, tagFor } from "../../shared/language.js";
import { api } from "../api.js";
import { failure, loading } from "../states.js";
import { translator } from "../text.js";

const PATH = "/v1/operator/audit";
const CHOICES = {
  kind: ["tool", "proposal", "operator"],
  outcome: ["ok", "refused", "failed", "unknown", "needs_person", "started"],
};
const TEXTS = ["reference", "actor", "customer", "action", "tool", "conversation_id", "proposal_id"];
const DAYS = ["from", "to"];
const TONES = { ok: "good", refused: "warn", started: "warn" };

const t = translator("audit");

/** The API's filters. Days are the operator's own, and the last one is included. */
function queryOf(params) {
  const given = [...params].filter(([name, value]) => value && (TEXTS.includes(name) || Object.hasOwn(CHOICES, name)));
  const query = new URLSearchParams(given);
  if (!params.get("reads") && !params.get("action")) query.set("operator_reads", "false");
  for (const [day, name, later] of [["from", "since", 0], ["to", "until", 1]]) {
    if (!/^\d{4}-\d\d-\d\d$/.test(params.get(day))) continue;
    const midnight = new Date(`${params.get(day)}T00:00`);
    midnight.setDate(midnight.getDate() + later);
    if (!Number.isNaN(midnight.getTime())) query.set(name, midnight.toISOString());
  }
  return query;
}

function typedIn(form) {
  const typed = [...new FormData(form)].map(([name, value]) => [name, value.trim()]);
  return new URLSearchParams(typed.filter(([, value]) => value));
}

function filters(params, again) {
  const field = (name, control) => el("label", { class: "field" }, t(name), control);
  const option = (name, value) =>
    el("option", { value, selected: params.get(name) === value }, t(value ? `${name}.${value}` : "any"));
  const input = (name, type) =>
    field(name, el("input", { name, type, value: params.get(name), maxlength: 200, autocapitalize: "off" }));
  const onsubmit = (event) => {
    event.preventDefault();
    const wanted = typedIn(event.target);
    const address = wanted.size ? `#audit?${wanted}` : "#audit";
    if (address !== location.hash) history.pushState(null, "", address);
    again(wanted);
  };
  const clear = ({ target: { form } }) => {
    for (const control of form.querySelectorAll("[name]")) control.value = "";
    form.requestSubmit();
  };
  return el(
    "form",
    { class: "filters card", role: "search", onsubmit },
    Object.entries(CHOICES).map(([name, values]) =>
      field(name, el("select", { name }, ["", ...values].map((value) => option(name, value)))),
    ),
    field(
      "reads",
      el("select", { name: "reads" }, el("option", { value: "" }, t("hidden")), el("option", { value: "shown", selected: Boolean(params.get("reads")) }, t("included"))),
    ),
    TEXTS.map((name) => input(name, "text")),
    DAYS.map((name) => input(name, "date")),
    el(
      "div",
      { class: "row" },
      el("button", { class: "button primary", type: "submit" }, t("search")),
      el("button", { class: "button", type: "button", onclick: clear }, t("clear")),
    ),
  );
}

function row(record, clock) {
  const link = (page, name, value, text = value) =>
    value && el("a", { href: `#${page}?${new URLSearchParams({ [name]: value })}` }, text);
  const cell = (name, ...content) => el("td", { "data-label": t(name) }, content);
  const details = Object.entries(record.details).map(([name, value]) => el("code", {}, `${name}=${value}`));
  return el(
    "tr",
    {},
    cell("time", el("time", { datetime: record.at, title: record.at }, clock.format(new Date(record.at)))),
    cell("actor", el("span", { class: "audit-id" }, record.actor)),
    cell("action", el("code", {}, record.action)),
    cell("tool", record.tool && el("code", {}, `${record.specialist}.${record.tool} ${record.tool_version}`)),
    cell("outcome", el("span", { class: `badge ${TONES[record.outcome] ?? "bad"}` }, t(`outcome.${record.outcome}`))),
    cell("customer", record.customer && el("span", { class: "audit-id" }, link("audit", "customer", record.customer))),
    cell(
      "details",
      el(
        "div",
        { class: "audit-details" },
        details,
        link("traces", "id", record.trace_id, t("trace")),
        link("audit", "proposal_id", record.proposal_id, t("proposal_id")),
        link("audit", "conversation_id", record.conversation_id, t("conversation_id")),
      ),
    ),
  );
}

async function list(place, query, signal) {
  const clock = new Intl.DateTimeFormat(tagFor(language), { dateStyle: "medium", timeStyle: "medium" });
  const headings = ["time", "actor", "action", "tool", "outcome", "customer", "details"];
  const body = el("tbody");
  const head = el("thead", {}, el("tr", {}, headings.map((name) => el("th", { scope: "col" }, t(name)))));
  const table = el("div", { class: "card scroll" }, el("table", { "aria-label": t("title") }, head, body));
  const count = el("p", { role: "status", tabindex: "-1" });
  const notes = el("div");
  const older = el("button", { class: "button", type: "button", onclick: () => more() }, t("older"));
  const foot = el("div", { class: "row spread" }, count, older);
  let before = null;
  let busy = false;

  async function more() {
    if (busy) return;
    busy = true;
    try {
      const page = await api.json(`${PATH}?${query}${before ? `&before=${before}` : ""}`, { signal });
      if (signal.aborted) return;
      body.append(...page.records.map((record) => row(record, clock)));
      notes.replaceChildren(page.behind ? el("p", { class: "alert", role: "status" }, t("behind")) : "");
      if (!body.rows.length) place.replaceChildren(notes, el("p", { class: "empty", role: "status" }, t("none")));
      else if (!table.isConnected) place.replaceChildren(table, notes, foot);
      setText(count, t("shown", { count: body.rows.length }));
      before = page.next;
      if (!before && document.activeElement === older) count.focus();
      if (!before) older.remove();
    } catch (error) {
      if (!signal.aborted) (table.isConnected ? notes : place).replaceChildren(failure(error, more));
    } finally {
      busy = false;
    }
  }

  place.replaceChildren(loading());
  await more();
}

export async function show(root, params, signal) {
  const results = el("div", { class: "audit-results" });
  const trouble = el("div", { class: "audit-trouble" });
  let listing = null;
  let searched = "";

  function search(wanted) {
    listing?.abort();
    listing = new AbortController();
    searched = `${queryOf(wanted)}`;
    return list(results, queryOf(wanted), AbortSignal.any([signal, listing.signal]));
  }

  const exporter = (format) => {
    const onclick = async ({ currentTarget: button }) => {
      if (button.ariaDisabled || !form.reportValidity()) return;
      button.ariaDisabled = "true";
      trouble.replaceChildren();
      if (`${queryOf(typedIn(form))}` !== searched) form.requestSubmit(); // The table shows what is exported.
      await api
        .download(`${PATH}/export?${searched}&format=${format}`, `audit.${format}`, { signal })
        .catch((error) => trouble.append(failure(error)));
      button.ariaDisabled = null;
    };
    return el("button", { class: "button small", type: "button", onclick }, t("export", { format: format.toUpperCase() }));
  };

  const exports = el("div", { class: "row" }, ["csv", "jsonl"].map(exporter));
  const form = filters(params, search);
  root.append(el("div", { class: "row spread" }, el("h2", {}, t("title")), exports), trouble, form, results);
  await search(params);
}
