// One customer's chat: the open conversation, the past ones, and all that the customer can do.

import { Conversation } from "../shared/conversation.js";
import { Feed } from "../shared/feed.js";
import { backOff, newKey } from "../shared/http.js";
import { deviceStore } from "../shared/storage.js";
import { Client } from "./client.js";
import { Outbox, REASONS } from "./outbox.js";
import { Album } from "./photos.js";

const RECEIPT_BACK_OFF = 4; // A few seconds.
const LIST_MS = 10_000;
const UNWATCHED_LIST_MS = 30_000;

export class Chat {
  /** The name of a string about the last thing that went wrong, if any. */
  mishap = null;
  #client;
  #feed = null;
  #onChange;
  #closed = false;
  #link;
  #watched = false;
  #reporting = false;
  #timer;

  constructor(identity, link, onChange) {
    this.#link = link;
    this.customer = identity.customer;
    this.guest = Boolean(identity.guest);
    this.#onChange = onChange;
    this.#client = new Client(identity, onChange);
    this.past = new PastConversations(this.#client, onChange);
    this.outbox = new Outbox(this.#client, this.customer, {
      onChange,
      onCreated: (id) => this.#created(id),
      onAccepted: (turn) => this.#accepted(turn),
      onGone: (id) => this.#gone(id),
    });
    this.#poll();
  }

  get expired() {
    return this.#client.expired;
  }

