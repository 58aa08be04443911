//! Histories that the random ones do not reach.

use fairway_git::{Checkout, Error, Repo, Standing};

use crate::Site;

const DELETE: &str = "git worktree remove ../work; git branch -qD work";

/// Runs `before` in the worktree, takes that as approved, and runs `after` in the main checkout.
fn outcome(before: &str, after: &str) -> &'static str {
    let site = Site::new();
    let start = site.run("git -C repo rev-parse main");
    site.run(&format!("cd work; {before}"));
    let approved = site.work(None, Some(&start)).unwrap().change;
    site.run(&format!("cd repo; {after}"));
    let work = site.work(Some(&approved), Some(&start)).unwrap();
    let is_approved = |change| site.repo().same(&approved, change).unwrap();
    match &work.standing {
        Standing::Landed { instead, .. } if is_approved(instead.as_ref().unwrap_or(&work.change)) => "landed",
        Standing::Landed { .. } => "other content landed",
        Standing::Unmerged if is_approved(&work.change) => "approved",
        Standing::Unmerged => "changed",
        Standing::NoChanges => "nothing",
        Standing::Lost => "lost",
        Standing::Reverted => "reverted",
    }
}

#[test]
fn a_rebase_keeps_the_content_unless_a_file_was_edited_too() {
    let site = Site::new();
    let change = || site.work(None, None).unwrap().change;
    site.run("cd work; git mv a moved; sed -i s/^b5$/five/ b; git commit -qam work");
    let before = change();
    site.run("cd repo; sed -i s/^a20$/twenty/ a; git commit -qam trunk; cd ../work; git rebase -q main");
    assert_eq!(site.repo().same(&before, &change()), Ok(true));
    site.run("cd work; sed -i s/^b6$/six/ b; git commit -qam more");
    assert_eq!(site.repo().same(&before, &change()), Ok(false));
}

#[test]
fn an_approval_survives_what_git_can_replay_and_nothing_else() {
    let edit = "sed -i s/^a5$/five/ a; git commit -qam five";
    for (before, after, expected) in [
        (edit, "git mv a c; git commit -qm rename; git -C ../work rebase -q main", "approved"),
        (edit, "sed -i s/^a7$/seven/ a; git commit -qam near; git -C ../work rebase -q main", "approved"),
        ("save f 1; save f 2", "save g 1; git cherry-pick work~1; git -C ../work rebase -q main", "approved"),
        (edit, "cd ../work; chmod +x a; git commit -qam mode", "changed"),
        (edit, "sed -i s/^a5$/V/ a; git commit -qam clash; git -C ../work rebase -q -X theirs main", "changed"),
        (
            edit,
            "cd ../work; git update-index --add --cacheinfo 160000,$(git rev-parse @),lib; git commit -qm l",
            "changed",
        ),
        (edit, "git replace work main; cd ../work; git replace -d work; save f 1; git replace @ @~", "changed"),
    ] {
        assert_eq!(outcome(before, after), expected, "{after}");
    }
}

#[test]
fn what_reached_the_trunk_is_told_from_what_was_approved() {
    let two = "sed -i s/^a5$/five/ a; git commit -qam five; save f 1";
    let squash = "git merge -q --squash work; git commit -qm squash";
    for (after, expected) in [
        ("git merge -q -s ours -m m work".into(), "other content landed"),
        ("git merge -q --no-ff --no-commit work; save g 1".into(), "other content landed"),
        ("git merge -q --no-ff -m m work; git revert -m 1 HEAD".into(), "reverted"),
        ("git merge -q --no-ff -m m work; git revert -m 1 HEAD; git revert HEAD".into(), "landed"),
        (format!("{squash}; git revert HEAD"), "reverted"),
        (format!("{squash}; save f 2; {DELETE}"), "landed"),
        (format!("git mv a c; git commit -qm rename; {squash}; save g 1"), "landed"),
        ("save g 1; git cherry-pick work~1; save g 2; git cherry-pick work".into(), "landed"),
        ("save g 1; git cherry-pick work~1".into(), "approved"),
        ("git switch -qc side; save g 1; git switch -q main; save h 1; git merge -q -m m side work".into(), "landed"),
        ("git merge -q work; save g 1; git -C ../work merge -q main".into(), "landed"),
        ("git merge -q work; git reset -q --hard HEAD~2".into(), "approved"),
        (format!("(cd ../work; save g 1); git merge -q $(git rev-parse work); {DELETE}"), "other content landed"),
        ("git -C ../work reset -q --hard main".into(), "lost"),
        (DELETE.into(), "lost"),
    ] {
        assert_eq!(outcome(two, &after), expected, "{after}");
    }
}

