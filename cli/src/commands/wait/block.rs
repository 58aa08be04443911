use fairway_commands::listening::{Admission, focus_on_wait, let_wakes_land, park_as};
use fairway_model::sessions::{Focus, Park};
use fairway_model::{Domain, Error, Span, TaskId, TrackId, text};
use fairway_rules::waits::turns_of;
use fairway_rules::wakes::News;

use crate::context::{Context, Outcome};
use crate::output;

#[derive(clap::Args)]
#[command(
    after_help = "With nothing named, it waits for whatever is yours to act on. At the timeout it exits 5, and you stay parked, \
    so a watcher can still wake you.\n\nExample:\n  fairway wait block --task T-1 --timeout 20m"
)]
#[command(group = clap::ArgGroup::new("focus"))]
pub struct Args {
    /// One wait
    #[arg(group = "focus")]
    wait_id: Option<String>,
    /// Any news of this task
    #[arg(long, group = "focus", value_name = "ID")]
    task: Option<TaskId>,
    /// Any news of this track and its tasks
    #[arg(long, group = "focus")]
    track: Option<TrackId>,
    /// A request for this domain's review
    #[arg(long, group = "focus")]
    domain: Option<Domain>,
    /// Whatever is yours, and new work too: a task that you can claim, or your turn in a live window
    #[arg(long, group = "focus")]
    ready: bool,
    /// How long to sleep at most [default: 20m, and not at all in an agent that the watcher started]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Span>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let admission = Admission::to_park(context.database().as_deref());
        let mut writer = context.writer()?;
        let domain = self.domain.map(|domain| writer.config().spelled(domain));
        // It cannot be refused, because routing may yet hand the domain to someone.
        domain
            .iter()
            .filter(|_| !context.json())
            .filter_map(|domain| writer.config().doubt(domain.as_str()))
            .for_each(output::warn);
        let named = self.task.map(Focus::Task).or(self.track.map(Focus::Track)).or(domain.map(Focus::Domain));
        let focus =
            self.wait_id.map(|id| focus_on_wait(&mut writer, &id)).transpose()?.or(named).unwrap_or(Focus::Mine);
        let about = if focus == Focus::Mine { String::new() } else { format!(" of {focus}") };
        let caller = writer.caller.clone();
        // While a started agent waited, it would keep another of its role from working.
        let gives_way = self.timeout.is_none()
            && writer.presence(&caller.party())?.is_some_and(|it| it.contact().started_for.is_some());
        let timeout = self.timeout.unwrap_or(Span::seconds(if gives_way { 0 } else { 20 * 60 }));
        let timed_out = Error::try_again(format!("no news{about} within {timeout}"));
        let_wakes_land(&mut writer)?;
        let mut listener = park_as(writer, Park::asked(focus, self.ready), timeout)?.admitted(admission);
        let news = listener.wait(timeout.duration())?;
        if news.is_empty() && gives_way {
            let hint = "end your turn; you will be started again when there is news";
            return Err(Error::try_again(format!("there is no news{about} yet")).hint(hint));
        } else if news.is_empty() {
            return Err(timed_out.hint(match turns_of(listener.view(), &caller).as_slice() {
                [] => listener.budget_hint().unwrap_or("run the command again to go on waiting").into(),
                turns => format!("it is still your turn on {}; see `fairway wait list`", text::abridged(turns, 5)),
            }));
        }
        let rows = News::rows(&news);
        let printed =
            context.print(&rows, |screen| rows.iter().for_each(|wait| screen.wait(wait, listener.view().now)))?;
        if !context.output_is_closed() {
            listener.confirm(&news)?;
        }
        Ok(printed)
    }
}
