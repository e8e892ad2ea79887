// Turns the web addresses in the desk's words into links.

import { el } from "./dom.js";

// Chinese puts no space after an address, so its characters and punctuation end one.
const ADDRESS = /https?:\/\/[^\s<>"`\u2010-\u206f\u3000-\u303f\uff00-\uffef\p{Script=Han}]+/giu;
const OPENERS = { ")": "(", "]": "[", "}": "{" };
const LONGEST_SHOWN = 48;

/** Strings and anchors that together spell `text`. */
export function linkify(text) {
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
