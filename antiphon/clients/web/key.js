// The key that signs the page in. It lasts as long as the tab, and is never part of a URL that is sent.

const NAME = `antiphon-key:${location.pathname}`;

export const key = () => sessionStorage.getItem(NAME);

/** Takes a key, or a whole sign-in link. */
export function keepKey(text) {
  const given = text.trim().split("#key=").at(-1);
  sessionStorage.setItem(NAME, given.replace(/[^ -~]/g, "?")); // a header holds only ASCII; the server will refuse this
}

/** Returns whether the address held a key. */
export function takeKeyFromAddress() {
  if (!location.hash.startsWith("#key=")) return false;
  keepKey(location.hash);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}
