#!/usr/bin/env node
// A loopback stand-in for the model APIs that Codex, Claude Code and Gemini CLI call.
//
//   node mock-model.mjs LOG [PORT]
//
// Prints its base URL, then appends one JSON line per request to LOG: {api, path, said, turn, refused, body}. `said` is the
// text that is new in that request, from the user or from a tool. `turn` says that it begins one: it is no tool's result, nor
// a side call for a title. The reply is "Noted.", unless a line of the user's text is
//   MOCK-RUN <command>        call the agent's shell tool
//   MOCK-CALL <tool> <json>   call the offered tool whose name ends in <tool>
// The tokens of each answer go to LOG.usage: {api, path, model, input, output, cacheRead, cacheWrite}.
// While the file LOG.script exists, its lines count as part of the user's text.
// While the file LOG.hold exists, replies are held back, which keeps an agent in the middle of its turn.
// While LOG.reply exists, its text is the reply, or the input of Claude Code's tool for structured output.
// While LOG.fail exists, every request is answered with 400.
// Until the time in LOG.limit, in Unix seconds, every request is told that the usage limit resets then.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { apis } from "./model-apis.mjs";

/** @import {Api, Call} from "./model-apis.mjs" */

const reply = () => (existsSync(`${log}.reply`) ? readFileSync(`${log}.reply`, "utf8") : "Noted.");
let answered = 0;

/** @type {(api: Api, body: any, text: string) => Call | undefined} */
function scriptedCall(api, body, text) {
  const [, command] = text.match(/^MOCK-RUN (.+)$/m) ?? [];
  const [, suffix, args] = text.match(/^MOCK-CALL (\S+) (.+)$/m) ?? [];
  // Shortest first, so that `wait` is not taken for `ack_wait`.
  for (const tool of api.tools(body).sort((one, other) => (one.name ?? "").length - (other.name ?? "").length)) {
    if (tool.name === "StructuredOutput" && existsSync(`${log}.reply`)) return { ...tool, args: JSON.parse(reply()) };
    if (command && api.shells[tool.name]) return { ...tool, args: api.shells[tool.name](command) };
    if (suffix && tool.name?.endsWith(suffix)) return { ...tool, args: JSON.parse(args) };
  }
}

const [log, port = "0"] = process.argv.slice(2);
if (!log) throw new Error("usage: mock-model.mjs LOG [PORT]");
appendFileSync(log, "");

const server = createServer(async (request, response) => {
  const path = new URL(request.url ?? "/", "http://localhost").pathname;
  const [name, api] = Object.entries(apis).find(([, api]) => api.path.test(path)) ?? [];
  // Codex asks a local provider for its models before it uses one.
  if (path === "/v1/models") return void response.writeHead(200).end('{"data":[{"id":"its-own"}]}');
  if (!api || request.method !== "POST") return void response.writeHead(404).end("{}");

  /** @type {any} */
  const body = await json(request);
  const { user, tool } = api.news(body);
  const reset = existsSync(`${log}.limit`) ? Number(readFileSync(`${log}.limit`, "utf8")) : 0;
  const refused = Date.now() < reset * 1000;
  const turn = api.tools(body).length > 0 && tool.length === 0;
  appendFileSync(log, JSON.stringify({ api: name, path, said: [...user, ...tool].join("\n"), turn, refused, body }) + "\n");
  if (refused) {
    const { headers, body } = api.limited(reset);
    return void response.writeHead(429, { ...headers, "content-type": "application/json" }).end(JSON.stringify(body));
  }
  while (existsSync(`${log}.hold`)) await sleep(50);

  const script = existsSync(`${log}.script`) ? [readFileSync(`${log}.script`, "utf8")] : [];
  const text = [...user, ...script].join("\n");
  if (existsSync(`${log}.fail`)) return void response.writeHead(400).end('{"error":{"message":"scripted failure"}}');
  // No two answers have the same counts, so one that is lost and one that is counted twice cannot cancel out.
  const n = ++answered;
  const usage = { input: 100 + n, output: 20 + 3 * n, cacheRead: 1000 + 7 * n, cacheWrite: api.writesCache ? 200 + 5 * n : 0 };
  appendFileSync(`${log}.usage`, JSON.stringify({ api: name, path, model: body.model, ...usage }) + "\n");
  const events = api.events(body, (tool.length ? undefined : scriptedCall(api, body, text)) ?? reply(), usage);
  if (path.endsWith(":generateContent")) {
    return void response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(events[0]));
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join(""));
});
server.listen(Number(port), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`);
});
