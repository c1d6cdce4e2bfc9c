// The installed package, through Vite and esbuild, in Chromium, on another origin than the service.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { env } from "node:process";
import { after, test } from "node:test";
import esbuild from "esbuild";
import { chromium } from "playwright-core";
import * as vite from "vite";

const root = import.meta.dirname;
const browser = await chromium.launch({ executablePath: env.CHROMIUM });
after(() => browser.close());

const local = { host: "127.0.0.1", port: 0 };
const settings = { root, configFile: false, logLevel: "warn", server: local, preview: local };

/** Each gives a server of the page. */
const bundlers = {
  async "vite-build"() {
    const warnings = [];
    const customLogger = { ...vite.createLogger("warn"), warn: (text) => warnings.push(text) };
    await vite.build({ ...settings, customLogger });
    assert.deepEqual(warnings, []);
    return vite.preview(settings);
  },
  "vite-dev": async () => (await vite.createServer(settings)).listen(),
  async esbuild() {
    const outDir = `${root}/bundled`;
    const options = { bundle: true, minify: true, format: "esm", outdir: outDir };
    const { warnings } = await esbuild.build({ entryPoints: [`${root}/page.ts`], ...options });
    assert.deepEqual(warnings, []);
    const page = await readFile(`${root}/index.html`, "utf8");
    await writeFile(`${outDir}/index.html`, page.replace("page.ts", "page.js"));
    return vite.preview({ ...settings, build: { outDir } });
  },
};

for (const [name, serve] of Object.entries(bundlers)) {
  test(`a page from ${name} calls the service`, async (t) => {
    const server = await serve();
    t.after(() => server.close());
    const page = await browser.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(server.resolvedUrls.local[0]);
    assert.deepEqual(errors, []);

    const given = [env.HOSTING_BASE_URL, env.BROWSING, name];
    assert.deepEqual(await page.evaluate((all) => globalThis.tryEverything(...all), given), {
      hasReceipt: true,
      replayed: true,
      release: ["site.tar", "grüß"],
      file: [0, 255],
      watched: "active",
      declared: "name_taken",
      stranger: "unauthenticated",
      aborted: "unavailable",
      inCodeMode: name,
      large: "bigint",
    });
    await page.close();
  });
}
