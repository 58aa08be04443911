use fairway_commands::tasks::why_now;
use fairway_model::{NextStep, TaskId, text};

use crate::context::{Context, Outcome};
use crate::input::At;

const OTHER_ACTIONS: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway why T-1")]
pub struct Args {
    id: TaskId,
    #[command(flatten)]
    at: At,
}

impl Args {
    pub fn now(id: TaskId) -> Self {
        Self { id, at: At::default() }
    }

    pub fn run(self, context: &Context) -> Outcome {
        let mut reader = context.reader()?;
        let at = self.at.resolve(&reader);
        let caller = context.asker(&mut reader)?;
        let (why, now) = (why_now(&mut reader, &caller, &self.id, at)?, at.unwrap_or(reader.now()));
        context.print(&why, |screen| {
            screen.heading(format_args!("{}  {}", why.task_id, why.title));
            screen.field("status", &why.status);
            let pull = why.pull_request.as_ref();
            screen
                .optional("pull", pull.map(|it| format!("{}  {}", it.label(), it.url.as_deref().unwrap_or_default())));
            let chain: Vec<_> = why.chain.iter().map(|link| format!("{} ({})", link.task_id, link.status)).collect();
            screen.optional("behind", Some(text::abridged(&chain, 8)));
            screen.field("why", &why.reason);
            screen.optional("turn", why.actor.as_ref());
            screen.field("since", format_args!("{} ({})", why.since.relative_to(now), why.since));
            screen.optional("to close", Some(why.unmet_gates.join("; ")));
            match why.suggested_command.as_ref() {
                Some(step) if step.is_report() => screen.field("next", step.sentence()),
                step => {
                    screen.optional("first", step.and_then(NextStep::first));
                    screen.optional("next", step);
                }
            }
            screen.optional("then", why.suggested_command.as_ref().and_then(|step| step.sequel(&why.task_id)));
            let others = &why.actions[usize::from(!why.finished).min(why.actions.len())..];
            if !others.is_empty() {
                screen.heading(format_args!("Also ({})", others.len()));
                others.iter().take(OTHER_ACTIONS).for_each(|action| screen.action(action, now));
            }
            if let Some(advice) = why.advice.last() {
                screen.heading("Advice, which decides nothing");
                screen.line(advice);
            }
            screen.heading(format_args!("Newest facts of {}", why.root_cause));
            let rows = why
                .facts
                .iter()
                .map(|fact| [fact.seq.to_string(), fact.at.relative_to(now), fact.actor.clone(), fact.summary.clone()]);
            screen.table(&["id", "when", "who", "what"], rows);
        })
    }
}
