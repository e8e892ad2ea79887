// Past conversations and the demo customer picker. On a phone it is a drawer.

import { arrange, byId, el, setText } from "../shared/dom.js";
import { formatTime, guessTag, localized } from "../shared/language.js";
import { t } from "./text.js";

/** In the demo's picker, the value for a visitor who is not signed in. */
export const GUEST = "(guest)";

export const addressOf = (id) => location.pathname + (id === null ? "" : `?${new URLSearchParams({ conversation: id })}`);

export class Sidebar {
  #node = byId("sidebar");
  #actions;
  #customers;
  #rows = new Map();

  constructor(customers, guests, actions) {
    this.#actions = actions;
    this.#customers = customers;
    this.#node.hidden = byId("open-sidebar").hidden = false;
    byId("demo").hidden = !customers.length;
    byId("customer").append(...customers.map(({ id }) => el("option", { value: id }, id)));
    if (guests) byId("customer").append(el("option", { value: GUEST }, GUEST));
    byId("customer").addEventListener("change", (event) => actions.pickCustomer(event.target.value));
    byId("new-conversation").addEventListener("click", () => this.#open(null));
    byId("more-conversations").addEventListener("click", actions.moreConversations);
    byId("open-sidebar").addEventListener("click", () => this.#setDrawer(true));
    byId("close-sidebar").addEventListener("click", () => this.#setDrawer(false));
    byId("scrim").addEventListener("click", () => this.#setDrawer(false));
    addEventListener("keydown", (event) => event.key === "Escape" && !byId("kept").open && this.#setDrawer(false));
    matchMedia("(max-width: 48rem)").addEventListener("change", () => this.#setDrawer(false));
  }

  render({ past, conversation, customer, guest, expired, unreadElsewhere }) {
    const news = unreadElsewhere ? t("unreadElsewhere", { count: unreadElsewhere }) : "";
    setText(byId("unread-news"), news);
    byId("open-sidebar").setAttribute("aria-label", news || t("conversations"));
    byId("open-sidebar").classList.toggle("unread", unreadElsewhere > 0);

    const rows = past.items.map((item) => [item.id, this.#row(item, item.id === conversation.id)]);
    this.#rows = new Map(rows);
    const focused = byId("conversations").contains(document.activeElement) ? document.activeElement : null;
    arrange(byId("conversations"), [...this.#rows.values()]);
    if (focused && document.activeElement === document.body) focused.focus(); // Its row has moved to the top.

    const failed = past.failed && !expired;
    setText(byId("past-note"), failed ? t("listFailed") : past.loaded && !rows.length ? t("noConversations") : "");
    const more = byId("more-conversations");
    const finished = !failed && !past.cursor;
    if (finished && document.activeElement === more) rows.at(-1)?.[1].firstChild.focus();
    more.hidden = finished;
    setText(more, t(failed ? "retry" : "more"));

    const picked = guest ? GUEST : customer;
    if (byId("customer").value !== picked) byId("customer").value = picked;
    setText(byId("customer-note"), localized(this.#customers.find(({ id }) => id === customer)?.note ?? {}) ?? "");
  }

  closeDrawer() {
    this.#setDrawer(false);
  }

  #row({ id, title, updated_at, unread }, current) {
    const onclick = (event) => {
      if (event.metaKey || event.ctrlKey || event.shiftKey) return;
      event.preventDefault();
      this.#open(id);
    };
    const row = this.#rows.get(id) ?? el("li", {}, el("a", { href: addressOf(id), onclick }, el("span"), el("time", { class: "note" }), " ", el("strong")));
    const link = row.firstChild;
    const [name, time, mark] = link.children;
    setText(name, title || t("untitled"));
    name.lang = guessTag(name.textContent);
    setText(time, formatTime(updated_at));
    time.dateTime = updated_at;
    setText(mark, unread ? t("unread") : "");
    link.classList.toggle("unread", unread);
    if (current) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
    return row;
  }

  #open(id) {
    this.#setDrawer(false);
    this.#actions.open(id);
  }

  #setDrawer(open) {
    if (open === this.#node.classList.contains("open")) return;
    this.#node.classList.toggle("open", open);
    byId("chat").inert = byId("skip").inert = open;
    byId("open-sidebar").setAttribute("aria-expanded", open);
    byId(open ? "close-sidebar" : "open-sidebar").focus();
  }
}
