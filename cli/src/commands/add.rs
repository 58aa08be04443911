use fairway_commands::tasks::add_task;
use fairway_model::{Result, Role, TaskId, text};
use fairway_rules::tasks::Edit;

use crate::context::{Context, Outcome};
use crate::input::{clearable, listed, long_text};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  fairway add T-1 --title \"Rate-limit logins\" --role backend --review-domains reviewer"
)]
#[command(mut_arg("title", |arg| arg.required(true)), mut_arg("role", |arg| arg.required(true)))]
pub struct Args {
    id: TaskId,
    #[command(flatten)]
    fields: Fields,
}

#[derive(clap::Args)]
pub struct Fields {
    /// One line
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// The role that does the work
    #[arg(long)]
    role: Option<Role>,
    /// The reviews that closing it needs
    #[arg(long, alias = "review-domain", value_name = "DOMAIN,…")]
    review_domains: Option<Vec<String>>,
    /// The tasks that must finish before it can be claimed
    #[arg(long, alias = "depends-on", value_name = "ID,…")]
    dependencies: Option<Vec<String>>,
    /// The task that it is a part of
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// One of [task_kinds]
    #[arg(long)]
    kind: Option<String>,
    /// A rank or a label; lower goes first
    #[arg(long, allow_negative_numbers = true)]
    priority: Option<String>,
    /// Its order within a priority
    #[arg(long, allow_negative_numbers = true)]
    sequence: Option<String>,
    /// Text, @FILE or -
    #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
    notes: Option<String>,
    /// What shows that it is done; repeatable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    acceptance: Option<Vec<String>>,
    /// One of [[workstream_profiles]]
    #[arg(long)]
    profile: Option<String>,
    /// Matched by review profiles
    #[arg(long)]
    owning_domain: Option<String>,
    /// A label
    #[arg(long)]
    owning_layer: Option<String>,
    /// Matched by review profiles
    #[arg(long, value_name = "PATH,…")]
    source_paths: Option<Vec<String>>,
    /// Matched by review profiles
    #[arg(long, value_name = "PATH,…")]
    target_paths: Option<Vec<String>>,
    /// Matched by review profiles
    #[arg(long, alias = "tags", value_name = "TAG,…")]
    tag: Option<Vec<String>>,
    /// Matched by review profiles; high, critical and irreversible restrict advice
    #[arg(long)]
    risk_level: Option<String>,
    /// A label
    #[arg(long)]
    migration_type: Option<String>,
}

impl Fields {
    pub fn into_edit(self) -> Result<Edit> {
        Ok(Edit {
            title: self.title,
            role: self.role,
            kind: self.kind,
            parent_id: clearable("--parent", self.parent)?,
            priority: self.priority,
            sequence: clearable("--sequence", self.sequence)?,
            notes: self.notes,
            acceptance_checks: self
                .acceptance
                .map(|checks| checks.into_iter().filter_map(|check| text::given(Some(check))).collect()),
            dependencies: listed(self.dependencies)?,
            profile: self.profile,
            owning_domain: self.owning_domain,
            owning_layer: self.owning_layer,
            source_paths: listed(self.source_paths)?,
            target_paths: listed(self.target_paths)?,
            review_domains: listed(self.review_domains)?,
            tags: listed(self.tag)?,
            risk_level: self.risk_level,
            migration_type: self.migration_type,
        })
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let task = add_task(&mut context.writer()?, self.id, self.fields.into_edit()?)?;
        context.print(&task, |screen| screen.line(format_args!("added {}", task.id)))
    }
}
