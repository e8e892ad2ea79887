// A specialist on the wire alone (docs/reference/wire-and-storage.md): it announces itself, beats, and works its queue one request at a time.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { jetstream } from "@nats-io/jetstream";
import { connect, headers } from "@nats-io/transport-node";
import { answers, manifest } from "./newsletter.js";

const { name, version } = manifest;
const VER = `v${version.replaceAll(".", "_")}`;
const replica = randomUUID();

const nats = await open(process.env.SWITCHDESK_NATS_URL);
const js = jetstream(nats);
const encode = (message) => JSON.stringify({ wire: 1, ...message });
let working = null;
let stopping = false;

async function open(address) {
  try {
    const url = new URL(address);
    return await connect({
      servers: url.host,
      user: decodeURIComponent(url.username) || undefined,
      pass: decodeURIComponent(url.password) || undefined,
      tls: url.protocol === "tls:" ? {} : undefined,
      inboxPrefix: `_INBOX_${name}`,
      maxReconnectAttempts: -1,
    });
  } catch (error) {
    console.error(`Cannot connect to NATS: ${error.message}. Set SWITCHDESK_NATS_URL to nats://USER:PASSWORD@HOST:PORT.`);
    process.exit(1);
  }
}

// A coordinator that hears a heartbeat and has no manifest calls the roll, so a failure here mends itself.
function announce() {
  js.publish(`$KV.sd_contracts.${name}.${VER}`, encode({ type: "manifest", ...manifest })).catch(complain);
}

function beat(leaving = false) {
  nats.publish(`sd.alive.${name}`, encode({ type: "heartbeat", name, version, replica, slots: 1, busy: working ? 1 : 0, leaving }));
  working?.working();
}

function complain(error) {
  console.error(`${name}: ${error.message}`);
}

async function answer(message) {
  let request;
  const reply = (body) => nats.publish(`sd.result.${name}.${request.coordinator}.${request.id}`, encode(body));
  try {
    request = message.json();
    if (request.wire !== 1 || !answers.has(request.type)) throw new Error("it is not a request of wire 1");
    if (request.deadline > Date.now() / 1000) reply(await answers.get(request.type)(request));
  } catch (error) {
    const letter = { type: "dead_letter", subject: message.subject, reason: error.message, body: message.string() };
    nats.publish(`sd.dead.${name}`, encode(letter));
    if (request?.coordinator && request.id) reply({ type: "unreadable" });
  }
  message.ack();
}

nats.subscribe("sd.rollcall", { callback: announce });
nats.subscribe(`sd.ping.${name}.${VER}`, { queue: "replicas", callback: (_, ping) => ping.respond() });
for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => (stopping = true));
const beating = setInterval(beat, 1000);
beat();
announce();

let queue = null;
while (!stopping) {
  try {
    queue ??= await js.consumers.get(`SD_TASKS_${name}`, VER);
    working = await queue.next({ expires: 1000 });
    if (working) await answer(working);
  } catch (error) {
    // Normal for a moment: a coordinator makes the queue once it has the manifest, and again after NATS restarts.
    complain(error);
    await sleep(500);
  }
  working = null;
}

clearInterval(beating);
beat(true);
if (process.argv.includes("--retire")) {
  const removal = headers();
  removal.set("KV-Operation", "DEL");
  await js.publish(`$KV.sd_contracts.${name}.${VER}`, "", { headers: removal });
}
await nats.drain();
