// A request to any of the model APIs, as one conversation: what the user said, and each call with its result.

const texts = (content) => (typeof content === "string" ? [content] : (content ?? []).flatMap((part) => part.text ?? []));

const strings = (value) => (typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(strings));

/** Each gives the system prompt, and entries of `{user}`, `{result}` or `{said}`. */
export const readers = {
  responses: (body) => ({
    system: body.instructions ?? "",
    entries: body.input.flatMap((item) => {
      if (item.type === "function_call_output") return { result: texts(item.output).join("\n") };
      if (item.role === "assistant") return { said: texts(item.content).join("\n") };
      return item.role ? texts(item.content).map((user) => ({ user })) : [];
    }),
  }),
  messages: (body) => ({
    system: texts(body.system).join("\n"),
    entries: body.messages.flatMap(({ role, content }) => {
      const parts = typeof content === "string" ? [{ text: content }] : content;
      if (role === "assistant") return parts.some((part) => part.type === "tool_use") ? [] : { said: texts(parts).join("\n") };
      return parts.map((part) => (part.type === "tool_result" ? { result: texts(part.content).join("\n") } : { user: part.text ?? "" }));
    }),
  }),
  gemini: (body) => ({
    system: texts(body.systemInstruction?.parts).join("\n"),
    entries: body.contents.flatMap(({ role, parts }) => {
      if (role === "model") return parts.some((part) => part.functionCall) ? [] : { said: texts(parts).join("\n") };
      return parts.map((part) => (part.functionResponse ? { result: strings(part.functionResponse.response).join("\n") } : { user: part.text ?? "" }));
    }),
  }),
};
