// Answers a server's questions with the official TypeScript clients.
//   node mcp-approval.mjs v1|legacy|modern direct|search URL
//   node mcp-approval.mjs v1|legacy|modern direct|search PROGRAM ARGS...
import assert from "node:assert/strict";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [era, mode, target, ...args] = process.argv.slice(2);
const isV1 = era === "v1";

async function connect(capabilities, person) {
  const info = { name: "agcli-test", version: "1" };
  const versionNegotiation = { mode: era === "modern" ? { pin: "2026-07-28" } : "legacy" };
  const client = isV1 ? new Client(info, { capabilities }) : new v2.Client(info, { capabilities, versionNegotiation });
  if (person) client.setRequestHandler(isV1 ? ElicitRequestSchema : "elicitation/create", person);
  const Http = isV1 ? StreamableHTTPClientTransport : v2.StreamableHTTPClientTransport;
  const Stdio = isV1 ? StdioV1 : StdioClientTransport;
  await client.connect(target.startsWith("http:") ? new Http(new URL(target)) : new Stdio({ command: target, args, env: process.env }));
  return client;
}

async function call(client, name, args = {}) {
  const request = mode === "search" ? { name: "call_dangerous", arguments: { command: name, arguments: args } } : { name, arguments: args };
  return (await client.callTool(request)).structuredContent;
}

const yes = { action: "accept", content: { approve: true } };
const confirmed = { bin: "a", confirm: true, yes: true };
const questions = [];
let answer;
const client = await connect({ elicitation: {} }, async (request) => {
  questions.push(request.params.message);
  return answer();
});
const count = async (c) => (await call(c, "fill")).result;

// Nobody is asked about a preview.
let items = await count(client);
assert.equal((await call(client, "empty", { bin: "a" })).error.code, "CONFIRMATION_REQUIRED");
assert.equal((await call(client, "empty", { ...confirmed, "dry-run": true })).result.items, items);
assert.deepEqual(questions, []);

for (const no of [{ action: "decline" }, { action: "cancel" }, { action: "accept", content: { approve: false } }]) {
  answer = () => no;
  assert.equal((await call(client, "empty", confirmed)).error.code, "NOT_APPROVED");
}
assert.equal((await call(client, "hidden", { confirm: true })).error.code, "NOT_APPROVED");
assert.match(questions[0], new RegExp(`"bin": "a"[^]*"items": ${items}`));

// The plan changes while the person reads it.
answer = async () => {
  answer = () => ({ action: "decline" });
  await count(client);
  return yes;
};
assert.equal((await call(client, "empty", confirmed)).error.code, era === "modern" ? "NOT_APPROVED" : "PLAN_CHANGED");
assert.equal(await count(client), items + 2);

answer = () => yes;
assert.equal((await call(client, "empty", confirmed)).result.items, items + 2);
assert.equal((await call(client, "hidden", { confirm: true })).result, "ran");
assert.equal(await count(client), 1);
await client.close();

for (const capabilities of [{}, { elicitation: { url: {} } }]) {
  const mute = await connect(capabilities);
  items = await count(mute);
  const refusal = await call(mute, "empty", confirmed);
  assert.deepEqual([refusal.exit_code, refusal.error.code, refusal.next_actions], [4, "APPROVAL_UNAVAILABLE", []]);
  assert.equal(await count(mute), items + 1);
  await mute.close();
}
console.log("passed");
