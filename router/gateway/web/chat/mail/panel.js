// A customer who has to wait is offered a mail, and can change or remove its address.

import { byId, setText } from "../../shared/dom.js";
import { t } from "../text.js";

const ONLY_AN_ADDRESS = /^[\w.+'-]+@[a-z\d-]+(\.[a-z\d-]+)+$/i;
const WAITING = ["awaiting_approval", "unknown", "needs_person"];

const handsOver = (turn) => turn.routes.includes("human");

/** Changes when a wait may have begun or ended. It is empty while there is no sign of one. */
function signsOfWaiting({ turns, notices, proposals }) {
  const decided = [...proposals.values()].map(({ state }) => state).filter((state) => state !== "pending");
  return [turns.findLast((turn) => handsOver(turn) && !turn.silent)?.id, notices.at(-1)?.number, ...decided].filter(Boolean).join();
}

export class MailPanel {
  #chat = null;
  #conversation = null;
  #signs = "";
  /** The gateway's `{available, waiting, address, source}`. */
  #standing = null;
  #requests = 0;
  #editing = false;
  #failure = null;
  #demo;

  constructor(demo) {
    this.#demo = demo;
    byId("mail-edit").addEventListener("click", () => this.#edit(this.#standing.address ?? ""));
    byId("mail-cancel").addEventListener("click", () => this.#close());
    byId("mail-remove").addEventListener("click", () => this.#save(null));
    byId("mail-form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#save(byId("mail-address").value);
    });
  }

  render(chat = this.#chat) {
    this.#chat = chat;
    if (chat.conversation !== this.#conversation) {
      this.#conversation = chat.conversation;
      this.#standing = this.#failure = null;
      this.#editing = false;
      this.#signs = "";
      this.#requests++;
    }
    const signs = signsOfWaiting(chat.conversation);
    if (signs !== this.#signs) {
      this.#signs = signs;
      this.refresh();
    }
    const address = this.#standing?.address;
    byId("mail").hidden = !this.#shown;
    byId("mail-line").hidden = this.#editing;
    byId("mail-form").hidden = !this.#editing;
    byId("mail-remove").hidden = !address;
    byId("mail-mailbox").hidden = !(address && this.#demo);
    setText(byId("mail-status"), !this.#shown ? "" : address ? t("mailTo", { address }) : t("mailOffer"));
    setText(byId("mail-edit"), t(address ? "mailChange" : "mailLeave"));
    setText(byId("mail-failure"), this.#failure ? t(this.#failure) : "");
  }

  /** If this fails, nothing is offered until the conversation next changes. */
  async refresh() {
    if (!this.#signs) return;
    const request = ++this.#requests;
    const standing = await this.#chat.email().catch(() => this.#standing);
    if (request !== this.#requests) return;
    this.#standing = standing;
    this.render();
  }

  /** Takes a message that is only an address, if the offer is all that it can answer. Says whether it did. */
  takes(text) {
    const { turns, withStaff, proposals } = this.#conversation;
    const last = turns.at(-1);
    if (!this.#shown || this.#standing.address || withStaff || last?.status !== "done" || !ONLY_AN_ADDRESS.test(text)) return false;
    const confirmed = last.kind === "confirm" || turns.at(-2)?.proposals.some(({ id }) => WAITING.includes(proposals.get(id).state));
    const asks = last.form || last.choices.length || last.proposals.length || /[?\uff1f]/.test(last.reply);
    if (asks || !(handsOver(last) || confirmed)) return false;
    this.#save(text);
    return true;
  }

  get #shown() {
    const standing = this.#standing;
    return Boolean(standing?.available) && !this.#chat.expired && (standing.waiting || standing.source === "left" || this.#editing);
  }

  #edit(address) {
    this.#editing = true;
    byId("mail-address").value = address;
    this.render();
    byId("mail-address").focus();
  }

  #close() {
    const within = byId("mail").contains(document.activeElement);
    this.#editing = false;
    this.#failure = null;
    this.render();
    if (within) byId(this.#shown ? "mail-edit" : "log").focus({ preventScroll: true });
  }

  /** Null removes it. An address that is refused stays in the form, to be put right. */
  async #save(address) {
    const conversation = this.#conversation;
    try {
      const standing = await this.#chat.setEmail(address);
      if (conversation !== this.#conversation) return;
      this.#requests++;
      this.#standing = standing;
      this.#close();
    } catch (error) {
      if (conversation !== this.#conversation) return;
      this.#failure = error.status === 422 ? "mailCheck" : "mailFailed";
      if (address === null) this.render();
      else this.#edit(address);
    }
  }
}
