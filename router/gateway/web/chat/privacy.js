// The panel in which a customer sees what is kept about them, and erases it.

import { byId, el, setText } from "../shared/dom.js";
import { formatTime, guessTag, language, nameOf, tagFor } from "../shared/language.js";
import { t } from "./text.js";

export class KeptPanel {
  #node = byId("kept");
  #chat;
  #kept = null;
  /** The name of a string about how the last step went, if any. */
  #news = null;
  /** What the customer is being asked to confirm: a conversation's id, or "everything". */
  #confirming = null;
  #working = false;
  #failedFor = null;

  /** Whether "Erase everything" last failed. Empty lists would then prove nothing, since more is kept than they show. */
  get #unfinished() {
    return this.#failedFor === this.#chat();
  }

  /** `chat` is a function, since the demo can change the customer. */
  constructor(chat) {
    this.#chat = chat;
    byId("close-kept").addEventListener("click", () => this.#node.close());
    this.#node.addEventListener("click", (event) => event.target === this.#node && this.#node.close());
  }

  open() {
    this.#kept = this.#news = this.#confirming = null;
    this.#render();
    this.#node.showModal();
    this.#run(() => this.#relist());
  }

  /** Reads the conversations afresh, since another device may have erased some, the open one too. */
  async #relist() {
    const chat = this.#chat();
    const { id } = chat.conversation;
    await chat.past.reload();
    if (id === null || id !== chat.conversation.id || chat.past.failed || chat.past.has(id)) return;
    chat.open(id); // It is gone, or on a later page. Loading it tells which.
  }

  async #eraseEverything() {
    const chat = this.#chat();
    setText(byId("kept-news"), t("keptErasing"));
    byId("kept-news").className = "note";
    try {
      await chat.eraseEverything();
      this.#failedFor = null;
    } catch (error) {
      this.#failedFor = error.status === 409 ? null : chat;
      throw error;
    }
    if (chat.conversation.id !== null && !chat.past.has(chat.conversation.id)) chat.open(null);
  }

  /** Does something, then shows what is kept now, whether it worked or not. What cannot be read is not shown as empty. */
  async #run(action, done = null) {
    if (this.#working) return;
    this.#working = true;
    const chat = this.#chat();
    let failure = null;
    try {
      await action();
    } catch (error) {
      failure = error.status === 409 ? "keptBusy" : "keptNotErased";
    }
    const kept = await chat.kept().catch(() => null);
    this.#kept = chat.past.failed ? null : kept;
    this.#news = this.#unfinished ? "keptNotAllErased" : (failure ?? done ?? (this.#kept ? null : "keptFailed"));
    this.#working = false;
    this.#confirming = null;
    this.#render();
  }

  #render(focus = null) {
    const chat = this.#chat();
    const kept = this.#kept;
    const body = byId("kept-body");
    const hadFocus = body.contains(document.activeElement);
    setText(byId("kept-news"), t(this.#news ?? (kept ? "" : "loading")));
    byId("kept-news").className = this.#news && this.#news !== "keptErased" ? "error" : "note";
    if (!kept && !this.#news) return body.replaceChildren();
    const section = (title, note, rows, empty) => {
      if (!rows.length && this.#unfinished) return [];
      return [el("h3", {}, t(title)), el("p", { class: "note" }, note), rows.length ? el("ul", {}, rows) : el("p", { class: "none" }, t(empty))];
    };
    const more = () => this.#run(() => chat.past.more());
    const lists = () => [
      ...section("keptFacts", t("keptFactsNote"), kept.facts.map((fact) => this.#fact(fact)), "keptNoFacts"),
      ...section(
        "conversations",
        t("keptConversationsNote", { days: kept.conversation_days }),
        chat.past.items.map((item) => this.#conversation(item)),
        "noConversations",
      ),
      chat.past.cursor ? el("button", { type: "button", class: "text-button", onclick: more }, t("more")) : "",
    ];
    body.replaceChildren(
      ...(kept ? lists() : []),
      el("h3", {}, t("keptStays")),
      el("ul", { class: "stays note" }, ["keptAudit", "keptShop", "keptCopies"].map((name) => el("li", {}, t(name)))),
      el("footer", {}, el("p", { class: "note" }, t("keptElsewhere")), this.#twoSteps("everything", t("eraseAll"), null, () => this.#eraseEverything())),
    );
    if (hadFocus) ([...body.querySelectorAll("[data-for]")].find((node) => node.dataset.for === focus) ?? byId("close-kept")).focus();
  }

  #fact({ name, label, value, expires_at }) {
    const title = label[language] || label.en || label.zh;
    const shown = name === "language" ? (nameOf(value) ?? value) : value;
    const date = new Date(expires_at).toLocaleDateString(tagFor(language), { dateStyle: "medium" });
    const onclick = () => this.#run(() => this.#chat().eraseFact(name), "keptErased");
    const button = el("button", { type: "button", class: "text-button danger", "aria-label": t("eraseNamed", { name: title }), onclick }, t("erase"));
    return row(shown, `${title} · ${t("keptUntil", { date })}`, button);
  }

  #conversation({ id, title, updated_at }) {
    const name = title || t("untitled");
    return row(name, formatTime(updated_at), this.#twoSteps(id, t("erase"), t("eraseNamed", { name }), () => this.#chat().erase(id)));
  }

  /** A button that asks once more. Focus goes to the safe answer. */
  #twoSteps(key, text, label, action) {
    const ask = (confirming) => () => {
      this.#confirming = confirming;
      this.#render(key);
    };
    const button = (kind, words, onclick, more) => el("button", { type: "button", class: kind, onclick, ...more }, words);
    if (this.#confirming !== key) return button("text-button danger", text, ask(key), { "aria-label": label, "data-for": key });
    // The safe answer lies where the first button was, so a double click erases nothing.
    return el(
      "span",
      { class: "pair" },
      button("button danger", t("eraseForGood"), () => this.#run(action, "keptErased")),
      button("text-button", t("keepIt"), ask(null), { "data-for": key }),
    );
  }
}

const row = (text, note, control) => el("li", {}, el("div", {}, el("p", { lang: guessTag(text) }, text), el("p", { class: "note" }, note)), control);
