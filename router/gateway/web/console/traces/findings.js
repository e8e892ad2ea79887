// Reading a trace's spans: their order, and what an operator should look at first.

import { language } from "../../shared/language.js";
import { t } from "./format.js";

/** Undefined for a text that is empty or was cut short. */
export function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Each span under its parent, with its depth, its specialist's span, and whether it is part of a lookup. */
export function outline(spans) {
  const ids = new Set(spans.map((span) => span.id));
  const left = new Set([...spans].sort((one, other) => one.start - other.start));
  const steps = [];
  const visit = (span, above) => {
    if (!left.delete(span)) return;
    const task = span.kind === "task" ? span : above?.task;
    const step = { span, task, depth: above ? above.depth + 1 : 0, lookup: above?.lookup || span.attributes.type === "lookup" };
    steps.push(step);
    for (const child of [...left]) if (child.parent === span.id) visit(child, step);
  };
  for (const span of [...left]) if (!ids.has(span.parent)) visit(span, null);
  return steps;
}

/** `{step, tone, text}`, in the order that it happened. */
export const findings = (steps) =>
  steps.flatMap((step) => [...about(step)].map(([tone, text]) => ({ step, tone, text })));

function* about({ span, task, lookup }) {
  const notes = span.attributes;
  const output = parsed(span.output);
  const name = (task && task !== span ? `${task.name}.${span.name}` : span.name) + (lookup ? ` (${t("lookup")})` : "");
  if (notes.pinned) yield ["warn", t("pinned", { level: notes.pinned })];
  if (notes.descended) yield ["warn", t("descended", { level: notes.descended })];
  if (notes.budget_spent) yield ["warn", t("budgetSpent", { name: notes.budget_spent })];
  if (notes.taken_over) yield ["warn", t("takenOver")];
  if (notes.read_only) yield ["warn", t("readOnly")];
  if (notes.switched_off) yield ["warn", t("switchedOff", { names: notes.switched_off })];
  if (span.kind === "route") for (const reason of output?.steps ?? []) yield routed(reason);
  if (lookup && span.status !== "error") return;
  if (notes.http_status) yield ["bad", `${t("gotStatus", { name, status: notes.http_status })} ${notes.code ?? ""}`.trim()];
  else if (span.status === "error") yield ["bad", t("spanFailed", { name, why: span.error.trim().split("\n").at(-1).replace(/^router\.[\w.]+: /, "") })];
  else if (span.status === "refused") yield ["warn", t("spanRefused", { name, why: output?.[language] || output?.en || "…" })];
  if (notes.attempts > 1) yield ["warn", t("retried", { name, count: notes.attempts })];
  if (notes.attempt > 1) yield ["warn", t("rerun", { count: notes.attempt })];
  if (notes.approved === false) yield ["warn", t("objected")];
  if (notes.followed === false) yield ["warn", t("notFollowed")];
  if (span.kind === "request" && output?.level) yield ["warn", t("lowered", { name, level: output.level })];
}

function routed({ step, stage, routes, intents, confidence, ranked, lesson }) {
  const sure = ranked ? t("confidence", { percent: Math.round(confidence * 100), best: ranked[0].split(".")[0] }) : "";
  if (stage === "unsure") return ["warn", t("unsure") + sure];
  const how = t(`by_${stage}`, { lesson });
  const label = routes.join(", ") + (intents.length ? `: ${intents.join(", ")}` : "");
  return ["", (label ? t("routed", { label, how }) : t("answeredItself", { label: t(step), how })) + sure];
}
