// The API reference, drawn from /openapi.json.

import { byId, el } from "../shared/dom.js";
import { requestJson } from "../shared/http.js";
import { fieldName, notesOn, prose, resolve, schemaView, table, typeOf } from "./schema.js";
import { tryForm } from "./try-it.js";

const METHODS = ["get", "post", "put", "patch", "delete", "head", "options"];

function operationsOf(spec) {
  return Object.entries(spec.paths ?? {}).flatMap(([path, item]) =>
    METHODS.filter((method) => item[method]).map((method) => ({
      ...item[method],
      method,
      path,
      tags: item[method].tags?.length ? item[method].tags : ["other"],
      parameters: [...(item.parameters ?? []), ...(item[method].parameters ?? [])].map((parameter) => resolve(spec, parameter)),
      body: item[method].requestBody && resolve(spec, item[method].requestBody),
    })),
  );
}

const part = (heading, content) => [el("h3", {}, heading), content];

const fold = (id, summary, ...content) => el("details", { id }, el("summary", {}, summary), el("div", { class: "inside" }, content));

const mediaTypes = (content = {}) =>
  Object.entries(content).map(([type, { schema }]) => el("p", {}, schema && [typeOf(schema), " "], el("span", { class: "note" }, type)));

function operationView(spec, operation) {
  const { method, path, parameters, body } = operation;
  const parameterRow = ({ name, required, in: place, schema, description }) => [fieldName(name, required), place, typeOf(schema), notesOn(schema, description)];
  const answerRow = ([status, node]) => {
    const answer = resolve(spec, node);
    return [el("code", {}, status), prose(answer.description), mediaTypes(answer.content)];
  };
  const bodySchema = resolve(spec, Object.values(body?.content ?? {})[0]?.schema);
  return fold(
    operation.operationId,
    [el("span", { class: `method ${method}` }, method.toUpperCase()), el("code", {}, path), el("span", { class: "note" }, operation.summary)],
    prose(operation.description),
    (operation.security ?? spec.security)?.length > 0 && el("p", { class: "note" }, "Needs a bearer token."),
    parameters.length > 0 && part("Parameters", table(["Name", "In", "Type", "Notes"], parameters.map(parameterRow))),
    body && part("Body", [mediaTypes(body.content), bodySchema.properties && schemaView(bodySchema)]),
    part("Answers", table(["Status", "Meaning", "Body"], Object.entries(operation.responses ?? {}).map(answerRow))),
    part("Try it", tryForm(spec, operation)),
  );
}

function addSection(id, name, ...content) {
  byId("contents").append(el("li", {}, el("a", { href: `#${id}` }, name)));
  byId("sections").append(el("section", { id }, el("h2", {}, name), content));
}

function render(spec) {
  document.title = `${spec.info.title} · API reference`;
  byId("title").replaceChildren(`${spec.info.title} `, el("span", { class: "note" }, spec.info.version));
  byId("about").append(...prose(spec.info.summary), ...prose(spec.info.description));

  const operations = operationsOf(spec);
  const described = new Map((spec.tags ?? []).map((tag) => [tag.name, tag.description]));
  for (const tag of new Set([...described.keys(), ...operations.map(({ tags }) => tags[0])])) {
    const views = operations.filter(({ tags }) => tags[0] === tag).map((operation) => operationView(spec, operation));
    if (views.length) addSection(`tag-${encodeURIComponent(tag)}`, tag, prose(described.get(tag)), views);
  }

  const schemas = Object.entries(spec.components?.schemas ?? {}).map(([name, schema]) =>
    fold(`schema-${name}`, el("code", {}, name), prose(schema.description), schemaView(schema)),
  );
  if (schemas.length) addSection("schemas", "Schemas", schemas);
}

/** Unfolds what a link points at. */
function reveal(hash) {
  const target = hash && byId(hash.slice(1));
  if (!(target instanceof HTMLDetailsElement)) return;
  target.open = true;
  target.scrollIntoView();
}

addEventListener("hashchange", () => reveal(location.hash));
addEventListener("click", (event) => reveal(event.target.closest("a")?.hash));

try {
  render(await requestJson("/openapi.json"));
  byId("status").hidden = true;
  reveal(location.hash);
} catch (error) {
  byId("status").textContent = `Could not show /openapi.json: ${error.message}`;
}
