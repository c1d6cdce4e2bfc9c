// Serves any project's contract under a prefix without compiling its crate, and notes each call.
// The console's own files and headers come from the running example.

import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { env } from "node:process";

const PREFIX = "/nested/api";

/** The contract of the project that `prepare` makes in an empty folder. */
export function compile(prepare) {
  const folder = mkdtempSync(join(tmpdir(), "console-"));
  const opgen = (...words) =>
    execFileSync(env.OPGEN, ["-C", folder, ...words], { stdio: "pipe", maxBuffer: Infinity });
  try {
    prepare(folder, opgen);
    opgen("build");
    return readFileSync(join(folder, "generated/contract.json"), "utf8");
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Each call is answered with its own body, or by `answer`. */
export async function serve(t, contract, answer) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const path = request.url.slice(PREFIX.length);
    if (path.startsWith("/_ops/console/contract.json")) return response.end(contract);
    if (path.startsWith("/_ops/console")) {
      const file = await globalThis.fetch(env.HOSTING_BASE_URL + path);
      return response
        .writeHead(file.status, Object.fromEntries(file.headers))
        .end(await file.text());
    }
    if (path === "/_ops/me") return response.writeHead(404).end();
    // A file's content is the rest of its id.
    if (path.startsWith("/_ops/artifacts/")) return response.end(path.split("artifact_")[1]);
    const body = Buffer.concat(await request.toArray()).toString();
    if (!path.startsWith("/_ops/")) {
      calls.push({ method: request.method, path, headers: request.headers, body });
      if (answer) return answer(response);
    }
    response.end(body || "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { base: `http://127.0.0.1:${server.address().port}${PREFIX}`, calls };
}
