// How the teaching page names intents and refusals.

import { localized, translate } from "../../shared/language.js";
import { explain } from "../states.js";
import { translator } from "../text.js";

export const t = translator("teach");

export function intentName(label, intents) {
  const title = intents.find((intent) => intent.label === label)?.title;
  return title ? `${localized(title)} (${label})` : label;
}

export const refusal = (error) => translate("teach", `refused_${error.code}`) ?? explain(error);
