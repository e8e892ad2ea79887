// The overview: how the desk has been doing, and how it stands now.

import { el } from "../../shared/dom.js";
import { api } from "../api.js";
import { translator } from "../text.js";
import { levelPanel, switchesPanel } from "./controls.js";
import { drawFigures, reportPanel } from "./figures.js";
import { deadLettersPanel, fleetPanel } from "./fleet.js";
import { panel } from "./panel.js";

const WINDOWS = ["3h", "24h", "7d", "30d"];
const REFRESH_MS = 10_000;
const t = translator("overview");

export async function show(root, params, signal) {
  let span = WINDOWS.includes(params.get("window")) ? params.get("window") : "24h";
  let zone;
  const warning = el("div", { class: "problem" });
  const figures = panel({ read: () => api.json(`/v1/operator/overview?window=${span}`, { signal }), draw }, signal);
  const [report, ...present] = [reportPanel, levelPanel, fleetPanel, switchesPanel, deadLettersPanel].map((make) => panel(make(signal, { zone: () => zone, warning }), signal));

  function draw(overview) {
    if (zone !== (zone = overview.time_zone)) present.forEach(({ repaint }) => repaint());
    return drawFigures(overview);
  }

  function pick({ target }) {
    span = target.value;
    history.replaceState(null, "", `#overview?window=${span}`);
    figures.refresh();
    report.poll();
  }
  const option = (value) => el("label", {}, el("input", { type: "radio", name: "window", value, checked: value === span, class: "visually-hidden" }), t(value));

  root.append(
    el(
      "div",
      { class: "row spread" },
      el("h2", {}, t("title")),
      el("div", { class: "segments", role: "radiogroup", "aria-label": t("window"), onchange: pick }, WINDOWS.map(option)),
    ),
    warning,
    figures.node,
    report.node,
    el("h2", {}, t("now")),
    el("div", { class: "pairs" }, present.map(({ node }) => node)),
  );
  const timer = setInterval(() => document.hidden || [figures, report, ...present].forEach(({ poll }) => poll()), REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}
