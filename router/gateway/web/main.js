// Starts the chat: learns which desk this is and who the customer is, then hands over to the page.

import { byId, setText } from "./dom.js";
import { backOff, requestJson } from "./http.js";
import { demoIdentity, shopIdentity, takeTokenFromAddress } from "./identity.js";
import { language, switchLanguage, t, tagFor, translatePage } from "./language.js";
import { Page } from "./page.js";
import { deviceStore, tabStore } from "./storage.js";

const token = takeTokenFromAddress() ?? tabStore.get("token");
let desk = null;
let page = null;

function renderFrame() {
  translatePage();
  document.title = desk ? `${desk.name} · ${t("title")}` : t("title");
  setText(byId("desk-name"), desk?.name ?? t("title"));
  setText(byId("language"), language === "en" ? "中文" : "English");
  byId("language").lang = tagFor(language === "en" ? "zh" : "en");
  page?.render();
}

async function readPatiently(path) {
  for (let failures = 1; ; failures++) {
    try {
      const answer = await requestJson(path);
      setText(byId("banner"), "");
      return answer;
    } catch {
      setText(byId("banner"), t(navigator.onLine ? "unreachable" : "offline"));
      await backOff(failures);
    }
  }
}

function identify(customers) {
  if (token) return shopIdentity(token);
  const ids = customers.map(({ id }) => id);
  const customer = [tabStore.get("customer"), deviceStore.get("customer"), ...ids].find((id) => ids.includes(id));
  if (!customer) return null;
  tabStore.set("customer", customer);
  return demoIdentity(customer);
}

byId("language").addEventListener("click", () => {
  switchLanguage();
  renderFrame();
});
byId("skip").addEventListener("click", (event) => {
  event.preventDefault();
  byId("message").focus();
});
// The shop can hand a fresh token to a chat that is already open.
addEventListener("hashchange", () => takeTokenFromAddress() && location.reload());

renderFrame();
desk = await readPatiently("/v1/desk");
const customers = desk.demo && !token ? (await readPatiently("/demo/customers")).customers : [];
const identity = identify(customers);
renderFrame();
if (identity) {
  page = new Page(desk, customers, identity);
} else {
  byId("signed-out").hidden = false;
  for (const id of ["loading", "log", "dock", "skip"]) byId(id).hidden = true;
}
