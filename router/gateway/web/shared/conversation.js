// What is known of one conversation. No I/O: pages, events and answers go in, in any order.

const RANK = { queued: 0, running: 1, done: 2 };

export class Conversation {
  notices = [];
  earlier = null;
  /** An operator has the conversation, and the bot is silent. */
  withStaff = false;
  /** The id of the event up to which the customer has something to read, or null. */
  unreadThrough = null;
  /** By id, each in its current state. */
  proposals = new Map();
  /** By proposal id: `{turnId, failed}` for a click on Confirm, Edit or Decline. */
  decisions = new Map();
  /** The customer pressed Edit or sent a form here, so the next form takes the focus. */
  awaitsForm = false;
  #entries = new Map();
  #turns = new Map();
  #drafts = new Map();

  /** `id` is null until the first message is sent. */
  constructor(id) {
    this.id = id;
    this.loaded = id === null;
  }

  get turns() {
    return [...this.#turns.values()].sort((a, b) => a.number - b.number);
  }

  /** What has streamed so far for a turn that is not done. */
  draft(turnId) {
    if (!this.#drafts.has(turnId)) {
      this.#drafts.set(turnId, { started: false, steps: new Map(), paragraphs: new Map(), proposals: new Map() });
    }
    return this.#drafts.get(turnId);
  }

  /** What has been entered in a form, and how sending it stands. A form that is asked again unchanged keeps it. */
  entry(form) {
    const signature = JSON.stringify(form);
    if (!this.#entries.has(signature)) {
      const values = form.fields.map(({ name, kind, value }) => [name, value || (kind === "choices" ? [] : "")]);
      this.#entries.set(signature, { values: Object.fromEntries(values), sending: false, failure: null, attempt: null });
    }
    return this.#entries.get(signature);
  }

  /** Whether a decision on this proposal is on its way or being carried out. */
  deciding(proposalId) {
    const decision = this.decisions.get(proposalId);
    return Boolean(decision) && !decision.failed && this.#turns.get(decision.turnId)?.status !== "done";
  }

  /** Starts again from the latest page, keeping turns accepted since it was read. */
  load(page) {
    const first = page.turns[0]?.number ?? 0;
    for (const turn of this.turns) if (turn.number < first) this.#turns.delete(turn.id);
    this.proposals.clear();
    this.notices = [];
    this.withStaff = page.with_staff;
    this.unreadThrough = page.unread ? page.last_event_id : null;
    this.addPage(page);
    page.proposals.forEach((proposal) => this.proposals.set(proposal.id, proposal));
    this.loaded = true;
  }

  addPage(page) {
    page.turns.forEach((turn) => this.addTurn(turn));
    page.notices.forEach((notice) => this.#addNotice(notice));
    this.earlier = page.earlier;
  }

  /** A turn never moves backwards: a request's answer can arrive after the events that overtook it. */
  addTurn(turn) {
    const known = this.#turns.get(turn.id);
    if (!known || RANK[turn.status] > RANK[known.status]) this.#turns.set(turn.id, turn);
    if (turn.status === "done") this.#drafts.delete(turn.id);
    for (const proposal of turn.proposals) {
      if (!this.proposals.has(proposal.id)) this.proposals.set(proposal.id, proposal);
    }
  }

  apply(event, id) {
    const ruling = event.type === "finished" && ["approve", "deny"].includes(event.turn.kind);
    if (id && (ruling || event.type === "notice")) this.unreadThrough = Number(id);
    switch (event.type) {
      case "accepted":
        return this.addTurn(event.turn);
      case "finished":
        this.#turns.set(event.turn.id, event.turn);
        this.#drafts.delete(event.turn.id);
        return event.turn.proposals.forEach((proposal) => this.proposals.set(proposal.id, proposal));
      case "proposal_state": {
        const proposal = this.proposals.get(event.proposal_id);
        return proposal && this.proposals.set(proposal.id, { ...proposal, state: event.state });
      }
      case "notice":
        if (event.kind !== "update") this.withStaff = event.kind !== "left";
        return this.#addNotice(event);
      case "routing":
      case "tool":
      case "text":
      case "proposal":
        return this.#stream(event);
    }
  }

  #stream(event) {
    if (this.#turns.get(event.turn_id)?.status === "done") return;
    const draft = this.draft(event.turn_id);
    draft.started = true;
    if (event.type === "tool") draft.steps.set(`${event.specialist}/${event.tool}`, event);
    if (event.type === "text") draft.paragraphs.set(event.index, event.text);
    if (event.type === "proposal") {
      draft.proposals.set(event.proposal.id, event.proposal);
      this.proposals.set(event.proposal.id, event.proposal);
    }
  }

  #addNotice(notice) {
    if (!this.notices.some(({ number }) => number === notice.number)) this.notices.push(notice);
  }
}
