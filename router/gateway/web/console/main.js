// The console's frame: who is signed in, and which page the address names.
// A page exports `show(root, params, signal)`. `signal` aborts when the operator leaves it or changes language.

import { byId, el, setText } from "../shared/dom.js";
import { labelLanguageButton, language, switchLanguage, tagFor } from "../shared/language.js";
import { api } from "./api.js";
import { keepPresent, leave } from "./inbox/presence.js";
import { signInForm } from "./sign-in.js";
import { failure, loading } from "./states.js";
import { translator } from "./text.js";

const PAGES = ["overview", "inbox", "teach", "traces", "audit"];
const t = translator("frame");

const view = byId("view");
const links = PAGES.map((name) => el("a", { href: `#${name}` }));
let desk = null;
let showing = null;

function address() {
  const [, name, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { name: PAGES.includes(name) ? name : PAGES[0], params: new URLSearchParams(query) };
}

function renderFrame(name) {
  document.documentElement.lang = tagFor(language);
  document.title = [api.operator && t(name), desk?.name, t("console")].filter(Boolean).join(" · ");
  setText(byId("desk-name"), desk?.name ?? t("console"));
  setText(byId("skip"), t("skip"));
  setText(byId("operator"), api.operator ?? "");
  setText(byId("sign-out"), t("signOut"));
  labelLanguageButton(byId("language"));
  byId("pages").ariaLabel = t("pages");
  byId("pages").hidden = byId("sign-out").hidden = !api.operator;
  PAGES.forEach((page, index) => {
    setText(links[index], t(page));
    links[index].ariaCurrent = page === name ? "page" : null;
  });
}

async function render(cause = null) {
  showing?.abort();
  const { signal } = (showing = new AbortController());
  const { name, params } = address();
  const hadFocus = view.contains(document.activeElement);
  renderFrame(name);
  keepPresent();
  view.replaceChildren(api.operator ? loading() : signInForm({ demo: desk?.demo, cause, onSignedIn: () => render() }));
  if (hadFocus) view.focus({ preventScroll: true });
  if (!api.operator) return;
  try {
    const page = await import(`./${name}/page.js`);
    if (signal.aborted) return;
    // A root of its own, so that a page that was left cannot draw over the next.
    const root = el("div", { class: `page page-${name}` });
    view.replaceChildren(root);
    await page.show(root, params, signal);
  } catch (error) {
    if (signal.aborted) return;
    if (!error.status) console.error(error);
    view.replaceChildren(el("div", { class: "page" }, failure(error, () => location.reload())));
  }
}

/** A token leaves the address at once, so that it is not bookmarked or shared with it. */
async function arrive() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!location.hash.startsWith("#token=")) return render();
  history.replaceState(null, "", location.pathname);
  await api.signIn(token).then(() => render(), api.signOut);
}

byId("pages").append(...links);
byId("language").addEventListener("click", () => {
  switchLanguage();
  render();
});
byId("skip").addEventListener("click", (event) => {
  event.preventDefault();
  view.focus();
});
byId("sign-out").addEventListener("click", () => {
  leave();
  api.signOut();
});
addEventListener("signedout", (event) => render(event.detail));

desk = await api.json("/v1/desk").catch(() => null);
addEventListener("hashchange", arrive);
await arrive();
