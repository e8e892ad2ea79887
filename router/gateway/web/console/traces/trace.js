// One trace: what was said, what went wrong, the waterfall, and replay.

import { el } from "../../shared/dom.js";
import { tagFor } from "../../shared/language.js";
import { api } from "../api.js";
import { failure, loading } from "../states.js";
import { findings, outline, parsed } from "./findings.js";
import { address, duration, moment, outcomeBadge, t } from "./format.js";
import { facts, waterfall } from "./waterfall.js";

export async function showTrace(root, id, backTo, signal) {
  const back = el("a", { class: "trace-back", href: backTo }, t("back"));
  root.replaceChildren(back, loading());
  try {
    const trace = await api.json(pathOf(id), { signal });
    root.replaceChildren(back, ...sections(trace, signal).filter(Boolean));
  } catch (error) {
    if (!signal.aborted) root.replaceChildren(back, failure(error, () => showTrace(root, id, backTo, signal)));
  }
}

const pathOf = (id) => `/v1/operator/traces/${encodeURIComponent(id)}`;

function sections({ head, spans }, signal) {
  const steps = outline(spans);
  const found = findings(steps);
  const { node, pick } = waterfall(steps);
  const first = found.find((each) => each.tone === "bad") ?? found.find((each) => each.tone) ?? found[0];
  pick(first?.step ?? steps[0]);
  const result = el("div", { class: "trace-result", "aria-live": "polite" });
  const title = el("h2", {}, head.number ? t("turnNumber", head) : t(`of_${head.kind}`), " ", outcomeBadge(head.outcome));
  const finding = ({ step, tone, text }) =>
    el("li", {}, el("button", { type: "button", class: tone, onclick: () => pick(step, { reveal: true }) }, text));
  return [
    el("div", { class: "row spread" }, title, actions(head, result, signal)),
    about(head),
    head.withheld && el("p", { class: "alert" }, t("withheld")),
    el(
      "div",
      { class: "trace-panes" },
      head.number > 0 && !head.withheld && exchange(head, spans[0]),
      found.length > 0 && el("section", { class: "card findings" }, el("h3", {}, t("findings")), el("ul", {}, found.map(finding))),
    ),
    result,
    node,
  ];
}

function about(head) {
  const link = (params, text) => el("a", { href: address(params) }, text);
  return facts([
    [t("when"), moment(head.at)],
    [t(head.number ? "toAnswer" : "took"), duration(head.seconds)],
    [t("customer"), link({ customer: head.customer }, head.customer)],
    [t("conversation"), link({ conversation: head.conversation_id }, head.conversation_id)],
    head.level && [t("level"), head.level],
    [t("usage"), head.usage.model_calls ? t("spent", head.usage) : t("noModel")],
    [t("trace"), head.trace_id],
  ]);
}

function exchange(head, whole) {
  const lang = tagFor(head.language);
  const answer = parsed(whole.output);
  return el(
    "section",
    { class: "card exchange" },
    el("h3", {}, t("said")),
    el("p", { lang }, parsed(whole.input)?.text || head.text || t(`of_${head.kind}`)),
    el("h3", {}, t("replied")),
    el("p", { lang }, answer?.reply || t("nothing")),
    answer?.choices && el("ul", { lang }, answer.choices.map((choice) => el("li", {}, choice.label))),
  );
}

function actions(head, result, signal) {
  const path = pathOf(head.trace_id);
  const action = (label, work) => {
    const button = el("button", { class: "button", type: "button" }, t(label));
    button.addEventListener("click", async () => {
      if (button.ariaDisabled) return;
      button.ariaDisabled = "true"; // Not `disabled`, which would drop the focus.
      await work().catch((error) => signal.aborted || result.replaceChildren(whyNot(error)));
      button.ariaDisabled = null;
    });
    return button;
  };
  const replay = async () => {
    result.replaceChildren(el("p", { class: "card" }, t("replaying")));
    const response = await api.fetch(`${path}/replay`, { method: "POST", signal });
    result.replaceChildren(replayed(await response.json()));
  };
  const makeCase = (verdict) => async () => {
    result.replaceChildren(el("p", { class: "card" }, t("trying")));
    result.scrollIntoView({ block: "nearest" });
    // The gateway runs the case to its end, so the file is saved even if the operator has gone to another page.
    const response = await api.fetch(`${path}/case?reply=${verdict}`, { method: "POST", signal: new AbortController().signal });
    const outcome = await response.json();
    if (!api.operator) return;
    api.save(new Blob([outcome.file], { type: "application/yaml" }), `trace-${head.trace_id.slice(0, 12)}.yaml`);
    result.replaceChildren(tried(outcome));
    result.scrollIntoView({ block: "nearest" });
  };
  const link = (id, label) => el("a", { class: "button", href: address({ id }) }, t(label));
  return el(
    "div",
    { class: "row" },
    head.follows && link(head.follows, "follows"),
    head.number > 1 && link(`${head.conversation_id}-t${head.number - 1}`, "earlier"),
    head.number > 0 && !head.withheld && [action("replay", replay), action("caseWrong", makeCase("wrong")), action("caseRight", makeCase("right"))],
  );
}

const whyNot = (error) => (error.code === "replay_running" ? el("p", { class: "alert", role: "alert" }, t("oneAtATime")) : failure(error));

function tried({ not_run: why, reproduces, reply, failures }) {
  const run = [
    el("p", reproduces ? {} : { class: "alert" }, t(reproduces ? "reproduces" : "doesNotReproduce", { reply: reply || t("nothing") })),
    el("p", {}, t(failures.length ? "caseFails" : "casePasses")),
    failures.length > 0 && el("ul", { lang: "en" }, failures.map((text) => el("li", {}, text))),
  ];
  return el(
    "section",
    { class: "card replay" },
    el("h3", {}, t("evalCase")),
    why ? el("p", { class: "alert" }, t("notRun", { why })) : run,
    el("p", { class: "note" }, t("caseNote")),
  );
}

function replayed({ impossible, departures, unrecorded }) {
  if (impossible) return el("p", { class: "alert" }, t("impossible", { why: impossible }));
  const row = ({ what, where, recorded, replayed: today }) =>
    el("tr", {}, el("th", { scope: "row" }, `${t(`in_${what}`)} ${where}`), [recorded, today].map((text) => el("td", {}, text || t("nothing"))));
  const headings = ["departs", "recorded", "today"].map((name) => el("th", { scope: "col" }, t(name)));
  return el(
    "section",
    { class: "card replay" },
    el("h3", {}, t("replay")),
    departures.length > 0 && el("table", {}, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, departures.map(row))),
    unrecorded.map((call) => el("p", { class: "alert" }, t("unrecorded", { call }))),
    !departures.length && !unrecorded.length && el("p", {}, t("same")),
    el("p", { class: "note" }, t("replayNote")),
  );
}
