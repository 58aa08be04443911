//! Models behind the user's own agent CLIs, which run in an empty folder with their tools taken away.

use std::path::{Path, PathBuf};

use fairway_model::limits;
use fairway_model::sessions::Agent;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use super::provider::{Question, Reply, Said, tokens};
use crate::transport::program::{self, Launcher};
use crate::transport::{Outcome, Step};

/// The features that give Codex a tool or run a program. It refuses names that it does not know, so it is asked first.
const CODEX_FEATURES: &[&str] = &[
    "apps",
    "browser_use",
    "code_mode",
    "code_mode_only",
    "computer_use",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "multi_agent_v2",
    "plugins",
    "shell_tool",
    "sleep_tool",
    "tool_suggest",
    "unified_exec",
    "view_image",
];
/// Codex's catalog of models is about 1 MB.
const CODEX_CATALOG_BYTES: u64 = 32 << 20;
const GEMINI_POLICY: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";

/// One run of one CLI. Its files lie beside the folder that it works in, and all go when it ends.
struct Run<'a> {
    program: Agent,
    launcher: &'a Launcher,
    question: &'a Question<'a>,
    scratch: TempDir,
}

fn no_scratch(error: std::io::Error) -> Outcome {
    Outcome::Refused(format!("cannot write to the temporary folder: {error}"))
}

impl<'a> Run<'a> {
    fn new(program: Agent, launcher: &'a Launcher, question: &'a Question<'a>) -> Step<Self> {
        let scratch = TempDir::with_prefix("fairway-advice-").map_err(no_scratch)?;
        std::fs::create_dir(scratch.path().join("empty")).map_err(no_scratch)?;
        Ok(Self { program, launcher, question, scratch })
    }

    fn file(&self, name: &str, content: &str) -> Step<PathBuf> {
        let path = self.scratch.path().join(name);
        std::fs::write(&path, content).map_err(no_scratch).map(|()| path)
    }

    fn command(&self, arguments: &[&str]) -> Step<Command> {
        let mut command = self.launcher.agent(self.program)?;
        // Without these, a hook of the user's cannot take this run for an agent of the project.
        command.env_remove("FAIRWAY_DB").env_remove("FAIRWAY_CONFIG").env_remove("PGPASSWORD");
        command.current_dir(self.scratch.path().join("empty")).args(arguments);
        Ok(command)
    }

    async fn setting(&self, arguments: &[&str]) -> Step<String> {
        let (mut command, timeout) = (self.command(arguments)?, self.question.timeout());
        let finished = program::run_keeping(&mut command, "", timeout, CODEX_CATALOG_BYTES).await?;
        if finished.status.success() { Ok(finished.stdout) } else { Err(self.keeps_tools(arguments)) }
    }

    async fn json_setting(&self, arguments: &[&str]) -> Step<Value> {
        serde_json::from_str(&self.setting(arguments).await?).map_err(|_| self.keeps_tools(arguments))
    }

    fn keeps_tools(&self, arguments: &[&str]) -> Outcome {
        let command = format!("{} {}", self.program, arguments.join(" "));
        Outcome::Refused(format!("its tools cannot be turned off, because `{command}` failed; try that by hand"))
    }

    async fn ask(&self, command: &mut Command) -> Step<String> {
        command.args(self.question.adapter.model.iter().map(|model| format!("--model={model}")));
        let finished = program::run(command, &self.question.prompt(), self.question.timeout()).await?;
        if finished.stdout.len() >= limits::REPLY_BYTES {
            return Err(Outcome::Refused(fairway_model::text::too_large("the reply", limits::REPLY_BYTES).message));
        }
        if finished.status.success() { Ok(finished.stdout) } else { Err(self.gave_nothing(finished.status)) }
    }

    /// What the CLI printed is not quoted, because an API's error may echo a key.
    fn gave_nothing(&self, how: impl std::fmt::Display) -> Outcome {
        Outcome::failed(format!("{0} gave no answer ({how}); check that `{0}` works and is logged in", self.program))
    }
}

