// One conversation in the inbox: why it is here, what is known, and what the operator can do about it.

import { Conversation } from "../../shared/conversation.js";
import { el, setText } from "../../shared/dom.js";
import { Feed } from "../../shared/feed.js";
import { language } from "../../shared/language.js";
import { api } from "../api.js";
import { failure, loading } from "../states.js";
import { noteBox, replyBox } from "./composer.js";
import { coalesced, reasons, redrawn, said, standing, t, whyNot } from "./parts.js";
import { gallery } from "./photos.js";
import { presence } from "./presence.js";
import { transcript } from "./transcript.js";

const TONES = { done: "good", failed: "bad", refused: "bad", needs_person: "bad", unknown: "warn", awaiting_approval: "warn" };

export async function showTicket(root, id, onActed, signal) {
  const path = `/v1/operator/conversations/${encodeURIComponent(id)}`;
  const back = el("a", { class: "inbox-back", href: "#inbox" }, t("back"));
  const gone = () => root.replaceChildren(back, el("p", { class: "empty card" }, t("gone")));
  const paged = (address) => (before) => api.json(before ? `${address}?before=${before}` : address, { signal });
  const [page, read] = [paged(path), paged(`${path}/ticket`)];
  root.replaceChildren(back, loading());
  let dossier;
  try {
    dossier = await read();
  } catch (error) {
    if (error.status === 404) return gone();
    return root.replaceChildren(back, failure(error, () => showTicket(root, id, onActed, signal)));
  }
  if (signal.aborted) return;

  const conversation = new Conversation(id);
  const head = el("header", { class: "card inbox-head", tabindex: "-1" });
  const about = el("aside", { class: "card inbox-about" });
  const problem = el("p", { class: "error", role: "alert" });
  const outcome = el("p", { class: "note", role: "status" });
  const connection = el("p", { class: "note", role: "status" });
  const log = transcript(conversation, () => attempt(showEarlier));
  const write = (what, text, key) => post(`${path}/${what}`, { body: { text }, headers: { "Idempotency-Key": key } });
  const box = replyBox(id, (text, key) => attempt(() => write("messages", text, key)));
  const notes = noteBox(id, (text, key) => attempt(() => write("notes", text, key).then(refresh)));
  const photos = gallery(path, signal);
  const drawHead = redrawn(head, (...data) => heading(...data, path, act));
  const drawAbout = redrawn(about, (...data) => briefing(id, ...data));
  const post = (address, options) => api.json(address, { method: "POST", ...options });
  let acting = false;
  let warnedOf = "";
  // A request keeps its place once it is decided, so that the next does not slide under the pointer.
  const listed = new Map();

  function draw() {
    const { ticket, requests, customer, writes_stopped } = dossier;
    const proposals = new Map([...dossier.summary.proposals.map((each) => [each.id, each]), ...conversation.proposals]);
    const approvals = [...proposals.values(), ...offPage].filter((each) => each.state === "awaiting_approval");
    for (const { id, text } of approvals) listed.set(id, text);
    const rows = [...listed].map(([id, text]) => ({ id, text, waits: approvals.some((each) => each.id === id) }));
    const colleagues = (presence.staffing?.on_duty ?? []).filter((name) => name !== api.operator);
    drawHead({ ticket, requests, customer, writes_stopped }, rows, colleagues, acting);
    drawAbout(dossier);
    photos.update(dossier.photos);
    box.offer(isMine(ticket));
    log.annotate(dossier);
    log.update();
  }

  async function showEarlier() {
    const [turns, names] = await Promise.all([page(conversation.earlier), read(conversation.earlier)]);
    conversation.addPage(turns);
    log.annotate(names);
  }

  // A proposal can await approval for longer than its turn stays on the transcript's first page.
  let offPage = [];
  const refresh = coalesced(async () => {
    try {
      const [fresh, { approvals }] = await Promise.all([read(), api.json("/v1/operator/approvals?limit=500", { signal })]);
      dossier = fresh;
      offPage = approvals.filter((each) => each.conversation_id === id).map((each) => each.proposal);
      draw();
    } catch (error) {
      if (error.status !== 404) return; // The next report of presence tries again.
      feed.close();
      presence.removeEventListener("change", refresh);
      gone();
    }
  });

  /** Whether it worked. */
  async function attempt(work) {
    setText(problem, "");
    try {
      await work();
      return true;
    } catch (error) {
      setText(problem, whyNot(error));
      return false;
    } finally {
      log.update();
    }
  }

  /** An approval that reached no shop still ends its turn, and leaves the request waiting. */
  function tellOutcome(turn, proposalId) {
    if (turn.status !== "done") setText(outcome, t("stillWorking"));
    else if (offPage.some((each) => each.id === proposalId)) setText(problem, t("stillWaits"));
    else setText(outcome, t("told", { reply: turn.reply }));
  }

  /** `proposalId` comes with an approval or a denial, and `leaving` with whatever gives the ticket up. */
  async function act(address, { proposalId, body, leaving } = {}) {
    if (acting) return;
    if (leaving && box.draft() && box.draft() !== warnedOf) {
      warnedOf = box.draft();
      return setText(problem, t("unsent"));
    }
    acting = true;
    setText(outcome, "");
    draw();
    let answer;
    if (leaving) notes.saveOpen();
    const delivered = await Promise.all([box.delivered(), notes.delivered()]);
    if (delivered.every(Boolean)) await attempt(async () => (answer = await post(address, { body })));
    await refresh();
    if (proposalId && answer) tellOutcome(answer, proposalId);
    acting = false;
    draw();
    if (isMine(dossier.ticket)) box.focus();
    else head.focus();
    onActed();
  }

  const client = {
    conversation: () => page(),
    events: (_, after, connected) => api.fetch(`${path}/events`, { headers: { "Last-Event-ID": after }, signal: connected }),
  };
  const feed = new Feed(client, conversation, {
    onGone: gone,
    onChange(event) {
      setText(connection, feed.reconnecting ? t("reconnecting") : "");
      draw();
      if (["finished", "notice", "proposal_state"].includes(event?.type)) refresh();
    },
  });
  signal.addEventListener("abort", () => feed.close());
  presence.addEventListener("change", refresh, { signal });
  root.replaceChildren(back, head, problem, outcome, photos.node, el("div", { class: "inbox-body" }, about, el("div", { class: "card inbox-talk" }, log.node, connection, box.node, notes.node)));
  draw();
}