#[test]
fn a_branch_that_only_follows_the_trunk_has_no_changes() {
    for follow in ["true", "git merge -q main", "git rebase -q main", "git reset -q --hard main"] {
        assert_eq!(outcome("true", &format!("save g 1; cd ../work; {follow}")), "nothing", "{follow}");
    }
}

#[test]
fn work_that_nobody_saw_before_it_merged_still_has_its_paths() {
    let squash = "git merge -q --squash work; git commit -qm squash; git -C ../work reset -q --hard main";
    for merge in
        ["git merge -q work", "git merge -q --no-ff -m m work", &format!("git merge -q work; {DELETE}"), squash]
    {
        let site = Site::new();
        let start = site.run("git -C repo rev-parse main");
        site.run(&format!("cd repo; save g 1; cd ../work; git merge -q main; save e 1; save f 1; cd ../repo; {merge}"));
        let work = site.work(None, Some(&start)).unwrap();
        assert!(matches!(work.standing, Standing::Landed { instead: None, .. }), "{merge}: {work:?}");
        assert_eq!(site.repo().diff(&work.change).unwrap().paths, ["e", "f"], "{merge}");
    }
}

#[test]
fn the_trunk_is_the_remotes_default_and_a_shallow_clone_cannot_tell() {
    let site = Site::new();
    site.run(
        "cd work; save f 1; cd ../repo; save g 1; git switch -qc stable; save g 2; cd ..
        git clone -q --depth 1 --no-single-branch \"file://$PWD/repo\" clone; git -C clone branch -q main origin/main",
    );
    let repo = Repo::open(Checkout::around(&site.path("clone")).unwrap(), None).unwrap();
    assert_eq!(repo.trunk_name(), Some("stable"));
    assert_eq!(repo.change_of(&repo.tip_of("work").unwrap().unwrap()), Err(Error::Shallow));
}

#[test]
fn files_on_disk_have_the_fingerprint_of_the_commit_that_is_made_of_them() {
    for format in ["sha1", "sha256"] {
        let site = Site::new();
        site.run(&format!(
            "rm -rf repo work; git init -qb main --object-format={format} repo; cd repo; save a 1; save b 1
            git config core.autocrlf true; git config core.splitIndex true; git config status.showUntrackedFiles no
            git switch -qc work; save c 1; echo 2 > a; rm b; mkdir b; printf 'x\\r\\n' > 'b/new é'; ln -s a link
            echo ignored > .git/info/exclude; touch ignored"
        ));
        let (repo, top) = (site.repo(), site.path("repo"));
        let head = repo.change_of(&repo.resolve("HEAD").unwrap().unwrap()).unwrap();
        let files = fairway_git::uncommitted(&top, Some(&head.tip)).unwrap();
        let on_disk = repo.diff(&repo.change_with(&top, &head, &files).unwrap().unwrap()).unwrap();
        site.run("cd repo; git add -A; git commit -qm all");
        let committed = site.repo().diff(&site.work(None, None).unwrap().change).unwrap();
        assert_eq!((&on_disk.paths, &on_disk.fingerprint), (&committed.paths, &committed.fingerprint));
    }
}

#[test]
fn the_stamp_of_the_refs_changes_when_one_moves() {
    let site = Site::new();
    let stamp = || Checkout::around(&site.path("work")).unwrap().refs_stamp();
    let first = stamp();
    site.run("cd work; echo x > f; git add f; git status");
    assert_eq!(stamp(), first);
    site.run("cd work; git commit -qm f");
    assert_ne!(stamp(), first);
}
