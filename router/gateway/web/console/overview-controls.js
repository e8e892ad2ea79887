// The level and the tool switches.

import { el } from "../dom.js";
import { formatTime } from "../language.js";
import { api } from "./api.js";
import { table } from "./chart.js";
import { cost, count } from "./numbers.js";
import { words } from "./words.js";

const LEVELS = ["agent", "single_step", "rules", "human"];
const t = words({
  level: ["Level", "服务级别"],
  agent: ["Agent: the full loop", "智能体：完整循环"],
  single_step: ["Single step: one model call", "单步：一次模型调用"],
  rules: ["Rules: skills, with no model", "规则：仅技能，不用模型"],
  human: ["Human: every request goes to staff", "人工：全部转给客服人员"],
  automatic: ["Automatic", "自动"],
  pinned: ["Pinned", "已固定"],
  lowered: ["Lowered: {cause}", "已降级：{cause}"],
  since: ["since {time}", "自 {time} 起"],
  noModel: ["This desk has no model, so rules is its top level.", "未配置模型，“规则”即最高级别。"],
  pin: ["Pin the level", "固定级别"],
  apply: ["Apply", "应用"],
  applied: ["From the next turn: {level}.", "自下一轮起：{level}。"],
  recover: ["Recover now", "立即恢复"],
  signal: ["Signal", "信号"],
  customers: ["Customers", "顾客数"],
  bad: ["Went badly", "异常数"],
  model_failures: ["Model failures", "模型失败"],
  model_latency: ["Slow model", "模型缓慢"],
  tool_failures: ["Tool failures", "工具失败"],
  ratings: ["Ratings", "评价"],
  spent: ["Today's budget: {percent}% used, {tokens} tokens, cost {cost}.", "今日预算已用 {percent}%：{tokens} 个 token，成本 {cost}。"],
  exhausted: ["Today's budget is spent, so no model is called until tomorrow.", "今日预算已用完，明天之前不再调用模型。"],
  switches: ["Tool switches", "工具开关"],
  writes: ["All writes", "全部写操作"],
  on: ["{name} is on.", "已开启：{name}。"],
  off: ["{name} is off.", "已关闭：{name}。"],
  writesOn: ["Writes are on.", "已开启全部写操作。"],
  writesOff: ["Writes are off. Lookups go on.", "已关闭全部写操作，查询不受影响。"],
});

export const levelPanel = (signal) => ({
  title: t("level"),
  read: () => Promise.all(["level", "spend"].map((name) => api.json(`/v1/operator/${name}`, { signal }))),
  draw([desk, { day }], { act }) {
    const change = (path, method, body) => act(async () => t("applied", { level: t((await api.json(path, { method, body })).level) }));
    const option = (level) => el("option", { value: level, selected: level === desk.pinned }, t(level));
    const pin = el("select", {}, el("option", { value: "" }, t("automatic")), LEVELS.slice(LEVELS.indexOf(desk.top)).map(option));
    const submit = (event) => {
      event.preventDefault();
      change("/v1/operator/level", "PUT", { pinned: pin.value || null });
    };
    const state = desk.pinned ? t("pinned") : desk.cause ? t("lowered", { cause: t(desk.cause) }) : t("automatic");
    const signals = Object.entries(desk.signals).map(([name, tally]) => [t(name), count(tally.customers), count(tally.troubled)]);
    return [
      el(
        "p",
        { class: "row" },
        el("strong", {}, t(desk.level)),
        el("span", { class: desk.pinned || desk.cause ? "badge warn" : "badge good" }, state),
        desk.since && el("span", { class: "note" }, t("since", { time: formatTime(desk.since) })),
      ),
      el(
        "form",
        { class: "filters", onsubmit: submit },
        el("label", { class: "field" }, t("pin"), pin),
        el("button", { class: "button", type: "submit" }, t("apply")),
        desk.cause && el("button", { class: "button", type: "button", onclick: () => change("/v1/operator/level/recover", "POST") }, t("recover")),
      ),
      signals.length > 0 && table(t("signal"), [t("signal"), t("customers"), t("bad")], signals),
      desk.top === "rules"
        ? el("p", { class: "note" }, t("noModel"))
        : day.percent >= 100
          ? el("p", { class: "alert" }, t("exhausted"))
          : el("p", { class: "note" }, t("spent", { percent: day.percent, tokens: count(day.tokens), cost: cost(day.cost) })),
    ];
  },
});

export const switchesPanel = (signal) => ({
  title: t("switches"),
  wide: true,
  read: () => api.json("/v1/operator/switches", { signal }),
  draw({ switches: { writes, ...tools } }, { act }) {
    function toggle(name, on, label) {
      // The switch moves only once the desk has said that it has.
      const flip = (event) => {
        event.preventDefault();
        act(async () => {
          await api.json(`/v1/operator/switches/${encodeURIComponent(name)}`, { method: "PUT", body: { on: !on } });
          return name === "writes" ? t(on ? "writesOff" : "writesOn") : t(on ? "off" : "on", { name });
        });
      };
      return el("label", { class: "switch" }, el("input", { type: "checkbox", role: "switch", checked: on, onclick: flip }), label);
    }
    const owner = (name) => name.split(".")[0];
    const group = (specialist) =>
      el(
        "fieldset",
        {},
        el("legend", {}, specialist),
        Object.keys(tools)
          .filter((name) => owner(name) === specialist)
          .map((name) => toggle(name, tools[name], el("code", {}, name.split(".")[1]))),
      );
    return [
      toggle("writes", writes, el("strong", {}, t("writes"))),
      el("div", { class: "switch-groups" }, [...new Set(Object.keys(tools).map(owner))].map(group)),
    ];
  },
});
