//! Finds the subjects that can bring one party news.

use fairway_database::text;
use fairway_model::{Party, Result, Role, Status, Subject};

use crate::index::{ANYONE, decode_task};
use crate::{Involving, Reader};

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
        let mut subjects = vec![own.clone()];
        self.connection.each_of(
            |among| format!("SELECT source FROM links WHERE kind = 'involves' AND target {among}"),
            names.chain([own.to_string(), ANYONE.into()]),
            &mut |row| row.parsed(0).map(|subject| subjects.push(subject)),
        )?;
        let Some(role) = role else { return Ok(Some(subjects)) };
        // The news of a session that has ended is its role's.
        let sql = "SELECT source FROM links l WHERE target > 'session:' AND target < 'session;' AND kind = 'involves' \
                   AND (SELECT target FROM links WHERE source = l.target AND kind = 'played') = $1";
        subjects.extend(self.subjects(sql, &[text(Subject::Party(Party::Role(role.clone())))])?);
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
