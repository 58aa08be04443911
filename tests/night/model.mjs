// Serves the obedient model on loopback, counts its tokens, and notes each call.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { apis } from "../agents/model-apis.mjs";
import { readers } from "./conversation.mjs";
import { reply } from "./obedient.mjs";

/** What a stand-in agent speaks: the conversation itself. */
const plain = {
  path: /^\/plain$/,
  tools: () => [{ name: "shell" }],
  shells: { shell: (command) => ({ command }) },
  events: (_body, reply) => [{ command: reply.args?.command }],
  limited: () => ({ body: {} }),
};

function callFor(api, offered, action) {
  if (action.tool) return { ...offered.find(({ name }) => name?.replace(/^mcp_+[a-z]+_+/, "") === action.tool), args: action.arguments };
  const editor = action.read ? ["Read", "read_file"] : action.write ? ["Write", "write_file"] : [];
  const own = offered.find(({ name }) => editor.includes(name));
  if (own) return { ...own, args: { file_path: action.read ?? action.write, content: action.text } };
  const command = action.shell ?? (action.read ? `cat ${action.read}` : `printf %s '${action.text}' > ${action.write}`);
  const shell = offered.find(({ name }) => api.shells[name]);
  // Codex gives up waiting for a command's output after ten seconds.
  const patience = shell?.name === "exec_command" ? { yield_time_ms: 30000 } : {};
  return { ...shell, args: { ...api.shells[shell?.name]?.(command), ...patience } };
}

/**
 * `interfere(call)` may hold a call back, and gives `{limitedUntil}` to refuse it or `{dropped: true}` to leave it unanswered.
 */
export async function serveModel({ weaknesses, dice, interfere, note }) {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://localhost").pathname;
    const [name, api] = Object.entries({ ...apis, plain }).find(([, api]) => api.path.test(path)) ?? [];
    if (!api || request.method !== "POST") return void response.writeHead(404).end("{}");
    const body = await json(request).catch(() => undefined);
    if (!body) return;

    const offered = api.tools(body);
    const conversation = readers[name]?.(body) ?? body;
    const tools = offered.map(({ name }) => name?.replace(/^mcp_+[a-z]+_+/, ""));
    const thought = offered.length ? reply(conversation, tools, weaknesses) : { events: [], isAside: true };
    const role = conversation.entries.findLast(({ user }) => user?.includes("started you as"))?.user.match(/started you as (\w+)/)[1];
    const call = { at: Date.now(), api: name, role, heard: conversation.entries.slice(conversation.entries.findLastIndex((entry) => entry.said !== undefined) + 1).slice(-3), ...thought };
    const { limitedUntil, dropped } = (await interfere(call)) ?? {};
    if (dropped) return void response.destroy();
    if (limitedUntil) {
      note({ at: call.at, api: name, role, job: call.job, refused: true, events: [] });
      const { headers, body } = api.limited(Math.ceil(limitedUntil / 1000));
      return void response.writeHead(429, { ...headers, "content-type": "application/json" }).end(JSON.stringify(body));
    }

    const usage = { input: 1 + dice.below(900), output: 4 + dice.below(200), cacheRead: dice.below(5000), cacheWrite: api.writesCache ? dice.below(300) : 0 };
    note({ ...call, usage });
    const events = api.events(body, call.action ? callFor(api, offered, call.action) : "That is all for now.", usage);
    if (name === "plain" || path.endsWith(":generateContent")) {
      return void response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(events[0]));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join(""));
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
