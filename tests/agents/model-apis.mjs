// The wire formats of the model APIs that Codex, Claude Code and Gemini CLI call, for a mock model to speak.

/** @typedef {{name: string, args: object, namespace?: string}} Call */
/** @typedef {{input: number, output: number, cacheRead: number, cacheWrite: number}} Usage No token is in two of these. */
/**
 * @typedef {object} Api
 * @property {RegExp} path
 * @property {(body: any) => {user: string[], tool: string[]}} news What follows the model's last output.
 * @property {(body: any) => {name: string, namespace?: string}[]} tools
 * @property {Record<string, (command: string) => object>} shells Arguments for each shell tool, by its name.
 * @property {boolean} writesCache Without it, `cacheWrite` must be 0: the API has no such count.
 * @property {(body: any, reply: Call | string, usage: Usage) => any[]} events
 * @property {(reset: number) => {headers?: Record<string, string>, body: object}} limited What comes with a 429.
 */

let serial = 0;

/** @type {(output: number) => number} */
const reasoningIn = (output) => Math.floor(output / 4);

/** @type {(items: any[], isModel: (item: any) => boolean) => any[]} */
const after = (items, isModel) => items.slice(items.findLastIndex(isModel) + 1);
/** @type {(content: any) => string[]} */
const texts = (content) => (typeof content === "string" ? [content] : (content ?? []).flatMap((part) => part.text ?? []));

/** @type {Record<string, Api>} */
export const apis = {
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
    writesCache: true,
    events(_body, reply, { input, output, cacheRead, cacheWrite }) {
      const id = `mock_${++serial}`;
      const item =
        typeof reply === "string"
          ? { type: "message", role: "assistant", id, content: [{ type: "output_text", text: reply }] }
          : { type: "function_call", call_id: id, name: reply.name, namespace: reply.namespace, arguments: JSON.stringify(reply.args) };
      const usage = {
        input_tokens: input + cacheRead + cacheWrite,
        input_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
        output_tokens: output,
        output_tokens_details: { reasoning_tokens: reasoningIn(output) },
        total_tokens: input + cacheRead + cacheWrite + output,
      };
      return [
        { type: "response.created", response: { id } },
        { type: "response.output_item.done", item },
        { type: "response.completed", response: { id, usage } },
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
    writesCache: true,
    events(body, reply, { input, output, cacheRead, cacheWrite }) {
      const id = `mock_${++serial}`;
      // The output is counted only at the end.
      const usage = { input_tokens: input, cache_read_input_tokens: cacheRead, cache_creation_input_tokens: cacheWrite, output_tokens: 1 };
      const say = (text) => [{ type: "text", text: "" }, { type: "text_delta", text }];
      const blocks =
        typeof reply === "string"
          ? [say(reply)]
          : [say("On it."), [{ type: "tool_use", id, name: reply.name, input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(reply.args) }]];
      return [
        { type: "message_start", message: { id, type: "message", role: "assistant", model: body.model, content: [], usage } },
        ...blocks.flatMap(([content_block, delta], index) => [
          { type: "content_block_start", index, content_block },
          { type: "content_block_delta", index, delta },
          { type: "content_block_stop", index },
        ]),
        { type: "message_delta", delta: { stop_reason: typeof reply === "string" ? "end_turn" : "tool_use" }, usage: { output_tokens: output } },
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
    writesCache: false,
    events(_body, reply, { input, output, cacheRead }) {
      const part = typeof reply === "string" ? { text: reply } : { functionCall: { name: reply.name, args: reply.args } };
      const usageMetadata = {
        promptTokenCount: input + cacheRead,
        cachedContentTokenCount: cacheRead,
        candidatesTokenCount: output - reasoningIn(output),
        thoughtsTokenCount: reasoningIn(output),
        totalTokenCount: input + cacheRead + output,
      };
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
