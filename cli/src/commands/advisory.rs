use std::path::PathBuf;

use fairway_model::{Error, TaskId, limits, text};
use fairway_queries::check_advice;
use fairway_rules::advisory::{Draft, Redactor, Submission};
use fairway_watching::record_advice;
use serde_json::json;

use crate::context::{Context, Outcome};
use crate::input::long_text;
use crate::output::or_dash;
use crate::siblings;
use crate::siblings::Passed;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Ask the rules or a model for advice on a task
    Ask(Passed),
    /// Check a recommendation against the facts; nothing is applied
    Validate(Box<Validate>),
    /// List the providers that can be asked
    #[command(after_help = "An entry of [[advisory_provider_adapters]] has the type noop, rules-only, local_ollama, \
        local_llamacpp, openai-compatible, codex, claude or gemini.\n\nExample:\n  fairway advisory adapters --include-disabled")]
    Adapters {
        /// Disabled ones too
        #[arg(long)]
        include_disabled: bool,
    },
}

#[derive(clap::Args)]
#[command(after_help = "It gives every reason for a rejection, and exits 1.\n\nExamples:
  fairway advisory validate --file advice.json --record-evidence
  fairway advisory validate T-1 --action run_preflight --target-role backend --confidence 0.8 \\
    --rationale \"Every review approved\" --cited-fact \"task:T-1 review=approved\"")]
struct Validate {
    /// The task [default: the file's task_id]
    #[arg(required_unless_present = "file")]
    id: Option<TaskId>,
    /// The recommendation as JSON; - is standard input
    #[arg(long, conflicts_with = "Parts")]
    file: Option<PathBuf>,
    #[command(flatten)]
    parts: Parts,
    /// The adapter that gave it, whose trust and allowed actions then apply
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
    /// Record it, if it is valid, as advice that meets no gate
    #[arg(long)]
    record_evidence: bool,
    /// The person who lets high-risk advice be recorded
    #[arg(long, value_name = "NAME")]
    authorized_by: Option<String>,
}

// These stay text, so that the guard reports a bad one beside its other reasons.
#[derive(clap::Args)]
struct Parts {
    /// inspect_task, route_review, record_evidence, refresh_memory, render_packet, create_follow_up, wake_provider,
    /// run_preflight or record_checkpoint
    #[arg(long)]
    action: Option<String>,
    /// Who should take the action
    #[arg(long, value_name = "ROLE")]
    target_role: Option<String>,
    /// From 0 to 1
    #[arg(long, allow_negative_numbers = true)]
    confidence: Option<String>,
    /// Why; @FILE or - for long text
    #[arg(long, value_name = "TEXT", value_parser = long_text)]
    rationale: Option<String>,
    /// A fact that it rests on, such as "task:T-1 status=review" or evidence:42; repeatable
    #[arg(long, value_name = "FACT")]
    cited_fact: Vec<String>,
    /// A person must decide
    #[arg(long)]
    requires_human: bool,
    /// A risk that the action carries; repeatable
    #[arg(long, value_name = "RISK")]
    risk_flag: Vec<String>,
}

impl Parts {
    fn read(self, redactor: &Redactor) -> Draft {
        let answer = json!({
            "action": self.action,
            "target_role": self.target_role,
            "confidence": self.confidence,
            "rationale": self.rationale,
            "cited_fairway_facts": self.cited_fact.join(","),
            "requires_human": self.requires_human,
            "risk_flags": self.risk_flag,
        });
        Draft::read(&answer.to_string(), None, redactor)
    }
}

impl Validate {
    fn run(self, context: &Context) -> Outcome {
        let redactor = Redactor::new(&context.find_project()?.config, []);
        let draft = match &self.file {
            Some(file) => Draft::read(&text::read_file(file, limits::TEXT_BYTES)?, None, &redactor),
            None => self.parts.read(&redactor),
        };
        let Some(task_id) = self.id.or(draft.task_id.clone()) else {
            let cause = draft.illegible().unwrap_or("it has no valid task_id");
            let error = Error::refused(cause).hint("give one JSON object that has a task_id, or name the task");
            return Err(error.at(self.file.unwrap_or_default().display()));
        };
        let submission =
            Submission { task_id, draft, provider: self.provider, authorized_by: self.authorized_by, redactor };
        let verdict = if self.record_evidence {
            record_advice(&mut context.writer()?, &submission)?
        } else {
            check_advice(&mut context.reader()?, &submission)?
        };
        context.report(verdict.ok, &verdict, |screen| screen.block(&verdict.to_string()))
    }
}

fn adapters(context: &Context, include_disabled: bool) -> Outcome {
    let adapters = context.project()?.config.adapters(include_disabled);
    let rows = adapters.iter().map(|adapter| {
        let actions = Some(&adapter.allowed_actions).filter(|actions| !actions.is_empty());
        [
            adapter.name.clone(),
            adapter.kind.to_string(),
            adapter.mode.to_string(),
            adapter.trust.to_string(),
            or_dash(adapter.model.as_ref()),
            or_dash(adapter.endpoint_env.as_ref()),
            actions.map_or("all".into(), text::listed),
        ]
    });
    let header = ["name", "type", "mode", "trust", "model", "endpoint", "actions"];
    context.print(&adapters, |screen| screen.table(&header, rows))
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        match self.command {
            Command::Ask(_) => siblings::watcher(),
            Command::Validate(validate) => validate.run(context),
            Command::Adapters { include_disabled } => adapters(context, include_disabled),
        }
    }
}
