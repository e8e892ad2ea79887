// Lays out plain text: lines that start with a bullet become a list, and identifiers stay on one line.

import { el } from "./dom.js";
import { linkify } from "./links.js";

const BULLET = /^[•*-] +(?=\S)/;
const LONGEST_UNBROKEN = 24; // Anything longer might not fit a phone's bubble.

/** Browsers break a line after any hyphen, which cuts SO-10086 and 2026-01-31 in two. */
export function unbroken(text) {
  return text.split(/([\w.@-]+)/).map((word) => {
    const identifier = word.length <= LONGEST_UNBROKEN && /\w-\w/.test(word) && /\d/.test(word);
    return identifier ? el("span", { class: "unbroken" }, word) : word;
  });
}

const inline = (text) => linkify(text).map((part) => (typeof part === "string" ? unbroken(part) : part));

/** One paragraph of the desk's words, as `p` and `ul` elements. */
export function prose(text) {
  const runs = [];
  for (const line of text.split("\n")) {
    const listed = BULLET.test(line);
    if (runs.at(-1)?.listed !== listed) runs.push({ listed, lines: [] });
    runs.at(-1).lines.push(line.replace(BULLET, ""));
  }
  return runs.map(({ listed, lines }) =>
    listed ? el("ul", {}, lines.map((line) => el("li", {}, inline(line)))) : el("p", {}, inline(lines.join("\n"))),
  );
}
