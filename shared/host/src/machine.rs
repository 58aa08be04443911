//! Which machine this is.

use std::path::Path;

use fairway_model::text;

use crate::state_folder;

/// A digest, because the id itself is not to be shown.
pub(crate) fn machine_id() -> Option<String> {
    let id = text::given(machine_uid::get().ok())?;
    Some(text::digest(format!("fairway {}", id.trim()))[..16].into())
}

/// The name that this machine had when Fairway first ran on it. A laptop's own name changes with the network.
///
/// Facts tie a pid, a thread or a pane to this name. Clones and containers of one image can share an id and a home,
/// so a machine that is given another name in `/etc/hostname` counts as another.
pub(crate) fn host_name() -> String {
    let current = whoami::hostname().unwrap_or_else(|_| "localhost".into());
    let Some((id, folder)) = machine_id().zip(state_folder("hosts").ok()) else { return current };
    let given = std::fs::read_to_string("/etc/hostname").unwrap_or_default();
    first_name(&folder, &text::digest(id + given.trim())[..16], current)
}

fn first_name(folder: &Path, machine: &str, current: String) -> String {
    let path = folder.join(machine);
    if let Some(first) = text::given(std::fs::read_to_string(&path).ok()) {
        return first.trim().into();
    }
    // That is what any machine is called until the network names it.
    if !current.starts_with("localhost") {
        // In a sandbox this fails, and a later command keeps the name.
        let _ = crate::replace_note(&path, format!("{current}\n"));
    }
    current
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_machine_that_shares_a_home_keeps_its_first_real_name() {
        let home = tempfile::tempdir().unwrap();
        let seen = [("a", "localhost"), ("a", "kim.local"), ("a", "dhcp-7"), ("b", "ada.local"), ("a", "localhost")];
        let names = seen.map(|(machine, current)| first_name(home.path(), machine, current.into()));
        assert_eq!(names, ["localhost", "kim.local", "kim.local", "ada.local", "kim.local"]);
    }
}
