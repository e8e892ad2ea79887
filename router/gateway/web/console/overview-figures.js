// The overview's totals, charts and weekly report.

import { el } from "../dom.js";
import { formatTime, language, tagFor } from "../language.js";
import { api } from "./api.js";
import { chart, table } from "./chart.js";
import { cost, count, duration, ratio, share } from "./numbers.js";
import { words } from "./words.js";

const t = words({
  turns: ["Turns", "轮次"],
  failedTurns: ["{count} failed", "{count} 轮失败"],
  served: ["Served", "已处理"],
  failed: ["Failed", "失败"],
  conversations: ["Conversations", "会话"],
  resolved: ["Resolved", "已解决"],
  handedOff: ["Handed off", "转人工"],
  unresolved: ["Unresolved", "未解决"],
  ofConversations: ["{part} of {whole} conversations", "{whole} 个会话中有 {part} 个"],
  meaning: [
    "Resolved: never handed off, and the last request was answered or carried out. That is the desk's own view; ratings are the customers'. Times are in {zone}.",
    "“已解决”指从未转人工，且最后一个请求已答复或已办理。这是系统自己的判断，顾客的看法请看评价。时区：{zone}。",
  ],
  latency: ["Latency", "响应时间"],
  median: ["Median latency", "响应时间中位数"],
  tail: ["95% within {p95}", "95% 在 {p95}内"],
  noModel: ["Turns with no model call", "未调用模型的轮次"],
  modelCalls: ["{count} model calls", "共调用模型 {count} 次"],
  costPerTurn: ["Cost per turn", "每轮成本"],
  inAll: ["{cost} in all", "合计 {cost}"],
  ratings: ["Ratings", "评价"],
  ratedUp: ["Rated helpful", "好评率"],
  ofRatings: ["{part} of {whole} ratings", "{whole} 条评价中有 {part} 条"],
  up: ["Helpful", "有帮助"],
  down: ["Not helpful", "没帮助"],
  ratedDown: ["Latest replies rated not helpful", "最近的差评回复"],
  noneDown: ["None in this period.", "此时段没有差评。"],
  byTier: ["Cost by model tier", "各模型档位的成本"],
  bySpecialist: ["Cost by specialist", "各专员的成本"],
  tier: ["Tier", "档位"],
  specialist: ["Specialist", "专员"],
  calls: ["Calls", "调用次数"],
  tokens: ["Tokens", "Token 数"],
  cost: ["Cost", "成本"],
  noCalls: ["No model was called in this period.", "此时段没有调用模型。"],
  unpriced: ["These models have no entry in [prices], so they count as free.", "这些模型未在 [prices] 中定价，因此成本记为零。"],
  overAll: ["Spread over all turns, in the currency of [prices].", "按全部轮次平摊，币种同 [prices]。"],
  overOwn: ["Spread over each specialist's own turns; the coordinator's, over all.", "按各专员自己的轮次平摊；协调器按全部轮次平摊。"],
  loops: ["Candidates for skills", "可做成技能的工具序列"],
  loopsNote: ["The agent loop keeps calling these tools in this order. A skill would do it with no model.", "智能体循环反复按此顺序调用工具。做成技能后无需调用模型。"],
  noLoops: ["The agent loop has repeated no sequence three times.", "智能体循环没有重复三次以上的序列。"],
  tools: ["Tools", "工具"],
  times: ["Times", "次数"],
  example: ["Example", "示例"],
  trace: ["Trace", "追踪"],
  report: ["Weekly cost and success", "每周成本与成效"],
  week: ["Week of", "周起始日"],
  partial: ["partial", "不完整"],
  perResolved: ["Cost per resolved", "每次解决成本"],
  withoutModel: ["No model", "未用模型"],
  csv: ["Download CSV", "下载 CSV"],
  noWeeks: ["No turn has been recorded yet.", "还没有任何轮次记录。"],
  reportNote: ["It goes back as far as traces are kept.", "报表范围以追踪的保留期为限。"],
});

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

function ratedDown(turns) {
  const items = turns.map((turn) => el("li", {}, toTrace(turn.trace_id, formatTime(turn.at), " ", el("code", {}, turn.trace_id.slice(0, 8)))));
  return card(t("ratedDown"), items.length ? el("ul", { class: "links" }, items) : empty(t("noneDown")));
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
    ratedDown(overview.rated_down),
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
