// What one browser tab remembers about one service. It is gone when the tab closes.

/** @import { Secrets } from "./sdk/api.js" */

/** The service's root, which has a path where the router is nested under a prefix. */
export const baseUrl = new URL("../..", import.meta.url).href;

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
  keep("answers", undefined);
  dispatchEvent(new Event("tokenchange"));
}
