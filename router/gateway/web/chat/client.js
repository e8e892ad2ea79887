// The gateway's /v1 API, as one customer.

import { request } from "../shared/http.js";

const conversationPath = (id) => `/v1/conversations/${encodeURIComponent(id)}`;

const RECEIPTS = { "Read-Receipts": "true" }; // What is loaded may be in a hidden tab or a closed widget.
const ERASURE_MS = 60_000; // Erasing everything looks through the whole store.
const PHOTO_MS = 120_000;

export class Client {
  expired = false;
  #identity;
  #onExpired;

  constructor(identity, onExpired) {
    this.#identity = identity;
    this.#onExpired = onExpired;
  }

  conversations(cursor) {
    return this.#json(`/v1/conversations?${new URLSearchParams({ limit: 30, ...(cursor && { cursor }) })}`);
  }

  createConversation() {
    return this.#json("/v1/conversations", { method: "POST" });
  }

  conversation(id, before = null) {
    return this.#json(conversationPath(id) + (before === null ? "" : `?before=${before}`), { headers: RECEIPTS });
  }

  markRead(id, through) {
    return this.#request(`${conversationPath(id)}/read`, { method: "PUT", body: { through } });
  }

  email(id) {
    return this.#json(`${conversationPath(id)}/email`);
  }

  /** Null removes it. */
  setEmail(id, address) {
    return this.#json(`${conversationPath(id)}/email`, address === null ? { method: "DELETE" } : { method: "PUT", body: { address } });
  }

  send(id, text, key) {
    const options = { method: "POST", body: { text }, headers: { "Idempotency-Key": key } };
    return this.#json(`${conversationPath(id)}/turns`, options);
  }

  submit(id, formId, values, key) {
    const options = { method: "POST", body: { values }, headers: { "Idempotency-Key": key } };
    return this.#json(`${conversationPath(id)}/forms/${encodeURIComponent(formId)}`, options);
  }

  /** `decision` is "confirm", "edit" or "reject". */
  decide(proposalId, decision) {
    return this.#json(`/v1/proposals/${encodeURIComponent(proposalId)}/${decision}`, { method: "POST" });
  }

  /** `rating` is "up", "down" or null. */
  rate(turnId, rating) {
    return this.#json(`/v1/turns/${encodeURIComponent(turnId)}/rating`, { method: "PUT", body: { rating } });
  }

  photos(id) {
    return this.#json(`${conversationPath(id)}/photos`);
  }

  sendPhoto(id, file) {
    return this.#json(`${conversationPath(id)}/photos`, { method: "POST", file, signal: AbortSignal.timeout(PHOTO_MS) });
  }

  photo(id, photoId) {
    return this.#request(`${conversationPath(id)}/photos/${photoId}`, { signal: AbortSignal.timeout(PHOTO_MS) });
  }

  erasePhoto(id, photoId) {
    return this.#erase(`${conversationPath(id)}/photos/${photoId}`);
  }

  /** `part` is "code" or "order". With a `body` it is a POST. */
  guest(id, part, body) {
    return this.#json(`${conversationPath(id)}/guest/${part}`, body && { method: "POST", body });
  }

  kept() {
    return this.#json("/v1/memory");
  }

  eraseFact(name) {
    return this.#erase(`/v1/memory/facts/${encodeURIComponent(name)}`);
  }

  eraseConversation(id) {
    return this.#erase(conversationPath(id));
  }

  eraseEverything() {
    return this.#request("/v1/memory", { method: "DELETE", signal: AbortSignal.timeout(ERASURE_MS) });
  }

  events(id, lastEventId, signal) {
    const headers = { ...RECEIPTS, Accept: "text/event-stream", "Last-Event-ID": String(lastEventId) };
    return this.#request(`${conversationPath(id)}/events`, { headers, signal });
  }

  /** What is gone already counts as erased. */
  async #erase(path) {
    try {
      await this.#request(path, { method: "DELETE" });
    } catch (error) {
      if (error.status !== 404) throw error;
    }
  }

  async #json(path, options) {
    return (await this.#request(path, options)).json();
  }

  async #request(path, options = {}, renewed = false) {
    const token = await this.#identity.token();
    try {
      return await request(path, { ...options, headers: { ...options.headers, Authorization: `Bearer ${token}` } });
    } catch (error) {
      if (error.status !== 401) throw error;
      if (!this.#identity.refused(token)) {
        this.expired = true;
        this.#onExpired();
      } else if (!renewed) {
        return this.#request(path, options, true);
      }
      throw error;
    }
  }
}
