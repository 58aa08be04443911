//! A repo's settings start no program, and the repo is not written to.

use crate::Site;

#[test]
fn no_program_that_the_repo_names_is_run() {
    let site = Site::new();
    site.run(
        r#"git init -qb main lib; (cd lib; save l 1; save .gitattributes '* filter=inner')
        cd work; git -c protocol.file.allow=always submodule -q add ../lib lib; sed -i s/^a5$/five/ a
        save .gitattributes '* filter=x merge=x diff=x'
        cd ../repo; sed -i s/^a20$/twenty/ a; save .gitattributes '* filter=x merge=x diff=x'
        git merge -q --squash work; git commit -qm squash
        trap="touch $HOME/ran; false"
        for key in filter.x.clean filter.x.process merge.x.driver diff.x.textconv diff.external core.fsmonitor \
            core.pager gpg.program core.alternateRefsCommand; do git config $key "$trap"; done
        git config log.showSignature true; git -C ../work/lib config filter.inner.clean "$trap"
        printf '#!/bin/sh\n%s\n' "$trap" > .git/hooks/post-index-change; chmod +x .git/hooks/post-index-change
        cd ../work; echo more >> b; echo more >> lib/l"#,
    );
    let everything = "find repo/.git -type f -exec cksum {} + | sort";
    let (before, repo, top) = (site.run(everything), site.repo(), site.path("work"));
    let work = site.work(None, None).unwrap();
    assert!(matches!(work.standing, fairway_git::Standing::Landed { instead: None, .. }), "{work:?}");
    let files = fairway_git::uncommitted(&top, Some(&work.change.tip)).unwrap();
    assert_eq!(files.iter().map(|file| &file.path).collect::<Vec<_>>(), ["b", "lib/l"]);
    assert_eq!(repo.change_with(&top, &work.change, &files), Ok(None));
    assert!(repo.change_with(&top, &work.change, &files[..1]).unwrap().is_some());
    assert!(!site.path("ran").exists());
    assert_eq!(site.run(everything), before);
}

#[test]
fn a_file_that_a_filter_manages_is_clean_until_it_is_edited() {
    let site = Site::new();
    site.run("cd work; git config filter.up.clean 'tr a-z A-Z'; save .gitattributes 'f filter=up'; save f text");
    let dirty = || {
        let repo = site.repo();
        fairway_git::uncommitted(&site.path("work"), repo.resolve("work").unwrap().as_deref()).unwrap().len()
    };
    assert_eq!(dirty(), 0);
    site.run("echo more >> work/f");
    assert_eq!(dirty(), 1);
}
