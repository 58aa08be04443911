// An agent with a shell and no tools. It takes its prompt on stdin, and runs what the model at MODEL_URL tells it to.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { json } from "node:stream/consumers";

const conversation = { system: readFileSync("AGENTS.md", "utf8"), entries: [{ user: readFileSync(0, "utf8") }] };

for (;;) {
  const response = await new Promise((answered) => request(`${process.env.MODEL_URL}/plain`, { method: "POST" }, answered).end(JSON.stringify(conversation)));
  if (response.statusCode !== 200) process.exit(1);
  const { command } = await json(response);
  if (!command) process.exit(0);
  conversation.entries.push({ result: spawnSync("sh", ["-c", `exec 2>&1; ${command}`], { encoding: "utf8" }).stdout });
}
