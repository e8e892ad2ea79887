// A guest opens an order to a conversation: its number and email address, and then the code that was mailed.

import { byId, setText } from "../shared/dom.js";
import { language } from "../shared/language.js";
import { tabStore } from "../shared/storage.js";
import { t } from "./text.js";

export class GuestPanel {
  #chat = null;
  #conversation = null;
  /** "closed", "claim", "code" or "verified". */
  #step = "closed";
  #order = null;
  #failure = null;
  #busy = false;
  #demo;
  #onVerified;

  constructor(demo, onVerified) {
    this.#onVerified = onVerified;
    this.#demo = demo;
    byId("guest-open").addEventListener("click", () => this.#go("claim"));
    byId("guest-again").addEventListener("click", () => this.#go("claim"));
    byId("guest-cancel").addEventListener("click", () => this.#go("closed"));
    this.#onSubmit("guest-claim", "guestCheck", async (chat) => {
      await chat.askForCode({ order_id: byId("guest-order").value, email: byId("guest-email").value, language });
      return { step: "code" };
    });
    this.#onSubmit("guest-proof", "guestWrongCode", async (chat) => {
      const { order_id, token } = await chat.enterCode(byId("guest-code").value);
      if (token) {
        tabStore.set("guest", token);
        location.reload();
      } else this.#onVerified();
      return { step: "verified", order: order_id };
    });
  }

  render(chat = this.#chat) {
    this.#chat = chat;
    byId("guest").hidden = !chat.guest || chat.expired;
    if (!chat.guest) return;
    if (chat.conversation !== this.#conversation) this.#load(chat.conversation);
    const step = this.#step;
    byId("guest-open").hidden = step !== "closed";
    byId("guest-claim").hidden = step !== "claim";
    byId("guest-proof").hidden = step !== "code";
    byId("guest-mailbox").hidden = byId("guest-demo").hidden = !this.#demo;
    setText(byId("guest-status"), step === "verified" ? t("guestVerified", { order: this.#order }) : "");
    setText(byId("guest-failure"), this.#failure ? t(this.#failure) : "");
  }

  /** Each conversation has an order of its own, or none. */
  async #load(conversation) {
    this.#conversation = conversation;
    this.#step = "closed";
    this.#failure = null;
    byId("guest-claim").reset();
    await this.#refresh(conversation);
  }

  async #refresh(conversation) {
    const order = conversation.id && (await this.#chat.guestOrder().catch(() => null));
    if (!order || conversation !== this.#conversation) return;
    this.#order = order;
    this.#step = "verified";
    this.#failure = null;
    this.render();
  }

  #go(step) {
    this.#step = step;
    this.#failure = null;
    byId("guest-proof").reset();
    this.render();
    byId({ closed: "guest-open", claim: "guest-order", code: "guest-code", verified: "message" }[step]).focus();
  }

  /** `invalid` names the string for values that the gateway refuses. */
  #onSubmit(id, invalid, send) {
    byId(id).addEventListener("submit", async (event) => {
      event.preventDefault();
      if (this.#busy) return;
      this.#busy = true;
      const conversation = this.#conversation;
      try {
        const { step, order } = await send(this.#chat);
        if (conversation !== this.#conversation) return;
        this.#order = order;
        this.#go(step);
      } catch (error) {
        if (conversation !== this.#conversation) return;
        this.#failure = { 422: invalid, 429: "guestTooOften" }[error.status] ?? "guestFailed";
        this.render();
        if (error.status === 409) this.#refresh(conversation); // The code was taken, and the answer lost.
      } finally {
        this.#busy = false;
      }
    });
  }
}
