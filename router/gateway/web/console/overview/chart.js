// Bar and line charts in SVG. Colour is never the only key: each has a legend, a readout for the arrow keys, and a table.

import { el, setText, svg } from "../../shared/dom.js";
import { translator } from "../text.js";

const t = translator("chart");

/** A round top for the axis, whose half is round too. */
function ceiling(most, least) {
  const half = Math.max(most, least) / 2 || 1;
  const power = 10 ** Math.floor(Math.log10(half));
  return 2 * power * [1, 2, 3, 4, 5, 6, 8, 10].find((step) => step * power >= half);
}

// Lengths are percentages, so a chart fits any width and its text keeps its size.
const percent = (part) => `${(part * 100).toFixed(3)}%`;

function bars(series, count, top) {
  const below = Array(count).fill(0);
  return series.map(({ tone, values }) =>
    values.map((value, at) => {
      if (!value) return null;
      below[at] += value;
      const box = { x: (at + 0.14) / count, width: 0.72 / count, y: 1 - below[at] / top, height: value / top };
      return svg("rect", { class: `bar ${tone}`, ...Object.fromEntries(Object.entries(box).map(([k, v]) => [k, percent(v)])) });
    }),
  );
}

function lines(series, count, top) {
  const [x, y] = [(at) => percent((at + 0.5) / count), (value) => percent(1 - value / top)];
  return series.map(({ tone, values }, place) =>
    values.map((value, at) => {
      if (value == null) return null;
      const before = values[at - 1];
      const line = before != null && { class: `line ${tone} dash-${place}`, x1: x(at - 1), y1: y(before), x2: x(at), y2: y(value) };
      return [line && svg("line", line), svg("circle", { class: `dot ${tone}`, cx: x(at), cy: y(value), r: 2.5 })];
    }),
  );
}

/** `rows` are lists of cells, whose first heads the row. Columns from `numbersFrom` on are numbers. */
export function table(label, heads, rows, numbersFrom = 1) {
  const kind = (column) => (column >= numbersFrom ? "number" : null);
  const cell = (content, column) => (column ? el("td", { class: kind(column) }, content) : el("th", { scope: "row" }, content));
  return el(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": label },
    el(
      "table",
      {},
      el("thead", {}, el("tr", {}, heads.map((head, column) => el("th", { scope: "col", class: kind(column) }, head)))),
      el("tbody", {}, rows.map((row) => el("tr", {}, row.map(cell)))),
    ),
  );
}

/** Each of `series` is `{name, tone, values}`, with a value or null for each of `labels`. Bars are stacked. */
export function chart({ title, kind, labels, series, format, least = 0 }) {
  const count = labels.length;
  const heading = el("h3", {}, title);
  const present = (value) => (kind === "bars" ? value : value != null);
  if (!series.some(({ values }) => values.some(present))) {
    return el("section", { class: "card chart" }, heading, el("p", { class: "empty" }, t("nothing")));
  }
  const column = (at) => series.map(({ values }) => values[at] ?? 0);
  const heights = labels.map((_, at) => (kind === "bars" ? column(at).reduce((a, b) => a + b) : Math.max(...column(at))));
  const top = ceiling(Math.max(...heights), least);
  const cursor = svg("rect", { class: "cursor", width: percent(1 / count), height: "100%", visibility: "hidden" });
  const readout = el("p", { class: "note readout", "aria-live": "polite" });
  let chosen = count - 1;

  function choose(at) {
    chosen = Math.max(0, Math.min(count - 1, at));
    cursor.setAttribute("x", percent(chosen / count));
    cursor.setAttribute("visibility", "visible");
    setText(readout, [labels[chosen], ...series.map(({ name, values }) => `${name} ${format(values[chosen])}`)].join(" · "));
  }
  function leave() {
    cursor.setAttribute("visibility", "hidden");
    setText(readout, "");
  }
  function point({ clientX, currentTarget }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    choose(Math.floor(((clientX - left) / width) * count));
  }
  function press(event) {
    const next = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: count - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    choose(next);
  }

  const grid = [0, 0.5, 1].map((y) => svg("line", { class: "grid", x2: "100%", y1: percent(y), y2: percent(y) }));
  const listeners = { onpointermove: point, onpointerdown: point, onpointerleave: leave, onkeydown: press, onfocus: () => choose(chosen), onblur: leave };
  return el(
    "section",
    { class: "card chart" },
    el(
      "div",
      { class: "row spread" },
      heading,
      series.length > 1 && el("ul", { class: "legend" }, series.map(({ name, tone }) => el("li", { class: tone }, name))),
    ),
    el(
      "div",
      { class: "plot" },
      el("div", { class: "y-axis", "aria-hidden": "true" }, [top, top / 2, 0].map((value) => el("span", {}, format(value)))),
      el(
        "div",
        { class: "canvas", tabindex: 0, role: "img", "aria-label": t("keys", { title }), ...listeners },
        svg("svg", {}, cursor, grid, (kind === "bars" ? bars : lines)(series, count, top)),
      ),
      el("div", { class: "x-axis", "aria-hidden": "true" }, [labels[0], labels.at(-1)].map((label) => el("span", {}, label))),
    ),
    readout,
    el(
      "details",
      {},
      el("summary", {}, t("table")),
      table(
        title,
        [t("period"), ...series.map(({ name }) => name)],
        labels.map((label, at) => [label, ...series.map(({ values }) => format(values[at]))]),
      ),
    ),
  );
}
