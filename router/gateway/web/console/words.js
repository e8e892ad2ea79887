// Each page keeps its own words, in English and Chinese.

import { language } from "../language.js";

/** `t(key, {name: value})` in today's language. A key that is not in `table` comes back as it is. */
export const words = (table) => (key, values = {}) =>
  Object.hasOwn(table, key)
    ? table[key][language === "zh" ? 1 : 0].replace(/\{(\w+)\}/g, (_, name) => values[name])
    : String(key);
