// Messages that the gateway has not accepted yet. They go one at a time, in order, survive a
// reload, and keep their Idempotency-Key, so a retry cannot say a thing twice.

import { newKey } from "../shared/http.js";
import { tabStore } from "../shared/storage.js";

export const REASONS = { 400: "notSentInvalid", 401: "notSentExpired", 413: "notSentInvalid", 422: "notSentInvalid", 429: "notSentFast", 503: "notSentBusy" };
const LONGEST_HOLD_SECONDS = 60;

export class Outbox {
  #client;
  #storageKey;
  #listener;
  #messages;
  #draining = false;
  #starting = null;

  /** `listener` has onChange(), onCreated(id), onAccepted(turn) and onGone(id). */
  constructor(client, customer, listener) {
    this.#client = client;
    this.#listener = listener;
    this.#storageKey = `outbox:${customer}`;
    const stored = tabStore.get(this.#storageKey) ?? [];
    this.#messages = stored.map((message) => ({ ...message, failure: "notSent", held: false }));
  }

  /** `{key, text, failure, held}` each: `failure` names a string, and `held` honours Retry-After. */
  messagesFor(conversationId) {
    return this.#messages.filter((message) => message.conversationId === conversationId);
  }

  add(conversationId, text) {
    this.#messages.push({ key: newKey(), conversationId, text, failure: null, held: false });
    this.#drain();
  }

  retry(message) {
    message.failure = null;
    this.#drain();
  }

  remove(key) {
    if (!this.#messages.some((message) => message.key === key)) return;
    this.#messages = this.#messages.filter((message) => message.key !== key);
    this.#changed();
  }

  move(fromId, toId) {
    for (const message of this.messagesFor(fromId)) message.conversationId = toId;
    this.#changed();
  }

  /** Starts the new conversation and gives its id. All who ask together get the same one. */
  start() {
    const started = ({ id }) => {
      this.move(null, id);
      this.#listener.onCreated(id);
      return id;
    };
    return (this.#starting ??= this.#client.createConversation().then(started).finally(() => (this.#starting = null)));
  }

  async #drain() {
    this.#changed();
    if (this.#draining) return;
    this.#draining = true;
    let message;
    while ((message = this.#messages.find(({ failure }) => !failure))) {
      try {
        await this.#deliver(message);
      } catch (error) {
        // The event stream may have shown it accepted although the answer was lost.
        if (this.#messages.includes(message)) this.#fail(message, error);
      }
    }
    this.#draining = false;
  }

  async #deliver(message) {
    if (message.conversationId === null) await this.start();
    this.#listener.onAccepted(await this.#client.send(message.conversationId, message.text, message.key));
    this.remove(message.key);
  }

  #fail(message, error) {
    // Those behind it stop too, or they would overtake it.
    for (const waiting of this.messagesFor(message.conversationId)) waiting.failure ??= "notSent";
    message.failure = REASONS[error.status] ?? "notSent";
    if (error.retryAfterSeconds > 0) {
      message.held = true;
      const release = () => {
        message.held = false;
        this.#changed();
      };
      setTimeout(release, Math.min(error.retryAfterSeconds, LONGEST_HOLD_SECONDS) * 1000);
    }
    if (error.status === 404 && message.conversationId !== null) this.#listener.onGone(message.conversationId);
    this.#changed();
  }

  #changed() {
    tabStore.set(this.#storageKey, this.#messages.length ? this.#messages : null);
    this.#listener.onChange();
  }
}
