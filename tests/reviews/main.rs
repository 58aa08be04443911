//! Tasks and their reviews, from import to done.

mod agenda;
mod backlog;
mod closing;
mod commits;

mod planning;
mod profiles;
mod rounds;
mod routing;
mod rows;
mod tasks;
mod terminal;

/// `product` and `compliance` are the domains that nobody can be asked for.
const CONFIG: &str = r#"
[coordinator]
notification_ack_timeout = "30m"
[[roles]]
name = "backend"
[[roles]]
name = "ops"
[[roles]]
name = "security"
"#;
