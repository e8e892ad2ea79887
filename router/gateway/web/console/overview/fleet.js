// What is running, and the messages that it could not read.

import { el } from "../../shared/dom.js";
import { api } from "../api.js";
import { translator } from "../text.js";
import { table } from "./chart.js";
import { count, moment, share } from "./numbers.js";

const TONES = { serving: "good", draining: "warn", down: "bad" };
const t = translator("fleet");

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

export function deadLettersPanel(signal, { zone }) {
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
      moment(letter.at, zone()),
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
