use fairway_commands::tasks::add_task_before;
use fairway_model::{Error, Result, Role, TaskId, text};
use fairway_rules::tasks::Edit;

use crate::context::{Context, Outcome};
use crate::input::{clearable, distinct, listed, long_text};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  fairway add \"Fix login\" --priority P1\n  fairway add API-1 --title \"Rate-limit logins\" --role backend --review-domains reviewer"
)]
pub struct Args {
    /// Its id if a title is given too, and otherwise its title [default id: the next free one]
    #[arg(value_name = "ID_OR_TITLE")]
    first: Option<String>,
    /// Its title, after an id
    #[arg(value_name = "TITLE", conflicts_with = "title")]
    second: Option<String>,
    #[command(flatten)]
    fields: Fields,
    /// Tasks that must wait for this one
    #[arg(long, value_delimiter = ',', value_name = "ID,…")]
    blocks: Vec<TaskId>,
}

#[derive(clap::Args)]
pub struct Fields {
    /// One line
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// The role that does the work; with none, any author may
    #[arg(long)]
    role: Option<String>,
    /// The reviews that closing it needs
    #[arg(long, alias = "review-domain", value_name = "DOMAIN,…")]
    review_domains: Option<Vec<String>>,
    /// The tasks that must finish before it can be claimed
    #[arg(long, aliases = ["depends-on", "blocked-by", "deps"], value_name = "ID,…")]
    dependencies: Option<Vec<String>>,
    /// The task that it is a part of
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// One of [task_kinds]
    #[arg(long)]
    kind: Option<String>,
    /// P0, P1 and so on, a number or a label; lower goes first
    #[arg(long, short, allow_negative_numbers = true)]
    priority: Option<String>,
    /// Its order within a priority
    #[arg(long, allow_negative_numbers = true)]
    sequence: Option<String>,
    /// Text, @FILE or -
    #[arg(long, alias = "description", value_parser = long_text, allow_hyphen_values = true)]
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
    #[arg(long, aliases = ["tags", "label", "labels"], value_name = "TAG,…")]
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
            role: clearable("--role", self.role)?.map(|role| role.unwrap_or_else(Role::anyone)),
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
            ..Edit::default()
        })
    }
}

fn id_and_title(
    first: Option<String>,
    second: Option<String>,
    title: Option<String>,
) -> Result<(Option<TaskId>, String)> {
    let is_id = |typed: &str| typed.parse::<TaskId>().is_ok() && typed.contains(|c: char| c.is_ascii_digit());
    let is_word = |typed: &str| typed.chars().all(|c| c.is_alphabetic()) && typed.chars().any(char::is_lowercase);
    match (first, second, title) {
        (Some(word), Some(rest), _) if is_word(&word) && !rest.contains(' ') => {
            Err(Error::usage(format!("is \"{}\" an id, or part of the title?", text::excerpt(&word, 60)))
                .hint("put the whole title in quotes, or give an id and then --title"))
        }
        (Some(id), Some(title), _) | (Some(id), None, Some(title)) => Ok((Some(id.parse()?), title)),
        (Some(id), None, None) if is_id(&id) => {
            Err(Error::usage(format!("{id} looks like an id, and has no title")).hint("pass --title"))
        }
        (Some(title), None, None) | (None, _, Some(title)) => Ok((None, title)),
        (None, _, None) => Err(Error::usage("a task needs a title").hint("try `fairway add \"Fix login\"`")),
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut edit = self.fields.into_edit()?;
        let (id, title) = id_and_title(self.first, self.second, edit.title.take())?;
        edit.title = Some(title);
        let task = add_task_before(&mut context.writer()?, id, edit, &distinct(self.blocks))?;
        context.print(&task, |screen| screen.line(format_args!("added {}", task.id)))
    }
}
