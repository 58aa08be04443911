//! Puts a backlog's words into those of this project's config.

use std::collections::HashSet;

use fairway_append::Problems;
use fairway_model::config::Config;
use fairway_model::{Error, Result, Status, TaskId, text};
use fairway_rules::tasks::{Edit, priority_named};
use fairway_store::Reader;

use super::ImportOptions;
use super::links::Links;
use super::naming::Naming;
use crate::tasks::BacklogFormat;
use crate::tasks::backlog::{Entry, Item, Remarks, Stage, rank_of};

/// Our own format keeps to the config, and only common spellings are forgiven.
pub(super) fn ours(
    config: &Config,
    mut entries: Vec<Entry>,
    options: &ImportOptions,
    remarks: &mut Remarks,
) -> Result<Vec<Entry>> {
    if options.prefix.is_some() || !options.statuses.is_empty() {
        return Err(Error::refused(
            "--prefix and --status are for another tracker's file, and this is in our own format",
        ));
    }
    if !options.state_once && entries.iter().any(|entry| entry.status.is_some()) {
        remarks.say("statuses were not imported; pass --state-once to take them");
    }
    for entry in &mut entries {
        if let Some(typed) = entry.edit.priority.as_mut().filter(|typed| priority_named(typed, config).is_err()) {
            let is_word = !typed.contains(|c: char| c.is_ascii_digit());
            rank_of(typed)
                .filter(|_| is_word)
                .into_iter()
                .for_each(|rank| *typed = allowed_rank(rank, config).to_string());
        }
        if let Some(typed) = entry.status.as_mut().filter(|typed| config.states.named(typed).is_err()) {
            Stage::named(typed).into_iter().for_each(|stage| *typed = stage.states()[0].into());
        }
    }
    Ok(entries)
}

fn allowed_rank(rank: i64, config: &Config) -> i64 {
    let allowed = config.task_priorities.levels.iter().map(|level| level.rank);
    allowed.min_by_key(|allowed| allowed.abs_diff(rank)).unwrap_or(rank)
}

pub(super) fn theirs(
    reader: &mut Reader,
    mut items: Vec<Item>,
    format: BacklogFormat,
    options: &ImportOptions,
    remarks: &mut Remarks,
) -> Result<Vec<Entry>> {
    let config = reader.config();
    let statuses = options.statuses.iter().map(|(theirs, ours)| Ok((theirs.as_str(), config.states.named(ours)?)));
    let statuses = statuses.collect::<Result<_>>()?;
    leave_out_untitled(&mut items, remarks)?;
    leave_out_repeats(&mut items, remarks);
    let naming = Naming::of(&mut items, options.prefix.as_deref(), &config, remarks)?;
    let mut links = Links::of(&mut items, &naming, reader, remarks)?;
    let mut translator = Translator { config: &config, format, statuses, remarks };
    let mut states: Vec<_> = items.iter_mut().map(|item| translator.state(item)).collect();
    translator.hold_children(&mut states, &links, &naming.ids);

    let (mut entries, mut problems) = (Vec::with_capacity(items.len()), Problems::default());
    for (place, ((mut item, state), id)) in items.into_iter().zip(states).zip(&naming.ids).enumerate() {
        let mut entry = Entry { id: Some(id.clone()), place: std::mem::take(&mut item.place), ..Entry::default() };
        entry.completed_at = item.finished_at.filter(|_| config.states.is_terminal(&state.status));
        entry.created_at = item.created_at.or(entry.completed_at);
        entry.position = item.key.is_none().then_some(place as i64 + 1);
        let has_status = item.status.is_some() || !state.status.is(Status::TODO);
        (entry.status, entry.reason) = (has_status.then(|| state.status.to_string()), state.reason);
        entry.comments = std::mem::take(&mut item.comments);
        match translator.edit(item) {
            Ok(edit) => {
                let dependencies = filled(std::mem::take(&mut links.dependencies[place]));
                entry.edit = Edit { parent_id: links.parents[place].take().map(Some), dependencies, ..edit };
                entries.push(entry);
            }
            Err(error) => problems.add(error.at(entry.place())),
        }
    }
    problems.refuse(&format!("{} cannot be imported", text::counted(problems.count, "task"))).map(|()| entries)
}

/// An empty list says nothing of the stored one.
fn filled<T>(list: Vec<T>) -> Option<Vec<T>> {
    Some(list).filter(|list| !list.is_empty())
}

/// Its children, if it has any, move up to its place.
fn leave_out_untitled(items: &mut Vec<Item>, remarks: &mut Remarks) -> Result<()> {
    if !items.is_empty() && items.iter().all(|item| item.title.is_none()) {
        return Err(Error::refused("none of its tasks has a title"));
    }
    let (mut new_places, mut kept) = (Vec::<Option<usize>>::new(), 0);
    items.retain_mut(|item| {
        item.inside = item.inside.and_then(|place| new_places[place]);
        new_places.push(item.title.as_ref().map(|_| kept).or(item.inside));
        match item.title {
            Some(_) => kept += 1,
            None => remarks.note("left out, because they have no title", &item.place),
        }
        item.title.is_some()
    });
    Ok(())
}

/// Exports that overlap have a task twice. Where tasks are nested, each copy has children of its own, and stays.
fn leave_out_repeats(items: &mut Vec<Item>, remarks: &mut Remarks) {
    if items.iter().any(|item| item.inside.is_some()) {
        return;
    }
    let mut seen = HashSet::new();
    items.retain(|item| {
        let is_first = item.key.is_none() || seen.insert((item.key.clone(), item.title.clone()));
        if !is_first {
            remarks.note("in the file twice, so the first was taken", &item.place);
        }
        is_first
    });
}

