// What is running, and the messages that it could not read.

import { el } from "../dom.js";
import { formatTime } from "../language.js";
import { api } from "./api.js";
import { table } from "./chart.js";
import { count, share } from "./numbers.js";
import { words } from "./words.js";

const TONES = { serving: "good", draining: "warn", down: "bad" };
const t = words({
  fleet: ["Replicas and backlog", "副本与积压"],
  service: ["Service", "服务"],
  state: ["State", "状态"],
  traffic: ["Traffic", "流量"],
  replicas: ["Replicas", "副本数"],
  busy: ["Busy", "占用"],
  backlog: ["Backlog", "积压"],
  serving: ["Serving", "服务中"],
  draining: ["Draining", "正在退出"],
  down: ["Down", "已停止"],
  letters: ["Dead letters", "死信"],
  none: ["No message has broken the wire contract in the last seven days.", "最近七天没有违反消息格式的消息。"],
  total: [
    "{count} kept. A request that is sent again only reads, uses no model, and its answer does not reach the customer.",
    "共 {count} 条。重发的请求只读、不调用模型，其答复也不会发给顾客。",
  ],
  message: ["Message", "消息"],
  time: ["Time", "时间"],
  reason: ["Reason", "原因"],
  actions: ["Actions", "操作"],
  trace: ["Trace", "追踪"],
  resend: ["Send again", "重发"],
  discard: ["Discard", "丢弃"],
  discarded: ["Discarded.", "已丢弃。"],
  sure: ["Discard this dead letter for good?", "确定永久丢弃这条死信吗？"],
  older: ["Older", "更早"],
  newest: ["Back to the latest", "回到最新"],
  write: ["A write is never sent again from here.", "写操作不会从这里重发。"],
  stale: ["Nothing waits for it any more.", "已没有任何一方在等待它。"],
  unreadable: ["It cannot be read, so it is not known to be harmless.", "内容无法读取，不能确定重发是否安全。"],
  foreign: ["It names another specialist's queue.", "它指向其他专员的队列。"],
  woken: ["Sent. A coordinator will take any turn still waiting in that conversation.", "已重发。协调器会处理该会话中仍在等待的轮次。"],
  answered: [
    "The specialist can read it now, and answered “{status}”. Nothing was written, and the customer was not told.",
    "专员现在能读取它，答复为“{status}”。没有写入任何内容，也没有通知顾客。",
  ],
  rejected: ["It was refused again. The new dead letter has the reason.", "再次被拒绝，原因见新的死信。"],
  unanswered: ["Sent, but no readable answer came. The dead letter is kept.", "已重发，但没有收到可读的答复。死信已保留。"],
});

export const fleetPanel = (signal) => ({
  title: t("fleet"),
  read: () => api.json("/v1/operator/fleet", { signal }),
  draw({ specialists, coordinators, waiting_turns }) {
    const sum = (replicas, field) => replicas.reduce((total, replica) => total + replica[field], 0);
    const row = (name, { version, state, traffic, replicas, backlog }) => [
      [name, " ", el("span", { class: "note" }, version)],
      el("span", { class: `badge ${TONES[state]}` }, t(state)),
      share(traffic == null ? null : traffic / 100),
      count(replicas.length),
      `${count(sum(replicas, "busy"))} / ${count(sum(replicas, "slots"))}`,
      count(backlog),
    ];
    const state = !coordinators.length ? "down" : sum(coordinators, "slots") ? "serving" : "draining";
    const releases = [...new Set(coordinators.map(({ release }) => release))].join(", ");
    return table(
      t("fleet"),
      ["service", "state", "traffic", "replicas", "busy", "backlog"].map((head) => t(head)),
      [
        row("coordinator", { version: releases, state, replicas: coordinators, backlog: waiting_turns }),
        ...specialists.flatMap(({ name, versions }) => versions.map((version) => row(name, version))),
      ],
      2,
    );
  },
});

export function deadLettersPanel(signal) {
  const path = "/v1/operator/dead-letters";
  const button = (name, onclick) => el("button", { class: "button small", type: "button", onclick }, t(name));
  let before = null;

  function row(letter, act) {
    const resend = async () => {
      const { result, status } = await api.json(`${path}/${letter.id}/resend`, { method: "POST" });
      return t(result, { status });
    };
    const discard = () => api.json(`${path}/${letter.id}`, { method: "DELETE" }).then(() => t("discarded"));
    return [
      formatTime(letter.at),
      [el("code", {}, letter.subject), el("p", { class: "note" }, [letter.type, letter.reported_by].filter(Boolean).join(" · "))],
      [letter.reason, " ", letter.trace_id && el("a", { href: `#traces?id=${letter.trace_id}` }, t("trace"))],
      el(
        "div",
        { class: "row" },
        !letter.hindrance && button("resend", () => act(resend)),
        button("discard", () => confirm(t("sure")) && act(discard)),
        letter.hindrance && el("span", { class: "note" }, t(letter.hindrance)),
      ),
    ];
  }

  return {
    title: t("letters"),
    wide: true,
    read: async () => ({ from: before, ...(await api.json(before ? `${path}?before=${before}` : path, { signal })) }),
    draw(page, { act, refresh }) {
      if (!page.total) return el("p", { class: "empty" }, t("none"));
      const turnTo = (place) => () => {
        before = place;
        refresh();
      };
      const heads = ["time", "message", "reason", "actions"].map((head) => t(head));
      return [
        el("div", { class: "letters" }, table(t("letters"), heads, page.letters.map((letter) => row(letter, act)), Infinity)),
        el(
          "div",
          { class: "row spread" },
          el("p", { class: "note" }, t("total", { count: count(page.total) })),
          el("div", { class: "row" }, page.from && button("newest", turnTo(null)), page.next && button("older", turnTo(page.next))),
        ),
      ];
    },
  };
}
