use fairway_commands::memory::{MemoryMode, MemoryRequest, change_memory};
use fairway_model::memory::{Disposition, Profile, Section, Sources};
use fairway_model::sessions::Agent;
use fairway_model::text::{counted, listed};
use fairway_model::{Interface, Seq, Span, TaskId, Time, TrackId, When};
use fairway_queries::{read_tracks, track_snapshot};
use fairway_rules::memory::{DEFAULT_BUDGET, TrackReport, memory_packet};

use crate::context::{Context, Outcome};
use crate::input::{At, long_text};
use crate::output::{Screen, or_dash};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Show a track's memory, with its tasks, sessions and waits as they are now
    #[command(after_help = "Example:\n  fairway memory show --track auth --grep redis")]
    Show {
        /// [default: every track in use]
        #[arg(long)]
        track: Option<TrackId>,
        /// Only entries that hold this text, in any letter case
        #[arg(long, value_name = "TEXT")]
        grep: Option<String>,
        #[command(flatten)]
        at: At,
    },
    /// Set fields, and replace the lists that you give entries for
    #[command(
        after_help = "What you leave out stays.\n\nExample:\n  fairway memory update --track auth --current-objective \"Ship rate limits\" --task T-1"
    )]
    Update(Box<Change>),
    /// Add entries to a track's lists
    #[command(after_help = "Example:\n  fairway memory append --track auth --decision \"Counters live in Redis\"")]
    Append(Box<Change>),
    /// Print what a new session needs, within a budget
    #[command(after_help = "Example:\n  fairway memory packet --track auth --for codex")]
    Packet {
        /// The track
        #[arg(long)]
        track: TrackId,
        /// codex, claude or gemini
        #[arg(long = "for", value_name = "AGENT")]
        reader: Option<Agent>,
        /// The most bytes to print
        #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_BUDGET)]
        budget: usize,
    },
    /// List the tracks whose memory is stale
    #[command(after_help = "Example:\n  fairway memory stale --older-than 24h")]
    Stale {
        /// [default: memory_stale_after]
        #[arg(long, value_name = "DURATION")]
        older_than: Option<Span>,
        #[command(flatten)]
        at: At,
    },
}

#[derive(clap::Args)]
struct Change {
    /// A track exists from its first use
    #[arg(long)]
    track: TrackId,
    /// Draw blockers, next actions and milestones from the facts of the track's tasks, and cite them
    #[arg(long)]
    from_checkpoints: bool,
    /// Put tasks in the track
    #[arg(long, value_name = "ID,…", value_delimiter = ',')]
    task: Vec<TaskId>,
    /// Take tasks out of the track, with their subtasks
    #[arg(long, value_name = "ID,…", value_delimiter = ',')]
    drop_task: Vec<TaskId>,
    /// Remove an entry, by its id or its whole text; the log keeps it
    #[arg(long, value_name = "ENTRY")]
    retire: Vec<String>,
    /// What the track is working toward now
    #[arg(long, alias = "objective", value_name = "TEXT", value_parser = long_text, allow_hyphen_values = true)]
    current_objective: Option<String>,
    /// Repeatable, like the five below; text, @FILE or -
    #[arg(long, value_name = "TEXT", value_parser = long_text, allow_hyphen_values = true)]
    decision: Vec<String>,
    /// What holds it up
    #[arg(long, value_name = "TEXT", value_parser = long_text, allow_hyphen_values = true)]
    blocker: Vec<String>,
    /// What is undecided
    #[arg(long, value_name = "TEXT", value_parser = long_text, allow_hyphen_values = true)]
    open_question: Vec<String>,
    /// What to do next
    #[arg(long, value_name = "TEXT", value_parser = long_text, allow_hyphen_values = true)]
    next_action: Vec<String>,
    /// What was reached
    #[arg(long, value_name = "TEXT", value_parser = long_text, allow_hyphen_values = true)]
    milestone: Vec<String>,
    /// Where a prompt's template or a packet is kept
    #[arg(long, value_name = "PATH")]
    handoff_prompt_ref: Vec<String>,
    /// Its name for people
    #[arg(long)]
    title: Option<String>,
    /// Why it exists
    #[arg(long, value_name = "TEXT", value_parser = long_text, allow_hyphen_values = true)]
    purpose: Option<String>,
    /// How it is run
    #[arg(long, value_name = "TEXT")]
    operating_mode: Option<String>,
    /// What it covers now
    #[arg(long, value_name = "TEXT")]
    active_scope: Option<String>,
    /// Who keeps it
    #[arg(long)]
    owner: Option<String>,
    /// When someone should look it over
    #[arg(long, value_name = "TIME")]
    review_by: Option<When>,
    /// active, promote, archived or superseded; the last two never go stale
    #[arg(long)]
    disposition: Option<Disposition>,
    /// A checkpoint that it rests on
    #[arg(long, value_name = "ID")]
    source_checkpoint_id: Vec<Seq>,
    /// Evidence that it rests on
    #[arg(long, value_name = "ID")]
    source_evidence_id: Vec<Seq>,
    /// A review that it rests on
    #[arg(long, value_name = "ID")]
    source_review_id: Vec<Seq>,
}

