// A trace's spans as bars on one time axis, beside the details of the one that is picked.

import { el } from "../../shared/dom.js";
import { parsed } from "./findings.js";
import { duration, t } from "./format.js";

const TONES = { refused: "warn", error: "bad" };

/** `pick(step)` shows one's details. Arrow keys move through them. */
export function waterfall(steps) {
  const root = steps.find((step) => step.span.kind === "turn")?.span ?? steps[0].span;
  const details = el("section", { class: "card span-details", tabindex: "-1", "aria-labelledby": "span-title" });
  const buttons = steps.map((step) => bar(step, root, () => pick(step, { reveal: true })));

  function pick(step, { reveal = false } = {}) {
    buttons.forEach((button, index) => {
      button.ariaCurrent = steps[index] === step ? "true" : null;
      button.tabIndex = steps[index] === step ? 0 : -1;
    });
    details.replaceChildren(...described(step, root));
    if (reveal) details.firstChild.scrollIntoView({ block: "nearest" });
  }

  function onkeydown(event) {
    const at = buttons.indexOf(document.activeElement);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: steps.length - 1 }[event.key];
    if (!steps[to]) return;
    event.preventDefault();
    pick(steps[to]);
    buttons[to].focus();
  }

  const bars = el("section", { class: "card spans" }, el("h3", {}, t("waterfall")), el("ol", { onkeydown }, buttons.map((button) => el("li", {}, button))));
  return { node: el("div", { class: "trace-panes" }, bars, details), pick };
}

function bar({ span, task, depth, lookup }, root, onclick) {
  const share = (seconds) => `${Math.min(Math.max(seconds / (root.seconds || 1), 0), 1) * 100}%`;
  const late = lookup && span.start > root.start + root.seconds;
  const fill = el("span", { class: `fill ${task ? "remote" : ""} ${TONES[span.status] ?? ""}` });
  Object.assign(fill.style, { marginLeft: share(span.start - root.start), width: share(span.seconds) });
  const name = el(
    "span",
    { class: "span-name" },
    el("span", { class: "note" }, lookup && span.kind === "request" ? t("lookup") : t(`kind_${span.kind}`)),
    " ",
    span.kind !== "route" && span.name,
    " ",
    statusBadge(span),
  );
  name.style.paddingLeft = `${Math.min(depth, 6) * 0.7}rem`;
  const track = late ? el("span", { class: "note" }, t("afterwards")) : el("span", { class: "track" }, fill);
  return el("button", { type: "button", onclick }, name, track, el("span", { class: "number note" }, duration(span.seconds)));
}

const statusBadge = ({ status, attributes }) =>
  status !== "ok" && el("span", { class: `badge ${TONES[status]}` }, String(attributes.http_status ?? t(status === "error" ? "failed" : status)));

export const facts = (pairs) =>
  el("dl", { class: "trace-facts" }, pairs.filter(Boolean).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))));

function described({ span, task }, root) {
  const process = task ? `${task.name} ${task.attributes.replica ?? ""}` : t("coordinator");
  const notes = Object.entries(span.attributes).map(([name, value]) => [name, String(value)]);
  const block = (name, content) => span[name] && [el("h4", {}, t(name)), content];
  return [
    el("h3", { id: "span-title" }, t(`kind_${span.kind}`), " ", span.kind !== "route" && span.name, " ", statusBadge(span)),
    facts([[t("process"), process], [t("began"), `+${duration(Math.max(span.start - root.start, 0))}`], [t("took"), duration(span.seconds)], ...notes]),
    block("error", code(span.error)),
    block("input", span.kind === "model" ? prompt(span.input) : pretty(span.input)),
    block("output", pretty(span.output)),
  ].flat(2).filter(Boolean);
}

const code = (text) => el("pre", { tabindex: "0" }, text);

const pretty = (text) => code(JSON.stringify(parsed(text), null, 2) ?? text);

/** A prompt reads best as its messages. */
function prompt(text) {
  const messages = parsed(text);
  if (!Array.isArray(messages)) return pretty(text);
  return messages.flatMap((message) => {
    const calls = (message?.tool_calls ?? []).map((call) => `${call.function?.name}(${call.function?.arguments})`);
    return [el("p", { class: "note" }, String(message?.role)), code([message?.content, ...calls].filter(Boolean).join("\n"))];
  });
}
