use std::path::PathBuf;

use fairway_tests::{Sandbox, binary, repository, require};

/// A sandbox whose path has nothing of the checkout, and the prefix that the tarball was unpacked over.
fn installed() -> (Sandbox, PathBuf) {
    let mut sandbox = Sandbox::empty();
    let prefix = sandbox.root.with_file_name("prefix");
    sandbox.set("PACKAGE", repository().join("contrib/package")).set("BINARIES", binary("fairway").parent().unwrap());
    let unpack = r#"mkdir ../prefix; tar -xzf "$("$PACKAGE" "$BINARIES" ../dist)" --strip-components=1 -C ../prefix"#;
    sandbox.shell(unpack).ok();
    sandbox.set("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin", prefix.display()));
    (sandbox, prefix)
}

#[test]
fn the_tarball_works_outside_the_checkout() {
    let Some(_) = require("bash") else { return };
    let (sandbox, prefix) = installed();
    sandbox.shell("fairway init; fairway setup claude; fairway doctor").ok().says("all three are version");

    // The last two are another binary's flags.
    for (typed, offered) in
        [("cla", "claim"), ("setup --re", "--remove"), ("watch --se", "--send"), ("dashboard --li", "--listen")]
    {
        let (last, count) = (typed.rsplit(' ').next().unwrap(), typed.split(' ').count());
        let complete =
            format!("COMP_WORDS=(fairway {typed}); COMP_CWORD={count}; _fairway fairway {last}; echo $COMPREPLY");
        let script = format!("bash -c '. ../prefix/share/bash-completion/completions/fairway; {complete}'");
        assert_eq!(sandbox.shell(&script).ok().stdout.trim(), offered);
    }
    for (file, words) in [
        ("zsh/site-functions/_fairway", "#compdef fairway"),
        ("fish/vendor_completions.d/fairway.fish", "merge-ready"),
        ("man/man1/fairway.1", "fairway\\-claim(1)"),
        ("man/man1/fairway-wait-block.1", "timeout"),
        ("man/man1/fairway-watcher-run.1", "send"),
        ("man/man1/fairway-dashboard.1", "listen"),
    ] {
        assert!(sandbox.read(prefix.join("share").join(file)).contains(words), "{file}");
    }
}

#[test]
fn the_references_are_up_to_date() {
    let sandbox = Sandbox::empty();
    sandbox.ok("generate reference .");
    for page in ["cli.md", "config.md", "json.md"] {
        let (fresh, kept) = (sandbox.read(page), sandbox.read(repository().join("docs/reference").join(page)));
        let difference = fresh.lines().zip(kept.lines()).find(|(fresh, kept)| fresh != kept);
        assert!(fresh == kept, "docs/reference/{page} is out of date: run `make docs`\n{difference:#?}");
    }
}
