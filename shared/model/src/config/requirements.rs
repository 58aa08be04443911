//! What a check of the config is made of.

use crate::{Error, Result};

/// The dotted path of the offending key, and what is wrong with it.
pub(super) type Checked = Result<(), (String, Error)>;

pub(super) fn require(holds: bool, key: String, message: impl FnOnce() -> String, hint: &str) -> Checked {
    if holds { Ok(()) } else { Err((key, Error::refused(message()).hint(hint))) }
}

/// Never repeats the value: the usual mistake is to paste the secret itself here.
pub(super) fn variable_name(key: String, variable: Option<&str>) -> Checked {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_secret = |name: &str| {
        ["whsec_", "ghp_", "gho_", "ghs_", "github_pat_"].iter().any(|prefix| name.starts_with(prefix))
            || name.len() == 40 && name.chars().all(|c| c.is_ascii_hexdigit())
    };
    let holds = variable.is_none_or(|name| is_name(name) && !is_secret(name));
    let is_common = variable.is_some_and(|name| ["PATH", "HOME"].contains(&name));
    let message = || "every program needs this variable, and Fairway would keep it from them".into();
    require(!is_common, key.clone(), message, "use a variable of its own")?;
    let message = || "this must be the name of an environment variable, not its value".into();
    require(holds, key, message, "export the value, and write the variable's name here")
}
