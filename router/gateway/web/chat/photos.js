// The open conversation's photos, above the text box. One is sent as soon as it is picked, pasted or dropped.

import { arrange, byId, el, setText } from "../shared/dom.js";
import { addressOfPhoto } from "../shared/photo.js";
import { t } from "./text.js";

const REFUSALS = { 401: "notSentExpired", 403: "guestPhoto", 409: "photoTooMany", 413: "photoTooLarge", 415: "photoUnreadable", 429: "photoTooManyToday" };

/** One conversation's photos. `conversationId()` gives its id, and starts it if it is new. */
export class Album {
  /** By id, each `{id, address}`. The address is missing until the photo has loaded. */
  photos = new Map();
  sending = 0;
  /** The name of a string about the last thing that went wrong, if any. */
  failure = null;
  #client;
  #conversationId;
  #onChange;
  #queue = Promise.resolve();

  constructor(client, conversationId, onChange) {
    this.#client = client;
    this.#conversationId = conversationId;
    this.#onChange = onChange;
  }

  async load(id) {
    try {
      for (const photo of (await this.#client.photos(id)).photos) this.#show(id, photo);
    } catch {
      // The transcript says when a conversation is gone or the desk is away.
    }
  }

  /** They go one at a time, in order. */
  attach(files) {
    this.failure = null;
    this.sending += files.length;
    this.#onChange();
    for (const file of files) this.#queue = this.#queue.then(() => this.#send(file));
  }

  async remove(photoId) {
    try {
      await this.#client.erasePhoto(await this.#conversationId(), photoId);
      this.photos.delete(photoId);
      this.failure = null;
    } catch {
      this.failure = "keptNotErased";
    }
    this.#onChange();
  }

  async #send(file) {
    try {
      const id = await this.#conversationId();
      this.#show(id, await this.#client.sendPhoto(id, file));
    } catch (error) {
      this.failure = REFUSALS[error.status] ?? "photoNotSent";
    }
    this.sending -= 1;
    this.#onChange();
  }

  async #show(conversationId, { id }) {
    if (this.photos.has(id)) return;
    const photo = { id };
    this.photos.set(id, photo);
    this.#onChange();
    photo.address = await this.#client.photo(conversationId, id).then(addressOfPhoto).catch(() => null);
    this.#onChange();
  }
}

export class PhotoTray {
  #album = null;
  #items = new WeakMap();

  constructor() {
    const picker = byId("photo-picker");
    const attach = (files) => files.length && !byId("attach").disabled && this.#album.attach([...files]);
    byId("attach").addEventListener("click", () => picker.click());
    picker.addEventListener("change", () => {
      attach(picker.files);
      picker.value = "";
    });
    byId("message").addEventListener("paste", (event) => {
      // A spreadsheet or a word processor copies a picture of its text beside the text.
      const { files, types } = event.clipboardData;
      if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
      event.preventDefault();
      attach(files);
    });
    byId("chat").addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
    byId("chat").addEventListener("drop", (event) => {
      if (event.dataTransfer.files.length) event.preventDefault();
      attach(event.dataTransfer.files);
    });
  }

  render({ album, expired }) {
    this.#album = album;
    byId("attach").disabled = expired;
    arrange(byId("photo-list"), [...album.photos.values()].map((photo, index) => this.#item(photo, index + 1)));
    const note = album.sending ? "photoSending" : (album.failure ?? (album.photos.size ? "photosKept" : null));
    setText(byId("photo-note"), note ? t(note) : "");
    byId("photo-note").classList.toggle("error", note !== null && note === album.failure);
  }

  #item(photo, number) {
    if (!this.#items.has(photo)) {
      const remove = () => {
        this.#album.remove(photo.id);
        byId("attach").focus();
      };
      this.#items.set(photo, el("li", {}, el("img"), el("button", { type: "button", onclick: remove }, "×")));
    }
    const item = this.#items.get(photo);
    const [image, button] = item.children;
    if (photo.address && !image.hasAttribute("src")) image.src = photo.address;
    image.alt = t("photoNumbered", { number });
    button.setAttribute("aria-label", t("removePhoto", { number }));
    return item;
  }
}
