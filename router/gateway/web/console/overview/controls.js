// The level and the tool switches.

import { el } from "../../shared/dom.js";
import { api } from "../api.js";
import { translator } from "../text.js";
import { table } from "./chart.js";
import { cost, count, moment } from "./numbers.js";

const LEVELS = ["agent", "single_step", "rules", "human"];
const t = translator("controls");

export function levelPanel(signal, { zone }) {
  let chosen = null; // a level that is picked and not yet applied
  return {
    title: t("level"),
    read: () => Promise.all(["level", "spend"].map((name) => api.json(`/v1/operator/${name}`, { signal }))),
    draw([desk, { day }], { act }) {
      const change = (path, method, body) => act(async () => t("applied", { level: t((await api.json(path, { method, body })).level) }));
      const option = (level) => el("option", { value: level, selected: level === (chosen ?? desk.pinned) }, t(level));
      const pin = el("select", { onchange: () => (chosen = pin.value) }, el("option", { value: "" }, t("automatic")), LEVELS.slice(LEVELS.indexOf(desk.top)).map(option));
      const submit = (event) => {
        event.preventDefault();
        chosen = null;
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
          desk.since && el("span", { class: "note" }, t("since", { time: moment(desk.since, zone()) })),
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
  };
}

export function switchesPanel(signal, { warning }) {
  const asked = new Map(); // the positions that the desk has not yet confirmed
  return {
    title: t("switches"),
    wide: true,
    queues: true,
    read: () => api.json("/v1/operator/switches", { signal }),
    draw({ switches: { writes, ...tools } }, { act }) {
      warning.replaceChildren(...(writes ? [] : [el("p", { class: "alert" }, t("writesOff"))]));
      function toggle(name, on, label) {
        // The switch moves only once the desk has said that it has.
        const flip = async (event) => {
          event.preventDefault();
          const body = { on: !(asked.get(name)?.on ?? on) };
          asked.set(name, body);
          await act(async () => {
            await api.json(`/v1/operator/switches/${encodeURIComponent(name)}`, { method: "PUT", body });
            return name === "writes" ? t(body.on ? "writesOn" : "writesOff") : t(body.on ? "on" : "off", { name });
          });
          if (asked.get(name) === body) asked.delete(name);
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
  };
}
