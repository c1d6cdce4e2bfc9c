// Signs in at the service's issuer with a code and PKCE, and keeps the token fresh.

import { baseUrl, keep, recall, secrets, setSecrets } from "./session.js";

/** @import { Secrets } from "./sdk/api.js" */

/**
 * @typedef {object} Login
 * @property {string} issuer
 * @property {string} tokenUrl
 * @property {string | null} revocationUrl
 * @property {{ client_id: string, resource?: string }} client What each request for a token has.
 * @property {string | undefined} [refreshToken]
 * @property {number | undefined} [refreshAt] In milliseconds since 1970.
 * @property {number | undefined} [expiresAt]
 */

/** @typedef {{ login: Login, state: string, verifier: string, hash: string }} Attempt */

const PAGE = new URL("_ops/console", baseUrl).href;
/** The query of a page that is to go on with a sign-in. */
const BEGIN = "?sign-in";
const MARGIN_MS = 30_000;

class Refusal extends Error {}

/** @param {ArrayBuffer | Uint8Array} bytes */
function encoded(bytes) {
  const text = btoa(String.fromCharCode(...new Uint8Array(bytes)));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

const random = () => encoded(crypto.getRandomValues(new Uint8Array(32)));

/** @param {string} path */
async function read(path) {
  const response = await fetch(new URL(path, baseUrl), { cache: "no-store" });
  const body = await response.json();
  if (!response.ok) throw new Error(body.detail ?? body.title);
  return body;
}

/** Leaves the page for the issuer's, which leads back to the same place. */
export async function leave() {
  if (!isSecureContext) throw new Error("Signing in needs https://, or an address on loopback.");
  const [service, issuer] = await Promise.all([
    read(".well-known/oauth-protected-resource"),
    read("_ops/console/issuer.json"),
  ]);
  const people = service.opgen_people;
  if (!people) throw new Error("The service lists no client under `people`.");
  if (!issuer.authorization_endpoint) throw new Error("The issuer has no page for signing in.");
  // The page may have several addresses, and the issuer knows one.
  const home = new URL(people.console_url).href;
  if (home !== PAGE && location.search !== BEGIN)
    return location.assign(home + BEGIN + location.hash);
  history.replaceState(null, "", PAGE + location.hash);
  const resource = service.opgen_audience ? undefined : service.resource;
  /** @type {Login} */
  const login = {
    issuer: issuer.issuer,
    tokenUrl: issuer.token_endpoint,
    revocationUrl: issuer.revocation_endpoint,
    client: { client_id: people.console, ...(resource && { resource }) },
  };
  const [state, verifier] = [random(), random()];
  const challenge = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier));
  const url = new URL(issuer.authorization_endpoint);
  const parameters = {
    ...login.client,
    audience: service.opgen_audience ?? resource,
    scope: people.scopes.join(" "),
    response_type: "code",
    redirect_uri: PAGE,
    state,
    code_challenge: encoded(challenge),
    code_challenge_method: "S256",
  };
  for (const [name, value] of Object.entries(parameters))
    if (value) url.searchParams.set(name, value);
  keep("attempt", JSON.stringify({ login, state, verifier, hash: location.hash }));
  location.assign(url);
}

/**
 * @param {Login} login
 * @param {{ [name: string]: string }} grant
 * @returns {Promise<Secrets & { login: Login }>}
 */
async function redeem(login, grant) {
  const [body, now] = [new URLSearchParams({ ...login.client, ...grant }), Date.now()];
  const response = await fetch(login.tokenUrl, { method: "POST", body, credentials: "omit" });
  const answer = await response.json();
  if (typeof answer.access_token !== "string") {
    const Failure = response.status < 500 ? Refusal : Error;
    throw new Failure(answer.error_description ?? answer.error);
  }
  const life = Number(answer.expires_in) * 1000;
  const times = life && {
    refreshAt: now + life - Math.min(MARGIN_MS, life / 2),
    expiresAt: now + life,
  };
  const refreshToken = answer.refresh_token ?? login.refreshToken;
  return { token: answer.access_token, login: { ...login, ...times, refreshToken } };
}

/** Takes the issuer's answer out of the address. Gives why the sign-in has failed, if it has. */
async function arrive() {
  if (location.search === BEGIN)
    return leave().catch((/** @type {Error} */ error) => error.message);
  const query = new URLSearchParams(location.search);
  if (!query.has("state")) return undefined;
  /** @type {Attempt | null} */
  const attempt = JSON.parse(recall("attempt") ?? "null");
  keep("attempt", undefined);
  history.replaceState(null, "", PAGE + (attempt?.hash ?? ""));
  if (attempt?.state !== query.get("state")) return "This tab did not begin that sign-in.";
  const { login, verifier } = attempt;
  if ((query.get("iss") ?? login.issuer) !== login.issuer) return "The answer is another issuer's.";
  try {
    const code = query.get("code");
    if (!code) throw new Refusal(query.get("error_description") ?? query.get("error") ?? "");
    const grant = {
      grant_type: "authorization_code",
      code,
      redirect_uri: PAGE,
      code_verifier: verifier,
    };
    return void setSecrets(await redeem(login, grant));
  } catch (error) {
    return `The issuer gave no token: ${error instanceof Error ? error.message : error}`;
  }
}

export const failure = (await arrive()) || undefined;

/** @type {Promise<void> | undefined} */
let refreshing;

/** @param {Login} login */
async function refresh(login) {
  const isStill = () => secrets()?.login?.expiresAt === login.expiresAt;
  try {
    if (!login.refreshToken) throw new Refusal();
    const fresh = await redeem(login, {
      grant_type: "refresh_token",
      refresh_token: login.refreshToken,
    });
    if (isStill()) keep("secrets", JSON.stringify(fresh));
  } catch (error) {
    if (Date.now() < (login.expiresAt ?? 0)) return;
    if (!(error instanceof Refusal)) throw error;
    if (isStill()) setSecrets(undefined);
  }
}

/** The visitor's token. A login that has expired and can't be refreshed is signed out. */
async function currentToken() {
  const login = secrets()?.login;
  if (login && Date.now() >= (login.refreshAt ?? Infinity)) {
    await (refreshing ??= refresh(login).finally(() => (refreshing = undefined)));
  }
  return secrets()?.token;
}

/**
 * The visitor's secrets, as the SDK takes them.
 * @returns {Secrets}
 */
export function visitor() {
  return secrets()?.login ? { tokenSource: currentToken } : { ...secrets() };
}

/** The visitor stays signed in at the issuer itself. */
export function signOut() {
  const login = secrets()?.login;
  setSecrets(undefined);
  if (!login?.revocationUrl || !login.refreshToken) return;
  const body = new URLSearchParams({
    client_id: login.client.client_id,
    token: login.refreshToken,
  });
  fetch(login.revocationUrl, { method: "POST", body, credentials: "omit" }).catch(() => {});
}
