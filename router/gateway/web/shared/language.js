// The interface's language: the reader's pick, else that of the shop's page, else the browser's.

import { setText } from "./dom.js";
import { deviceStore } from "./storage.js";

const DEFAULT = "en";
let catalogs = {};

export let language = DEFAULT;

/** Takes a page's strings, by language code, and picks the language to start in. */
export function useCatalogs(given) {
  catalogs = given;
  language =
    [deviceStore.get("language"), new URLSearchParams(location.hash.slice(1)).get("language"), ...navigator.languages]
      .map((tag) => String(tag).split("-")[0].toLowerCase())
      .find((code) => Object.hasOwn(catalogs, code)) ?? DEFAULT;
}

/** A string in the current language with its `{name}`s filled in, or undefined if the section has no such key. */
export function translate(section, key, values = {}) {
  const strings = catalogs[language][section];
  return Object.hasOwn(strings, key) ? strings[key].replace(/\{(\w+)\}/g, (_, name) => values[name]) : undefined;
}

/** Picks from a text that the gateway gives by language, which may not include the page's. */
export const localized = (text) => text[language in text ? language : DEFAULT];

/** A language's name for itself. */
export const nameOf = (code) => catalogs[code]?.language?.name;

/** The `lang` attribute for a language code. */
export const tagFor = (code) => catalogs[code]?.language.tag;

/** The `lang` attribute for text that comes with no language. */
export const guessTag = (text) => tagFor(/\p{Script=Han}/u.test(text) ? "zh" : DEFAULT);

/** The time of day for today, and the date as well otherwise. */
export function formatTime(iso) {
  const date = new Date(iso);
  if (Number.isNaN(date.getTime())) return "";
  const now = new Date();
  const options = { hour: "numeric", minute: "2-digit" };
  if (date.toDateString() !== now.toDateString()) Object.assign(options, { month: "short", day: "numeric" });
  if (date.getFullYear() !== now.getFullYear()) options.year = "numeric";
  return date.toLocaleString(tagFor(language), options);
}

function nextLanguage() {
  const codes = Object.keys(catalogs);
  return codes[(codes.indexOf(language) + 1) % codes.length];
}

export function switchLanguage() {
  language = nextLanguage();
  deviceStore.set("language", language);
}

/** The button names the language that it switches to. */
export function labelLanguageButton(button) {
  setText(button, nameOf(nextLanguage()));
  button.lang = tagFor(nextLanguage());
}
