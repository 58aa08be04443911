//! Who has worked on a task, and who no longer holds it.

use fairway_model::{Caller, Event, Fact, Role, SessionId, Status};

use super::Task;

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
