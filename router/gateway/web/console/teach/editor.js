// The dialog in which one lesson is written, tried and taught.

import { el, isEnter } from "../../shared/dom.js";
import { guessTag, nameOf, tagFor } from "../../shared/language.js";
import { api } from "../api.js";
import { intentName, refusal, t } from "./words.js";

const LANGUAGES = ["en", "zh"];
const MAX_QUESTIONS = 10;
const MAX_QUESTION_CHARS = 200;
const MAX_ANSWER_CHARS = 1_000;

/** Letters only, since the audit trail masks what looks like a phone or card number. */
const newId = () => String.fromCharCode(...crypto.getRandomValues(new Uint8Array(10)).map((byte) => 97 + (byte % 26)));
const field = (label, control) => el("label", { class: "field" }, label, control);
const length = (text) => [...text].length;

/** `start` is a lesson to edit, or what a new one begins with. `onClosed` gets the lesson if it was taught. */
export function editor(start, intents, signal, onClosed) {
  const id = start.id ?? newId();
  let revision = start.revision ?? "";
  const title = t(revision ? "editTitle" : "newTitle");
  let warnedOf = null;
  let busy = false;
  let taught = null;

  const questions = el("textarea", { rows: Math.max(3, (start.questions?.length ?? 0) + 1), required: true }, (start.questions ?? []).join("\n"));
  const kind = (value, checked) => el("input", { type: "radio", name: "kind", value, checked, onchange: showKind });
  const [answering, routing] = [kind("answer", !start.intent), kind("intent", Boolean(start.intent))];
  const options = intents.map(({ label }) => el("option", { value: label, selected: label === start.intent }, intentName(label, intents)));
  const intent = el("select", { required: true }, el("option", { value: "" }, t("choose")), options);
  const answers = LANGUAGES.map((code) => [code, el("textarea", { rows: 3, lang: tagFor(code) }, start.answers?.[code])]);
  const answerFields = el("fieldset", {}, answers.map(([code, box]) => field(t("answerIn", { language: nameOf(code) }), box)));
  const intentFields = el("fieldset", {}, field(t("intent"), intent), el("p", { class: "note" }, t("aboutIntent")));
  const message = el("input", { type: "text", maxlength: 2_000, placeholder: t("anyMessage") });
  const result = el("div", { class: "teach-result", role: "status" });
  const submit = el("button", { class: "button primary", type: "submit" }, t("goLive"));

  function showKind() {
    answerFields.hidden = answerFields.disabled = routing.checked;
    intentFields.hidden = intentFields.disabled = !routing.checked;
  }

  function written() {
    const lines = questions.value.split("\n").map((line) => line.trim()).filter(Boolean);
    if (routing.checked) return { questions: lines, intent: intent.value };
    const given = answers.map(([code, box]) => [code, box.value.trim()]).filter(([, text]) => text);
    return { questions: lines, answers: Object.fromEntries(given) };
  }

  function pastALimit(lesson) {
    if (!lesson.questions.length || lesson.questions.length > MAX_QUESTIONS) return t("questionCount", { most: MAX_QUESTIONS });
    if (lesson.questions.some((text) => length(text) > MAX_QUESTION_CHARS)) return t("questionLength", { most: MAX_QUESTION_CHARS });
    if (Object.values(lesson.answers ?? {}).some((text) => length(text) > MAX_ANSWER_CHARS)) return t("answerLength", { most: MAX_ANSWER_CHARS });
    return null;
  }

  const alert = (...content) => el("div", { class: "alert", role: "alert" }, el("div", {}, content));

  function reactions(title, list) {
    const one = ({ kind, value, lesson }) =>
      el(
        "dd",
        {},
        t(`does_${kind}`, { intent: kind === "intent" && intentName(value, intents) }),
        lesson && [" ", el("span", { class: "badge good" }, lesson === id ? t("thisLesson") : t("otherLesson", { id: lesson }))],
        kind === "answer" && el("p", { class: "teach-answer", lang: guessTag(value) }, value),
      );
    return [el("dt", {}, title), list.map(one)];
  }

  function warnings({ warnings, openers }) {
    if (!warnings.length) return el("p", { class: "note" }, t("noWarnings", { count: openers }));
    const lines = warnings.map(({ kind, text, owner }) => el("li", {}, t(`warn_${kind}`, { text, owner: intentName(owner, intents) })));
    return alert(el("strong", {}, t("warnings")), el("ul", {}, lines));
  }

  const trial = (lesson, text = "") =>
    api.json("/v1/operator/lesson-trials", { method: "POST", body: { lesson, replaces: id, message: text }, signal });

  async function tryIt(lesson) {
    message.value = message.value.trim() || lesson.questions[0];
    const found = await trial(lesson, message.value);
    result.replaceChildren(el("dl", {}, reactions(t("before"), found.before), reactions(t("after"), found.after)), warnings(found));
  }

  /** Warnings are accepted only if the operator has just been shown those very ones. */
  async function teach(lesson) {
    const found = await trial(lesson);
    const accept_warnings = found.warnings.length > 0;
    if (accept_warnings && warnedOf !== (warnedOf = JSON.stringify(found.warnings))) {
      submit.textContent = t("goLiveAnyway");
      return result.replaceChildren(warnings(found));
    }
    taught = await api.json(`/v1/operator/lessons/${id}`, { method: "PUT", body: { lesson, revision, accept_warnings } });
    dialog.close();
  }

  /** The operator keeps what they typed, sees what a colleague did, and may then save over it. */
  async function overtaken() {
    const theirs = (await api.json("/v1/operator/lessons", { signal })).lessons.find((lesson) => lesson.id === id);
    revision = theirs?.revision ?? "";
    submit.textContent = t("goLiveAnyway");
    if (!theirs) return alert(t("undoneMeanwhile"));
    const lines = [...theirs.questions, theirs.intent && intentName(theirs.intent, intents), ...Object.values(theirs.answers)];
    return alert(t("changedMeanwhile", { by: theirs.by }), el("ul", {}, lines.filter(Boolean).map((line) => el("li", {}, line))));
  }

  async function run(action) {
    if (busy || !form.reportValidity()) return;
    const lesson = written();
    const limit = pastALimit(lesson);
    form.ariaBusy = busy = true;
    try {
      if (limit) result.replaceChildren(alert(limit));
      else await action(lesson);
    } catch (error) {
      const raced = ["lesson_changed", "no_such_lesson"].includes(error.code);
      result.replaceChildren((raced && (await overtaken().catch(() => null))) || alert(refusal(error)));
    }
    form.ariaBusy = busy = false;
    result.scrollIntoView({ block: "nearest" });
  }

  function edited(event) {
    if (event.target === message) return;
    warnedOf = null;
    submit.textContent = t("goLive");
    result.replaceChildren();
  }

  const form = el(
    "form",
    { oninput: edited, onsubmit: (event) => (event.preventDefault(), run(teach)) },
    el("h3", {}, title),
    field(t("questions"), questions),
    el("p", { class: "note" }, t("aboutQuestions")),
    el("div", { class: "row teach-kinds" }, el("label", {}, answering, t("giveAnswer")), el("label", {}, routing, t("pickIntent"))),
    answerFields,
    intentFields,
    el(
      "div",
      { class: "filters" },
      field(t("tryWith"), message),
      el("button", { class: "button", type: "button", onclick: () => run(tryIt) }, t("try")),
    ),
    result,
    el("div", { class: "row teach-actions" }, el("button", { class: "button", type: "button", onclick: () => dialog.close() }, t("cancel")), submit),
  );
  // A double click on "Go live" must not accept warnings that its first click brought up.
  submit.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  message.addEventListener("keydown", (event) => {
    if (!isEnter(event)) return;
    event.preventDefault();
    run(tryIt);
  });
  const dialog = el("dialog", { class: "teach-editor card", "aria-label": title }, form);
  dialog.addEventListener("close", () => {
    dialog.remove();
    onClosed(taught);
  });
  showKind();
  return dialog;
}
