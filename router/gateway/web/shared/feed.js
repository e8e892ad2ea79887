// Keeps one conversation current: loads it, follows its events, and resumes after any break.

import { backOff } from "./http.js";

const SILENCE_MS = 45_000; // Not even a keep-alive for this long means a dead connection.
const STEADY_MS = 1_000;

export class Feed {
  reconnecting = false;
  #client;
  #conversation;
  #onChange;
  #onGone;
  #lastEventId = null; // Null while the conversation has to be loaded.
  #stop = new AbortController();
  #connection = null;

  constructor(client, conversation, { onChange, onGone }) {
    this.#client = client;
    this.#conversation = conversation;
    this.#onChange = onChange;
    this.#onGone = onGone;
    const { signal } = this.#stop;
    const drop = () => this.#connection?.abort();
    addEventListener("offline", drop, { signal });
    // Over HTTP/1.1 a browser allows six connections to a host, so hidden tabs give theirs up.
    document.addEventListener("visibilitychange", () => document.hidden && drop(), { signal });
    this.#run(signal);
  }

  reload() {
    this.#lastEventId = null;
    this.#connection?.abort();
  }

  close() {
    this.#stop.abort();
    this.#connection?.abort();
  }

  async #run(signal) {
    let failures = 0;
    while (!signal.aborted && !this.#client.expired) {
      let steady = false;
      try {
        if (this.#lastEventId === null) await this.#load();
        await visible(signal);
        if (!signal.aborted) steady = await this.#follow();
      } catch (error) {
        if (signal.aborted) return;
        if (error.status === 404) return this.#onGone();
        // With no room for a stream, replies still arrive: each try loads the conversation again.
        if (error.retryAfterSeconds > 0) this.#lastEventId = null;
        // One failure is not worth a banner.
        if (failures > 0) this.#setReconnecting(true);
      }
      failures = steady ? 0 : failures + 1;
      await backOff(failures, signal);
    }
  }

  async #load() {
    const page = await this.#client.conversation(this.#conversation.id);
    this.#conversation.load(page);
    this.#lastEventId = page.last_event_id;
    this.#onChange();
  }

  /** Reads one connection to its end, and says whether it was a working one. Throws if it never opens. */
  async #follow() {
    const connection = (this.#connection = new AbortController());
    let watchdog;
    const heard = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => connection.abort(), SILENCE_MS);
    };
    let openedAt = null;
    let delivered = false;
    try {
      heard();
      const response = await this.#client.events(this.#conversation.id, this.#lastEventId, connection.signal);
      openedAt = performance.now();
      this.#setReconnecting(false);
      for await (const { id, data } of readEvents(response, heard)) {
        const event = parse(data);
        if (event.type === "reset") this.reload();
        if (connection.signal.aborted) break;
        if (id) this.#lastEventId = id;
        delivered = true;
        this.#conversation.apply(event, id);
        this.#onChange(event);
      }
    } catch (error) {
      if (openedAt === null) throw error;
    } finally {
      clearTimeout(watchdog);
      connection.abort();
    }
    return delivered || performance.now() - openedAt > STEADY_MS;
  }

  #setReconnecting(reconnecting) {
    this.reconnecting = reconnecting;
    this.#onChange();
  }
}

function parse(data) {
  try {
    return JSON.parse(data) ?? {};
  } catch {
    return {};
  }
}

async function visible(signal) {
  while (document.hidden && !signal.aborted) {
    await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
  }
}

// Server-sent events over fetch, because EventSource cannot send a bearer token.

/** Yields `{id, data}` for each whole event. `onBytes` hears keep-alive comments too. */
async function* readEvents(response, onBytes) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  let id = null;
  let data = [];
  for (;;) {
    const { value, done } = await reader.read();
    if (done) return;
    onBytes();
    // A final \r is held back: its \n may be in the next chunk.
    const lines = (rest + value).split(/\r\n|\n|\r(?!$)/);
    rest = lines.pop();
    for (const line of lines) {
      if (line.startsWith("id:")) id = line.slice(3).trim();
      else if (line.startsWith("data:")) data.push(line.slice(5));
      else if (line === "") {
        if (data.length) yield { id, data: data.join("\n") };
        id = null;
        data = [];
      }
    }
  }
}
