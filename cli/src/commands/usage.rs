use fairway_model::usage::{Confidence, Usage, UsageSource};
use fairway_model::{Error, Result, Role, SessionId, TaskId, Time};
use fairway_rules::reports::{Dimension, usage_report};
use fairway_store::Scope;
use fairway_watching::record_usage;

use crate::context::{Context, Outcome};
use crate::input::count;
use crate::output::report::{FormatFlag, PeriodFlags};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Tokens and estimated cost, by [[provider_model_prices]]
    #[command(alias = "cost-report", after_help = "Example:\n  fairway usage report --by model --format csv")]
    Report {
        #[command(flatten)]
        period: PeriodFlags,
        /// task, role, model, provider, epic, kind, phase or day [default: task,role,model]
        #[arg(long, value_name = "GROUPING", value_delimiter = ',')]
        by: Vec<Dimension>,
        /// Only this task's
        #[arg(long, alias = "task-id", value_name = "ID")]
        task: Option<TaskId>,
        #[command(flatten)]
        format: FormatFlag,
    },
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let Command::Report { period, by, task, format } = self.command;
        let mut reader = context.reader()?;
        task.clone().map(|id| reader.snapshot(Scope::Task(id), None)).transpose()?;
        let (period, snapshot) = period.read(&mut reader)?;
        let (view, by) = (snapshot.view(), if by.is_empty() { Dimension::USUAL } else { &by });
        format.print(context, &usage_report(view, task.as_ref(), period, by))
    }
}

#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Leave out a count that you do not know: it stays unknown, and is not zero.\n\nExample:\n  fairway record usage T-1 --provider codex --model gpt-5-codex --input-tokens 12000 --output-tokens 2200"
)]
pub struct RecordArgs {
    id: TaskId,
    /// Such as codex, claude or gemini
    #[arg(long)]
    provider: String,
    /// As [[provider_model_prices]] names it
    #[arg(long)]
    model: Option<String>,
    /// [default: your session]
    #[arg(long, value_name = "ID")]
    session_id: Option<SessionId>,
    /// The provider's own id for the session
    #[arg(long, value_name = "ID")]
    external_session_id: Option<String>,
    /// Whose usage it is [default: your role, else the author's]
    #[arg(long = "role", value_name = "ROLE")]
    used_by: Option<Role>,
    /// A label, such as implementation or review
    #[arg(long)]
    phase: Option<String>,
    /// provider_reported, derived_snapshot, manual or unknown
    #[arg(long, default_value = "unknown")]
    source: UsageSource,
    /// exact, estimated or unknown
    #[arg(long, default_value = "unknown")]
    confidence: Confidence,
    /// When the measured work began
    #[arg(long, value_name = "TIME")]
    started_at: Option<Time>,
    /// When it ended
    #[arg(long, value_name = "TIME")]
    completed_at: Option<Time>,
    /// The provider's running total before
    #[arg(long, value_name = "COUNT", value_parser = count::<u64>)]
    started_token_snapshot: Option<u64>,
    /// The provider's running total after
    #[arg(long, value_name = "COUNT", value_parser = count::<u64>)]
    completed_token_snapshot: Option<u64>,
    /// All input, cached or not
    #[arg(long, value_name = "COUNT", value_parser = count::<u64>)]
    input_tokens: Option<u64>,
    /// The input that was read from a cache
    #[arg(long, value_name = "COUNT", value_parser = count::<u64>)]
    cached_input_tokens: Option<u64>,
    /// The input that was written to a cache
    #[arg(long, value_name = "COUNT", value_parser = count::<u64>)]
    cache_write_input_tokens: Option<u64>,
    /// The input that was neither
    #[arg(long, value_name = "COUNT", value_parser = count::<u64>)]
    uncached_input_tokens: Option<u64>,
    /// All output
    #[arg(long, value_name = "COUNT", value_parser = count::<u64>)]
    output_tokens: Option<u64>,
    /// The output that was reasoning
    #[arg(long, value_name = "COUNT", value_parser = count::<u64>)]
    reasoning_tokens: Option<u64>,
    /// [default: input plus output]
    #[arg(long, value_name = "COUNT", value_parser = count::<u64>)]
    total_tokens: Option<u64>,
    /// How long it took
    #[arg(long, value_name = "SECONDS")]
    elapsed_seconds: Option<f64>,
    /// A label; repeatable. Keys that name a secret or content are refused
    #[arg(long, value_name = "KEY=VALUE")]
    metadata: Vec<String>,
}

/// Parsed here and not by clap, which would repeat the value in its error.
fn label(typed: &str) -> Result<(String, String)> {
    let (key, value) = typed
        .split_once('=')
        .filter(|(key, _)| !key.trim().is_empty())
        .ok_or_else(|| Error::usage("--metadata needs a key and a value").hint("write it like run=nightly"))?;
    Ok((key.trim().into(), value.into()))
}

impl RecordArgs {
    pub fn run(self, context: &Context) -> Outcome {
        let usage = Usage {
            provider: self.provider,
            model: self.model,
            session_id: self.session_id,
            external_session_id: self.external_session_id,
            role: self.used_by,
            phase: self.phase,
            source: self.source,
            confidence: self.confidence,
            started_at: self.started_at,
            completed_at: self.completed_at,
            started_token_snapshot: self.started_token_snapshot,
            completed_token_snapshot: self.completed_token_snapshot,
            input_tokens: self.input_tokens,
            cached_input_tokens: self.cached_input_tokens,
            cache_write_input_tokens: self.cache_write_input_tokens,
            cache_write_1h_input_tokens: None,
            uncached_input_tokens: self.uncached_input_tokens,
            output_tokens: self.output_tokens,
            reasoning_tokens: self.reasoning_tokens,
            total_tokens: self.total_tokens,
            elapsed_seconds: self.elapsed_seconds,
            metadata: self.metadata.iter().map(|typed| label(typed)).collect::<Result<_>>()?,
        };
        let usage = record_usage(&mut context.writer()?, &self.id, usage)?;
        let tokens = usage.total().map_or("unknown".into(), |total| total.to_string());
        context.print(&usage, |screen| screen.line(format_args!("usage {} on {}: {tokens} tokens", usage.id, self.id)))
    }
}
