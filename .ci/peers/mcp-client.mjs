// Drives the test app of the mcp package with the official TypeScript client.
//   node mcp-client.mjs stdio PROGRAM ARGS...
//   node mcp-client.mjs http URL TOKEN
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [kind, target, ...rest] = process.argv.slice(2);
const client = new Client({ name: "agcli-test", version: "1" });
const complaints = [];
client.onerror = (error) => complaints.push(error.message);
const transport =
  kind === "stdio"
    ? new StdioClientTransport({ command: target, args: rest, env: process.env })
    : new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: `Bearer ${rest[0]}` } } });
await client.connect(transport);

// The client handles a result at once but a notification only later, so a result would overtake
// progress that is read together with it. A turn of the event loop for each message keeps their order.
const deliver = transport.onmessage;
transport.onmessage = (...args) => setImmediate(deliver, ...args);

async function call(name, args = {}, options) {
  const answer = await client.callTool({ name, arguments: args }, undefined, options);
  assert.deepEqual(JSON.parse(answer.content[0].text), answer.structuredContent);
  assert.equal(answer.isError ?? false, !answer.structuredContent.ok);
  return answer.structuredContent;
}

async function until(counter, value) {
  while ((await call("stats")).result[counter] !== value) await sleep(10);
}

const steps = {
  // From here on the client checks each answer against its tool's output schema.
  async list() {
    const get = (await client.listTools()).tools.find((tool) => tool.name === "item_get");
    assert.equal(get.annotations.readOnlyHint, true);
    assert.ok(get.outputSchema);
  },
  async call() {
    assert.deepEqual((await call("item_get", { id: 7, tag: ["a"] })).result.tags, ["a"]);
  },
  async error() {
    assert.equal((await call("item_get", { id: 404 })).error.code, "NOT_FOUND");
  },
  async select() {
    assert.deepEqual((await call("item_get", { id: 7, select: "id" })).result, { id: 7 });
  },
  async gate() {
    const [confirmed] = (await call("item_remove", { id: 7 })).next_actions;
    assert.deepEqual((await call(confirmed.tool, confirmed.arguments)).result, { removed: 7 });
  },
  async cut() {
    let text = "";
    for (let uri = (await call("report")).truncated.full_output; uri; ) {
      const [part, more] = (await client.readResource({ uri })).contents;
      text += part.text;
      uri = more && JSON.parse(more.text).next;
    }
    assert.equal(JSON.parse(text).name, "€".repeat(20000));
  },
  async progress() {
    const seen = [];
    const envelope = await call("count", { to: 100, pause: "3ms" }, { onprogress: (p) => seen.push(p.progress) });
    assert.equal(envelope.result, "counted");
    assert.ok(seen.length >= 2 && seen.length < 100, `notifications: ${seen}`);
    assert.ok(seen.every((n, i) => i === 0 || n > seen[i - 1]));
    await client.ping(); // what the server sent before this answer has now arrived
    assert.deepEqual(complaints, []); // as it would have of progress after the result
  },
  async cancel() {
    const abort = new AbortController();
    const rejected = assert.rejects(call("wait", { for: "1h" }, { signal: abort.signal }));
    await until("waiting", 1);
    abort.abort();
    await rejected;
    await until("cancelled", 1);
  },
};

for (const [name, step] of Object.entries(steps)) {
  await step();
  console.log(name);
}
await client.close();
