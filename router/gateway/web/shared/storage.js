// JSON in web storage. Where the browser forbids storage a page still works, and forgets on reload.

const PREFIX = "switchdesk:1:"; // With the version of what is stored.

const area = (name) => ({
  get(key) {
    try {
      return JSON.parse(window[name].getItem(PREFIX + key));
    } catch {
      return null;
    }
  },
  set(key, value) {
    try {
      if (value == null) window[name].removeItem(PREFIX + key);
      else window[name].setItem(PREFIX + key, JSON.stringify(value));
    } catch {
      // Forbidden or full.
    }
  },
});

/** Ends with the tab: the place for tokens and for the customer's words. */
export const tabStore = area("sessionStorage");
export const deviceStore = area("localStorage");
