// Starts the chat: learns which desk this is and who the customer is, then hands over to the page.

import { byId, setText } from "../shared/dom.js";
import { backOff, requestJson } from "../shared/http.js";
import { labelLanguageButton, switchLanguage } from "../shared/language.js";
import { deviceStore, tabStore } from "../shared/storage.js";
import { Frame } from "./frame.js";
import { demoIdentity, framedIdentity, guestIdentity, shopIdentity, takeTokenFromAddress } from "./identity.js";
import { Link } from "./mail/link.js";
import { Page } from "./page.js";
import { GUEST } from "./sidebar.js";
import { t, translatePage } from "./text.js";

const embedded = location.pathname === "/embed";
const token = embedded ? null : (takeTokenFromAddress() ?? tabStore.get("token"));
const link = new Link(embedded);
let desk = null;
let page = null;
let frame = null;

function renderAll() {
  translatePage();
  document.title = desk ? `${desk.name} · ${t("title")}` : t("title");
  setText(byId("desk-name"), desk?.name ?? t("title"));
  labelLanguageButton(byId("language"));
  page?.render();
  frame?.render();
}

async function patiently(read) {
  for (let failures = 1; ; failures++) {
    try {
      const answer = await read();
      setText(byId("banner"), "");
      return answer;
    } catch {
      setText(byId("banner"), t(navigator.onLine ? "unreachable" : "offline"));
      await backOff(failures);
    }
  }
}

const readPatiently = (path) => patiently(() => requestJson(path));

/** Here the only way in is a token from an allowed page: never the address, this tab's, or the demo's. */
async function identifyInFrame() {
  const origin = new URLSearchParams(location.hash.slice(1)).get("origin");
  const { pattern } = await readPatiently("/embed/origins");
  if (parent === window || !origin || !new RegExp(`^(?:${pattern})$`).test(origin)) return null;
  renderAll();
  frame = new Frame(origin);
  byId("signed-out").querySelector("h2").dataset.text = "signInTitle";
  byId("signed-out").querySelector("p").dataset.text = "signIn";
  let first;
  let maybeChanged;
  frame.onMaybeChanged = () => (maybeChanged = true);
  do {
    maybeChanged = false;
    first = await patiently(() => frame.token());
  } while (maybeChanged);
  return framedIdentity(frame, first) ?? (desk.guests === "on" ? patiently(guestIdentity) : null);
}

function identify(customers) {
  if (token) return shopIdentity(token);
  if (desk.guests !== "off" && (!customers.length || tabStore.get("customer") === GUEST)) {
    tabStore.set("customer", GUEST);
    return patiently(guestIdentity);
  }
  const ids = customers.map(({ id }) => id);
  const customer = [tabStore.get("customer"), deviceStore.get("customer"), ...ids].find((id) => ids.includes(id));
  if (!customer) return null;
  tabStore.set("customer", customer);
  return demoIdentity(customer);
}

byId("language").addEventListener("click", () => {
  switchLanguage();
  renderAll();
});
byId("skip").addEventListener("click", (event) => {
  event.preventDefault();
  byId("message").focus();
});
// The shop can hand a fresh token to a chat that is already open.
addEventListener("hashchange", () => !embedded && takeTokenFromAddress() && location.reload());

renderAll();
desk = await readPatiently("/v1/desk");
const customers = desk.demo && !token && !embedded ? (await readPatiently("/demo/customers")).customers : [];
const identity = embedded ? await identifyInFrame() : await identify(customers);
renderAll();
if (identity) {
  page = new Page(desk, customers, identity, frame, link);
} else {
  if (link.id) byId("signed-out").querySelector("p").dataset.text = "linkSignIn";
  renderAll();
  byId("signed-out").hidden = false;
  for (const id of ["loading", "log", "dock", "skip"]) byId(id).hidden = true;
}
