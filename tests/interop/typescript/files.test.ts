// Files through the example's SDK, by Node's own client and by `fetch`.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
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