  get reconnecting() {
    return Boolean(this.#feed?.reconnecting);
  }

  get unsent() {
    return this.outbox.messagesFor(this.conversation.id);
  }

  /** The conversations that wait to be read, but for the open one. */
  get unreadElsewhere() {
    return this.past.items.filter(({ id, unread }) => unread && id !== this.conversation.id).length;
  }

  /** Opens the conversation that a link names, else the one from before a reload, else this device's last. */
  resume(reloaded) {
    this.open(this.#link.isFor(this.customer) ? this.#link.id : (reloaded ?? deviceStore.get(`conversation:${this.customer}`)));
  }

  /** Called after each drawing, with whether the customer could see it. Only then does it count as read. */
  drawn(watched) {
    if (watched && !this.#watched && this.past.loaded) this.#poll();
    this.#watched = watched;
    if (watched) this.#reportRead();
  }

  /** Opens a conversation; null opens a new one. */
  open(id) {
    const conversation = (this.conversation = new Conversation(id));
    this.album = new Album(this.#client, () => conversation.id ?? this.outbox.start(), this.#onChange);
    if (id !== null) this.album.load(id);
    this.mishap = null;
    this.#follow();
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#feed?.close();
  }

  send(text) {
    this.mishap = null;
    this.conversation.awaitsForm = false;
    this.outbox.add(this.conversation.id, text);
  }

  /** The same values keep their Idempotency-Key after a failure, so trying again cannot send them twice. */
  async submit(form) {
    const { conversation } = this;
    const entry = conversation.entry(form);
    if (entry.sending) return;
    const sent = JSON.stringify(entry.values);
    if (entry.attempt?.sent !== sent) entry.attempt = { sent, key: newKey() };
    Object.assign(entry, { sending: true, failure: null });
    conversation.awaitsForm = true;
    this.#onChange();
    try {
      conversation.addTurn(await this.#client.submit(conversation.id, form.id, entry.values, entry.attempt.key));
      entry.attempt = null;
    } catch (error) {
      const stale = [404, 409].includes(error.status);
      entry.failure = stale ? "formClosed" : (REASONS[error.status] ?? "formFailed");
      if (stale) this.#feed?.reload();
    }
    entry.sending = false;
    this.#onChange();
  }

  async decide(proposalId, decision) {
    const { conversation } = this;
    if (conversation.deciding(proposalId)) return;
    conversation.decisions.set(proposalId, {});
    conversation.awaitsForm = decision === "edit";
    this.#onChange();
    try {
      const turn = await this.#client.decide(proposalId, decision);
      conversation.addTurn(turn);
      conversation.decisions.set(proposalId, { turnId: turn.id });
    } catch (error) {
      conversation.decisions.set(proposalId, { failed: true });
      if ([404, 409, 410].includes(error.status)) this.#feed?.reload(); // The card is out of date.
    }
    this.#onChange();
  }

  async loadEarlier() {
    const { conversation } = this;
    const before = conversation.earlier;
    try {
      const page = await this.#client.conversation(conversation.id, before);
      if (conversation.earlier === before) conversation.addPage(page);
      this.mishap = null;
    } catch {
      this.mishap = "earlierFailed";
    }
    this.#onChange();
  }

  rate(turnId, rating) {
    return this.#client.rate(turnId, rating);
  }

  /** A code belongs to a conversation, so an empty chat starts one. */
  async askForCode(claim) {
    const { conversation } = this;
    if (conversation.id === null) await this.outbox.start();
    if (conversation === this.conversation) await this.#client.guest(conversation.id, "code", claim);
  }

  /** `{order_id, token}`. There is a token if the order leads back to the visit that a link came from. */
  enterCode(code) {
    return this.#client.guest(this.conversation.id, "order", { code, returning_to: this.#link.id });
  }

  email() {
    return this.#client.email(this.conversation.id);
  }

  setEmail(address) {
    return this.#client.setEmail(this.conversation.id, address);
  }

  async guestOrder() {
    return (await this.#client.guest(this.conversation.id, "order")).order_id;
  }

  kept() {
    return this.#client.kept();
  }

  eraseFact(name) {
    return this.#client.eraseFact(name);
  }

  async erase(id) {
    await this.#client.eraseConversation(id);
    this.#erased(id);
  }

  /** Even when it throws, most may be gone. */
  async eraseEverything() {
    const before = this.past.items.map(({ id }) => id);
    try {
      await this.#client.eraseEverything();
    } finally {
      await this.past.reload();
      if (!this.past.failed) before.filter((id) => !this.past.has(id)).forEach((id) => this.#erased(id));
    }
  }

  /** The list is asked for, since a stream for it would take another of the browser's few connections. */
  #poll(wanted = true) {
    clearTimeout(this.#timer);
    if (this.#closed || this.expired) return;
    if (wanted) this.past.refresh();
    const next = () => this.#poll(!document.hidden && navigator.onLine && (this.#watched || this.past.items.length > 0));
    this.#timer = setTimeout(next, this.#watched || !this.past.loaded ? LIST_MS : UNWATCHED_LIST_MS);
  }

  /** Each try ends in a drawing, which makes another if one is needed. */
  async #reportRead() {
    const { conversation } = this;
    const through = conversation.unreadThrough;
    if (through === null || this.#reporting || this.expired) return;
    this.#reporting = true;
    try {
      await this.#client.markRead(conversation.id, through);
      if (conversation.unreadThrough === through) conversation.unreadThrough = null;
      this.past.refresh();
    } catch {
      await backOff(RECEIPT_BACK_OFF);
    }
    this.#reporting = false;
    this.#onChange();
  }

  #erased(id) {
    for (const { key } of this.outbox.messagesFor(id)) this.outbox.remove(key);
    this.past.forget(id);
    if (this.conversation.id === id) this.open(null);
    this.#onChange();
  }

  #follow() {
    if (this.#closed) return;
    const { conversation } = this;
    deviceStore.set(`conversation:${this.customer}`, conversation.id);
    this.#feed?.close();
    this.#feed = null;
    if (conversation.id !== null) {
      this.#feed = new Feed(this.#client, conversation, {
        onChange: (event) => this.#heard(conversation, event),
        onGone: () => this.#gone(conversation.id),
      });
    }
    this.#onChange();
  }

  #heard(conversation, event) {
    const accepted = new Set(conversation.turns.map((turn) => turn.idempotency_key));
    for (const { key } of this.outbox.messagesFor(conversation.id)) if (accepted.has(key)) this.outbox.remove(key);
    if (conversation.loaded && conversation.id === this.#link.id) this.#link.forget();
    if (event?.type === "finished") this.past.refresh();
    this.#onChange();
  }

  #created(id) {
    if (this.conversation.id !== null) return;
    this.conversation.id = id;
    this.#follow();
  }

  #accepted(turn) {
    if (turn.conversation_id === this.conversation.id) this.conversation.addTurn(turn);
    if (!this.past.has(turn.conversation_id)) this.past.refresh();
  }

  #gone(id) {
    this.outbox.move(id, null);
    this.past.forget(id);
    if (this.conversation.id !== id) return;
    this.open(null);
    const linked = id === this.#link.id;
    if (linked) this.#link.refuse(this.customer);
    this.mishap = !linked ? "gone" : this.guest ? "linkForGuest" : "linkNotYours";
  }
}

// The customer's conversations, newest first, a page at a time.

class PastConversations {
  loaded = false;
  failed = false;
  cursor = null;
  #client;
  #onChange;
  #byId = new Map();
  #paged = false;

  constructor(client, onChange) {
    this.#client = client;
    this.#onChange = onChange;
  }

  get items() {
    return [...this.#byId.values()].sort((a, b) => new Date(b.updated_at) - new Date(a.updated_at));
  }

  has(id) {
    return this.#byId.has(id);
  }

  forget(id) {
    this.#byId.delete(id);
  }

  /** Reads the first page again. Later pages stay. */
  refresh() {
    return this.#read(null);
  }

  /** Starts again from the first page. */
  reload() {
    this.#byId.clear();
    this.#paged = false;
    return this.#read(null);
  }

  more() {
    return this.#read(this.cursor);
  }

  async #read(cursor) {
    try {
      const page = await this.#client.conversations(cursor);
      for (const item of page.conversations) this.#byId.set(item.id, item);
      if (cursor || !this.#paged) this.cursor = page.next_cursor;
      this.#paged ||= Boolean(cursor);
      this.loaded = true;
      this.failed = false;
    } catch {
      this.failed = true;
    }
    this.#onChange();
  }
}
