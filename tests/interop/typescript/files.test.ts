// Files through the example's SDK, by Node's own client and by `fetch`.

import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { openAsBlob } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { test } from "node:test";

import { ProblemError, createClient, createFiles } from "hosting-sdk";

const { HOSTING_BASE_URL: baseUrl = "", AGENT: token } = process.env;
const fails = (code: string) => (error: unknown) =>
  error instanceof ProblemError && error.problem.code === code;

for (const by of [undefined, fetch]) {
  test(`a file goes up, is named in a call and comes down (${by ? "fetch" : "node"})`, async () => {
    const files = createFiles({ baseUrl, token, fetch: by });
    const content = Uint8Array.from([0, 255, 128, 10]);
    const image = await files.upload(content, { label: "a b&.png", mediaType: "image/png" });
    assert.deepEqual([image.label, image.mediaType, image.bytes], ["a b&.png", "image/png", 4]);
    const blob = new Blob([content], { type: "image/png" });
    assert.deepEqual(await files.upload(blob, { label: "a b&.png" }), image);
    assert.deepEqual([...(await files.download(image))], [...content]);
    await assert.rejects(files.download({ id: "none" }), fails("not_found"));

    const { images } = createClient({ baseUrl, token });
    const resizing = images.resize({ image, width: 1 }, { idempotencyKey: randomUUID() });
    await assert.rejects(resizing, fails("unreadable_image"));
  });
}

test("a release goes up as a part and comes down as a body, and a service is watched", async (t) => {
  const log = t.mock.method(console, "log", () => {});
  const client = createClient({ baseUrl, token: process.env.RELEASER });
  const key = () => ({ idempotencyKey: randomUUID() });
  const { id: project_id } = await client.projects.create({ name: "releases" }, key());
  const task = await client.services.launch({ project_id, name: "web" }, key());
  const { id: service_id } = await client.services.launch.wait(task);
  const bytes = randomBytes(3 << 20);
  await writeFile("site.tar", bytes);

  const bundle = new File([await openAsBlob("site.tar")], "site.tar");
  await client.releases.upload({ service_id, bundle, note: "First" });
  const release = await client.releases.download({ service_id });
  await writeFile("copy.tar", release.content.stream());

  assert(bytes.equals(await readFile("copy.tar")));
  assert.equal(release.label, "site.tar");
  for (const bundle of [release, { id: release.id }]) {
    assert.equal((await client.releases.upload({ service_id, bundle })).sha256, release.sha256);
  }
  await assert.rejects(
    client.releases.upload({ service_id, bundle: { id: "none" } }),
    fails("not_found"),
  );
  for (const image of [release, bundle]) {
    await assert.rejects(
      client.images.resize({ image, width: 1 }, key()),
      fails("unreadable_image"),
    );
  }

  for await (const { status } of await client.services.watch({ service_id })) console.log(status);

  assert.deepEqual(log.mock.calls.at(-1)?.arguments, ["active"]);
  await assert.rejects(client.services.watch({ service_id: "none" }), fails("not_found"));
});
