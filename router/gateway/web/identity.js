// Who the customer is. An identity has `customer`, `token()`, and `refused(token)`, which says
// whether another token can be had.

import { requestJson } from "./http.js";
import { tabStore } from "./storage.js";

/** Takes a token out of `#token=…`, so that it is not bookmarked or shared with the address. */
export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return null;
  history.replaceState(null, "", location.pathname + location.search);
  if (!/^[\x21-\x7e]+$/.test(token)) return null; // Could not be sent in a header.
  tabStore.set("token", token);
  return token;
}

/** Signed in by the shop. Only the shop can issue another token. */
export function shopIdentity(token) {
  return {
    customer: subject(token),
    token: async () => token,
    refused() {
      if (tabStore.get("token") === token) tabStore.set("token", null);
      return false;
    },
  };
}

export function demoIdentity(customer) {
  let token = null;
  let asking = null;
  return {
    customer,
    async token() {
      if (token) return token;
      asking ??= requestJson("/demo/token", { method: "POST", body: { customer } }).finally(() => (asking = null));
      token = (await asking).token;
      return token;
    },
    refused(stale) {
      if (token === stale) token = null;
      return true;
    },
  };
}

/** The token's `sub`, unverified: it only keeps one customer's drafts apart from another's. */
function subject(token) {
  try {
    return JSON.parse(atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"))).sub;
  } catch {
    return token.slice(-16);
  }
}
