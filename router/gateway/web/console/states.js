// What every page shows while it waits, and when it fails.

import { el } from "../dom.js";
import { words } from "./words.js";

const t = words({
  loading: ["Loading…", "正在加载…"],
  unreachable: ["The desk cannot be reached.", "无法连接客服系统。"],
  refused: ["The desk refused: {detail}", "请求被拒绝：{detail}"],
  failed: ["The desk failed: {detail}", "系统出错：{detail}"],
  retry: ["Try again", "重试"],
});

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
