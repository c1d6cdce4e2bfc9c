// oidc-provider with a sign-in page of its own, and `opgen mock` as the service that trusts it.

import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { env } from "node:process";
import { URL, URLSearchParams } from "node:url";
import Provider from "oidc-provider";

export const LIFE_MS = 3000;
const SCOPES = "notes:read notes:write ops:approve ops:approve:own";
const PAGE = `<!doctype html><title>Issuer</title><link rel="icon" href="data:,"><form method="post">
  <label>Name <input name="name"></label><label>Withhold <input name="withhold"></label><button>Allow</button></form>`;

async function listening() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return [server, `http://127.0.0.1:${server.address().port}`];
}

function configuration(base, prefix, alg, isBrief) {
  const curve = { ES256: "P-256", ES384: "P-384" }[alg];
  const kind = curve ? "ec" : alg.startsWith("Ed") ? "ed25519" : "rsa";
  const pairs = [["rsa"], ...(kind === "rsa" ? [] : [[kind, curve]])].map(([type, namedCurve]) =>
    generateKeyPairSync(type, { modulusLength: 2048, namedCurve }),
  );
  const grant_types = ["authorization_code", "refresh_token"];
  const device = "urn:ietf:params:oauth:grant-type:device_code";
  const open = { token_endpoint_auth_method: "none", grant_types };
  return {
    jwks: { keys: pairs.map((pair) => pair.privateKey.export({ format: "jwk" })) },
    cookies: { keys: ["for the tests"] },
    scopes: ["openid", "offline_access", ...SCOPES.split(" ")],
    clients: [
      { ...open, client_id: "console", redirect_uris: [`${base}${prefix}/_ops/console`] },
      {
        ...open,
        client_id: "cli",
        application_type: "native",
        grant_types: [...grant_types, device],
        redirect_uris: ["http://127.0.0.1/callback"],
      },
      {
        client_id: "robot",
        client_secret: "secret",
        grant_types: ["client_credentials"],
        response_types: [],
      },
    ],
    clientBasedCORS: (_, origin) => origin === base,
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    extraTokenClaims: () => ({ org_id: "acme" }),
    issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
    // So that each sign-in asks anew.
    loadExistingGrant: ({ oidc }) => oidc.provider.Grant.find(oidc.result?.consent?.grantId),
    renderError: (context, out) => void (context.body = out),
    ttl: {
      AccessToken: isBrief ? LIFE_MS / 1000 : 600,
      ...Object.fromEntries(
        [
          "ClientCredentials",
          "DeviceCode",
          "Grant",
          "IdToken",
          "Interaction",
          "RefreshToken",
          "Session",
        ].map((name) => [name, 600]),
      ),
    },
    features: {
      clientCredentials: { enabled: true },
      deviceFlow: { enabled: true },
      devInteractions: { enabled: false },
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({
          scope: SCOPES,
          audience,
          accessTokenFormat: "jwt",
          jwt: { sign: { alg } },
        }),
      },
    },
  };
}

async function consent(provider, request, response) {
  if (request.method === "GET")
    return response.writeHead(200, { "content-type": "text/html" }).end(PAGE);
  const form = new URLSearchParams(Buffer.concat(await request.toArray()).toString());
  const { params } = await provider.interactionDetails(request, response);
  const [accountId, withheld] = [form.get("name"), form.get("withhold")];
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  for (const scope of params.scope.split(" ")) {
    const verb = scope === withheld ? "reject" : "add";
    grant[`${verb}OIDCScope`](scope);
    if (params.resource) grant[`${verb}ResourceScope`](params.resource, scope);
  }
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

/** `grants` gets the type of each grant that the issuer honours. A brief token lasts `LIFE_MS`. */
export async function start(t, { alg = "RS256", isBrief = false, prefix = "", audience } = {}) {
  const [[server, issuer], [placeholder, base]] = [await listening(), await listening()];
  const provider = new Provider(issuer, configuration(base, prefix, alg, isBrief));
  const [answer, grants] = [provider.callback(), []];
  provider.on("grant.success", ({ oidc }) => grants.push(oidc.params.grant_type));
  server.on("request", (request, response) =>
    request.url.startsWith("/interaction/")
      ? consent(provider, request, response)
      : answer(request, response),
  );

  const folder = mkdtempSync(join(tmpdir(), "sign-in-"));
  cpSync(new URL("records.yaml", import.meta.url), join(folder, "operations/records.yaml"));
  // The flags override both URLs, as they would for staging.
  const oauth = {
    issuer: "https://127.0.0.1:1",
    audience: "https://127.0.0.1:2",
    people: ["console", "cli"],
    tenant: "org_id",
    scopes: ["ops:approve:own"],
  };
  writeFileSync(
    join(folder, "opgen.yaml"),
    JSON.stringify({
      name: "notes",
      auth: [{ query: "key" }, { oauth }],
      servers: prefix ? [prefix] : undefined,
      emit: ["console"],
    }),
  );
  await once(placeholder.close(), "close");
  const flags = [
    "--listen",
    new URL(base).host,
    "--issuer",
    issuer,
    "--audience",
    audience ?? base,
  ];
  const mock = spawn(env.OPGEN, ["-C", folder, "mock", ...flags], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  t.after(() => {
    mock.kill("SIGKILL");
    server.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  });
  await new Promise((resolve, reject) => {
    let log = "";
    mock.stderr.on("data", (piece) => (log += piece).includes("listening on") && resolve());
    mock.on("exit", () => reject(new Error(log)));
  });
  return { issuer, base, folder, grants };
}

/** Does what a person with a browser would. Gives the URL by which it leaves the issuer, if it does. */
export async function browse(start, { name = "ada", withhold = "" } = {}) {
  const cookies = new Map();
  let [url, body] = [new URL(start), undefined];
  const { origin } = url;
  while (url.origin === origin) {
    const headers = { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") };
    const response = await globalThis.fetch(url, {
      method: body ? "POST" : "GET",
      body,
      headers,
      redirect: "manual",
    });
    for (const line of response.headers.getSetCookie())
      cookies.set(...line.split(";")[0].split("="));
    const page = await response.text();
    if (response.status >= 400) throw new Error(page);
    if (!page.includes("<form") && !response.headers.has("location")) return undefined;
    const hidden = [...page.matchAll(/type="hidden" name="(\w+)" value="(.*?)"/g)].map((found) =>
      found.slice(1),
    );
    body = page.includes("<form")
      ? new URLSearchParams(page === PAGE ? { name, withhold } : hidden)
      : undefined;
    url = new URL(response.headers.get("location") ?? /action="(.*?)"/.exec(page)?.[1] ?? "", url);
  }
  return url;
}
