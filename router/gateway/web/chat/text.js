// The chat's own words, which are in strings/, one file for each language.

import { setText } from "../shared/dom.js";
import { language, tagFor, translate, useCatalogs } from "../shared/language.js";
import catalogs from "./strings.js"; // The gateway joins strings/*.json into this module.

useCatalogs(catalogs);

export const t = (key, values) => translate("chat", key, values) ?? "";

/** Fills in the page's fixed text, which names its strings in data attributes. */
export function translatePage() {
  const all = (selector) => document.querySelectorAll(selector);
  document.documentElement.lang = tagFor(language);
  for (const node of all("[data-text]")) setText(node, t(node.dataset.text));
  for (const node of all("[data-label]")) node.setAttribute("aria-label", t(node.dataset.label));
  for (const node of all("[data-placeholder]")) node.placeholder = t(node.dataset.placeholder);
}
