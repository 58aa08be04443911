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
// While the file LOG.script exists, its lines count as part of the user's text.
// While the file LOG.hold exists, replies are held back, which keeps an agent in the middle of its turn.
// While LOG.reply exists, its text is the reply, or the input of Claude Code's tool for structured output.
// While LOG.fail exists, every request is answered with 400.
// Until the time in LOG.limit, in Unix seconds, every request is told that the usage limit resets then.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {{name: string, args: object, namespace?: string}} Call */
/**
 * @typedef {object} Api
 * @property {RegExp} path
 * @property {(body: any) => {user: string[], tool: string[]}} news What follows the model's last output.
 * @property {(body: any) => {name: string, namespace?: string}[]} tools
 * @property {Record<string, (command: string) => object>} shells Arguments for each shell tool, by its name.
 * @property {(body: any, call: Call | undefined) => any[]} events
 * @property {(reset: number) => {headers?: Record<string, string>, body: object}} limited What comes with a 429.
 */

const reply = () => (existsSync(`${log}.reply`) ? readFileSync(`${log}.reply`, "utf8") : "Noted.");
let serial = 0;

/** @type {(items: any[], isModel: (item: any) => boolean) => any[]} */
const after = (items, isModel) => items.slice(items.findLastIndex(isModel) + 1);
/** @type {(content: any) => string[]} */
const texts = (content) => (typeof content === "string" ? [content] : (content ?? []).flatMap((part) => part.text ?? []));

/** @type {Record<string, Api>} */
const apis = {
  responses: {
    path: /\/responses$/,
    news(body) {
      // Codex has LM Studio load a model by sending it an empty text.
      const fresh = after(body.input || [], (item) => item.role === "assistant" || item.type === "function_call");
      return {
        user: fresh.filter((item) => item.role === "user").flatMap((item) => texts(item.content)),
        tool: fresh.flatMap((item) => texts(item.output)),
      };
    },
    tools: (body) =>
      (body.tools ?? []).flatMap((tool) => tool.tools?.map(({ name }) => ({ name, namespace: tool.name })) ?? { name: tool.name }),
    shells: { exec_command: (cmd) => ({ cmd }), shell_command: (command) => ({ command }) },
    events(_body, call) {
      const id = `mock_${++serial}`;
      const item = call
        ? { type: "function_call", call_id: id, name: call.name, namespace: call.namespace, arguments: JSON.stringify(call.args) }
        : { type: "message", role: "assistant", id, content: [{ type: "output_text", text: reply() }] };
      return [
        { type: "response.created", response: { id } },
        { type: "response.output_item.done", item },
        { type: "response.completed", response: { id, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } } },
      ];
    },
    limited: (reset) => ({
      headers: { "x-codex-primary-used-percent": "100", "x-codex-primary-window-minutes": "300", "x-codex-primary-reset-at": `${reset}` },
      body: { error: { type: "usage_limit_reached", message: "The usage limit has been reached", plan_type: "plus", resets_at: reset } },
    }),
  },
  messages: {
    path: /\/v1\/messages$/,
    news(body) {
      const fresh = after(body.messages, (message) => message.role === "assistant");
      const parts = fresh.flatMap(({ content }) => (typeof content === "string" ? [{ text: content }] : content));
      return { user: texts(parts), tool: parts.flatMap((part) => texts(part.content)) };
    },
    tools: (body) => (body.tools ?? []).map(({ name }) => ({ name })),
    shells: { Bash: (command) => ({ command }) },
    events(body, call) {
      const id = `mock_${++serial}`;
      const usage = { input_tokens: 1, output_tokens: 1 };
      const [content_block, delta] = call
        ? [{ type: "tool_use", id, name: call.name, input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(call.args) }]
        : [{ type: "text", text: "" }, { type: "text_delta", text: reply() }];
      return [
        { type: "message_start", message: { id, type: "message", role: "assistant", model: body.model, content: [], usage } },
        { type: "content_block_start", index: 0, content_block },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
        { type: "message_stop" },
      ];
    },
    limited: (reset) => ({
      headers: {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-reset": `${reset}`,
        "x-should-retry": "false",
      },
      body: { type: "error", error: { type: "rate_limit_error", message: "This request would exceed your account's rate limit." } },
    }),
  },
  gemini: {
    path: /:(streamG|g)enerateContent$/,
    news(body) {
      const parts = after(body.contents, (content) => content.role === "model").flatMap((content) => content.parts);
      return { user: texts(parts), tool: parts.filter((part) => part.functionResponse).map((part) => JSON.stringify(part.functionResponse)) };
    },
    tools: (body) => (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => ({ name })),
    shells: { run_shell_command: (command) => ({ command }) },
    events(_body, call) {
      const part = call ? { functionCall: { name: call.name, args: call.args } } : { text: reply() };
      const usageMetadata = { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 };
      return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata }];
    },
    limited(reset) {
      const details = [
        { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }] },
        { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: `${Math.ceil(reset - Date.now() / 1000)}s` },
      ];
      return { body: { error: { code: 429, status: "RESOURCE_EXHAUSTED", message: "You exceeded your current quota.", details } } };
    },
  },
};

/** @type {(api: Api, body: any, text: string) => Call | undefined} */
function scriptedCall(api, body, text) {
  const [, command] = text.match(/^MOCK-RUN (.+)$/m) ?? [];
  const [, suffix, args] = text.match(/^MOCK-CALL (\S+) (.+)$/m) ?? [];
  for (const tool of api.tools(body)) {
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
  const events = api.events(body, tool.length ? undefined : scriptedCall(api, body, text));
  if (path.endsWith(":generateContent")) {
    return void response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(events[0]));
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join(""));
});
server.listen(Number(port), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`);
});
