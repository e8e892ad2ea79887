// A turn's choices: buttons, or tick boxes when several may be picked. A pick is sent as its label.

import { el } from "./dom.js";
import { t, tagFor } from "./language.js";

/** A fieldset, so that setting `disabled` retires all of it. */
export function choicesView(turn, send) {
  const lang = tagFor(turn.language);
  const labels = turn.choices.map((choice) => choice.label);
  return el(
    "fieldset",
    { class: turn.many ? "choices many" : "choices", "aria-label": t("choices") },
    turn.many ? tickBoxes(labels, lang, send) : buttons(labels, lang, send),
  );
}

function buttons(labels, lang, send) {
  return labels.map((label) => el("button", { type: "button", class: "button choice", lang, onclick: () => send(label) }, label));
}

function tickBoxes(labels, lang, send) {
  const ticked = () => labels.filter((_, index) => boxes[index].checked);
  const done = el(
    "button",
    { type: "button", class: "button primary", disabled: true, onclick: () => send(ticked().join("\n")) },
    t("continue"),
  );
  const boxes = labels.map(() => el("input", { type: "checkbox", onchange: () => (done.disabled = !ticked().length) }));
  return [
    el("p", { class: "note" }, t("chooseMany")),
    labels.map((label, index) => el("label", { class: "button choice", lang }, boxes[index], label)),
    done,
  ];
}