const isMine = (ticket) => ticket?.state === "claimed" && ticket.operator === api.operator;

function heading({ ticket, requests, customer, writes_stopped }, approvals, colleagues, acting, path, act) {
  // The second half of a double click would land on whichever button has taken the first one's place.
  const button = (name, address, style = "", { proposal, body, leaving } = {}) =>
    el("button", { type: "button", class: `button ${style}`, "data-key": address + (body?.to ?? ""), disabled: acting || proposal?.waits === false, onclick: (event) => event.detail < 2 && act(address, { proposalId: proposal?.id, body, leaving }) }, t(name, body));
  const leave = (name, how, style, body) => button(name, `${path}/${how}`, style, { body, leaving: true });
  const state = isMine(ticket) ? "mine" : (ticket?.state ?? "closed");
  const actions = {
    waiting: () => [button("claim", `${path}/claim`, "primary"), leave("close", "close")],
    mine: () => [leave("handBack", "close", "primary"), leave("release", "release"), colleagues.map((to) => leave("passTo", "release", "", { to }))],
    claimed: () => [],
    closed: () => [button("takeOver", `${path}/claim`)],
  }[state]();
  const alert = (text, ...buttons) => el("div", { class: "alert" }, said("span", text), el("span", { class: "row" }, buttons));
  const ruling = (proposal, name, style) => button(name, `/v1/operator/approvals/${proposal.id}/${name}?wait=20`, style, { proposal });
  function approval(proposal) {
    const row = alert(proposal.text, ruling(proposal, "approve", "primary"), ruling(proposal, "deny", "danger"));
    row.classList.toggle("decided", !proposal.waits);
    return row;
  }
  const unknown = state === "closed" ? [] : ticket.causes.filter((cause) => cause.reason === "outcome_unknown");
  return [
    el(
      "div",
      { class: "row spread" },
      el("div", {}, el("h3", {}, customer), el("div", { class: "row" }, ticket && reasons(ticket), el("span", { class: "note" }, standing(ticket)))),
      el("div", { class: "row" }, actions),
    ),
    unknown.map((cause) => alert(t("checkWrite", { id: cause.proposal_id }))),
    state !== "closed" && requests.map((each) => alert(t("requested", { said: each.said, text: each.proposal.text }))),
    writes_stopped && alert(t("stopped"), button("lift", `${path}/resume-writes`)),
    approvals.map(approval),
  ];
}

function briefing(id, { summary, facts, remembered, reach, language: spoken }) {
  const known = [...Object.entries(facts), ...(remembered ?? []).filter((fact) => fact.name !== "language").map((fact) => [fact.label[language] || fact.name, fact.value])];
  const request = ({ text, reply, to_staff }) =>
    el("li", {}, said("strong", text), to_staff ? el("p", { class: "note" }, t("saidToStaff")) : said("p", reply, { class: "note" }));
  const proposal = ({ text, state, ticket }) =>
    el("li", {}, el("span", { class: `badge ${TONES[state] ?? ""}` }, t(ticket && state === "done" ? "reason.request" : `state.${state}`)), said("p", text));
  return [
    el("h3", {}, t("summary")),
    el("p", { class: "note" }, t("counts", { turns: summary.turns, language: t(spoken) })),
    el("p", { class: "note" }, reach.unread && `${t("reach.unread")} `, t(`reach.${reach.mail}`)),
    summary.rated_down > 0 && el("p", { class: "error" }, t("ratedDown", { count: summary.rated_down })),
    el("ul", {}, summary.requests.map(request), summary.proposals.map(proposal)),
    el("h3", {}, t("facts")),
    known.length ? el("dl", {}, known.map(([name, value]) => [el("dt", { class: "note" }, name), said("dd", value)])) : el("p", { class: "note" }, t("noFacts")),
    !remembered && el("p", { class: "error" }, t("factsAway")),
    el("p", {}, el("a", { href: `#traces?conversation=${id}`, "data-key": "traces" }, t("traces"))),
    el("code", { class: "note" }, id),
  ];
}
