// Signing in: with an operator's token, or as one of the demo's two operators.

import { el, setText } from "../shared/dom.js";
import { api } from "./api.js";
import { explain } from "./states.js";
import { translator } from "./text.js";

const t = translator("signIn");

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
      el("button", { class: "button", type: "button", onclick: () => attempt(api.signInToDemo("demo-colleague")) }, t("demoColleague")),
      el("p", { class: "note" }, t("demoNote")),
      el("hr"),
    ],
    el("label", { class: "field" }, t("token"), input),
    el("p", { id: "token-how", class: "note" }, t("how"), " ", el("code", {}, "switchdesk token NAME --role operator")),
    problem,
    el("button", { class: demo ? "button" : "button primary", type: "submit" }, t("submit")),
  );
}
