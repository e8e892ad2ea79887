// The text box: keys, input methods, the length limit, and a draft that survives a reload.

import { byId, isEnter, setText } from "../shared/dom.js";
import { tabStore } from "../shared/storage.js";
import { t } from "./text.js";

const COUNT_FROM = 0.9; // Of the limit.

export class Composer {
  #box = byId("message");
  #limit;
  #onSend;
  #draftKey = null;
  #usable = false;

  constructor(limit, onSend) {
    this.#limit = limit;
    this.#onSend = onSend;
    this.#box.addEventListener("input", () => this.#edited());
    this.#box.addEventListener("keydown", (event) => {
      if (!isEnter(event) || event.shiftKey) return;
      event.preventDefault();
      this.#submit();
    });
    byId("composer").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
      this.focus();
    });
    addEventListener("resize", () => this.#fit());
  }

  focus() {
    this.#box.focus();
  }

  /** Puts a message back, above whatever is being written. */
  restore(text) {
    this.#box.value = [text, this.#box.value].filter(Boolean).join("\n");
    this.#edited();
    this.focus();
  }

  render({ customer, expired }) {
    this.#usable = !expired;
    this.#box.disabled = false;
    if (this.#draftKey !== `draft:${customer}`) {
      this.#draftKey = `draft:${customer}`;
      this.#box.value = tabStore.get(this.#draftKey) ?? "";
      this.#fit();
    }
    this.#check();
  }

  #submit() {
    if (!this.#check()) return;
    const text = this.#box.value.trim();
    this.#onSend(text.toWellFormed?.() ?? text);
    this.#box.value = "";
    this.#edited();
  }

  #edited() {
    tabStore.set(this.#draftKey, this.#box.value || null);
    this.#fit();
    this.#check();
  }

  #fit() {
    this.#box.style.height = "auto";
    this.#box.style.height = `${this.#box.scrollHeight}px`;
  }

  /** Shows whether the text can be sent, and returns it. Counts code points, as the gateway does. */
  #check() {
    const length = [...this.#box.value.trim()].length;
    const over = length > this.#limit;
    const max = this.#limit.toLocaleString("en");
    this.#box.setAttribute("aria-invalid", over);
    setText(byId("too-long"), over ? t("tooLong", { max }) : "");
    setText(byId("count"), length >= this.#limit * COUNT_FROM ? `${length.toLocaleString("en")} / ${max}` : "");
    const sendable = this.#usable && length > 0 && !over;
    byId("send").disabled = !sendable;
    return sendable;
  }
}
