//! macOS's sandbox, set to allow the writes that bubblewrap allows on Linux.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub(super) const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// The paths must have no link in them. They travel as parameters, so none is read as a rule.
pub(super) fn arguments(writable: &[PathBuf], protected: &[PathBuf], hidden: &[PathBuf]) -> Vec<OsString> {
    // Renaming a folder would carry what is protected in it out of its rule.
    let above: BTreeSet<&Path> = protected.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    // The last rule that matches decides.
    let rules = (writable.iter().map(|path| ("allow file-write* (subpath", &**path)))
        .chain(protected.iter().map(|path| ("deny file-write* (subpath", &**path)))
        .chain(hidden.iter().map(|path| ("deny file-read* file-write* (subpath", &**path)))
        .chain(above.into_iter().map(|path| ("deny file-write-unlink (literal", path)));
    let mut profile =
        String::from(r#"(version 1)(allow default)(deny file-write*)(allow file-write* (subpath "/dev"))"#);
    let mut arguments = Vec::new();
    for (number, (rule, path)) in rules.enumerate() {
        profile += &format!(r#"({rule} (param "P{number}")))"#);
        let mut parameter = OsString::from(format!("P{number}="));
        parameter.push(path);
        arguments.extend(["-D".into(), parameter]);
    }
    arguments.extend(["-p".into(), profile.into()]);
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_never_part_of_the_profile_and_protection_comes_last() {
        let arguments = arguments(&["/a\")".into()], &["/a\")/config".into()], &[]);
        let parameters: Vec<_> = arguments.iter().skip(1).step_by(2).map(|word| word.to_str().unwrap()).collect();
        let (profile, paths) = parameters.split_last().unwrap();
        assert_eq!(paths, ["P0=/a\")", "P1=/a\")/config", "P2=/", "P3=/a\")"]);
        let rules = r#"(allow file-write* (subpath (param "P0")))(deny file-write* (subpath (param "P1")))"#;
        assert!(profile.contains(rules) && !profile.contains("/a"), "{profile}");
    }

    #[test]
    #[cfg(target_os = "macos")]
    fn only_what_is_writable_and_not_protected_can_be_changed() {
        let scratch = tempfile::tempdir().unwrap();
        let work = scratch.path().canonicalize().unwrap().join("work");
        std::fs::create_dir_all(work.join("git")).unwrap();
        let arguments = arguments(std::slice::from_ref(&work), &[work.join("git/config")], &[]);
        let is_allowed = |script: &str| {
            let mut sandbox = std::process::Command::new(PROGRAM);
            sandbox
                .args(&arguments)
                .args(["/bin/sh", "-c", script])
                .current_dir(&work)
                .output()
                .unwrap()
                .status
                .success()
        };
        let scripts = ["touch git/index > /dev/null", "touch ../outside", "touch git/config", "mv git moved"];
        assert_eq!(scripts.map(is_allowed), [true, false, false, false]);
    }
}
