// The one script on a shop's own page: a launcher, and the chat in a frame. It is a classic script,
// so that it knows its own tag, and all it draws is in a shadow root.

(() => {
  if (window.Switchdesk) return;
  const script = document.currentScript;
  const desk = new URL(script.src).origin;
  const phone = matchMedia("(max-width: 30rem), (max-height: 30rem)");
  const PATIENCE_MS = 15_000;

  // In pixels, because a rem is the shop's page's.
  const STYLE = `
    :host { all: initial !important; }
    button, dialog { position: fixed; z-index: 2147483000; box-sizing: border-box; margin: 0; padding: 0; border: 0; }
    button {
      right: 20px; bottom: max(20px, env(safe-area-inset-bottom)); display: grid; place-items: center; width: 56px; height: 56px;
      border-radius: 50%; background: var(--accent); color: var(--on-accent); box-shadow: 0 4px 16px rgb(0 0 0 / 28%); cursor: pointer;
    }
    button[hidden], span:empty { display: none; }
    button:focus-visible { outline: 2px solid #111; outline-offset: 2px; box-shadow: 0 0 0 6px #fff; }
    svg { width: 26px; height: 26px; fill: none; stroke: currentcolor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
    span {
      position: absolute; top: -4px; right: -4px; min-width: 20px; border: 2px solid #fff; border-radius: 12px;
      background: #c5221a; color: #fff; font: 600 12px/20px system-ui, sans-serif;
    }
    dialog {
      inset: auto 20px 88px auto; display: block; width: 400px; max-width: none; height: min(680px, 100dvh - 108px); max-height: none;
      overflow: hidden; border-radius: 16px; background: none; box-shadow: 0 0 0 1px rgb(128 128 128 / 25%), 0 12px 40px rgb(0 0 0 / 25%);
    }
    dialog:not([open]) { visibility: hidden; }
    dialog:modal { inset: 0; width: 100%; height: 100%; border-radius: 0; }
    iframe { display: block; width: 100%; height: 100%; border: 0; }
    @media print { button, dialog { display: none; } }
  `;
  const SPEECH = "M7 4h10a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-5l-5 4v-4a4 4 0 0 1-4-4V8a4 4 0 0 1 4-4z";
  const DOWN = "M6 9l6 6 6-6";

  const add = (parent, tag, space = "1999/xhtml") => parent.appendChild(document.createElementNS(`http://www.w3.org/${space}`, tag));
  const host = document.createElement("switchdesk-chat");
  const root = host.attachShadow({ mode: "open" });
  const launcher = add(root, "button");
  const picture = add(launcher, "svg", "2000/svg");
  const icon = add(picture, "path", "2000/svg");
  const mark = add(launcher, "span");
  const panel = add(root, "dialog");
  const frame = add(panel, "iframe");
  let state = null; // Null until the chat has spoken, which on a page that is not allowed it never does.
  // A mail's link names a conversation. The shop may have its own use for a parameter of that name.
  const linked = new URLSearchParams(location.search).get("conversation")?.match(/^c[0-9a-f]{24}$/)?.[0];
  let wanted = Boolean(linked);
  let signedOut = false;

  // The desk's origin is named, so that no other page that came to be in the frame could read a token.
  const tell = (type, rest) => state && frame.contentWindow?.postMessage({ switchdesk: 1, type, ...rest }, desk);

  async function shopToken() {
    const { token: callback, tokenUrl } = script.dataset;
    if (callback) {
      if (typeof window[callback] !== "function") throw new Error(`data-token names ${callback}, which is not a global function`);
      return window[callback]();
    }
    if (!tokenUrl) throw new Error("the script tag needs data-token or data-token-url");
    const response = await fetch(tokenUrl, { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
    if ([204, 401, 403].includes(response.status)) return null;
    const page = response.headers.get("Content-Type")?.includes("html");
    if (response.ok && response.redirected && page) return null; // The shop's login page.
    if (!response.ok) throw new Error(`${tokenUrl} answered ${response.status}`);
    return (await response.json()).token;
  }

  async function answer(id) {
    try {
      const token = signedOut ? null : await shopToken();
      if (token !== null && !(typeof token === "string" && /^[\w-]+\.[\w-]+\.[\w-]+$/.test(token))) throw new Error("expected a JWT, or null");
      tell("token", { id, token: signedOut ? null : token });
    } catch (error) {
      console.error("Switchdesk: no token for the chat.", error);
      tell("token", { id, failed: true });
    }
  }

  function draw() {
    launcher.hidden = false;
    launcher.lang = state.lang;
    launcher.setAttribute("aria-label", state.label);
    launcher.setAttribute("aria-expanded", panel.open);
    panel.setAttribute("aria-label", (frame.title = state.title));
    launcher.style.setProperty("--accent", state.accent);
    launcher.style.setProperty("--on-accent", state.onAccent);
    icon.setAttribute("d", panel.open ? DOWN : SPEECH);
    mark.textContent = state.unread > 9 ? "9+" : state.unread || "";
  }

  function show(open) {
    wanted = open;
    if (!state || open === panel.open) return;
    const within = root.activeElement !== null;
    if (!open) panel.close();
    else if (phone.matches) panel.showModal();
    else panel.show();
    if (open) frame.focus();
    else if (within) launcher.focus();
    tell("shown", { open, focus: true });
    draw();
  }

  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== desk || data?.switchdesk !== 1) return;
    if (data.type === "token") answer(data.id);
    if (data.type === "open") show(true);
    if (data.type === "close") show(false);
    if (data.type !== "state") return;
    state = data;
    if (data.first) tell("shown", { open: panel.open, focus: root.activeElement === frame });
    draw();
    show(wanted);
  });
  frame.addEventListener("load", () =>
    setTimeout(() => state || console.warn(`Switchdesk: no chat. Is ${location.origin} in the desk's shop.origins?`), PATIENCE_MS),
  );
  launcher.addEventListener("click", () => show(!panel.open));
  launcher.addEventListener("keydown", (event) => event.key === "Escape" && show(false));
  panel.addEventListener("cancel", (event) => (event.preventDefault(), show(false)));
  phone.addEventListener("change", () => panel.open && (panel.close(), show(true)));

  window.Switchdesk = {
    open: () => show(true),
    close: () => show(false),
    /** After a sign-in, or a change of customer. */
    refresh() {
      signedOut = false;
      tell("refresh");
    },
    /** Holds until `refresh()`, even while the shop's own session is still ending. */
    signOut() {
      signedOut = true;
      tell("refresh", { signOut: true });
    },
  };

  const sheet = new CSSStyleSheet(); // Unlike a style element, this needs nothing of the page's own policy.
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
  picture.setAttribute("viewBox", "0 0 24 24");
  picture.setAttribute("aria-hidden", "true");
  launcher.hidden = true;
  launcher.setAttribute("aria-haspopup", "dialog");
  frame.src = `${desk}/embed#${new URLSearchParams({ origin: location.origin, language: script.dataset.language ?? "", ...(linked && { conversation: linked }) })}`;
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", () => document.body.append(host));
  else document.body.append(host);
})();
