// The gateway, as the signed-in operator. A token lasts as long as the tab.

import { claims, isSendable, Problem, request } from "../shared/http.js";
import { tabStore } from "../shared/storage.js";

const TIMEOUT_MS = 30_000;
const KEY = "operator";

let session = tabStore.get(KEY);
let renewing = null;

function keep(next) {
  session = next;
  tabStore.set(KEY, next);
}

const send = (path, options, token) =>
  request(path, { ...options, headers: { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) } });

const timed = (signal) => AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]);

export const api = {
  /** The operator's id, or null when signed out. */
  get operator() {
    return session?.operator ?? null;
  },

  /** A successful response, or a throw. With a `signal` it has no time limit, so it suits streams and downloads. */
  async fetch(path, options = {}) {
    const used = session;
    try {
      return await send(path, options, used?.token);
    } catch (error) {
      if (error.status !== 401 || !used) throw error;
      if (used.demo && session) {
        await (renewing ??= api.signInToDemo(used.operator).finally(() => (renewing = null)));
        return send(path, options, session.token);
      }
      if (session === used) api.signOut("expired");
      throw error;
    }
  },

  async json(path, options = {}) {
    const response = await api.fetch(path, { ...options, signal: timed(options.signal) });
    return response.status === 204 ? null : response.json();
  },

  /** Saves an answer as a file, since a link cannot carry the token. */
  async download(path, name, options) {
    api.save(await (await api.fetch(path, options)).blob(), name);
  },

  save(blob, name) {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(blob);
    link.download = name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  },

  /** The token is kept only once the gateway has taken it for an operator's. */
  async signIn(token, demo = false) {
    if (!isSendable(token)) throw new Problem(401);
    const { headers } = await send("/v1/operator/level", { signal: timed() }, token);
    keep({ token, demo, operator: decodeURIComponent(headers.get("Switchdesk-Operator") ?? "") || claims(token).sub });
  },

  async signInToDemo(operator) {
    const response = await send("/demo/operator", { method: "POST", body: { operator }, signal: timed() });
    await api.signIn((await response.json()).token, true);
  },

  signOut(reason = null) {
    keep(null);
    dispatchEvent(new CustomEvent("signedout", { detail: reason }));
  },
};
