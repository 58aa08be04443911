use std::process::ExitCode;
use std::sync::mpsc::sync_channel;

use fairway_model::{ErrorKind, Fact, Result, Seq, Subject, TaskId, Time, When};
use fairway_store::{Hints, Reader};

use crate::context::{Context, Outcome};
use crate::input::in_the_past;
use crate::output::Screen;

const PAGE: i64 = 4096;

#[derive(clap::Args)]
#[command(after_help = "With --follow, --json prints one fact to a line.\n\nExample:\n  fairway log T-1 --limit 20")]
pub struct Args {
    /// Only this task's facts
    id: Option<TaskId>,
    /// Keep printing new facts
    #[arg(long, short)]
    follow: bool,
    /// Only facts after this id
    #[arg(long, value_name = "ID", default_value_t = 0)]
    after: Seq,
    /// Only facts from then on: 2h, 7d or 2027-03-01
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = in_the_past)]
    since: Option<When>,
    /// Only the newest so many
    #[arg(long, short = 'n', value_name = "COUNT")]
    limit: Option<u32>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut reader = context.reader()?;
        if let Some(id) = &self.id
            && reader.records_of([id])?.is_empty()
        {
            return Err(reader.no_such_task(id));
        }
        let subject = self.id.as_ref().map(Subject::from);
        let start = self.limit.map(|limit| reader.seq_before_newest(subject.as_ref(), limit)).transpose()?;
        let since = self.since.map(|when| when.resolve(reader.now()));
        let start = start.max(since.map(|time| reader.seq_before_time(time)).transpose()?);
        let after = self.after.max(start.unwrap_or(0));
        let mut printer = Printer { context, subject, after, since, as_array: !self.follow, printed: 0 };
        let (hint, hinted) = sync_channel(1);
        let hints =
            self.follow.then(|| Hints::start(&reader.project.database, move || hint.try_send(()).unwrap_or_default()));
        printer.catch_up(&mut reader)?;
        while hints.is_some() && !context.output_is_closed() {
            let _ = hinted.recv_timeout(Hints::POLL);
            match printer.catch_up(&mut reader) {
                Err(error) if error.kind == ErrorKind::TryAgain => drop(reader.reconnect()),
                printed => printed?,
            }
        }
        if context.json() && !self.follow {
            let mut screen = Screen::default();
            screen.line(if printer.printed == 0 { "[]" } else { "]" });
            context.show(screen)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Prints a page at a time, so that a long log is never held whole.
struct Printer<'a> {
    context: &'a Context,
    subject: Option<Subject>,
    after: Seq,
    /// Adopted facts have times of their own, so a later fact can be older.
    since: Option<Time>,
    as_array: bool,
    printed: usize,
}

impl Printer<'_> {
    fn catch_up(&mut self, reader: &mut Reader) -> Result<()> {
        while !self.context.output_is_closed() {
            let mut facts = reader.facts_after(self.subject.as_ref(), self.after, PAGE)?;
            let Some(last) = facts.last() else { break };
            let mut screen = self.context.screen();
            self.after = last.seq;
            facts.retain(|fact| self.since.is_none_or(|since| since <= fact.at));
            let earlier = reader.earlier_definitions(if self.context.json() { &[] } else { &facts })?;
            facts.iter().for_each(|fact| self.draw(&mut screen, fact, earlier.get(&fact.seq)));
            self.context.show(screen)?;
        }
        Ok(())
    }

    fn draw(&mut self, screen: &mut Screen, fact: &Fact, earlier_definition: Option<&Fact>) {
        match (self.context.json(), self.as_array, self.printed) {
            (false, ..) => screen.line(format_args!(
                "{:>5}  {}  {}  {}  {}",
                fact.seq,
                fact.at,
                fact.subject,
                fact.party().name(),
                fact.summary_after(earlier_definition)
            )),
            (true, false, _) => screen.json_line("", fact),
            (true, true, 0) => screen.json_line("[", fact),
            (true, true, _) => screen.json_line(",", fact),
        }
        self.printed += 1;
    }
}
