// The "Try it" form of one operation. Answers are shown as they arrive, so event streams work.

import { byId, el } from "../shared/dom.js";
import { exampleOf } from "./schema.js";

const LONGEST_SHOWN = 200_000;

export function tryForm(spec, { method, path, parameters, body }) {
  const inputs = parameters
    .filter((parameter) => parameter.in !== "cookie" && parameter.name.toLowerCase() !== "authorization")
    .map((parameter) => [parameter, el("input", { required: Boolean(parameter.required), autocomplete: "off", spellcheck: "false" })]);
  const json = body?.content?.["application/json"];
  const editor = json && el("textarea", { rows: 5, spellcheck: "false" }, JSON.stringify(json.example ?? exampleOf(spec, json.schema), null, 2));
  const status = el("span", { role: "status" });
  const output = el("pre", { tabindex: 0 });
  const stop = el("button", { type: "button", class: "button", hidden: true, onclick: () => running.abort() }, "Stop");
  let running = null;

  async function onsubmit(event) {
    event.preventDefault();
    running?.abort();
    const attempt = (running = new AbortController());
    status.textContent = "Waiting…";
    output.textContent = "";
    stop.hidden = false;
    try {
      const { address, headers } = fillIn(path, inputs);
      if (editor) headers.set("Content-Type", "application/json");
      const response = await fetch(address, { method: method.toUpperCase(), headers, body: editor?.value, signal: attempt.signal });
      status.textContent = `${response.status} ${response.statusText}`;
      await showAnswer(response, output);
    } catch (error) {
      if (running === attempt) status.textContent = attempt.signal.aborted ? "Stopped" : `Failed: ${error.message}`;
    }
    if (running === attempt) stop.hidden = true;
  }

  return el(
    "form",
    { class: "try", onsubmit },
    inputs.map(([parameter, input]) => el("label", { class: "field" }, parameter.name, input)),
    editor && el("label", { class: "field" }, "Body", editor),
    el("div", { class: "actions" }, el("button", { class: "button primary" }, "Send request"), stop, status),
    output,
  );
}

function fillIn(path, inputs) {
  const query = new URLSearchParams();
  const headers = new Headers();
  const token = byId("token").value.trim().replace(/^Bearer\s+/i, "");
  if (token) headers.set("Authorization", `Bearer ${token}`);
  for (const [{ name, in: place }, { value }] of inputs) {
    if (!value) continue;
    if (place === "path") path = path.replace(`{${name}}`, encodeURIComponent(value));
    else if (place === "query") query.set(name, value);
    else headers.set(name, value);
  }
  return { address: String(query) ? `${path}?${query}` : path, headers };
}

async function showAnswer(response, output) {
  if (!response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    text = (text + chunk.value).slice(-LONGEST_SHOWN);
    output.textContent = text;
  }
  try {
    output.textContent = JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    // Not JSON: it stays as it came.
  }
}
