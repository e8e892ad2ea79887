// JSON Schemas from an OpenAPI document, as types, tables and example values.

import { el } from "../shared/dom.js";

const LIMITS = ["default", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems", "pattern"];

const joined = (items, separator) => items.flatMap((item, index) => (index ? [separator, item] : [item]));

/** Follows a `$ref` within the document. */
export function resolve(spec, node) {
  if (!node?.$ref) return node ?? {};
  const steps = node.$ref.split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  return steps.reduce((parent, step) => parent?.[step], spec) ?? {};
}

/** Paragraphs and `code`: as much Markdown as docstrings use. */
export function prose(text = "") {
  const inline = (paragraph) => paragraph.split(/`+/).map((part, index) => (index % 2 ? el("code", {}, part) : part));
  return text.split(/\n\s*\n/).filter(Boolean).map((paragraph) => el("p", {}, inline(paragraph)));
}

export function table(headings, rows) {
  const head = el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))));
  return el("div", { class: "table" }, el("table", {}, el("thead", {}, head), el("tbody", {}, body)));
}

export const typeOf = (schema) => el("code", {}, typeParts(schema ?? {}));

function typeParts(schema) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    return el("a", { href: `#schema-${name}` }, name);
  }
  const union = schema.anyOf ?? schema.oneOf;
  if (union) return joined(union.map(typeParts), " | ");
  if (schema.allOf) return joined(schema.allOf.map(typeParts), " & ");
  if (schema.const !== undefined) return JSON.stringify(schema.const);
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.type === "array") return ["array of ", typeParts(schema.items ?? {})];
  if (schema.properties) {
    return ["{", joined(Object.entries(schema.properties).map(([name, field]) => [`${name}: `, typeParts(field)]), ", "), "}"];
  }
  if (typeof schema.additionalProperties === "object") return ["map of ", typeParts(schema.additionalProperties)];
  return [schema.type ?? "any"].flat().join(" | ") + (schema.format ? ` (${schema.format})` : "");
}

/** A field's description, then its default and limits. */
export function notesOn(schema = {}, description = schema.description) {
  const all = Object.assign({}, ...(schema.anyOf ?? []), schema);
  const limits = LIMITS.filter((name) => name in all).map((name) => `${name} ${JSON.stringify(all[name])}`);
  return [prose(description), limits.length > 0 && el("p", { class: "note" }, limits.join(", "))];
}

export const fieldName = (name, required) => [el("code", {}, name), required && el("span", { class: "note" }, " required")];

export function schemaView(schema) {
  if (!schema.properties) return typeOf(schema);
  const row = ([name, field]) => [fieldName(name, schema.required?.includes(name)), typeOf(field), notesOn(field)];
  return table(["Field", "Type", "Notes"], Object.entries(schema.properties).map(row));
}

/** A value to start editing from: the schema's own example, else its required fields. */
export function exampleOf(spec, node, depth = 0) {
  const schema = resolve(spec, node);
  const given = schema.examples?.[0] ?? schema.example ?? schema.default ?? schema.const ?? schema.enum?.[0];
  if (given !== undefined) return given;
  if (depth > 5) return null;
  const variant = (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.[0];
  if (variant) return exampleOf(spec, variant, depth + 1);
  if (schema.properties) {
    const names = schema.required ?? Object.keys(schema.properties);
    return Object.fromEntries(names.map((name) => [name, exampleOf(spec, schema.properties[name], depth + 1)]));
  }
  const number = schema.minimum ?? 0;
  return { string: "", integer: number, number, boolean: false, array: [], object: {} }[schema.type] ?? null;
}
