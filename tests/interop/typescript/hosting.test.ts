// The example's SDK against its running server: the same answers as plain REST, and code mode.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { test } from "node:test";

import { createClient } from "hosting-sdk";
import { ProblemError, type Result, type types } from "hosting-sdk";
import * as codeMode from "hosting-sdk/code-mode";

const { HOSTING_BASE_URL: baseUrl = "", AGENT: agentToken, PERSON: personToken } = process.env;
const agent = createClient({ baseUrl, token: agentToken });
const person = createClient({ baseUrl, token: personToken });
const key = () => ({ idempotencyKey: randomUUID() });

async function rest(line: string, body?: object, idempotencyKey = ""): Promise<unknown> {
  const [method, path] = line.split(" ");
  const headers = {
    authorization: `Bearer ${agentToken}`,
    "content-type": "application/json",
    ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
  };
  const response = await fetch(baseUrl + path, { method, headers, body: JSON.stringify(body) });
  return response.status === 204 ? undefined : response.json();
}

const either = (result: Result<unknown>) => (result.ok ? result.output : result.problem);

async function launch(project_id: string, name: string, size: types.Size) {
  const task = await person.services.launch({ project_id, name, size }, key());
  return person.services.launch.wait(task);
}

test("outputs and problems are those of REST", async () => {
  const once = key();
  const first = await agent.projects.create.try({ name: "same" }, once);
  assert(first.ok && first.receiptId && !first.replayed);
  assert.deepEqual(await agent.projects.create.try({ name: "same" }, once), {
    ...first,
    replayed: true,
  });
  const project_id = first.output.id;
  const path = `/v1/projects/${project_id}`;
  const { projects, domains, services } = agent;
  const pairs: [string, Result<unknown>, unknown][] = [
    ["ok", first, await rest("POST /v1/projects", { name: "same" }, once.idempotencyKey)],
    ["ok", await projects.get.try({ project_id }), await rest(`GET ${path}`)],
    [
      "ok",
      await projects.update.try({ project_id, description: null }),
      await rest(`PATCH ${path}`, { description: null }),
    ],
    [
      "ok",
      await domains.search.try({ query: "a", endings: ["dev", "org"] }),
      await rest("GET /v1/domains?query=a&endings=dev&endings=org"),
    ],
    [
      "not_found",
      await projects.get.try({ project_id: "a/b" }),
      await rest("GET /v1/projects/a%2Fb"),
    ],
    [
      "invalid_input",
      await projects.list.try({ limit: 0 }),
      await rest("GET /v1/projects?limit=0"),
    ],
    [
      "name_taken",
      await projects.create.try({ name: "same" }, key()),
      await rest("POST /v1/projects", { name: "same" }, "k"),
    ],
    [
      "idempotency_key_reused",
      await projects.create.try({ name: "b" }, once),
      await rest("POST /v1/projects", { name: "b" }, once.idempotencyKey),
    ],
    [
      "idempotency_key_required",
      // @ts-expect-error: a keyed call needs its key.
      await projects.create.try({ name: "b" }),
      await rest("POST /v1/projects", { name: "b" }),
    ],
    [
      "invalid_input",
      // @ts-expect-error: no such size.
      await services.estimate.try({ size: "huge" }),
      await rest("GET /v1/estimate?size=huge"),
    ],
    [
      "forbidden",
      await projects.setBudget.try({ project_id, budget: 1 }),
      await rest(`PUT ${path}/budget`, { budget: 1 }),
    ],
  ];
  for (const [code, result, plain] of pairs) {
    assert.equal(result.ok ? "ok" : result.problem.code, code);
    assert.deepEqual(either(result), plain);
  }
  assert.equal(await projects.delete({ project_id }), undefined);
  const isGone = (error: unknown) =>
    error instanceof ProblemError && error.problem.code === "not_found";
  await assert.rejects(projects.get({ project_id }), isGone);
});

test("the pages and their items are the whole list", async () => {
  for (const name of ["pa", "pb", "pc", "pd", "pe"]) await agent.projects.create({ name }, key());
  const [sizes, projects]: [number[], types.Project[]] = [[], []];
  for await (const page of agent.projects.list.pages({ limit: 2 }))
    sizes.push(page.projects.length);
  for await (const project of agent.projects.list.items({ limit: 2 })) projects.push(project);
  assert.deepEqual(sizes, [2, 2, 1]);
  assert.deepEqual({ projects }, await rest("GET /v1/projects"));
});

