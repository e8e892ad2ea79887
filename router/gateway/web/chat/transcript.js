// The log: turns, notices and unsent messages in order, and its scroll position.

import { arrange, byId } from "../shared/dom.js";
import { serverNow } from "../shared/http.js";
import { guessTag, language } from "../shared/language.js";
import { noticeView, unsentView } from "./bubbles.js";
import { cardView } from "./card.js";
import { turnView } from "./turn.js";

const NEAR_END_PX = 48;
const MARGIN_PX = 12;
const SETTLE_MS = 150;

export class Transcript {
  #log = byId("log");
  #scroller = byId("scroller");
  #actions;
  #views = new Map();
  #shown = {};
  #following = true;
  #form;
  #expiryTimer;
  #liveTimer;

  constructor(actions) {
    this.#actions = actions;
    let lastTop = 0;
    this.#scroller.addEventListener("scroll", () => {
      const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
      if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) this.#following = true;
      else if (scrollTop < lastTop) this.#following = false;
      lastTop = scrollTop;
      byId("latest").hidden = this.#following;
    });
    byId("latest").addEventListener("click", () => {
      this.#log.focus({ preventScroll: true });
      this.follow();
    });
    const resized = new ResizeObserver(() => this.#following && this.follow());
    resized.observe(this.#scroller);
    resized.observe(this.#log);
  }

  /** Goes to the end, and stays there until the customer scrolls up. */
  follow() {
    this.#following = true;
    this.#scroller.scrollTop = this.#log.childElementCount ? this.#scroller.scrollHeight : 0;
    byId("latest").hidden = true;
  }

  render(chat) {
    const { conversation } = chat;
    const before = this.#shown;
    const now = (this.#shown = { conversation, language, loaded: conversation.loaded, earlier: conversation.earlier });
    const opened = now.conversation !== before.conversation;
    const prepended = !opened && now.earlier !== before.earlier;
    if (opened || now.language !== before.language) this.#views.clear();
    if (Object.keys(now).some((key) => now[key] !== before[key])) this.#hush();

    const fromEnd = this.#scroller.scrollHeight - this.#scroller.scrollTop;
    byId("earlier").hidden = conversation.earlier === null;
    arrange(this.#log, this.#nodes(chat));
    this.#log.tabIndex = this.#log.childElementCount ? 0 : -1;
    if (opened || this.#following) this.follow();
    else if (prepended) this.#scroller.scrollTop = this.#scroller.scrollHeight - fromEnd;
    this.#presentForm(conversation);
    this.#watchExpiry(chat);
  }

  /** A new form may be taller than the screen, so the log stops at its question or its first error, not at its end. */
  #presentForm(conversation) {
    const reply = this.#views.get(`turn ${conversation.turns.at(-1)?.id}`)?.reply();
    if (!reply?.form || reply.form === this.#form) return;
    this.#form = reply.form;
    const { field, control } = reply.form.start();
    const writing = document.activeElement === byId("message") && byId("message").value !== "";
    const focusing = conversation.awaitsForm && !writing && document.hasFocus();
    conversation.awaitsForm = false;
    if (focusing) control.focus({ preventScroll: true });
    if (!(focusing || this.#following)) return;
    const view = this.#scroller.getBoundingClientRect();
    const toQuestion = reply.node.getBoundingClientRect().top - view.top - MARGIN_PX;
    const toError = field ? field.getBoundingClientRect().top - view.top - view.height / 2 : -Infinity;
    const distance = Math.max(toQuestion, toError);
    this.#scroller.scrollTop += distance;
    if (distance < 0) this.#following = false;
  }

  #nodes({ conversation, unsent, expired }) {
    const { turns } = conversation;
    const usable = !expired;
    const previous = this.#views;
    this.#views = new Map();
    const place = (key, build) => {
      this.#views.set(key, previous.get(key) ?? build());
      return this.#views.get(key);
    };

    // Notices from before the first turn shown wait until that part is loaded.
    const oldest = conversation.earlier === null ? -Infinity : (turns[0]?.number ?? 0);
    const notices = conversation.notices.filter((notice) => notice.after_turn >= oldest).sort((a, b) => a.after_turn - b.after_turn || a.number - b.number);
    const placeNoticesBefore = (number) => {
      while (notices[0]?.after_turn < number) {
        const notice = notices.shift();
        place(`notice ${notice.number}`, () => noticeView(notice));
      }
    };

    const latestCards = new Map();
    for (const turn of turns) {
      const proposals = turn.status === "done" ? turn.proposals : conversation.draft(turn.id).proposals;
      proposals.forEach((proposal) => latestCards.set(proposal.id, turn.id));
    }

    const sending = unsent.some((message) => !message.failure);
    for (const turn of turns) {
      placeNoticesBefore(turn.number);
      const latest = turn === turns.at(-1);
      const choosing = latest && !sending && !conversation.withStaff;
      place(`turn ${turn.id}`, () => turnView(turn, this.#actions)).update(turn, conversation, { latestCards, latest, choosing, usable });
    }
    placeNoticesBefore(Infinity);

    // An open proposal whose turn is not on the page still needs its buttons.
    for (const proposal of conversation.proposals.values()) {
      if (latestCards.has(proposal.id) || !["pending", "awaiting_approval"].includes(proposal.state)) continue;
      const build = () => cardView(proposal, guessTag(proposal.text), this.#actions);
      place(`card ${proposal.id}`, build).update(conversation, { latest: true, usable });
    }

    for (const message of unsent) place(`unsent ${message.key}`, () => unsentView(message, this.#actions)).update(usable);
    return [...this.#views.values()].map((view) => view.node);
  }

  /** History is not news: the log stays silent while it is filled. */
  #hush() {
    this.#log.setAttribute("aria-live", "off");
    clearTimeout(this.#liveTimer);
    const speak = () => this.#log.setAttribute("aria-live", "polite");
    if (this.#log.childElementCount || this.#shown.conversation.id !== null) this.#liveTimer = setTimeout(speak, SETTLE_MS);
    else speak();
  }

  #watchExpiry(chat) {
    clearTimeout(this.#expiryTimer);
    const waits = [...chat.conversation.proposals.values()]
      .filter((proposal) => proposal.state === "pending")
      .map((proposal) => Date.parse(proposal.expires_at) - serverNow())
      .filter((wait) => wait > -1_000);
    // Looks at least every ten seconds, because timers stand still while a device sleeps.
    if (waits.length) this.#expiryTimer = setTimeout(() => this.render(chat), Math.max(Math.min(...waits, 10_000), 100));
  }
}