impl Change {
    fn run(self, context: &Context, mode: MemoryMode) -> Outcome {
        let mut writer = context.writer()?;
        let lists = [
            (Section::Decision, self.decision),
            (Section::Blocker, self.blocker),
            (Section::OpenQuestion, self.open_question),
            (Section::NextAction, self.next_action),
            (Section::Milestone, self.milestone),
            (Section::HandoffPromptRef, self.handoff_prompt_ref),
        ];
        let Self { title, purpose, operating_mode, active_scope, current_objective, owner, disposition, .. } = self;
        let review_by = self.review_by.map(|when| when.resolve(writer.now()));
        let request = MemoryRequest {
            mode,
            profile: Profile {
                title,
                purpose,
                operating_mode,
                active_scope,
                current_objective,
                owner,
                review_by,
                disposition,
            },
            tasks: self.task,
            dropped_tasks: self.drop_task,
            entries: lists
                .into_iter()
                .flat_map(|(section, texts)| texts.into_iter().map(move |text| (section, text)))
                .collect(),
            retire: self.retire,
            sources: Sources {
                source_checkpoint_ids: self.source_checkpoint_id.into_iter().collect(),
                source_evidence_ids: self.source_evidence_id.into_iter().collect(),
                source_review_ids: self.source_review_id.into_iter().collect(),
            },
            from_checkpoints: self.from_checkpoints,
        };
        let report = change_memory(&mut writer, &self.track, request)?;
        let (items, tasks) = (counted(report.entries.len(), "item"), counted(report.active_tasks.len(), "open task"));
        context.print(&report, |screen| screen.line(format_args!("track {}: {items}, {tasks}", report.track_id)))
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        match self.command {
            Command::Update(change) => change.run(context, MemoryMode::Update),
            Command::Append(change) => change.run(context, MemoryMode::Append),
            Command::Show { track, grep, at } => {
                let mut reader = context.reader()?;
                let at = at.resolve(&reader);
                let mut reports = read_tracks(&mut reader, track.as_ref(), at)?;
                if let Some(words) = &grep {
                    reports = reports.into_iter().filter_map(|report| report.search(words)).collect();
                }
                context.print(&reports, |screen| {
                    reports.iter().for_each(|report| draw(screen, report, grep.is_none(), at.unwrap_or(reader.now())));
                    if reports.is_empty() {
                        screen.nothing(if grep.is_some() { "nothing matches" } else { "no tracks" });
                    }
                })
            }
            Command::Packet { track, reader, budget } => {
                let packet = memory_packet(
                    track_snapshot(&mut context.reader()?, &track, None)?.view(),
                    &track,
                    reader,
                    Interface::Shell,
                    budget,
                )?;
                context.print(&packet, |screen| screen.block(&packet.text))
            }
            Command::Stale { older_than, at } => stale(context, older_than, at),
        }
    }
}

fn stale(context: &Context, older_than: Option<Span>, at: At) -> Outcome {
    let mut reader = context.reader()?;
    reader.project.override_staleness(None, older_than);
    let at = at.resolve(&reader);
    let mut reports = read_tracks(&mut reader, None, at)?;
    reports.retain(|report| report.stale);
    let cells = |TrackReport { track_id, last_refreshed_at, .. }: &TrackReport| {
        let refreshed = last_refreshed_at.map(|refreshed| refreshed.relative_to(at.unwrap_or(reader.now())));
        [
            track_id.to_string(),
            or_dash(refreshed),
            format!("fairway memory update --track {track_id} --from-checkpoints"),
        ]
    };
    context.print(&reports, |screen| match reports.is_empty() {
        true => screen.nothing("no track's memory is stale"),
        false => screen.table(&["track", "refreshed", "command"], reports.iter().map(cells)),
    })
}

fn draw(screen: &mut Screen, report: &TrackReport, with_live_parts: bool, now: Time) {
    let profile = &report.profile;
    screen.heading(format_args!("{}  {}", report.track_id, profile.title.as_deref().unwrap_or_default()));
    let refreshed = report.last_refreshed_at.map_or("never".into(), |at| at.relative_to(now));
    screen.field("refreshed", format_args!("{refreshed}{}", if report.stale { ", stale" } else { "" }));
    screen.optional("objective", profile.current_objective.as_ref());
    screen.optional("purpose", profile.purpose.as_ref());
    screen.optional("mode", profile.operating_mode.as_ref());
    screen.optional("scope", profile.active_scope.as_ref());
    screen.optional("owner", profile.owner.as_ref());
    screen.optional("review by", profile.review_by);
    for section in Section::ALL {
        for row in report.entries.iter().filter(|row| row.entry.content.section == *section) {
            let source = row.entry.content.source_id.map(|id| format!(" (fact {id})")).unwrap_or_default();
            let outdated = if row.outdated { " (outdated: its task is finished)" } else { "" };
            screen.field(
                section.as_str(),
                format_args!("[{}] {}{source}{outdated}", row.entry.id, row.entry.content.text),
            );
        }
    }
    if with_live_parts {
        screen.optional(
            "tasks",
            Some(listed(report.active_tasks.iter().map(|task| format!("{} ({})", task.id, task.status)))),
        );
        screen.optional(
            "sessions",
            Some(listed(report.active_sessions.iter().map(|session| format!("{} ({})", session.id, session.state)))),
        );
        report.review_waits.iter().chain(&report.waits).for_each(|wait| screen.wait(wait, now));
    }
}
