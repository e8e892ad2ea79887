// A part of the overview that loads, refreshes and fails by itself.

import { el } from "../../shared/dom.js";
import { explain, failure, loading } from "../states.js";

const CONTROLS = "a, button, input, select, summary, [tabindex]";

/** `read()` gets the data, and `draw(data, panel)` gives its elements. With `queues`, an action waits for the one before. */
export function panel({ title, wide, queues, read, draw }, signal) {
  const problem = el("div", { class: "problem" });
  const news = el("p", { class: "news", role: "status" });
  const body = el("div", { class: "panel-body" }, loading());
  const classes = ["panel", title && "card", wide && "wide"].filter(Boolean).join(" ");
  const node = el("section", { class: classes, "aria-label": title, tabindex: -1 }, title && el("h3", {}, title), problem, news, body);
  let drawn = null;
  let latest = 0;
  let reading = 0;
  let acting = 0;
  let lastAction = null;

  /** The same control keeps the focus, and an open table stays open. */
  function redraw(data) {
    const all = (selector) => [...body.querySelectorAll(selector)];
    const [focused, controls] = [all(CONTROLS).indexOf(document.activeElement), all(CONTROLS).length];
    const open = all("details").map((details) => details.open);
    body.replaceChildren(...[draw(data, self)].flat(Infinity).filter(Boolean));
    all("details").forEach((details, at) => (details.open = open[at]));
    if (focused >= 0) (all(CONTROLS).length === controls ? all(CONTROLS)[focused] : node).focus({ preventScroll: true });
  }

  async function refresh() {
    const mine = ++latest;
    reading++;
    try {
      const data = await read();
      while (body.matches(":active")) await new Promise(requestAnimationFrame); // replacing a pressed control would lose its click
      if (mine !== latest) return;
      problem.replaceChildren();
      if (drawn === (drawn = JSON.stringify(data))) return;
      if (!acting) news.replaceChildren(); // it told of how things stood before
      redraw(data);
    } catch (error) {
      if (signal.aborted || mine !== latest) return;
      body.querySelector(".loading")?.remove();
      problem.replaceChildren(failure(error, refresh));
    } finally {
      reading--;
    }
  }

  async function perform(action, earlier) {
    await earlier;
    news.replaceChildren(await action().catch((error) => el("span", { class: "error" }, explain(error))));
    drawn = null;
    await refresh();
  }

  const self = {
    node,
    refresh,
    /** Draws the same data again. */
    repaint: () => drawn && redraw(JSON.parse(drawn)),
    /** Leaves alone a desk that has not answered the last request. */
    poll: () => reading || acting || refresh(),
    /** Does one thing at a time, says what came of it, and shows how things now stand. */
    async act(action) {
      if (acting && !queues) return;
      node.ariaBusy = ++acting > 0;
      await (lastAction = perform(action, lastAction));
      node.ariaBusy = --acting > 0;
    },
  };
  refresh();
  return self;
}
