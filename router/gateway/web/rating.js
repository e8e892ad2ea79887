// Thumbs up and down under a reply. Pressing the one that is down takes the rating back.

import { el, setText } from "./dom.js";
import { t } from "./language.js";

const THUMB = "M8 11l3.5-7a2.2 2.2 0 0 1 2.2 2.6L13.2 10H18a2 2 0 0 1 2 2.4l-1.2 6a2 2 0 0 1-2 1.6H8zm0 0H4v9h4";

function thumb() {
  const [picture, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  picture.setAttribute("viewBox", "0 0 24 24");
  picture.setAttribute("aria-hidden", "true");
  path.setAttribute("d", THUMB);
  picture.append(path);
  return picture;
}

/** `rate(turnId, rating)` stores a rating, or throws. */
export function ratingView(turn, rate) {
  let wanted = turn.rating ?? null;
  let sending = false;
  const failure = el("span", { class: "error", "aria-live": "polite" });
  const buttons = Object.entries({ up: t("helpful"), down: t("unhelpful") }).map(([value, title]) =>
    el("button", { type: "button", class: "icon-button", value, title, "aria-label": title, onclick: () => press(value) }, thumb()),
  );
  const draw = () => buttons.forEach((button) => button.setAttribute("aria-pressed", button.value === wanted));

  /** One request at a time, so that the last press is the one that is kept. */
  async function press(value) {
    wanted = wanted === value ? null : value;
    setText(failure, "");
    draw();
    if (sending) return;
    sending = true;
    try {
      for (let sent = wanted; turn.rating !== sent; sent = wanted) {
        await rate(turn.id, sent);
        turn.rating = sent;
      }
    } catch {
      wanted = turn.rating;
      setText(failure, t("notRated"));
      draw();
    }
    sending = false;
  }

  draw();
  return el("div", { class: "rating", role: "group", "aria-label": t("rateReply"), "aria-live": "off" }, buttons, failure);
}
