// The photos that a customer sent, on their ticket. A click shows one at its full size.

import { arrange, el } from "../../shared/dom.js";
import { addressOfPhoto } from "../../shared/photo.js";
import { api } from "../api.js";
import { t } from "./parts.js";

/** `path` is the conversation's. `update` takes the photos that its ticket lists. */
export function gallery(path, signal) {
  const list = el("div", { class: "row" });
  const enlarged = el("dialog", { class: "inbox-enlarged", "aria-label": t("photos"), onclick: () => enlarged.close() });
  const node = el("section", { class: "card inbox-photos", hidden: true }, el("h3", {}, t("photos")), list, enlarged);
  const shown = new Map();

  function thumbnail({ id }) {
    const button = el("button", { type: "button", onclick: () => (button.querySelector("img") ? enlarge() : load()) });
    function enlarge() {
      enlarged.replaceChildren(button.firstChild.cloneNode(), el("button", { type: "button", class: "button" }, t("closePhoto")));
      enlarged.showModal();
    }
    async function load() {
      try {
        const src = await addressOfPhoto(await api.fetch(`${path}/photos/${id}`, { signal }));
        button.replaceChildren(el("img", { src, alt: t("photo") }));
      } catch {
        button.replaceChildren(t("photoFailed"));
      }
    }
    load();
    return button;
  }

  function update(photos) {
    for (const photo of photos) if (!shown.has(photo.id)) shown.set(photo.id, thumbnail(photo));
    arrange(list, photos.map(({ id }) => shown.get(id)));
    if (!photos.length) enlarged.close();
    node.hidden = !photos.length;
  }

  return { node, update };
}
