// `opgen mock` or `opgen serve` on a project of a test file's own, until that file ends.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { env } from "node:process";
import { createInterface } from "node:readline";
import { after } from "node:test";

/** `prepare` makes the project in an empty folder. `token` takes the flags of `tokens create`. */
export async function host(command, prepare) {
  const folder = mkdtempSync(join(tmpdir(), "console-"));
  const opgen = (...words) => execFileSync(env.OPGEN, words, { cwd: folder, stdio: "pipe" });
  prepare(folder, opgen);
  const token = (...flags) => JSON.parse(opgen("admin", "tokens", "create", ...flags)).token;
  const server = spawn(env.OPGEN, [...command, "--listen", "127.0.0.1:0"], { cwd: folder });
  const ended = once(server, "exit");
  after(async () => {
    server.kill();
    await ended;
    rmSync(folder, { recursive: true });
  });
  const said = [];
  const base = await new Promise((resolve, reject) => {
    server.on("close", () => reject(new Error(`It did not start: ${said.join("\n")}`)));
    createInterface(server.stderr).on("line", (line) => {
      said.push(line);
      if (line.startsWith("listening on ")) resolve(line.slice("listening on ".length));
    });
  });
  return { base, folder, opgen, token };
}
