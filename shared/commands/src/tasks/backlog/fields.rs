//! What other trackers and spreadsheets call the parts of a task.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::words::squashed;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Key,
    /// Another name by which other tasks refer to it.
    Alias,
    Title,
    Description,
    /// Goes into the notes, under a heading.
    Section,
    /// Goes into the notes, as one line.
    Detail,
    Url,
    Criteria,
    Status,
    /// Jira's three kinds of status, which tell what a team's own status means.
    Category,
    Resolution,
    Priority,
    Kind,
    Role,
    Reviews,
    Tags,
    /// Becomes a tag that starts so.
    Tagged(&'static str),
    Parent,
    BlockedBy,
    Blocks,
    Sequence,
    Created,
    /// A time, or a tick.
    Finished,
    /// A time, or a tick.
    Archived,
    Comment,
    /// It follows from other fields, so nothing is lost with it.
    Derived,
    Unknown,
}

/// Where several fields of a task could be its key or its title, the one that is listed first here is.
const NAMES: &[(Field, &str)] = &[
    (Field::Key, "issuekey workitemkey key identifier id taskid ticketid issuenumber number no nr issueid workitemid"),
    (Field::Alias, "uuid"),
    (Field::Title, "title summary taskname task name subject issue item todo workitem cardname"),
    (Field::Description, "description body desc notes note content text"),
    (Field::Section, "details design teststrategy environment closereason"),
    (Field::Detail, "due duedate dueat deadline deferuntil estimate estimatedminutes storypoints storypointestimate"),
    (Field::Detail, "externalref specid references documentation relatedto duplicateof modifiedfiles"),
    (Field::Url, "htmlurl url link issueurl"),
    (Field::Criteria, "acceptancecriteria acceptancechecks acceptance criteria definitionofdone"),
    (Field::Status, "status state stage sectioncolumn"),
    (Field::Category, "statuscategory"),
    (Field::Resolution, "resolution statereason"),
    (Field::Priority, "priority prio"),
    (Field::Kind, "kind issuetype worktype workitemtype type"),
    (Field::Role, "role"),
    (Field::Reviews, "reviewdomains"),
    (Field::Tags, "labels label tags tag"),
    (Field::Tagged("assignee"), "assignee assignees assignedto owner"),
    (Field::Tagged("milestone"), "milestone projectmilestone fixversion fixversions"),
    (Field::Tagged("sprint"), "sprint iteration cyclename"),
    (Field::Tagged("component"), "component components"),
    (Field::Tagged("project"), "project"),
    (Field::Tagged("category"), "category"),
    (Field::Parent, "parentkey parentid parenttaskid parentissue parenttask parent epiclink parentlink epic"),
    (Field::BlockedBy, "dependencies dependency dependson blockedby blockers predecessors blockedbydependencies"),
    (Field::BlockedBy, "inwardissuelinkblocks inwardissuelinkblocker inwardworkitemlinkblocks isblockedby"),
    (Field::Blocks, "blocks blocking blockingdependencies"),
    (Field::Blocks, "outwardissuelinkblocks outwardissuelinkblocker outwardworkitemlinkblocks"),
    (Field::Sequence, "sequence ordinal"),
    (Field::Created, "created createdat createddate createdtime createdon"),
    (Field::Finished, "closedat closed resolved completed completedat completeddate canceled done complete"),
    (Field::Archived, "archived"),
    (Field::Comment, "comment comments"),
    (Field::Derived, "dependencycount dependentcount commentcount parentsummary subissuessummary subissuesprogress"),
];

/// Each name's field, and its place in the list.
static KNOWN: LazyLock<HashMap<&str, (Field, usize)>> = LazyLock::new(|| {
    let names = NAMES.iter().flat_map(|(field, names)| names.split(' ').map(|name| (name, *field)));
    names.enumerate().map(|(place, (name, field))| (name, (field, place))).collect()
});

fn look_up(name: &str) -> (Field, usize) {
    let word = if name.trim() == "#" { "number".into() } else { squashed(name) };
    // A team's own field in Jira may be named like one of ours, and mean something else.
    let custom = || {
        let found = KNOWN.get(word.strip_prefix("customfield")?)?;
        matches!(found.0, Field::Criteria | Field::Parent | Field::Detail | Field::Section).then_some(found)
    };
    KNOWN.get(word.as_str()).or_else(custom).copied().unwrap_or((Field::Unknown, 0))
}

impl Field {
    pub fn named(name: &str) -> Self {
        look_up(name).0
    }

    /// The fields that the names of one table or one record stand for. A task has one key, title and status.
    pub fn all_of<'n>(names: impl IntoIterator<Item = &'n str>) -> Vec<Self> {
        let mut fields: Vec<_> = names.into_iter().map(look_up).collect();
        for (single, others) in [(Self::Key, Self::Alias), (Self::Title, Self::Section), (Self::Status, Self::Detail)] {
            let mut rivals: Vec<_> = fields.iter_mut().filter(|(field, _)| *field == single).collect();
            rivals.sort_by_key(|(_, place)| *place);
            rivals.into_iter().skip(1).for_each(|(field, _)| *field = others);
        }
        fields.into_iter().map(|(field, _)| field).collect()
    }
}
