// What one browser tab remembers about one service. It is gone when the tab closes.

/** @import { Secrets } from "./sdk/api.js" */

/** The service's root, which has a path where the router is nested under a prefix. */
export const baseUrl = new URL("../..", import.meta.url).href;

const MOST_RECENT = 50;

/** @param {string} name */
export function recall(name) {
  return sessionStorage.getItem(`${baseUrl} ${name}`) ?? undefined;
}

/**
 * @param {string} name
 * @param {string | undefined} text
 */
export function keep(name, text) {
  if (text === undefined) sessionStorage.removeItem(`${baseUrl} ${name}`);
  else sessionStorage.setItem(`${baseUrl} ${name}`, text);
}

/**
 * What the visitor has signed in with.
 * @returns {(Secrets & { login?: import("./oauth.js").Login }) | undefined}
 */
export function secrets() {
  return JSON.parse(recall("secrets") ?? "null") ?? undefined;
}

/**
 * Changes who is calling, and drops what the caller before has seen.
 * @param {Secrets | undefined} given
 */
export function setSecrets(given) {
  keep("secrets", given && JSON.stringify(given));
  keep("seen", undefined);
  dispatchEvent(new Event("tokenchange"));
}

/** @typedef {{ section: string, id: string, about: string, time: number }} Seen */

/**
 * The tasks, plans and receipts that this tab has met, newest first. The service lists none.
 * @returns {Seen[]}
 */
export function seen() {
  return JSON.parse(recall("seen") ?? "[]");
}

/**
 * @param {string} section
 * @param {string} id
 * @param {string} [about]
 */
export function note(section, id, about = "") {
  const before = seen();
  if (before.some((one) => one.id === id)) return;
  const all = [{ section, id, about, time: Date.now() }, ...before];
  keep("seen", JSON.stringify(all.slice(0, MOST_RECENT)));
}
