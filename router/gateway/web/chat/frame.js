// The chat inside a shop's page: its side of the talk with embed.js.

import { byId } from "../shared/dom.js";
import { language, tagFor } from "../shared/language.js";
import { deviceStore, tabStore } from "../shared/storage.js";
import { t } from "./text.js";

const PATIENCE_MS = 20_000;

export class Frame {
  #origin;
  #asked = new Map();
  #questions = 0;
  #unread = new Unread();
  #open = false;
  #chat = null;
  #visible = false;
  #told = null;

  /** Called when the shop's customer may have changed. */
  onMaybeChanged = () => {};
  /** While the chat is hidden because the visitor is not known, the name of a string that says so. */
  concealed = null;
  /** Called when `concealed` has changed. */
  onConcealed = () => {};
  /** Called when the launcher has opened or closed the chat. */
  onShown = () => {};

  /** `origin` is on the desk's list. Nothing is sent to any other, or heard from it. */
  constructor(origin) {
    this.#origin = origin;
    addEventListener("message", ({ source, origin, data }) => {
      if (source === parent && origin === this.#origin && data?.switchdesk === 1) this.#hear(data);
    });
    byId("close-chat").hidden = false;
    byId("close-chat").addEventListener("click", () => this.#tell("close"));
    // In the capture phase, while the drawer or dialog that Escape is meant for is still open.
    const escape = (event) => event.key === "Escape" && !event.isComposing && !document.querySelector("dialog[open], .sidebar.open");
    addEventListener("keydown", (event) => escape(event) && this.#tell("close"), true);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.render());
    document.addEventListener("visibilitychange", () => document.hidden || this.onMaybeChanged());
    this.render();
  }

  get showing() {
    return this.#open && !this.concealed;
  }

  askToOpen() {
    this.#tell("open");
  }

  /** The shop's token, or null when nobody is signed in. Throws if the shop cannot say, or on `signal`. */
  token(signal) {
    const id = `${performance.timeOrigin}:${++this.#questions}`; // An answer can outlive a reload.
    return new Promise((resolve, reject) => {
      const settle = ({ token, failed }) => {
        clearTimeout(timer);
        this.#asked.delete(id);
        if (failed) reject(new Error("The shop gave no token."));
        else resolve(token);
      };
      const timer = setTimeout(settle, PATIENCE_MS, { failed: true });
      signal?.addEventListener("abort", () => settle({ failed: true }));
      this.#asked.set(id, settle);
      this.#tell("token", { id });
    });
  }

  /** Hides all that is the customer's, for a reason, or with null shows it again. */
  conceal(reason) {
    if (reason === this.concealed) return;
    this.concealed = reason;
    this.onConcealed();
  }

  /** Tells the launcher how to look. The shop's page never hears what is said in the chat. */
  render(chat = this.#chat) {
    const visible = Boolean(chat) && !this.concealed;
    const arrived = visible && !this.#visible;
    this.#chat = chat;
    this.#visible = visible;
    if (arrived && this.#open && document.hasFocus()) this.#focus();
    const unread = visible ? this.#unread.count(chat, this.#open) + chat.unreadElsewhere : 0;
    const colours = getComputedStyle(document.documentElement);
    const state = {
      unread,
      lang: tagFor(language),
      title: document.title,
      label: unread ? t("launcherUnread", { count: unread }) : t("title"),
      accent: colours.getPropertyValue("--accent"),
      onAccent: colours.getPropertyValue("--on-accent"),
    };
    if (JSON.stringify(state) !== this.#told) this.#tell("state", { ...state, first: this.#told === null });
    this.#told = JSON.stringify(state);
  }

  #hear(message) {
    if (message.type === "token") this.#asked.get(message.id)?.(message);
    if (message.signOut && tabStore.get("guest")) {
      tabStore.set("guest", null);
      document.body.hidden = true;
      return location.reload();
    }
    if (message.type === "refresh") this.onMaybeChanged();
    if (message.type !== "shown") return;
    this.#open = message.open;
    if (message.open) this.onMaybeChanged();
    this.render();
    this.onShown();
    if (message.open && message.focus) this.#focus();
  }

  /** On a touch screen, no keyboard is raised. */
  #focus() {
    byId(this.#visible && !matchMedia("(pointer: coarse)").matches ? "message" : "close-chat").focus({ preventScroll: true });
  }

  #tell(type, rest) {
    parent.postMessage({ switchdesk: 1, type, ...rest }, this.#origin);
  }
}

// How much the desk has said since the customer last had the embedded chat open.

class Unread {
  #seen;

  /** What was seen is kept on the device, because every page of the shop loads the chat anew. */
  count({ customer, conversation }, looking) {
    if (!conversation.loaded || conversation.id === null) return 0;
    const key = `seen:${customer}`;
    const turns = conversation.turns.filter((turn) => turn.status === "done" && turn.reply).map((turn) => turn.number);
    const notices = conversation.notices.map((notice) => notice.number);
    this.#seen ??= deviceStore.get(key);
    if (looking || this.#seen?.id !== conversation.id) {
      this.#seen = { id: conversation.id, turn: Math.max(0, ...turns), notice: Math.max(0, ...notices) };
      deviceStore.set(key, this.#seen);
    }
    const unseen = turns.filter((number) => number > this.#seen.turn).length + notices.filter((number) => number > this.#seen.notice).length;
    return unseen || Number(!looking && conversation.unreadThrough !== null); // On a device that has not had it open.
  }
}