test("a task is followed to its output, to its typed problem, or to a person", async () => {
  const { id: project_id } = await agent.projects.create({ name: "tasks", budget: 70 }, key());
  const { launch } = agent.services;
  const task = await launch({ project_id, name: "web" }, key());
  const held = await launch.wait.try(task);
  assert(!held.ok && held.problem.code === "approval_required");
  assert.equal(held.problem.data?.taskId, task.id);

  const { approvals } = await person.ops.approvals.list();
  const id = approvals[0]?.id ?? "";
  assert.equal(held.problem.data?.approvalId, id);
  await person.ops.approvals.approve({ id });
  const ended = await launch.wait.try(task.id);
  assert(ended.ok && ended.output.status === "active");
  const { output, receiptId } = ended;
  assert.deepEqual({ output, receiptId }, await rest(`GET /_ops/tasks/${task.id}/result`));

  const full = await launch.wait.try(
    await launch({ project_id, name: "more", size: "small" }, key()),
  );
  assert(!full.ok && full.problem.code === "project_full");
  assert.equal(full.problem.data.budget_left satisfies number, 10);
});

test("the example program finds the projects that are about to run out", async () => {
  const projects: [string, number, types.Size[]][] = [
    ["tight", 220, ["large", "medium"]],
    ["roomy", 900, ["large"]],
    ["cheap", 20, ["small"]],
    ["idle", 150, ["large"]],
  ];
  const launched = projects.map(async ([name, budget, sizes]) => {
    const { id } = await person.projects.create({ name, budget }, key());
    return Promise.all(sizes.map((size) => launch(id, size, size)));
  });
  const [idle] = (await Promise.all(launched)).at(-1) ?? [];
  await person.services.stop({ service_id: idle?.id ?? "" });

  const { token } = await agent.ops.codeMode.token({ maxCalls: 0 });
  const env = { HOSTING_BASE_URL: baseUrl, HOSTING_TOKEN: token };
  const printed = execFileSync(process.execPath, ["at-risk.js"], { env, encoding: "utf8" });
  assert.deepEqual(JSON.parse(printed), [{ project: "tight", active: 2, cost: 210, left: 10 }]);
});

test("a direct_only operation is a type error in code mode, and the server refuses it", async () => {
  const { token } = await person.ops.codeMode.token({ maxCalls: 1 });
  const program = codeMode.createClient({ baseUrl, token });
  const { id: project_id } = await program.projects.create({ name: "coded" }, key());
  await assert.rejects(program.projects.create({ name: "more" }, key()), /rate_limited/);
  // @ts-expect-error: launching spends credits.
  assert.equal(program.services.launch, undefined);
  // @ts-expect-error: nor may a program read a task's result.
  assert.equal(program.ops.tasks.result, undefined);

  const whole = createClient({ baseUrl, token });
  await assert.rejects(
    whole.services.launch({ project_id, name: "web" }, key()),
    /forbidden: .*direct_only/,
  );
  await assert.rejects(whole.ops.codeMode.token(), /forbidden: .*direct_only/);
  assert.deepEqual(await program.services.list({ project_id }), { services: [] });
});

test("code mode's waiter ends when a person is needed", async () => {
  const { id: project_id } = await agent.projects.create({ name: "waits" }, key());
  const task = await agent.services.launch({ project_id, name: "web" }, key());
  const program = codeMode.createClient({ baseUrl, ...(await agent.ops.codeMode.token()) });
  const view = await codeMode.waitForTask(program, task);
  assert.deepEqual([view.status, view.needsPerson, view.done], ["awaiting_approval", true, false]);
  assert.deepEqual(view, await rest(`GET /_ops/tasks/${task.id}`));
});

test("the manual's examples run", async (context) => {
  const log = context.mock.method(console, "log", () => {});
  {
    const token = personToken;

    const client = createClient({ baseUrl, token });
    const project = await client.projects.create({ name: "shop" }, { idempotencyKey: crypto.randomUUID() });

    const [project_id, idempotencyKey] = [project.id, randomUUID()];
    const task = await client.services.launch({ project_id, name: "web" }, { idempotencyKey });
    const ended = await client.services.launch.wait.try(task);
    if (ended.ok) console.log(ended.output.url);
    else if (ended.problem.code === "project_full") console.log(ended.problem.data.budget_left);
    assert.deepEqual(log.mock.calls[0]?.arguments, [`https://web.${project_id}.hosting.example`]);
  }
  const client = person;
  const { token } = await client.ops.codeMode.token({ maxCalls: 5 });
  assert((await codeMode.createClient({ baseUrl, token }).projects.list.try({})).ok);
});
