// Signing in: with an operator's token, or as the demo's operator.

import { el, setText } from "../dom.js";
import { api } from "./api.js";
import { explain } from "./states.js";
import { words } from "./words.js";

const t = words({
  title: ["Sign in to the console", "登录控制台"],
  token: ["Operator token", "客服人员令牌"],
  how: ["Your shop's sign-in issues one, and so does this command:", "令牌由商店的登录系统签发，也可用以下命令生成："],
  submit: ["Sign in", "登录"],
  demo: ["Continue as the demo operator", "以演示客服身份进入"],
  demoNote: ["Only in the demo, and only on this machine.", "仅限演示模式，且仅限本机。"],
  expired: ["Your token has expired. Sign in again.", "令牌已过期，请重新登录。"],
  401: ["That token is not valid, or has expired.", "令牌无效或已过期。"],
  403: ["That token does not have the operator role.", "该令牌没有客服人员（operator）角色。"],
});

const why = (error) => (error === "expired" ? t(error) : [401, 403].includes(error.status) ? t(error.status) : explain(error));

/** `cause` is "expired", or the error of an earlier try. */
export function signInForm({ demo, cause, onSignedIn }) {
  const input = el("input", { id: "token", type: "password", autocomplete: "off", required: true, "aria-describedby": "token-how token-error" });
  const problem = el("p", { id: "token-error", class: "error", role: "alert" }, cause && why(cause));
  const attempt = (signingIn) => signingIn.then(onSignedIn, (error) => setText(problem, why(error)));
  const submit = (event) => {
    event.preventDefault();
    attempt(api.signIn(input.value.trim().replace(/^Bearer\s+/i, "")));
  };
  return el(
    "form",
    { class: "card sign-in", onsubmit: submit },
    el("h2", {}, t("title")),
    demo && [
      el("button", { class: "button primary", type: "button", onclick: () => attempt(api.signInToDemo()) }, t("demo")),
      el("p", { class: "note" }, t("demoNote")),
      el("hr"),
    ],
    el("label", { class: "field" }, t("token"), input),
    el("p", { id: "token-how", class: "note" }, t("how"), " ", el("code", {}, "switchdesk token NAME --role operator")),
    problem,
    el("button", { class: demo ? "button" : "button primary", type: "submit" }, t("submit")),
  );
}
