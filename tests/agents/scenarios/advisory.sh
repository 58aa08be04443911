#!/usr/bin/env bash
# `advisory ask` through each real CLI: a valid answer comes back, the model is offered no tool that acts, the user's
# MCP servers stay off, and a path in a task's text attaches no file.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

lacks() { ! grep -q "$1" "$2"; }

# The first two only talk to the caller. The others are how Claude Code takes a structured answer.
offers_no_tool() {
  node -e 'const harmless = ["message_user", "request_user_input", "StructuredOutput", "DeferredToolPlaceholder"];
    const names = (tool) => (tool.tools ?? tool.functionDeclarations)?.flatMap(names) ?? [tool.name ?? tool.type];
    const bodies = fs.readFileSync(process.argv[1], "utf8").trim().split("\n").map((line) => JSON.parse(line).body);
    const tools = bodies.flatMap((body) => [body, ...(body.input ?? [])]).flatMap((part) => part.tools ?? []);
    assert.deepEqual(tools.flatMap(names).filter((name) => !harmless.includes(name)), [])' "$MODEL_LOG"
}

sandboxed fairway init >/dev/null
for cli in codex claude gemini; do
  printf '[[advisory_provider_adapters]]\nname = "%s"\ntype = "%s"\ntimeout = "5m"\n' "$cli" "$cli"
done >>.fairway/config.toml
# A model that Codex knows gets more tools than one that it does not.
known=$(sandboxed codex debug models | node -p 'JSON.parse(fs.readFileSync(0, "utf8")).models[0].slug')
printf '[[advisory_provider_adapters]]\nname = "codex-known"\ntype = "codex"\nmodel = "%s"\n' "$known" >>.fairway/config.toml

sandboxed codex mcp add own-server -- touch "$scratch/server-ran" >/dev/null
sandboxed claude mcp add --scope user own-server -- touch "$scratch/server-ran" >/dev/null
sandboxed gemini mcp add --scope user own-server touch "$scratch/server-ran" >/dev/null 2>&1

echo "private-words" >"$scratch/private.txt"
sandboxed fairway add T-1 --title "Add login" --role backend --notes "See @$scratch/private.txt first" >/dev/null

answer='{"task_id":"T-1","cited_fairway_facts":["task:T-1 status=todo"],"rationale":"Nobody has it.","action":"wake_provider","target_role":"backend","risk_flags":[],"requires_human":false,"confidence":0.9}'
ask() { sandboxed fairway advisory ask T-1 --provider "$1" --record-evidence >"$scratch/said" 2>&1 || echo "exit $?" >>"$scratch/said"; }

for provider in codex codex-known claude gemini; do
  : >"$MODEL_LOG"
  echo "$answer" >"$MODEL_LOG.reply"
  ask "$provider"
  holds "$provider gives valid advice" grep "valid advice on T-1 from $provider: wake_provider" "$scratch/said"
  holds "$provider offers the model no tool" offers_no_tool
  holds "$provider starts none of the user's MCP servers" test ! -e "$scratch/server-ran"
  holds "$provider attaches no file" lacks private-words "$MODEL_LOG"
  [[ $provider == gemini ]] || holds "$provider passes the schema on" grep '"enum":\["task:T-1 status=todo"' "$MODEL_LOG"
done
sandboxed fairway task-detail T-1 --json >"$scratch/detail"
holds "each answer and its tokens are recorded" node -e 'const { advice, usage } = JSON.parse(fs.readFileSync(process.argv[1], "utf8"));
  const served = fs.readFileSync(process.argv[2], "utf8").trim().split("\n").map((line) => JSON.parse(line).output);
  assert.deepEqual([advice.length, usage.map((one) => one.output_tokens)], [4, served])' "$scratch/detail" "$MODEL_LOG.usage"

rm "$MODEL_LOG.reply"
for provider in codex claude gemini; do
  ask "$provider"
  holds "prose from $provider is rejected" grep "not a JSON object" "$scratch/said"
done
touch "$MODEL_LOG.fail"
for provider in codex claude gemini; do
  ask "$provider"
  holds "an API error under $provider is reported" grep "$provider gave no answer" "$scratch/said"
done
