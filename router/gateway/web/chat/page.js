// The signed-in page: joins a customer's chat to the views, and decides where focus goes.

import { byId, el, setText } from "../shared/dom.js";
import { localized } from "../shared/language.js";
import { deviceStore, tabStore } from "../shared/storage.js";
import { Chat } from "./chat.js";
import { Composer } from "./composer.js";
import { GuestPanel } from "./guest.js";
import { demoIdentity, guestIdentity } from "./identity.js";
import { MailPanel } from "./mail/panel.js";
import { PhotoTray } from "./photos.js";
import { KeptPanel } from "./privacy.js";
import { addressOf, GUEST, Sidebar } from "./sidebar.js";
import { t } from "./text.js";
import { Transcript } from "./transcript.js";

const touchScreen = matchMedia("(pointer: coarse)");
/** All that shows something of the customer's, or acts for them. */
const PERSONAL = "#sidebar, #open-sidebar, #scroller, #latest, #guest, #mail, #unread-news, #photos, #composer, .composer-notes, #skip";

export class Page {
  #desk;
  #customers;
  #frame;
  #chat;
  #composer;
  #photos = new PhotoTray();
  #guest;
  #link;
  #mail;
  #sidebar;
  #transcript;
  #suggestions;
  #scheduled = false;

  /** `customers` is empty unless this is the demo, and `frame` null unless it is in a shop's page. */
  constructor(desk, customers, identity, frame, link) {
    this.#link = link;
    this.#frame = frame;
    this.#desk = desk;
    this.#customers = customers;
    const act = (action) => (...values) => this.#act(() => action(...values));
    const send = act((text) => this.#chat.send(text));

    this.#composer = new Composer(desk.max_message_chars, (text) => {
      if (this.#mail.takes(text)) return;
      this.#chat.send(text);
      this.#transcript.follow();
    });
    this.#transcript = new Transcript({
      send,
      decide: act((id, decision) => this.#chat.decide(id, decision)),
      submit: act((form) => this.#chat.submit(form)),
      rate: (id, rating) => this.#chat.rate(id, rating),
      retry: act((message) => this.#chat.outbox.retry(message)),
      edit: (message) => {
        this.#composer.restore(message.text);
        this.#chat.outbox.remove(message.key);
      },
    });
    this.#guest = new GuestPanel(desk.demo && !frame, () => this.#mail.refresh());
    this.#mail = new MailPanel(desk.demo && !frame);
    this.#sidebar = new Sidebar(customers, desk.guests !== "off", {
      open: act((id) => this.#chat.open(id)),
      moreConversations: () => this.#chat.past.more(),
      pickCustomer: async (customer) => {
        tabStore.set("customer", customer);
        deviceStore.set("customer", customer);
        this.#signIn(customer === GUEST ? await guestIdentity() : demoIdentity(customer));
      },
    });
    this.#suggestions = desk.suggestions.map((words) => el("button", { type: "button", class: "button", onclick: () => send(localized(words)) }));
    byId("suggestions").append(...this.#suggestions);

    const kept = new KeptPanel(() => this.#chat);
    byId("open-kept").addEventListener("click", () => kept.open());
    byId("earlier").addEventListener("click", () => this.#chat.loadEarlier());
    addEventListener("offline", () => this.render());
    addEventListener("online", () => {
      this.#chat.past.refresh();
      this.render();
    });
    document.addEventListener("visibilitychange", () => this.#schedule());

    if (link.isFor(identity.customer)) frame?.askToOpen();
    this.#signIn(identity, history.state?.own ? new URLSearchParams(location.search).get("conversation") : null);
    this.render();
    if (frame) frame.onShown = () => this.#schedule();
    if (frame) frame.onConcealed = () => this.#conceal(Boolean(frame.concealed));
    if (!touchScreen.matches && !frame) this.#composer.focus();
  }

  render() {
    const chat = this.#chat;
    const { conversation } = chat;
    const focused = byId("scroller").contains(document.activeElement) ? document.activeElement : null;
    // A frame reloads for the next customer, who must not find this one's conversation in its address.
    const address = addressOf(this.#frame ? null : conversation.id);
    if (address !== location.pathname + location.search) history.replaceState({ own: true }, "", address);

    const empty = !conversation.turns.length && !conversation.notices.length && !chat.unsent.length;
    byId("loading").hidden = conversation.loaded || !empty || chat.expired;
    byId("welcome").hidden = !(conversation.loaded && empty);
    this.#renderWelcome();
    setText(byId("banner"), t(this.#trouble()));
    this.#sidebar.render(chat);
    this.#guest.render(chat);
    this.#mail.render(chat);
    this.#composer.render(chat);
    this.#photos.render(chat);
    this.#transcript.render(chat);
    this.#frame?.render(chat);
    chat.drawn(!document.hidden && (this.#frame?.showing ?? true));
    if (this.#frame && !document.hasFocus()) return;

    // The control that had focus is gone: a card has expired, say.
    if (focused && [focused, document.body].includes(document.activeElement) && (!focused.isConnected || focused.matches(":disabled, [hidden]"))) byId("log").focus({ preventScroll: true });
  }

  /** The parts keep their layout, so the same customer finds the transcript where they had scrolled it. */
  #conceal(concealed) {
    if (concealed) {
      byId("kept").close();
      this.#sidebar.closeDrawer();
    }
    for (const node of document.querySelectorAll(PERSONAL)) {
      node.inert = concealed;
      node.style.visibility = concealed ? "hidden" : "";
    }
    this.render();
  }

  #renderWelcome() {
    this.#suggestions.forEach((button, index) => {
      setText(button, localized(this.#desk.suggestions[index]));
      button.disabled = this.#chat.expired;
    });
    const demo = this.#customers.find(({ id }) => id === this.#chat.customer);
    setText(byId("welcome-note"), demo ? t("demoNote", { id: demo.id, note: localized(demo.note) }) : "");
  }

  /** The name of the string for the banner, gravest first. */
  #trouble() {
    if (this.#chat.expired) return "expired";
    if (!navigator.onLine) return "offline";
    if (this.#frame?.concealed) return this.#frame.concealed;
    return this.#chat.reconnecting ? "reconnecting" : this.#chat.mishap;
  }

  #signIn(identity, reloaded = null) {
    this.#chat?.close();
    this.#chat = new Chat(identity, this.#link, () => this.#schedule());
    this.#chat.resume(reloaded);
  }

  /** Runs an action whose button is about to go away. On a touch screen, no keyboard is raised. */
  #act(action) {
    action();
    if (touchScreen.matches) byId("log").focus({ preventScroll: true });
    else this.#composer.focus();
    this.#transcript.follow();
  }

  /** Changes made together are drawn together. */
  #schedule() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    queueMicrotask(() => {
      this.#scheduled = false;
      this.render();
    });
  }
}
