// Teaching: what the desk missed, the lessons that it has, and the editor for one lesson.

import { el } from "../../shared/dom.js";
import { formatTime, guessTag, tagFor } from "../../shared/language.js";
import { api } from "../api.js";
import { failure, loading } from "../states.js";
import { editor } from "./editor.js";
import { intentName, refusal, t } from "./words.js";

const REFRESH_MS = 15_000;

/** A message in which something was masked may hold more that is personal, so it is offered only for want of another. */
function wordings(variants) {
  const plain = variants.filter(({ masked }) => !masked);
  return (plain.length ? plain : variants.slice(0, 1)).map(({ question }) => question);
}

export async function show(root, _, signal) {
  const news = el("p", { class: "teach-news", role: "status" });
  const trouble = el("div", { class: "teach-trouble" });
  const gapList = el("div", {}, loading());
  const lessonList = el("div", {}, loading());
  const drawn = new Map();
  let intents = [];
  let exported = new Map();
  let latest = 0;

  const button = (label, onclick, kind = "") => el("button", { class: `button small ${kind}`, type: "button", onclick }, label);
  const said = (text, tag = "p") => el(tag, { class: "teach-said", lang: guessTag(text) }, text);

  function edit(start) {
    const dialog = editor(start, intents, signal, (lesson) => {
      if (lesson) news.replaceChildren(t("taught"));
      refresh();
    });
    root.append(dialog);
    dialog.showModal();
  }

  function gapRow({ variants, conversations, causes, last_at, intent, trace_id }) {
    const [first, ...others] = variants;
    return el(
      "li",
      {},
      el("span", { class: "teach-count", title: t("conversations", { count: conversations }) }, `${conversations}×`),
      el(
        "div",
        { class: "teach-body" },
        said(first.text),
        others.length > 0 && el("details", {}, el("summary", {}, t("alike", { count: others.length })), others.map(({ text }) => said(text))),
        el(
          "div",
          { class: "row note" },
          causes.map((cause) => el("span", { class: `badge ${cause === "rated_down" ? "bad" : ""}` }, t(cause))),
          el("time", { datetime: last_at }, formatTime(last_at)),
          trace_id && el("a", { href: `#traces?id=${trace_id}` }, t("trace")),
        ),
      ),
      button(t("teach"), () => edit({ questions: wordings(variants), intent })),
    );
  }

  const howToWithdraw = (id) => [t("toWithdraw"), " ", el("code", {}, `switchdesk lessons --withdraw ${id}`)];
  const exportedNote = (id) => el("p", { class: "note" }, el("span", { class: "badge" }, t("exported")), " ", howToWithdraw(id));
  const exportedRow = ([id, questions]) => el("li", {}, el("div", { class: "teach-body" }, questions.map((question) => said(question)), exportedNote(id)));

  function lessonRow(lesson) {
    const { id, questions, intent, answers, by, at } = lesson;
    const gone = intent && !intents.some(({ label }) => label === intent);
    return el(
      "li",
      {},
      el(
        "div",
        { class: "teach-body" },
        questions.map((question) => said(question)),
        intent && el("p", { class: "teach-answer" }, intentName(intent, intents), gone && [" ", el("span", { class: "badge warn" }, t("intentGone"))]),
        Object.entries(answers).map(([code, text]) => el("p", { class: "teach-answer", lang: tagFor(code) }, text)),
        el("p", { class: "note" }, `${by} · ${formatTime(at)} · `, el("code", {}, id)),
        exported.has(id) && exportedNote(id),
      ),
      el("div", { class: "row" }, button(t("edit"), () => edit(lesson)), button(t("undo"), (event) => undo(lesson, event), "danger")),
    );
  }

  async function undo(lesson, event) {
    if (event.detail > 1) return; // the next lesson may have slid under a double click
    const pressed = event.currentTarget;
    pressed.disabled = true;
    try {
      await api.json(`/v1/operator/lessons/${lesson.id}?revision=${lesson.revision}`, { method: "DELETE" });
      // It may have been exported since the list was drawn.
      const inFiles = await api.json("/v1/operator/lessons", { signal }).then((now) => Object.hasOwn(now.exported, lesson.id), () => exported.has(lesson.id));
      news.replaceChildren(...(inFiles ? [t("undoneButExported"), " ", ...howToWithdraw(lesson.id)] : [t("undone")]), " ", button(t("again"), () => edit({ ...lesson, revision: "" })));
    } catch (error) {
      news.replaceChildren(el("span", { class: "error" }, refusal(error)));
      pressed.disabled = false;
    }
    news.scrollIntoView({ block: "nearest" });
    await refresh();
  }

  /** A list that has not changed keeps its focus and its open rows. */
  function draw(list, data, rows, empty, ...notes) {
    const key = JSON.stringify(data);
    if (drawn.get(list) === key) return;
    drawn.set(list, key);
    const body = rows.length ? el("ul", { class: "teach-list" }, rows) : el("p", { class: "empty" }, empty);
    list.replaceChildren(body, ...notes.filter(Boolean).map((note) => el("p", { class: "note" }, note)));
  }

  async function refresh() {
    const mine = ++latest;
    try {
      const taught = await api.json("/v1/operator/lessons", { signal });
      if (mine !== latest) return;
      intents = taught.intents;
      write.disabled = false;
      exported = new Map(Object.entries(taught.exported));
      const onlyInFiles = [...exported].filter(([id]) => !taught.lessons.some((lesson) => lesson.id === id));
      draw(lessonList, taught, [...taught.lessons.map(lessonRow), ...onlyInFiles.map(exportedRow)], t("noLessons"));
      const missed = await api.json("/v1/operator/gaps", { signal });
      if (mine !== latest) return;
      const { gaps, total, behind } = missed;
      draw(gapList, missed, gaps.map(gapRow), t("noGaps"), total > gaps.length && t("more", { shown: gaps.length, total }), behind && t("behind"));
      trouble.replaceChildren();
    } catch (error) {
      if (signal.aborted || mine !== latest) return;
      for (const waiting of root.querySelectorAll(".loading")) waiting.remove();
      trouble.replaceChildren(failure(error, refresh));
    }
  }

  const write = el("button", { class: "button", type: "button", disabled: true, onclick: () => edit({}) }, t("write"));
  const section = (title, about, list) =>
    el("section", { class: "card", "aria-label": title }, el("h3", {}, title), el("p", { class: "note" }, about), list);
  root.append(
    el("div", { class: "row spread" }, el("h2", {}, t("title")), write),
    trouble,
    news,
    el("div", { class: "teach-columns" }, section(t("gaps"), t("aboutGaps"), gapList), section(t("lessons"), t("aboutLessons"), lessonList)),
  );
  // Rows are not moved under the pointer or behind the editor.
  const timer = setInterval(() => document.hidden || root.querySelector("dialog, li:hover, li:focus-within") || refresh(), REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  await refresh();
}
