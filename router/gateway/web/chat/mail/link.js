// The conversation that a mail's link names. Its id is no secret, so the device keeps it while its customer signs in.

import { deviceStore } from "../../shared/storage.js";

const KEEP_MS = 3_600_000;

export class Link {
  /** `{id, until, refused}`, where `refused` lists the customers who have found that it is not theirs. */
  #kept = deviceStore.get("link");

  /** An address that the chat wrote itself is no link. A frame is given the id in its fragment, for one load only. */
  constructor(embedded) {
    const given = new URLSearchParams(embedded ? location.hash.slice(1) : location.search);
    const id = given.get("conversation");
    if (/\w/.test(id ?? "") && !history.state?.own) this.#keep({ id, until: Date.now() + KEEP_MS, refused: [] });
    if (embedded && id !== null) {
      given.delete("conversation");
      history.replaceState(null, "", `#${given}`);
    }
  }

  get id() {
    return this.#kept?.until > Date.now() ? this.#kept.id : null;
  }

  /** Each customer is taken there once. */
  isFor(customer) {
    return this.id !== null && !this.#kept.refused.includes(customer);
  }

  refuse(customer) {
    this.#keep({ ...this.#kept, refused: [...this.#kept.refused, customer] });
  }

  forget() {
    this.#keep(null);
  }

  #keep(link) {
    this.#kept = link;
    deviceStore.set("link", link);
  }
}
