// The console's own words, which are in strings/, one file for each language and one section for each view.

import { translate, useCatalogs } from "../shared/language.js";
import catalogs from "./strings.js"; // The gateway joins strings/*.json into this module.

useCatalogs(catalogs);

/** Gives `t(key, {name: value})` for a section. A key that the section lacks comes back as it is. */
export const translator = (section) => (key, values) => translate(section, key, values) ?? String(key);
