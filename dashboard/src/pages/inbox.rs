//! `/` under `--all`: what needs a person in any project, and how each project stands.

use askama::Template;
use fairway_model::{Error, Time, text};
use fairway_rules::coordinator::{Halt, PlanAction};
use fairway_rules::waits::Action;
use fairway_store::{Entry, ProjectName};

use super::attention::{NEEDS, Need, actions};
use super::badges::{Badge, FAILED, GOOD, STALE, WAITING};
use super::frame::{self, Banner, WATCH_ALL};
use super::rows::Row;
use super::widgets::{Command, Icon, Page};
use crate::Settings;
use crate::access::Visit;
use crate::projects::{Served, Standing};
use crate::reply::{Failure, Reply};

/// In the order shown, each with how many of one project's rows fit before the rest are a link.
const GATHERED: [(Need, usize); 4] = [
    (Need::Halted(Halt::Person), 10),
    (Need::Halted(Halt::Stuck), 5),
    (Need::Halted(Halt::Blocked), 5),
    (Need::Merge, 3),
];

struct Project<'a> {
    entry: &'a Entry,
    /// With none, its record cannot be read, so nothing is known of its work.
    visit: Option<Visit>,
    /// With none, all is well.
    troubles: Vec<Banner>,
}

fn trouble(id: &'static str, headline: Badge, error: Option<&Error>) -> Banner {
    let detail = error.map(|error| text::one_line(&error.to_string()).into()).unwrap_or_default();
    Banner { id, headline, since: None, detail, command: Command::new("") }
}

impl<'a> Project<'a> {
    fn of(entry: &'a Entry, standing: Standing) -> Self {
        let unavailable = |error| vec![trouble("database", Badge::new(FAILED, "Unavailable"), error)];
        let (visit, troubles) = match &standing {
            Standing::Serving(app, _) => {
                let visit = Visit::by_owner(app.clone());
                match visit.picture.is_current() {
                    true => (Some(visit.clone()), frame::banners(&visit)),
                    false => (None, unavailable(visit.picture.database_error.clone().as_ref())),
                }
            }
            Standing::Opening => (None, vec![trouble("opening", Badge::new(WAITING, "Being read"), None)]),
            Standing::Failed(error) => (None, unavailable(Some(error))),
            Standing::Removed => (None, unavailable(None)),
        };
        Self { entry, visit, troubles }
    }

    /// One banner asks for a watcher, in place of a row from each project.
    fn needs(&self, need: Need) -> Option<Vec<&PlanAction>> {
        self.visit.as_ref().map(|visit| {
            actions(visit, |action| Need::of(action) == Some(need) && action.action != Action::StartWatcher)
        })
    }

    /// Each is a column of the table, with the page that lists what it counts.
    fn counts(&self) -> Vec<(&'static str, String, usize)> {
        let Some(visit) = &self.visit else { return Vec::new() };
        let needs = GATHERED.map(|(need, _)| {
            let (name, heading) = names_of(need);
            (heading.0, format!("?only={name}"), self.needs(need).map_or(0, |actions| actions.len()))
        });
        needs.into_iter().chain([("Open tasks", "board".into(), visit.lens().open_tasks().count())]).collect()
    }

    fn has(&self, trouble: &str) -> bool {
        self.troubles.iter().any(|banner| banner.id == trouble)
    }
}

fn names_of(need: Need) -> (&'static str, (&'static str, Badge)) {
    let (_, name, heading, look, _) = NEEDS.into_iter().find(|(listed, ..)| *listed == need).expect("each is listed");
    (name, (heading, Badge::new(look, heading)))
}

/// One project's rows in a group.
struct Share<'a> {
    project: &'a ProjectName,
    oldest: Time,
    total: usize,
    rows: Vec<Row>,
}

struct Group<'a> {
    need: Need,
    name: &'static str,
    heading: Badge,
    total: usize,
    shares: Vec<Share<'a>>,
}

impl<'a> Group<'a> {
    fn of(need: Need, most: usize, projects: &[Project<'a>]) -> Self {
        let share = |project: &Project<'a>| {
            let (visit, actions, Entry { name, .. }) = (project.visit.as_ref()?, project.needs(need)?, project.entry);
            let page = Page { root: format!("p/{name}/"), ..Page::new(visit, visit.lens()) };
            let rows =
                actions.iter().take(most).map(|action| page.action_row(action).of_project(project.entry)).collect();
            Some(Share { project: name, oldest: actions.iter().map(|it| it.since).min()?, total: actions.len(), rows })
        };
        let mut shares: Vec<_> = projects.iter().filter_map(share).collect();
        shares.sort_by_key(|share| share.oldest);
        let (name, (_, heading)) = names_of(need);
        Self { need, name, heading, total: shares.iter().map(|share| share.total).sum(), shares }
    }
}

#[derive(Template)]
#[template(path = "inbox.html")]
struct Inbox<'a> {
    groups: [Group<'a>; GATHERED.len()],
    projects: &'a [Project<'a>],
    unread: usize,
    well: Badge,
}

fn banners(served: &Served, projects: &[Project<'_>]) -> Vec<Banner> {
    let mistakes = (!served.problems.is_empty()).then(|| Banner {
        detail: text::one_line(&text::joined(&served.problems, ". ")).into(),
        ..trouble("list", Badge::new(FAILED, "The list of projects has a mistake"), None)
    });
    let about = |id, look, headline: &str, command: &str| {
        let names: Vec<_> = projects.iter().filter(|project| project.has(id)).map(|it| &it.entry.name).collect();
        (!names.is_empty()).then(|| Banner {
            command: Command::new(command),
            ..trouble(id, Badge::new(look, format!("{headline} {}", text::abridged(&names, 5))), None)
        })
    };
    let unread = about("database", FAILED, "The dashboard cannot read", "fairway project list");
    [mistakes, unread, about("watcher", STALE, "No wake-up is sent for", WATCH_ALL)].into_iter().flatten().collect()
}

pub fn inbox(settings: &Settings, served: &Served) -> Reply {
    let projects: Vec<_> = served.slots.values().map(|slot| Project::of(&slot.entry, slot.standing())).collect();
    let groups = GATHERED.map(|(need, most)| Group::of(need, most, &projects));
    let unread = projects.iter().filter(|project| project.visit.is_none()).count();
    let banners = banners(served, &projects);
    let halted = groups.iter().filter(|group| matches!(group.need, Need::Halted(_)));
    let urgent = halted.map(|group| group.total).sum::<usize>() + banners.len();
    let body = Inbox { groups, projects: &projects, unread, well: Badge::new(GOOD, "Fine") };
    let body = body.render().map_err(Failure::internal)?;
    Ok(frame::inbox(settings, served, urgent, banners, body))
}
