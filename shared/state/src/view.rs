//! What every rule starts from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fairway_model::config::Config;
use fairway_model::sessions::{Park, Registration};
use fairway_model::spending::DaySpending;
use fairway_model::usage::Usage;
use fairway_model::{
    Error, Event, NextStep, Party, Recorded, Result, Role, Seq, SessionId, Status, Subject, TaskId, Time, TrackId,
};

use crate::reads::Recorder;
use crate::{Contact, Mailbox, Presence, Reads, Source, Task, Tie, Track, World};

/// Facts, config and a time. Each way into the facts notes what was read, and each look at a deadline notes that.
#[derive(Debug, Clone, Copy)]
pub struct View<'a> {
    pub world: &'a World,
    pub config: &'a Config,
    pub now: Time,
    /// Where the reader of a step is. No rule decides by it.
    pub cwd: Option<&'a Path>,
    recorder: Option<&'a Recorder>,
}

impl<'a> View<'a> {
    pub fn new(world: &'a World, config: &'a Config, now: Time) -> Self {
        Self { world, config, now, cwd: None, recorder: None }
    }

    /// The same facts, for someone in that folder.
    pub fn read_in(self, cwd: &'a Path) -> Self {
        Self { cwd: Some(cwd), ..self }
    }

    /// The same facts at another time.
    pub fn at(self, now: Time) -> Self {
        Self { now, ..self }
    }

    /// The same facts under another config.
    pub fn under(self, config: &'a Config) -> Self {
        Self { config, ..self }
    }

    /// Runs `project`, and says what it read.
    pub fn recording<T>(self, project: impl FnOnce(View<'_>) -> T) -> (T, Reads) {
        let recorder = Recorder::default();
        let projected = project(View { recorder: Some(&recorder), ..self });
        (projected, recorder.finish())
    }

    /// Whether a projection that was made since the last poll would come out the same now.
    pub fn upholds(&self, reads: &Reads) -> bool {
        !self.has_passed(reads.deadline) && !reads.sources.iter().any(|source| self.world.has_changed(source))
    }

    fn read(&self, source: impl FnOnce() -> Source) {
        if let Some(recorder) = self.recorder {
            recorder.note(source());
        }
    }

    fn read_subject(&self, subject: impl FnOnce() -> Subject) {
        self.read(|| Source::Subject(subject()));
    }

    /// Every comparison with the present goes through here.
    pub fn has_passed(&self, deadline: impl Into<Option<Time>>) -> bool {
        let Some(deadline) = deadline.into() else { return false };
        if let Some(recorder) = self.recorder.filter(|_| self.now < deadline) {
            recorder.reads().until(deadline);
        }
        deadline <= self.now
    }

    /// The last fact in the log.
    pub fn head(&self) -> Seq {
        self.world.head
    }

    pub fn subjects(&self) -> impl Iterator<Item = Subject> + use<'a> {
        [Source::EveryTask, Source::EveryTrack, Source::EveryParty].into_iter().for_each(|source| self.read(|| source));
        self.world.subjects()
    }

