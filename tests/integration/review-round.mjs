// Takes T-1 through changes and an approval with the official MCP SDK's client: an author and a reviewer, each with a
// server of their own. Run it in the project, with `fairway` on the path.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

/** @param {string} role */
async function connect(role) {
  const client = new Client({ name: role, version: "1" });
  client.onerror = (error) => assert.fail(error);
  const env = /** @type {Record<string, string>} */ ({ ...process.env, FAIRWAY_ROLE: role });
  await client.connect(new StdioClientTransport({ command: "fairway", args: ["mcp"], env }));
  /** @type {(name: string, input?: object, options?: object) => Promise<any>} */
  const call = async (name, input = {}, options = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input }, { timeout: 120_000, ...options });
    const answer = JSON.parse(content[0].text);
    assert.equal(Boolean(isError), "error" in answer);
    return answer;
  };
  return { client, call };
}

const [author, reviewer] = await Promise.all([connect("backend"), connect("security")]);
const id = "T-1";
assert.ok((await author.client.listTools()).tools.some((tool) => tool.name === "wait"));

assert.equal((await author.call("list_tasks", { status: "ready" })).items[0].id, id);
assert.equal((await author.call("claim")).status, "in_progress");
assert.equal((await reviewer.call("claim", { id })).error.code, "conflict");
await author.call("record", { id, kind: "evidence", text: "make test", state: "pass" });

// A wait reports progress, and cancelling it there leaves the news to come untouched.
const cancel = new AbortController();
let progressed = false;
const onprogress = () => {
  progressed = true;
  cancel.abort();
};
await assert.rejects(reviewer.call("wait", {}, { signal: cancel.signal, onprogress }));
assert.ok(progressed);

for (const [commit, verdict, news] of [
  ["aaaaaaa", "changes", "changes_requested"],
  ["bbbbbbb", "approve", "approved"],
]) {
  const request = reviewer.call("wait");
  assert.equal((await author.call("route_review", { id, commit })).status, "review");
  assert.match((await author.call("set_status", { id, status: "done" })).error.message, /security/);
  assert.deepEqual((await request).items.map((item) => item.news), ["review_requested"]);

  const answer = author.call("wait");
  await reviewer.call("record_review", { id, verdict, commit, reason: `${verdict} it is` });
  assert.deepEqual((await answer).items.map((item) => item.news), [news]);
  assert.equal((await author.call("show_task", { id })).last_review.reason, `${verdict} it is`);
  assert.equal((await author.call("merge_ready", { id })).ok, verdict === "approve");
}

assert.equal((await author.call("set_status", { id, status: "done" })).status, "done");
assert.equal((await author.call("why", { id })).finished, true);
await Promise.all([author.client.close(), reviewer.client.close()]);
