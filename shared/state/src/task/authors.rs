//! Who has worked on a task, and who no longer holds it.

use fairway_model::git::{Content, RanOn};
use fairway_model::{Caller, Domain, Event, Fact, Role, SessionId, Status};

use super::Task;

fn shows(fact: &Fact, content: &Content) -> bool {
    match &fact.event {
        Event::Routed(routing) => routing.content.as_ref().is_some_and(|it| it.same_as(content)),
        Event::Evidence(run) => matches!(&run.ran_on, Some(RanOn::Files(it)) if it.same_as(content)),
        _ => false,
    }
}

impl Task {
    /// Its owner, and each earlier one that may have written some of it.
    fn author_roles(&self) -> Vec<&Role> {
        let (mut roles, mut holder) = (vec![&self.owner], None);
        let mut last_branch = None;
        for fact in &self.facts {
            match &fact.event {
                Event::Claimed(claim) => {
                    let goes_on =
                        last_branch.is_some() && claim.branch.as_ref().is_none_or(|it| Some(it) == last_branch);
                    roles.extend(holder.filter(|_| goes_on));
                    (holder, last_branch) = (Some(&claim.role), claim.branch.as_ref().or(last_branch));
                }
                Event::GitSeen(seen) if !seen.changed_paths.is_empty() => roles.extend(holder),
                Event::Routed(_) => roles.extend(holder),
                _ => {}
            }
        }
        roles.extend(holder);
        roles
    }

    /// The facts by which someone took the task up, or acted as its author.
    fn authors_facts(&self) -> impl Iterator<Item = &Fact> {
        let roles = self.author_roles();
        self.facts.iter().filter(move |fact| {
            let as_author = fact.role.as_ref().is_some_and(|role| roles.contains(&role));
            match &fact.event {
                Event::Claimed(_) => true,
                Event::StatusChanged(change) => {
                    let starts = change.from_status.is(Status::TODO) && change.to_status.is(Status::IN_PROGRESS);
                    starts && (as_author || fact.role.is_none())
                }
                Event::Routed(_) | Event::Evidence(_) => as_author,
                _ => false,
            }
        })
    }

    pub fn is_authors_session(&self, session: &SessionId) -> bool {
        self.authors_facts().any(|fact| fact.session.as_ref() == Some(session))
    }

    /// Whether `name` is an author's role or session, or the claimant.
    pub fn is_author(&self, name: &str) -> bool {
        let sessions = self.authors_facts().filter_map(|fact| Some(fact.session.as_ref()?.as_str()));
        let mut names = self.author_roles().into_iter().map(Role::as_str).chain(self.author.as_deref()).chain(sessions);
        names.any(|author| author.eq_ignore_ascii_case(name.trim()))
    }

    /// Whether the caller's role or session is an author's.
    pub fn is_authored_by(&self, caller: &Caller) -> bool {
        caller.role.as_ref().is_some_and(|role| self.is_author(role.as_str()))
            || caller.session.as_ref().is_some_and(|session| self.is_authors_session(session))
    }

    /// The routing that first showed these changes, whose maker may have written them. A coordinator routes for others.
    fn routing_that_brought(&self, content: &Content) -> Option<&Fact> {
        let shows = |fact: &&Fact| shows(fact, content);
        let first = self.facts.iter().filter(|fact| matches!(fact.event, Event::Routed(_))).find(shows)?;
        let is_new = content.patch_id.is_some() && !self.authors_facts().filter(shows).any(|it| it.seq <= first.seq);
        (is_new && first.role != Some(Role::coordinator())).then_some(first)
    }

    /// Whether nobody has routed these changes, and no author has checked them.
    pub fn has_yet_to_show(&self, content: &Content) -> bool {
        let routings = self.facts.iter().filter(|fact| matches!(fact.event, Event::Routed(_)));
        content.patch_id.is_some() && !routings.chain(self.authors_facts()).any(|fact| shows(fact, content))
    }

    /// Whether the role or session `name` routed `content` before any author had checked or routed it.
    pub fn has_brought(&self, name: &str, content: Option<&Content>) -> bool {
        let Some(routing) = content.and_then(|content| self.routing_that_brought(content)) else { return false };
        let names = [routing.role.as_ref().map(Role::as_str), routing.session.as_ref().map(SessionId::as_str)];
        names.into_iter().flatten().any(|router| router.eq_ignore_ascii_case(name.trim()))
    }

    /// Whether the caller brought what `domain` is asked to review.
    pub fn has_brought_for(&self, caller: &Caller, domain: &Domain) -> bool {
        let content = self.rounds.get(domain).and_then(|round| round.content.as_ref());
        caller.names().any(|name| self.has_brought(name, content))
    }

    /// Whether a role or a session took it up last, and it has not been released since.
    pub fn is_an_agents(&self) -> bool {
        let by_an_agent = |fact: &Fact| fact.role.is_some() || fact.session.is_some();
        let tells = |fact: &Fact| match &fact.event {
            Event::Claimed(_) => Some(by_an_agent(fact)),
            Event::StatusChanged(change) if change.to_status.is(Status::TODO) => Some(false),
            Event::StatusChanged(change) if change.from_status.is(Status::TODO) && !change.finished => {
                Some(by_an_agent(fact) && !change.to_status.is(Status::BLOCKED))
            }
            _ => None,
        };
        self.facts.iter().rev().find_map(tells).unwrap_or(false)
    }

    /// Whether an agent that somebody runs by hand has taken it up in the trunk's checkout, and it has had no branch.
    pub fn is_taken_up_on_the_trunk(&self) -> bool {
        let has_branch = self.branch.is_some() || self.sighting().is_some_and(|seen| seen.branch.is_some());
        self.is_an_agents() && !has_branch && self.runs.is_empty()
    }

    /// The fact by which someone else ended the caller's claim. Without a session, a caller is known by its role.
    pub fn claim_lost_by(&self, caller: &Caller) -> Option<&Fact> {
        let is_callers = |fact: &Fact, role: Option<&Role>| match (&caller.session, &fact.session) {
            (Some(ours), Some(theirs)) => ours == theirs,
            (Some(_), None) => false,
            (None, _) => caller.role.is_some() && caller.role.as_ref() == role,
        };
        let claimed = |fact: &Fact| matches!(&fact.event, Event::Claimed(claim) if is_callers(fact, Some(&claim.role)));
        self.facts[self.facts.iter().rposition(claimed)? + 1..].iter().rfind(|fact| match &fact.event {
            Event::Claimed(_) => true,
            Event::StatusChanged(change) => {
                caller.session.is_some() && change.to_status.is(Status::TODO) && !is_callers(fact, None)
            }
            _ => false,
        })
    }
}
