use std::path::PathBuf;

use fairway_tests::{Background, Sandbox, Signal, binary, repository, require};

/// A sandbox whose path has nothing of the checkout, and the prefix that the tarball was unpacked over.
fn installed() -> (Sandbox, PathBuf) {
    let mut sandbox = Sandbox::empty();
    let prefix = sandbox.root.with_file_name("prefix");
    sandbox.set("PACKAGE", repository().join("contrib/package")).set("BINARIES", binary("fairway").parent().unwrap());
    // Debug binaries are large, and slow to compress well.
    sandbox.set("GZIP", "-1");
    let unpack = r#"mkdir ../prefix; tar -xzf "$("$PACKAGE" "$BINARIES" ../dist)" --strip-components=1 -C ../prefix"#;
    sandbox.shell(unpack).ok();
    sandbox.set("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin", prefix.display()));
    (sandbox, prefix)
}

#[test]
fn the_tarball_works_outside_the_checkout() {
    let Some(_) = require("bash").and(require("git")) else { return };
    let (sandbox, prefix) = installed();
    sandbox.shell("git init -q -b main && git commit -q --allow-empty -m Start").ok();
    let page = sandbox.read(repository().join("docs/gates.md"));
    let first_task = page.split("```").find_map(|block| block.strip_prefix("sh\nfairway init")).unwrap();
    sandbox.shell(&format!("fairway init{first_task}")).ok().says("T-1 done");
    sandbox.shell("fairway setup claude; fairway doctor").ok().says("all three are version");
    let demo = Background::start(sandbox.program(prefix.join("bin/fairway")).arg("demo"));
    demo.line_with("starts: Store card tokens");
    demo.signal(Signal::INT);
    demo.finish().ok().says("http://127.0.0.1:");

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
