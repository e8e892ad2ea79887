// Figures, as the operator's language writes them. One that does not exist is a dash, never a zero.

import { language, tagFor } from "../../shared/language.js";

const written = (options) => (value) => (value == null ? "–" : new Intl.NumberFormat(tagFor(language), options).format(value));

export const count = written({});
export const share = written({ style: "percent", maximumFractionDigits: 1 });
export const ratio = (part, whole) => (whole ? part / whole : null);

/** `amount` is the gateway's decimal string, which Intl reads exactly. It is in the currency of the model's prices. */
export const cost = (amount) => written(amount >= 1 ? { minimumFractionDigits: 2, maximumFractionDigits: 2 } : { maximumSignificantDigits: 3 })(amount);

export function duration(seconds) {
  const inUnit = (unit) => written({ style: "unit", unit, maximumSignificantDigits: 2 });
  return seconds != null && seconds < 1 ? inUnit("millisecond")(seconds * 1000) : inUnit("second")(seconds);
}

/** A moment in the desk's time zone, which it names. Until that is known, it is in the browser's. */
export const moment = (iso, timeZone) =>
  new Date(iso).toLocaleString(tagFor(language), { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZone, timeZoneName: "short" });
