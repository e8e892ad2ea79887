// A turn's form: text fields, single choices, and tick boxes with quantities. The desk checks the values.

import { el, setText } from "../shared/dom.js";
import { language, tagFor } from "../shared/language.js";
import { t } from "./text.js";

const MOST_RADIOS = 5;
const SEARCH_FROM = 12;
const MAX_CHARS = 500;
const MAX_PICKED = 1_000;
const INPUT_MODES = { tel: "tel", "tel-national": "tel", email: "email" };

let built = 0;

/** What is entered goes to the conversation's `entry` for this form, so a view that is built again starts from it. */
export function formView(turn, conversation, actions) {
  const { form } = turn;
  const entry = conversation.entry(form);
  const prefix = `form-${(built += 1)}`;
  const fields = form.fields.map((field, index) =>
    fieldView(field, `${prefix}-${index}`, entry.values[field.name], (value) => (entry.values[field.name] = value)),
  );
  const failure = el("p", { class: "error", role: "alert" });
  const submit = el("button", { class: "button primary" });
  const foot = el("div", { class: "form-foot", lang: tagFor(language) }, submit, el("span", { class: "note" }, t("formOrWords")), failure);
  const all = el("fieldset", { class: "form-fields", role: "none", lang: tagFor(turn.language) }, fields, foot);
  const onsubmit = (event) => {
    event.preventDefault();
    actions.submit(form);
  };
  // Not live, or every option would be read out. The log announces only that there is a form.
  const element = el("form", { class: "form", novalidate: true, tabindex: "-1", "aria-label": t("form"), "aria-live": "off", onsubmit }, all);
  const node = el("div", { class: "form-place" }, el("span", { class: "visually-hidden" }, t("formFollows")), element);

  /** Only the latest turn's form is shown. What an earlier one held is in the message that answered it. */
  function update({ latest, usable }) {
    node.hidden = !latest;
    all.disabled = !(latest && usable) || entry.sending || entry.failure === "formClosed";
    setText(submit, t(entry.sending ? "sending" : "submit"));
    setText(failure, entry.failure ? t(entry.failure) : "");
  }

  /** Where to start: the first field that is wrong, or else the form itself, which raises no keyboard. */
  function start() {
    const field = element.querySelector(".field.wrong");
    return { field, control: field?.querySelector("input, select") ?? element };
  }

  return { node, update, start };
}

function fieldView(field, id, value, set) {
  const title = [field.label, !field.required && el("span", { class: "note", lang: tagFor(language) }, ` ${t("optional")}`)];
  const error = field.error && el("p", { id: `${id}-error`, class: "error" }, field.error);
  const state = { "aria-invalid": error ? "true" : null, "aria-describedby": error ? error.id : null };
  const style = error ? "field wrong" : "field";
  const group = (attributes, ...inside) =>
    el("fieldset", { class: style, "aria-describedby": state["aria-describedby"], ...attributes }, el("legend", {}, title), error, inside);

  if (field.kind === "choices") return group({}, tickBoxes(field, state, value, set));
  if (field.kind === "choice" && field.required && field.options.length <= MOST_RADIOS) {
    const radio = (option) =>
      el("input", { type: "radio", name: id, checked: option.value === value, onchange: () => set(option.value) });
    const rows = field.options.map((option) => el("div", { class: "option" }, el("label", {}, radio(option), option.label)));
    return group({ role: "radiogroup", "aria-required": "true", ...state }, rows);
  }
  const shared = {
    id,
    name: field.name,
    "aria-required": String(field.required),
    autocomplete: field.autocomplete || "off",
    oninput: ({ target }) => set(target.value.toWellFormed?.() ?? target.value),
    ...state,
  };
  const control =
    field.kind === "choice"
      ? el("select", shared, [{ value: "", label: "" }, ...field.options].map((option) => el("option", { value: option.value, selected: option.value === value }, option.label)))
      : el("input", { ...shared, type: "text", value, maxlength: MAX_CHARS, spellcheck: "false", inputmode: INPUT_MODES[field.autocomplete.split(" ").at(-1)] });
  return el("div", { class: style }, el("label", { for: id }, title), error, control);
}

/** The value lists an option once for each unit. A long list scrolls, and can be searched. */
function tickBoxes(field, state, value, set) {
  const rows = field.options.map((option) => tickBox(option, state, value.filter((each) => each === option.value).length));
  const list = el("div", { class: "options", onchange: changed }, rows.map((row) => row.node));
  const tally = el("p", { class: "note", role: "status", lang: tagFor(language) });
  const search = el("input", {
    type: "search",
    autocomplete: "off",
    "aria-label": t("searchOptions"),
    placeholder: t("searchOptions"),
    oninput: narrow,
    onkeydown: (event) => event.key === "Enter" && !event.isComposing && event.preventDefault(),
  });

  function changed() {
    set(rows.flatMap((row) => Array(row.count()).fill(row.option.value)));
    count();
  }

  /** What is ticked stays in sight, since it will be sent. */
  function narrow() {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) row.node.hidden = !row.count() && !words.every((word) => row.option.label.toLowerCase().includes(word));
    count();
  }

  function count() {
    const [shown, ticked] = [rows.filter((row) => !row.node.hidden), rows.filter((row) => row.count())];
    setText(tally, t("optionsShown", { shown: shown.length, total: rows.length, ticked: ticked.length }));
  }

  changed(); // A reading that the boxes cannot show must not be sent unseen.
  if (rows.length < SEARCH_FROM) return list;
  list.classList.add("long");
  return [search, list, tally];
}

function tickBox(option, state, picked) {
  const most = Math.max(Math.min(option.most, MAX_PICKED), 1);
  const numbers = Array.from({ length: most }, (_, index) => index + 1);
  const quantity = el(
    "select",
    { "aria-label": t("quantityOf", { name: option.label }), hidden: !picked },
    numbers.map((number) => el("option", { value: number, selected: number === Math.min(picked, most) }, t("quantity", { number, most }))),
  );
  const box = el("input", { type: "checkbox", checked: picked > 0, onchange: () => (quantity.hidden = !box.checked), ...state });
  const node = el("div", { class: "option" }, el("label", {}, box, option.label), most > 1 && quantity);
  return { option, node, count: () => (box.checked ? Number(quantity.value) : 0) };
}
