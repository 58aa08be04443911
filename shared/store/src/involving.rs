//! Finds the subjects that can bring one party news.

use fairway_database::{encode, text};
use fairway_model::{Party, Result, Role, Status, Subject};

use crate::index::{ANYONE, decode_task};
use crate::load::nearby::{LISTED, Reach, nearby};
use crate::load::statements;
use crate::{Involving, Reader};

/// The news of a session that has ended is its role's.
fn left_to(role: &str) -> String {
    format!(
        "SELECT source FROM links l WHERE target > 'session:' AND target < 'session;' AND kind = 'involves' \
         AND (SELECT target FROM links WHERE source = l.target AND kind = 'played') = {role}"
    )
}

impl Reader {
    /// With none, it is someone in charge, whom all open work can bring news.
    pub(crate) fn subjects_involving(&mut self, wanted: &Involving) -> Result<Option<Vec<Subject>>> {
        let role = match (&wanted.role, &wanted.party) {
            (Some(role), _) | (None, Party::Role(role)) => Some(role.clone()),
            (None, party) => self.presence(party)?.and_then(|presence| presence.role().cloned()),
        };
        if matches!(wanted.party, Party::User(_)) || role == Some(Role::coordinator()) {
            return Ok(None);
        }
        let (config, own) = (self.config(), Subject::Party(wanted.party.clone()));
        let aliases = config.review_domain_aliases.iter().filter(|(_, reviewer)| Some(*reviewer) == role.as_ref());
        let roles = aliases.map(|(domain, _)| domain.as_role()).chain(role.clone());
        let names = roles.map(|role| Subject::Party(Party::Role(role)).to_string());
        let names: Vec<_> = names.chain([own.to_string(), ANYONE.into()]).collect();
        let heir = role.clone().map(|role| text(Subject::Party(Party::Role(role))));
        if self.connection.can_read_ahead() {
            let involved = statements::involving(&format!("= ANY (ARRAY({LISTED}))"));
            let seeds = format!("SELECT $2 UNION ALL {involved} UNION ALL {}", left_to("$3"));
            let values = [encode(&names).into(), text(&own), heir.clone().unwrap_or_else(|| text(&own))];
            let mut ahead = nearby(&seeds, &values, Reach::Everyone)?;
            ahead.ask_of(statements::involving, names.clone())?;
            heir.iter().try_for_each(|heir| ahead.ask(&left_to("$1"), std::slice::from_ref(heir)))?;
            self.connection.read_ahead(&ahead)?;
        }
        let mut subjects = vec![own];
        self.connection.each_of(statements::involving, names, &mut |row| row.parsed(0).map(|it| subjects.push(it)))?;
        let Some((role, heir)) = role.zip(heir) else { return Ok(Some(subjects)) };
        subjects.extend(self.subjects(&left_to("$1"), &[heir])?);
        if wanted.backlog {
            self.connection.each("SELECT task FROM subjects WHERE status = $1", &[text(Status::TODO)], &mut |row| {
                let task = decode_task(row.text(0)?)?;
                subjects.extend(config.hands_to(&task, &role).then(|| Subject::from(&task.id)));
                Ok(())
            })?;
        }
        Ok(Some(subjects))
    }
}