    pub fn mailbox(&self, subject: &Subject) -> Option<&'a Mailbox> {
        self.read_subject(|| subject.clone());
        self.world.mailbox(subject)
    }

    /// Until when wakes are held, for one task or for all.
    pub fn mutes(&self) -> &'a std::collections::BTreeMap<Option<TaskId>, Time> {
        self.read(|| Source::Mutes);
        &self.world.project.mutes
    }

    /// The last day with any usage.
    pub fn day_spending(&self) -> Option<&'a Recorded<DaySpending>> {
        self.read_subject(|| Subject::Project);
        self.world.project.day.as_ref()
    }

    /// Known only of the period that a report has read.
    pub fn usage_of_no_task(&self) -> impl Iterator<Item = Recorded<&'a Usage>> + use<'a> {
        self.read_subject(|| Subject::Project);
        self.world.usage_of_no_task.iter().filter_map(|fact| match &fact.event {
            Event::Usage(usage) => Some(fact.recorded(&**usage)),
            _ => None,
        })
    }

    pub fn find_task(&self, id: &TaskId) -> Option<&'a Task> {
        self.read_subject(|| id.into());
        self.world.tasks.get(id).map(Arc::as_ref)
    }

    pub fn task(&self, id: &TaskId) -> Result<&'a Task> {
        let missing = || Error::not_found(format!("there is no task {id}")).advise("see {}", [NextStep::ListTasks]);
        self.find_task(id).ok_or_else(missing)
    }

    /// Known of a dependency too, whose other facts are not read.
    pub fn status_of(&self, id: &TaskId) -> Option<&'a Status> {
        self.read_subject(|| id.into());
        self.world.status_of(id)
    }

    pub fn tasks(&self) -> impl Iterator<Item = &'a Task> + use<'a> {
        self.read(|| Source::EveryTask);
        self.world.tasks.values().map(Arc::as_ref)
    }

    pub fn is_finished(&self, task: &Task) -> bool {
        self.config.states.is_terminal(&task.status)
    }

    pub fn open_tasks(&self) -> impl Iterator<Item = &'a Task> + use<'a> {
        let view = *self;
        self.tasks().filter(move |task| !view.is_finished(task))
    }

    /// The dependencies that are not finished.
    pub fn unmet_dependencies<'t>(&self, dependencies: &'t [TaskId]) -> Vec<&'t TaskId> {
        let finished = |id| self.status_of(id).is_some_and(|status| self.config.states.is_terminal(status));
        dependencies.iter().filter(|id| !finished(id)).collect()
    }

    /// The task, then its parent, and so on up.
    pub fn lineage<'t>(&self, task: &'t Task) -> impl Iterator<Item = &'t Task> + use<'a, 't>
    where
        'a: 't,
    {
        let view = *self;
        let parent = move |task: &&'t Task| view.find_task(task.parent_id.as_ref()?);
        std::iter::successors(Some(task), parent).take(self.world.tasks.len() + 1)
    }

    pub fn track(&self, id: &TrackId) -> Option<&'a Track> {
        self.read_subject(|| id.into());
        self.world.tracks.get(id)
    }

    pub fn tracks(&self) -> impl Iterator<Item = &'a Track> + use<'a> {
        self.read(|| Source::EveryTrack);
        self.world.tracks.values()
    }

    /// The tracks that list the task or one above it, or that a wait or checkpoint on one of those names.
    pub fn tracks_of(&self, task: &Task) -> Vec<TrackId> {
        let mut tracks = Vec::new();
        for relative in self.lineage(task) {
            self.read_subject(|| relative.id().into());
            let listing = self.world.listed_in.get(relative.id()).into_iter().flatten();
            for id in listing.chain(&relative.named_tracks) {
                tracks.extend((!tracks.contains(id)).then(|| id.clone()));
            }
        }
        tracks
    }

    pub fn presence(&self, party: &Party) -> Option<&'a Presence> {
        self.read_subject(|| Subject::Party(party.clone()));
        self.world.parties.get(party)
    }

    pub fn contact(&self, party: &Party) -> Contact<'a> {
        self.read(|| Source::Contact(party.clone()));
        self.world.parties.get(party).map(Presence::contact).unwrap_or_default()
    }

    /// The registration of a session that has not ended.
    pub fn live_session(&self, party: &Party) -> Option<&'a Registration> {
        self.presence(party)?.live_session()
    }

    pub fn parties(&self) -> impl Iterator<Item = (&'a Party, &'a Presence)> + use<'a> {
        self.read(|| Source::EveryParty);
        self.world.parties.iter()
    }

    /// The session that a role's wakes go to.
    pub fn answering_for(&self, role: &Role) -> Option<&'a Party> {
        self.read(|| Source::Answering(role.clone()));
        self.world.roster.answering_for(role)
    }

    pub fn session_of(&self, party: &Party) -> Option<(&'a SessionId, &'a Presence, &'a Registration)> {
        self.read_subject(|| Subject::Party(party.clone()));
        self.world.parties.get_key_value(party).and_then(as_session)
    }

    /// The sessions that are on a task, and the last few that ended on it.
    pub fn sessions_attached(
        &self,
        task: &TaskId,
    ) -> impl Iterator<Item = (&'a SessionId, &'a Presence, &'a Registration)> + use<'a> {
        self.read_subject(|| task.into());
        let (view, task) = (*self, task.clone());
        let tied =
            self.world.roster.around(&(&task).into()).into_iter().filter_map(move |party| view.session_of(party));
        tied.filter(move |(.., session)| session.tasks().any(|held| *held == task))
    }

    /// The parks on these subjects, and those that news of any subject can end.
    pub fn parks_near<S: IntoIterator<Item = Subject>>(
        &self,
        subjects: S,
    ) -> impl Iterator<Item = (&'a Party, &'a Recorded<Park>)> + use<'a, S> {
        self.read(|| Source::Listeners(None));
        let (roster, subjects) = (&self.world.roster, subjects.into_iter());
        let ties: Vec<_> = subjects.inspect(|subject| self.read_subject(|| subject.clone())).map(Tie::About).collect();
        let parties = ties.iter().flat_map(|tie| roster.with(tie)).chain(roster.listeners()).collect();
        self.parks_of(parties, move |tie| matches!(tie, Tie::Listens(_)) || ties.contains(tie))
    }

    /// The parks of those who listen in one of these roles, or for the reviews of a domain by that name.
    pub fn listeners_as<const N: usize>(
        &self,
        roles: [Role; N],
    ) -> impl Iterator<Item = (&'a Party, &'a Recorded<Park>)> + use<'a, N> {
        roles.iter().for_each(|role| self.read(|| Source::Listeners(Some(role.clone()))));
        let ties = roles.map(|role| Tie::Listens(Some(role)));
        let parties = ties.iter().flat_map(|tie| self.world.roster.with(tie)).collect();
        self.parks_of(parties, move |tie| ties.contains(tie))
    }

    fn parks_of<F: Fn(&Tie) -> bool>(
        &self,
        parties: BTreeSet<&'a Party>,
        wanted: F,
    ) -> impl Iterator<Item = (&'a Party, &'a Recorded<Park>)> + use<'a, F> {
        let all = &self.world.parties;
        let parks = parties.into_iter().flat_map(|party| all[party].parks.iter().map(move |park| (party, park)));
        parks.filter(move |(_, park)| wanted(&Tie::of_park(park)))
    }

    /// Every registered session in the world, ended ones too.
    pub fn sessions(&self) -> impl Iterator<Item = (&'a SessionId, &'a Presence, &'a Registration)> + use<'a> {
        self.parties().filter_map(as_session)
    }

    /// Every park, with its party.
    pub fn parks(&self) -> impl Iterator<Item = (&'a Party, &'a Recorded<Park>)> + use<'a> {
        self.parties().flat_map(|(party, presence)| presence.parks.iter().map(move |park| (party, park)))
    }
}

fn as_session<'a>(
    (party, presence): (&'a Party, &'a Presence),
) -> Option<(&'a SessionId, &'a Presence, &'a Registration)> {
    match party {
        Party::Session(id) => Some((id, presence, presence.session.as_ref()?)),
        Party::Role(_) | Party::User(_) | Party::Escalation => None,
    }
}

/// A world with the config and time that it was read under.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub world: World,
    pub config: Arc<Config>,
    pub now: Time,
    pub cwd: PathBuf,
}

impl Snapshot {
    pub fn view(&self) -> View<'_> {
        View::new(&self.world, &self.config, self.now).read_in(&self.cwd)
    }
}
