//! What every rule starts from.

use std::collections::BTreeSet;
use std::sync::Arc;

use fairway_model::config::Config;
use fairway_model::sessions::{Park, Registration};
use fairway_model::{
    Error, NextStep, Party, Recorded, Result, Role, Seq, SessionId, Status, Subject, TaskId, Time, TrackId,
};

use crate::reads::{Part, Recorder};
use crate::{Mailbox, Presence, Reads, Source, Task, Tie, Track, World};

/// Facts, config and a time. Each way into the facts notes what was read, and each look at a deadline notes that.
#[derive(Debug, Clone, Copy)]
pub struct View<'a> {
    pub world: &'a World,
    pub config: &'a Config,
    pub now: Time,
    recorder: Option<&'a Recorder>,
}

impl<'a> View<'a> {
    pub fn new(world: &'a World, config: &'a Config, now: Time) -> Self {
        Self { world, config, now, recorder: None }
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

    fn read(&self, part: Part<'_>) {
        if let Some(recorder) = self.recorder {
            recorder.reads().sources.push(Source::of(&part));
        }
    }

    fn read_subject(&self, subject: impl FnOnce() -> Subject) {
        if self.recorder.is_some() {
            self.read(Part::Subject(&subject()));
        }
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
        [Part::EveryTask, Part::EveryTrack, Part::EveryParty].into_iter().for_each(|part| self.read(part));
        self.world.subjects()
    }

    pub fn mailbox(&self, subject: &Subject) -> Option<&'a Mailbox> {
        self.read(Part::Subject(subject));
        self.world.mailbox(subject)
    }

    /// Until when wakes are held, for one task or for all.
    pub fn mutes(&self) -> &'a std::collections::BTreeMap<Option<TaskId>, Time> {
        self.read(Part::Subject(&Subject::Project));
        &self.world.mutes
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
        self.read(Part::EveryTask);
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
        self.read(Part::EveryTrack);
        self.world.tracks.values()
    }

    /// The tracks that list the task or one above it, or that a wait or checkpoint on one of those names.
    pub fn tracks_of(&self, task: &Task) -> Vec<TrackId> {
        let mut tracks = Vec::new();
        for relative in self.lineage(task) {
            self.read(Part::Listing(relative.id()));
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

    /// The registration of a session that has not ended. Unlike its presence, this does not change with all that it does.
    pub fn live_session(&self, party: &Party) -> Option<&'a Registration> {
        self.read(Part::Registration(party));
        self.world.parties.get(party)?.live_session()
    }

    pub fn parties(&self) -> impl Iterator<Item = (&'a Party, &'a Presence)> + use<'a> {
        self.read(Part::EveryParty);
        self.world.parties.iter()
    }

    /// The session that a role's wakes go to.
    pub fn answering_for(&self, role: &Role) -> Option<&'a Party> {
        self.read(Part::Answering(role));
        self.world.roster.answering_for(role)
    }

    pub fn session_of(&self, party: &Party) -> Option<(&'a SessionId, &'a Presence, &'a Registration)> {
        self.read_subject(|| Subject::Party(party.clone()));
        self.world.parties.get_key_value(party).and_then(as_session)
    }

    /// The sessions that are on a task, ended ones too.
    pub fn sessions_attached(
        &self,
        task: &TaskId,
    ) -> impl Iterator<Item = (&'a SessionId, &'a Presence, &'a Registration)> + use<'a> {
        self.read(Part::SessionsOn(task));
        let (view, task) = (*self, task.clone());
        let tied = self.world.roster.with(&Tie::About((&task).into())).filter_map(move |party| view.session_of(party));
        tied.filter(move |(.., session)| session.tasks().any(|held| *held == task))
    }

    /// Every park that news of these subjects could concern, and perhaps others.
    pub fn parks_near<S: IntoIterator<Item = Subject>>(
        &self,
        subjects: S,
    ) -> impl Iterator<Item = (&'a Party, &'a Recorded<Park>)> + use<'a, S> {
        self.read(Part::ParksOn(None));
        let subjects = subjects.into_iter().inspect(|subject| self.read(Part::ParksOn(Some(subject))));
        let (world, ties) = (self.world, subjects.map(Tie::About).chain([Tie::Listens]));
        let parties: BTreeSet<_> = ties.flat_map(|tie| world.roster.with(&tie)).collect();
        parties.into_iter().flat_map(move |party| world.parties[party].parks.iter().map(move |park| (party, park)))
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
}

impl Snapshot {
    pub fn view(&self) -> View<'_> {
        View::new(&self.world, &self.config, self.now)
    }
}
