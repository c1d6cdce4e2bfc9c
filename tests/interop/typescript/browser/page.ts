// What a web application does with the SDK. The test calls `tryEverything` in the bundled page.

import { ProblemError, createClient, createFiles, parseJson } from "hosting-sdk";
import { createClient as createCodeClient } from "hosting-sdk/code-mode";

async function codeOf(call: Promise<unknown>): Promise<string> {
  const error = await call.catch((error: unknown) => error);
  return error instanceof ProblemError ? error.problem.code : "none";
}

async function tryEverything(baseUrl: string, token: string, name: string) {
  const client = createClient({ baseUrl, token });
  const key = { idempotencyKey: crypto.randomUUID() };
  const created = await client.projects.create.try({ name }, key);
  const repeated = await client.projects.create.try({ name }, key);
  if (!created.ok) throw new ProblemError(created.problem);
  const project_id = created.output.id;
  const task = await client.services.launch({ project_id, name: "web" }, { idempotencyKey: name });
  const { id: service_id } = await client.services.launch.wait(task);

  await client.releases.upload({ service_id, bundle: new File(["grüß"], "site.tar") });
  const release = await client.releases.download({ service_id });
  const files = createFiles({ baseUrl, token });
  const file = await files.upload(Uint8Array.of(0, 255), { label: "two bytes" });
  let watched;
  for await (const { status } of await client.services.watch({ service_id })) {
    watched = status;
    break;
  }
  return {
    hasReceipt: Boolean(created.receiptId),
    replayed: repeated.replayed,
    release: [release.label, await release.content.text()],
    file: [...(await files.download(file))],
    watched,
    declared: await codeOf(client.projects.create({ name }, { idempotencyKey: `${name}-2` })),
    stranger: await codeOf(createClient({ baseUrl }).projects.list({})),
    aborted: await codeOf(client.projects.list({}, { signal: AbortSignal.abort() })),
    inCodeMode: (await createCodeClient({ baseUrl, token }).projects.get({ project_id })).name,
    large: typeof parseJson("9007199254740993"),
  };
}

Object.assign(globalThis, { tryEverything });