pub async fn codex(launcher: &Launcher, question: &Question<'_>) -> Step<Reply> {
    let run = Run::new(Agent::Codex, launcher, question)?;
    let features = run.setting(&["features", "list"]).await?;
    let features = features.lines().filter_map(|line| line.split_whitespace().next());
    let off: Vec<_> =
        features.filter(|name| CODEX_FEATURES.contains(name)).flat_map(|name| ["--disable", name]).collect();
    let servers = run.json_setting(&[&off[..], &["mcp", "list", "--json"]].concat()).await?;
    let servers =
        servers.as_array().into_iter().flatten().map(|server| format!("{}={{enabled=false}}", server["name"]));
    let catalog = without_tools(run.json_setting(&["debug", "models"]).await?);

    let mut command =
        run.command(&["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"])?;
    command.args(off).arg("--output-schema").arg(run.file("schema.json", &question.packet.schema().to_string())?);
    for setting in [
        "web_search=disabled".into(),
        "approval_policy=never".into(),
        format!("mcp_servers={{{}}}", fairway_model::text::joined(servers, ",")),
        format!("model_catalog_json={}", quoted(&run.file("models.json", &catalog.to_string())?)),
    ] {
        command.arg("--config").arg(setting);
    }
    let output = run.ask(&mut command).await?;
    let events: Vec<Value> = output.lines().flat_map(serde_json::from_str).collect();
    let turn = events.iter().find(|event| event["type"] == "turn.completed");
    let usage = &turn.ok_or_else(|| run.gave_nothing("its turn did not complete"))?["usage"];
    let message = events.iter().map(|event| &event["item"]).rfind(|item| item["type"] == "agent_message");
    Ok(Reply {
        said: Said::text(message.map_or(&Value::Null, |item| &item["text"])),
        usage: tokens(
            usage["input_tokens"].as_u64(),
            usage["cached_input_tokens"].as_u64(),
            usage["output_tokens"].as_u64(),
        ),
    })
}

fn quoted(path: &Path) -> Value {
    path.to_string_lossy().into()
}

/// Codex's catalog gives each model tools that no flag takes away: patches, scripts and sub-agents.
fn without_tools(mut catalog: Value) -> Value {
    let models = catalog.get_mut("models").and_then(Value::as_array_mut);
    for model in models.into_iter().flatten().filter_map(Value::as_object_mut) {
        model.retain(|key, _| !["tool_mode", "apply_patch_tool_type", "multi_agent_version"].contains(&key.as_str()));
        model.insert("experimental_supported_tools".into(), json!([]));
        model.insert("supports_search_tool".into(), json!(false));
    }
    catalog
}

pub async fn claude(launcher: &Launcher, question: &Question<'_>) -> Step<Reply> {
    let run = Run::new(Agent::Claude, launcher, question)?;
    let mut command = run.command(&["-p", "--output-format=json", "--no-session-persistence", "--tools", ""])?;
    command.args(["--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--permission-prompts=none"]);
    command.arg("--system-prompt=You advise on the state of engineering work.");
    command.arg("--json-schema").arg(question.packet.schema().to_string());
    let output: Value = serde_json::from_str(&run.ask(&mut command).await?).unwrap_or_default();
    // With `verbose` in the user's settings it prints every message, and the result last.
    let result = output.as_array().and_then(|messages| messages.last()).unwrap_or(&output);
    let said = match (result["stop_reason"].as_str(), &result["structured_output"]) {
        (Some("refusal"), _) => Said::Refusal,
        (Some("max_tokens"), _) => Said::CutShort,
        _ if result["is_error"] != false => return Err(run.gave_nothing("it reported an error")),
        (_, Value::Null) => Said::text(&result["result"]),
        (_, answer) => Said::Text(answer.to_string()),
    };
    let count = |key: &str| result["usage"][key].as_u64();
    let cached = count("cache_read_input_tokens");
    let input = [count("input_tokens"), count("cache_creation_input_tokens"), cached];
    let mut usage = tokens(input.into_iter().flatten().reduce(u64::saturating_add), cached, count("output_tokens"));
    usage.model = only_key(&result["modelUsage"]);
    Ok(Reply { said, usage })
}

/// Gemini CLI takes no schema, so only the prompt and the guard hold it to one.
pub async fn gemini(launcher: &Launcher, question: &Question<'_>) -> Step<Reply> {
    let run = Run::new(Agent::Gemini, launcher, question)?;
    let policy = run.file("no-tools.toml", GEMINI_POLICY)?;
    let mut command = run.command(&["--output-format=json", "--skip-trust", "--approval-mode=default"])?;
    command.args(["--extensions=none", "--allowed-mcp-server-names=no-server"]);
    command.arg("--policy").arg(&policy).arg("--admin-policy").arg(&policy);
    let result: Value = serde_json::from_str(&run.ask(&mut command).await?).unwrap_or_default();
    if !result["response"].is_string() {
        return Err(run.gave_nothing("it printed no response"));
    }
    let models = &result["stats"]["models"];
    let sum = |keys: &[&str]| {
        let used = models.as_object().into_iter().flat_map(|models| models.values());
        used.flat_map(|model| keys.iter().filter_map(|key| model["tokens"][key].as_u64())).reduce(u64::saturating_add)
    };
    let mut usage = tokens(sum(&["prompt"]), sum(&["cached"]), sum(&["candidates", "thoughts"]));
    usage.model = only_key(models);
    Ok(Reply { said: Said::text(&result["response"]), usage })
}

fn only_key(models: &Value) -> Option<String> {
    models.as_object().filter(|models| models.len() == 1)?.keys().next().cloned()
}
