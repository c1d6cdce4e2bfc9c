// A program as an agent would write it: which projects are about to run out of budget?
//
// It reads every project and its services, and only the few rows that it prints reach the model.
// Its host gives it HOSTING_BASE_URL, and in HOSTING_TOKEN a token from `ops.codeMode.token`.

import { createClient } from "hosting-sdk/code-mode";

const HIGH_COST = 100;
const LITTLE_LEFT = 0.2;

const client = createClient({
  baseUrl: process.env.HOSTING_BASE_URL ?? "http://127.0.0.1:8080",
  token: process.env.HOSTING_TOKEN,
});

const atRisk = [];
for await (const project of client.projects.list.items({ limit: 100 })) {
  const { services } = await client.services.list({ project_id: project.id, status: "active" });
  const cost = services.reduce((sum, service) => sum + service.monthly_cost, 0);
  const left = project.budget - cost;
  if (cost >= HIGH_COST && left <= project.budget * LITTLE_LEFT) {
    atRisk.push({ project: project.name, active: services.length, cost, left });
  }
}
console.log(JSON.stringify(atRisk.sort((a, b) => a.left - b.left)));
