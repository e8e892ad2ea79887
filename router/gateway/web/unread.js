// How much the desk has said since the customer last had the embedded chat open.

import { deviceStore } from "./storage.js";

export class Unread {
  #seen;

  /** What was seen is kept on the device, because every page of the shop loads the chat anew. */
  count({ customer, conversation }, looking) {
    if (!conversation.loaded || conversation.id === null) return 0;
    const key = `seen:${customer}`;
    const turns = conversation.turns.filter((turn) => turn.status === "done" && turn.reply).map((turn) => turn.number);
    const notices = conversation.notices.map((notice) => notice.number);
    this.#seen ??= deviceStore.get(key);
    if (looking || this.#seen?.id !== conversation.id) {
      this.#seen = { id: conversation.id, turn: Math.max(0, ...turns), notice: Math.max(0, ...notices) };
      deviceStore.set(key, this.#seen);
    }
    return turns.filter((number) => number > this.#seen.turn).length + notices.filter((number) => number > this.#seen.notice).length;
  }
}
