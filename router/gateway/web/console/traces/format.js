// How the traces page writes times, outcomes and addresses.

import { el } from "../../shared/dom.js";
import { language, tagFor } from "../../shared/language.js";
import { translator } from "../text.js";

export const t = translator("traces");

const TONES = { answered: "good", done: "good", asked: "", proposed: "", refused: "warn", handoff: "warn", out_of_scope: "warn", failed: "bad" };

export const OUTCOMES = Object.keys(TONES);

export const outcomeBadge = (outcome) => el("span", { class: `badge ${TONES[outcome]}` }, t(outcome));

export const duration = (seconds) =>
  seconds < 1 ? `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms` : `${seconds.toFixed(2)} s`;

export const moment = (at) =>
  new Date(at * 1000).toLocaleString(tagFor(language), { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", second: "2-digit" });

export const address = (params) => `#traces?${new URLSearchParams(params)}`;
