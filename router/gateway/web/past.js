// The customer's conversations, newest first, a page at a time.

export class PastConversations {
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
