// Who the customer is. An identity has `customer`, `token()`, and `refused(token)`, which says
// whether another token can be had.

import { backOff, claims, isSendable, requestJson, serverNow } from "../shared/http.js";
import { tabStore } from "../shared/storage.js";

/** Takes a token out of `#token=…`, so that it is not bookmarked or shared with the address. */
export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return null;
  history.replaceState(null, "", location.pathname + location.search);
  if (!isSendable(token)) return null;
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

/**
 * Signed in by the page round the frame, which is asked again when the token runs out or the visitor may
 * have changed. Nothing is sent until it has answered. If it names someone else, or nobody, the chat
 * starts afresh: nothing of one customer's is shown to another, or sent for them.
 */
export function framedIdentity(frame, first) {
  const customer = first && subject(first);
  if (first) tabStore.set("guest", null); // Whoever signs out later does not find this guest's order.
  let token = first;
  let asking = null;
  /** Aborted whenever the visitor may have changed, since an answer that is already on its way may be from before the change. */
  let question = null;

  async function answer() {
    for (let failures = 1; ; failures++) {
      const { signal } = (question = new AbortController());
      try {
        const fresh = await frame.token(signal);
        if (!signal.aborted) return fresh;
      } catch {
        if (signal.aborted) continue;
        frame.conceal("visitorUnknown");
        await backOff(failures, signal);
      }
    }
  }

  async function ask() {
    const fresh = await answer();
    if ((fresh && subject(fresh)) === customer) {
      asking = null;
      frame.conceal(null);
      return (token = fresh);
    }
    frame.conceal("loading");
    for (const kept of ["draft", "outbox"]) tabStore.set(`${kept}:${customer}`, null);
    document.body.hidden = true;
    location.reload();
    return new Promise(() => {});
  }

  function renew() {
    token = null;
    return (asking ??= ask());
  }

  frame.onMaybeChanged = () => {
    frame.conceal(frame.concealed ?? "loading");
    question?.abort();
    renew();
  };

  return first && {
    customer,
    token: async () => (token && claims(token).exp * 1000 > serverNow() ? token : renew()),
    refused(stale) {
      if (token === stale) token = null;
      return true;
    },
  };
}

/** A visitor whom the shop has not signed in. The desk's token is kept for the tab, and when it ends so does the visit. */
export async function guestIdentity() {
  let token = tabStore.get("guest");
  if (!(claims(token).exp * 1000 > serverNow())) {
    ({ token } = await requestJson("/v1/guests", { method: "POST" }));
    tabStore.set("guest", token);
  }
  return {
    customer: subject(token),
    guest: true,
    token: async () => token,
    refused() {
      tabStore.set("guest", null);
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

const subject = (token) => claims(token).sub ?? token.slice(-16);
