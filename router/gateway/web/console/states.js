// What every page shows while it waits, and when it fails.

import { el } from "../shared/dom.js";
import { translator } from "./text.js";

const t = translator("states");

export const loading = () => el("p", { class: "empty loading", role: "status" }, t("loading"));

export const explain = (error) =>
  error.status ? t(error.status < 500 ? "refused" : "failed", { detail: error.detail }) : t("unreachable");

export const failure = (error, retry) =>
  el(
    "div",
    { class: "alert", role: "alert" },
    el("span", {}, explain(error)),
    retry && el("button", { class: "button", type: "button", onclick: retry }, t("retry")),
  );