struct State {
    status: Status,
    /// Why it is blocked.
    reason: Option<String>,
}

struct Translator<'t> {
    config: &'t Config,
    format: BacklogFormat,
    statuses: Vec<(&'t str, Status)>,
    remarks: &'t mut Remarks,
}

impl Translator<'_> {
    fn status_for(&self, stage: Stage) -> Status {
        let states = &self.config.states;
        let allowed = stage.states().iter().find(|name| states.has(name)).map(|name| Status::known(name));
        allowed.unwrap_or_else(|| if stage == Stage::Done { states.closing() } else { Status::known(Status::TODO) })
    }

    fn state(&mut self, item: &mut Item) -> State {
        let (states, source) = (&self.config.states, self.format.source());
        let typed = item.status.as_deref();
        let told = typed.and_then(|typed| text::pick("status", typed, &self.statuses).ok());
        let named = |word: &Option<String>| word.as_deref().and_then(Stage::named);
        let stage = named(&item.status).or(named(&item.category)).or(item.is_ticked.then_some(Stage::Done));
        let stage = match stage {
            Some(Stage::Done) if named(&item.resolution) == Some(Stage::Cancelled) => Some(Stage::Cancelled),
            None if typed.is_none() => Some(Stage::Todo),
            stage => stage,
        };
        let own = typed.and_then(|typed| states.named(typed).ok()).filter(|_| stage != Some(Stage::Cancelled));
        let is_inferred = told.is_none() && own.is_none() && named(&item.status).is_none();
        let status = told.or(own).unwrap_or_else(|| self.status_for(stage.unwrap_or(Stage::Blocked)));
        if let Some(typed) = typed.filter(|_| is_inferred) {
            let how = if stage.is_some() { "and by their other fields" } else { "so" };
            let what = format!("the status \"{}\" is unknown, {how} these are {status}", text::excerpt(typed, 60));
            self.remarks.note(format!("{what} (--status 'THEIRS=OURS' says what it means)"), &item.place);
        }
        match item.hold.take() {
            Some(hold) if status.is(Status::TODO) || status.is(Status::BLOCKED) => {
                State { status: self.status_for(Stage::Blocked), reason: Some(format!("in {source} it was {hold}")) }
            }
            _ => State {
                reason: status
                    .is(Status::BLOCKED)
                    .then(|| format!("in {source} it was {}", typed.unwrap_or("blocked"))),
                status,
            },
        }
    }

    /// Or an agent would be handed a part of what was cancelled. A blocked task holds its children by itself.
    fn hold_children(&mut self, states: &mut [State], links: &Links, ids: &[TaskId]) {
        let mut children = vec![Vec::new(); states.len()];
        for (place, parent) in links.parent_places.iter().enumerate() {
            parent.iter().for_each(|&parent| children[parent].push(place));
        }
        let cancelled = (0..states.len()).filter(|&place| states[place].status.is(Status::CANCELLED));
        let mut next: Vec<_> = cancelled.map(|place| (place, place)).collect();
        while let Some((parent, top)) = next.pop() {
            for child in std::mem::take(&mut children[parent]) {
                if states[child].status.is(Status::TODO) {
                    states[child].status = self.status_for(Stage::Blocked);
                    states[child].reason = Some(format!("it is part of {}, which is cancelled", ids[top]));
                }
                next.push((child, top));
            }
        }
        let is_finished = |place: usize| self.config.states.is_terminal(&states[place].status);
        for (place, parent) in links.parent_places.iter().enumerate() {
            if parent.is_some_and(is_finished) && !is_finished(place) {
                self.remarks.note("open, under a parent that is finished", &ids[place]);
            }
        }
    }

    /// A kind or a priority that has no place in the config becomes a tag.
    fn edit(&mut self, mut item: Item) -> Result<Edit> {
        let (config, mut tags) = (self.config, std::mem::take(&mut item.tags));
        let mut as_tag = |what: &str, typed: &str| {
            self.remarks.note(format!("a {what} that is unknown here became a tag"), typed);
            tags.push(format!("{what}:{typed}"));
        };
        let kinds: Vec<_> = config.task_kinds.allowed.iter().map(|kind| (kind.as_str(), kind.clone())).collect();
        let kind = item.kind.take().map(|typed| typed.to_lowercase()).and_then(|typed| match kinds.is_empty() {
            true => Some(typed),
            false => text::pick("kind", &typed, &kinds).inspect_err(|_| as_tag("kind", &typed)).ok(),
        });
        let priority = item.priority.take().and_then(|typed| {
            let rank = priority_named(&typed, config).ok().or_else(|| rank_of(&typed));
            rank.is_none().then(|| as_tag("priority", &typed));
            rank.map(|rank| allowed_rank(rank, config).to_string())
        });
        let mut seen = HashSet::new();
        tags.retain(|tag| seen.insert(tag.clone()));
        let reviews = item.reviews.iter().map(|domain| domain.parse().map(|domain| config.spelled(domain)));
        Ok(Edit {
            review_domains: filled(reviews.collect::<Result<_>>()?),
            role: item.role.as_deref().map(str::parse).transpose()?.map(|role| config.spelled(role)),
            notes: item.take_notes(),
            title: item.title,
            sequence: item.sequence.map(Some),
            acceptance_checks: filled(item.criteria),
            tags: filled(tags),
            kind,
            priority,
            ..Edit::default()
        })
    }
}
