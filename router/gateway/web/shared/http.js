// Requests to the gateway, the gateway's clock, and the claims in a token.

const TIMEOUT_MS = 15_000;
const SKEW_NOISE_MS = 5_000;

let skew = 0;

/** The time by the gateway's clock, so that a wrong device clock does not expire a proposal. */
export const serverNow = () => Date.now() + skew;

/** The gateway answered, and said no: `code` and `detail` are its problem document's. A network failure is any other error. */
export class Problem extends Error {
  constructor(status, { code = "", detail = `HTTP ${status}` } = {}, retryAfterSeconds = 0) {
    super(`HTTP ${status}`);
    Object.assign(this, { status, code, detail, retryAfterSeconds });
  }
}

/** A successful response, or a throw. `file` is sent as it is. A caller that passes `signal` keeps its own time limit. */
export async function request(path, { method = "GET", body, file, headers = {}, signal } = {}) {
  const response = await fetch(path, {
    method,
    headers: body ? { ...headers, "Content-Type": "application/json" } : headers,
    body: file ?? (body && JSON.stringify(body)),
    cache: "no-store",
    signal: signal ?? AbortSignal.timeout(TIMEOUT_MS),
  });
  const difference = Date.parse(response.headers.get("Date")) - Date.now();
  if (!Number.isNaN(difference)) skew = Math.abs(difference) > SKEW_NOISE_MS ? difference : 0;
  if (response.ok) return response;
  throw new Problem(response.status, await response.json().catch(() => ({})), Number(response.headers.get("Retry-After")) || 0);
}

export const requestJson = async (path, options) => (await request(path, options)).json();

/** Waits longer after each failure, with jitter. Coming back online, or `signal`, ends the wait. */
export function backOff(failures, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, Math.min(250 * 2 ** failures, 8_000) * (0.5 + Math.random() / 2));
    function wake() {
      clearTimeout(timer);
      removeEventListener("online", wake);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
    addEventListener("online", wake);
    signal?.addEventListener("abort", wake);
  });
}

/** For `Idempotency-Key`. crypto.randomUUID is missing on plain-HTTP origins. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Whether a token could be sent in a header. */
export const isSendable = (token) => /^[\x21-\x7e]+$/.test(token);

/** A token's claims, unverified: they are only for showing who is signed in, and for keeping drafts apart. */
export function claims(token) {
  try {
    const bytes = atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"));
    return JSON.parse(new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)))) ?? {};
  } catch {
    return {};
  }
}
