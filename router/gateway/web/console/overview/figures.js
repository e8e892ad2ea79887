// The overview's totals, charts and weekly report.

import { el } from "../../shared/dom.js";
import { language, tagFor } from "../../shared/language.js";
import { api } from "../api.js";
import { translator } from "../text.js";
import { chart, table } from "./chart.js";
import { cost, count, duration, moment, ratio, share } from "./numbers.js";

const t = translator("figures");

const conversations = (figures) => figures.resolved + figures.handed_off + figures.unresolved;
const failed = (figures) => figures.outcomes.failed ?? 0;
const toTrace = (id, ...content) => el("a", { href: `#traces?${new URLSearchParams({ id })}` }, content);
const card = (title, ...content) => el("section", { class: "card panel" }, el("h3", {}, title), content);
const note = (text) => el("p", { class: "note" }, text);
const empty = (text) => el("p", { class: "empty" }, text);

function when(start, timeZone, step) {
  const options = { day: { month: "short", day: "numeric" }, week: { dateStyle: "medium" } }[step] ?? { weekday: "short", hour: "numeric", minute: "2-digit" };
  return new Date(start).toLocaleString(tagFor(language), { ...options, timeZone });
}

function tiles(whole) {
  const tile = (name, value, detail) => el("div", { class: "card" }, el("dt", {}, t(name)), el("dd", { class: "value" }, value), el("dd", { class: "note" }, detail));
  const part = (name, of, some, all) => tile(name, share(ratio(some, all)), t(of, { part: count(some), whole: count(all) }));
  return el(
    "dl",
    { class: "tiles" },
    tile("turns", count(whole.turns), t("failedTurns", { count: count(failed(whole)) })),
    part("resolved", "ofConversations", whole.resolved, conversations(whole)),
    part("handedOff", "ofConversations", whole.handed_off, conversations(whole)),
    tile("median", duration(whole.p50), t("tail", { p95: duration(whole.p95) })),
    tile("costPerTurn", cost(whole.cost_per_turn), t("inAll", { cost: cost(whole.cost) })),
    tile("withoutModel", share(ratio(whole.no_model, whole.turns)), t("modelCalls", { count: count(whole.model_calls) })),
    part("ratedUp", "ofRatings", whole.up, whole.up + whole.down),
  );
}

function charts({ periods, time_zone: zone, step }) {
  const labels = periods.map(({ start }) => when(start, zone, step));
  const of = (name, tone, value) => ({ name: t(name), tone, values: periods.map(value) });
  const counted = (title, ...series) => chart({ title: t(title), kind: "bars", labels, series, format: count, least: 2 });
  const measured = (title, format, least, ...series) => chart({ title: t(title), kind: "lines", labels, series, format, least });
  return [
    counted("turns", of("served", "tone-main", (p) => p.turns - failed(p)), of("failed", "tone-bad", failed)),
    counted(
      "conversations",
      of("resolved", "tone-main", (p) => p.resolved),
      of("handedOff", "tone-warn", (p) => p.handed_off),
      of("unresolved", "tone-quiet", (p) => p.unresolved),
    ),
    measured("latency", duration, 0, of("p50", "tone-main", (p) => p.p50), of("p95", "tone-warn", (p) => p.p95), of("p99", "tone-bad", (p) => p.p99)),
    measured("costPerTurn", cost, 0, of("costPerTurn", "tone-main", (p) => p.cost_per_turn && Number(p.cost_per_turn))),
    measured("noModel", share, 1, of("withoutModel", "tone-main", (p) => ratio(p.no_model, p.turns))),
    counted("ratings", of("up", "tone-main", (p) => p.up), of("down", "tone-bad", (p) => p.down)),
  ];
}

function shares(title, kind, rows, explanation) {
  if (!rows.length) return card(t(title), empty(t("noCalls")));
  const most = Math.max(...rows.map((row) => Number(row.cost_per_turn)));
  const bar = (row) => most > 0 && el("meter", { value: Number(row.cost_per_turn) / most, "aria-hidden": "true" });
  return card(
    t(title),
    table(
      t(title),
      [kind, "calls", "tokens", "cost", "costPerTurn"].map((head) => t(head)),
      rows.map((row) => [row.name, count(row.model_calls), count(row.tokens), cost(row.cost), [cost(row.cost_per_turn), bar(row)]]),
    ),
    note(t(most > 0 ? explanation : "unpriced")),
  );
}

function loops(found) {
  if (!found.length) return card(t("loops"), empty(t("noLoops")));
  const rows = found.map((loop) => [el("code", {}, loop.tools.join(" → ")), count(loop.times), toTrace(loop.trace_id, t("trace"))]);
  return card(t("loops"), table(t("loops"), [t("tools"), t("times"), t("example")], rows), note(t("loopsNote")));
}

function ratedDown(turns, zone) {
  const items = turns.map((turn) => el("li", {}, toTrace(turn.trace_id, moment(turn.at, zone), " ", el("code", {}, turn.trace_id.slice(0, 8)))));
  const all = el("p", {}, el("a", { href: "#traces?rating=down" }, t("allDown")));
  return card(t("ratedDown"), items.length ? el("ul", { class: "links" }, items) : empty(t("noneDown")), all);
}

export const drawFigures = (overview) => [
  tiles(overview.whole),
  note(t("meaning", { zone: overview.time_zone })),
  el("div", { class: "charts" }, charts(overview)),
  el(
    "div",
    { class: "pairs" },
    shares("byTier", "tier", overview.tiers, "overAll"),
    shares("bySpecialist", "specialist", overview.specialists, "overOwn"),
    loops(overview.loops),
    ratedDown(overview.rated_down, overview.time_zone),
  ),
];

export const reportPanel = (signal) => ({
  title: t("report"),
  read: () => api.json("/v1/operator/report", { signal }),
  draw({ weeks, time_zone: zone }, { act }) {
    if (!weeks.length) return empty(t("noWeeks"));
    const heads = ["week", "turns", "conversations", "resolved", "handedOff", "ratedUp", "withoutModel", "p95", "cost", "costPerTurn", "perResolved"];
    const row = (week) => [
      [when(week.start, zone, "week"), " ", !week.complete && el("span", { class: "badge" }, t("partial"))],
      count(week.turns),
      count(conversations(week)),
      share(ratio(week.resolved, conversations(week))),
      share(ratio(week.handed_off, conversations(week))),
      share(ratio(week.up, week.up + week.down)),
      share(ratio(week.no_model, week.turns)),
      duration(week.p95),
      ...[week.cost, week.cost_per_turn, week.cost_per_resolved].map(cost),
    ];
    const download = () => act(() => api.download("/v1/operator/report.csv?weeks=53", "weekly-report.csv", { signal }).then(() => ""));
    return [
      table(t("report"), heads.map((head) => t(head)), weeks.map(row)),
      el("div", { class: "row spread" }, note(t("reportNote")), el("button", { class: "button small", type: "button", onclick: download }, t("csv"))),
    ];
  },
});
