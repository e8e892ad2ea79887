// Lays out plain text: lines that start with a bullet become a list, and identifiers stay on one line.

import { el } from "../shared/dom.js";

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

// Turns the web addresses in the desk's words into links.

// Chinese puts no space after an address, so its characters and punctuation end one.
const ADDRESS = /https?:\/\/[^\s<>"`\u2010-\u206f\u3000-\u303f\uff00-\uffef\p{Script=Han}]+/giu;
const OPENERS = { ")": "(", "]": "[", "}": "{" };
const LONGEST_SHOWN = 48;

/** Strings and anchors that together spell `text`. */
function linkify(text) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(ADDRESS)) {
    const address = withoutPunctuation(match[0]);
    const url = parse(address);
    if (!url) continue;
    const attributes = { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" };
    parts.push(text.slice(end, match.index), el("a", attributes, shown(address, url)));
    end = match.index + address.length;
  }
  return [...parts, text.slice(end)];
}

function parse(address) {
  try {
    return new URL(address);
  } catch {
    return null;
  }
}

/** Drops the sentence's punctuation, but keeps a bracket that the address itself opened. */
function withoutPunctuation(address) {
  for (;;) {
    const last = address.at(-1);
    const unopened = last in OPENERS && address.split(last).length > address.split(OPENERS[last]).length;
    if (!unopened && !".,;:!?'*".includes(last)) return address;
    address = address.slice(0, -1);
  }
}

/** The real host is always shown whole: never a look-alike, or a name before an @. A long path ends at a slash. */
function shown(address, url) {
  if (address.length <= LONGEST_SHOWN && [address, `${address}/`].includes(url.href) && !address.includes("@")) return address;
  const rest = (url.pathname + url.search + url.hash).replace(/^\/$/, "");
  const room = Math.max(LONGEST_SHOWN - url.host.length - 8, 1);
  return url.host + (rest.length > room ? `${rest.slice(0, rest.lastIndexOf("/", room) + 1)}…` : rest);
}
