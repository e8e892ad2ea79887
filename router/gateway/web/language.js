// The interface's language: the customer's pick, else that of the shop's page, else the browser's.

import { setText } from "./dom.js";
import { deviceStore } from "./storage.js";
import { STRINGS } from "./strings.js";

const TAGS = { en: "en", zh: "zh-Hans" };

export let language =
  [deviceStore.get("language"), new URLSearchParams(location.hash.slice(1)).get("language"), ...navigator.languages]
    .map((tag) => String(tag).split("-")[0].toLowerCase())
    .find((code) => Object.hasOwn(TAGS, code)) ?? "en";

/** The `lang` attribute for a language code. */
export const tagFor = (code) => TAGS[code];

/** The `lang` attribute for text that comes with no language. */
export const guessTag = (text) => (/\p{Script=Han}/u.test(text) ? TAGS.zh : TAGS.en);

export function t(key, values = {}) {
  const template = STRINGS[key]?.[language === "zh" ? 1 : 0] ?? "";
  return template.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/** The time of day for today, and the date as well otherwise. */
export function formatTime(iso) {
  const date = new Date(iso);
  if (Number.isNaN(date.getTime())) return "";
  const now = new Date();
  const options = { hour: "numeric", minute: "2-digit" };
  if (date.toDateString() !== now.toDateString()) Object.assign(options, { month: "short", day: "numeric" });
  if (date.getFullYear() !== now.getFullYear()) options.year = "numeric";
  return date.toLocaleString(TAGS[language], options);
}

export function switchLanguage() {
  language = language === "en" ? "zh" : "en";
  deviceStore.set("language", language);
}

/** Fills in the page's fixed text, which names its strings in data attributes. */
export function translatePage() {
  const all = (selector) => document.querySelectorAll(selector);
  document.documentElement.lang = TAGS[language];
  for (const node of all("[data-text]")) setText(node, t(node.dataset.text));
  for (const node of all("[data-label]")) node.setAttribute("aria-label", t(node.dataset.label));
  for (const node of all("[data-placeholder]")) node.placeholder = t(node.dataset.placeholder);
}
