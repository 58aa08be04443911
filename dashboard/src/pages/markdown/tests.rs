use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Every start tag that may appear, but for links and numbered items.
const ALLOWED: &str = r#"p dir="auto"|p class="prose" dir="auto"|h3 dir="auto"|blockquote|pre|small|code|ul dir="auto"|ol dir="auto"|li|table|tr|th dir="auto"|td dir="auto"|em|strong|del|br|hr"#;

const PIECES: [&str; 52] = [
    "\n",
    "\n\n",
    "\r\n",
    " ",
    "    ",
    "\t",
    "> ",
    "- ",
    "7. ",
    "- [x] ",
    "# ",
    "*",
    "**",
    "_",
    "~~",
    "`",
    "```\n",
    "[",
    "]",
    "](",
    ")",
    "![",
    "[a]",
    "[a]: ",
    "<",
    ">",
    "\"",
    "'",
    "\\",
    "|",
    "|-|-|\n",
    "---",
    "&",
    "&#x202e;",
    "&lt;",
    "&quot;",
    "word",
    "שלום",
    "\u{202e}",
    "\0",
    "https://example.com/",
    "me@example.com",
    "mailto:",
    "javascript:go()",
    "JaVa&#9;Script:",
    "data:text/html,",
    "//example.com",
    "<script>",
    "</div>",
    "<img src=x onerror=go()>",
    "<!--",
    " onclick=\"go()\"",
];

/// These begin or end the places that Markdown does not show.
const HIDING: [&str; 8] =
    ["\n\n[", "]: ", "\n```", "\n\n|a|\n|-|\n|", "[a](b \"", "\")", "[a](https://a.example/", "\n1. a\n2"];

const NAMES: [&str; 10] = [
    "src/__init__.py",
    "__init__",
    "src/*/a*b",
    "**/tests/**",
    "*.rs,*.md",
    r"C:\tmp\*.log",
    r"\\host\share\",
    r"^\d+\.\d+$",
    "HEAD~2..HEAD~1",
    "2*3*4",
];

fn is_allowed(tag: &str) -> bool {
    let between = |before: &str, after: &str| tag.strip_prefix(before)?.strip_suffix(after);
    let is_safe = |url: &str| {
        ["http://", "https://", "mailto:"].iter().any(|scheme| url.starts_with(scheme)) && !url.contains('"')
    };
    ALLOWED.split('|').any(|allowed| allowed == tag)
        || between(r#"li value=""#, "\"").is_some_and(|first| first.parse::<u64>().is_ok())
        || between(r#"a href=""#, r#"" rel="nofollow noreferrer""#).is_some_and(is_safe)
}

/// Only listed tags, each closed in its turn, to a bounded depth and size.
#[track_caller]
fn assert_safe(source: &str) {
    let (Markdown(html), mut open) = (Markdown::new(source), Vec::new());
    assert!(html.len() <= MOST_GROWTH * source.len().max(1) * 2 + 1024);
    assert!(!html.contains(['\u{202e}', '\0']), "{html}");
    for piece in html.split('<').skip(1) {
        let (tag, after) = piece.split_once('>').unwrap();
        assert!(!after.contains('>'), "{html}");
        match tag.strip_prefix('/') {
            Some(name) => assert_eq!(open.pop(), Some(name), "{html}"),
            None => {
                let name = tag.split(' ').next().unwrap();
                assert!(is_allowed(tag) && !(name == "a" && open.contains(&"a")), "<{tag}> in {html}");
                open.extend((!["br", "hr"].contains(&name)).then_some(name));
                assert!(open.len() <= DEEPEST);
            }
        }
    }
    assert_eq!(open, [""; 0], "{html}");
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_input_yields_a_tag_or_an_attribute_outside_the_list(
        pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..40),
        stray in any::<char>(),
    ) {
        assert_safe(&pieces.concat());
        assert_safe(&pieces.join(&stray.to_string()));
    }

    #[test]
    fn no_word_path_or_name_is_lost_whatever_surrounds_it(
        parts in prop::collection::vec(
            (prop::collection::vec(prop::sample::select([&PIECES[..], &HIDING[..]].concat()), 0..4), prop::option::weighted(0.3, prop::sample::select(&NAMES[..]))),
            1..8,
        ),
    ) {
        let (mut source, mut expected) = (String::new(), Vec::new());
        for (number, (marks, name)) in parts.into_iter().enumerate() {
            let word = name.map_or(format!("w{number}x"), |name| format!(" {name} "));
            source += &(marks.concat() + &word);
            expected.push(word.trim().to_owned());
        }
        let html = Markdown::new(&source).0;
        for word in expected {
            prop_assert!(html.matches(&word).count() >= source.matches(&format!(" {word} ")).count().max(1), "{word} of {source:?} is not in {html}");
        }
    }
}

#[test]
fn text_that_nests_or_multiplies_stays_bounded_and_keeps_its_words() {
    let wide_table = format!("{0}|\n{1}|\n{2}", "|a".repeat(200), "|-".repeat(200), "|b\n".repeat(200));
    let references = format!("[a]: https://example.com/{}\n\n{}", "x".repeat(2000), "[a] ".repeat(2000));
    for start in
        ["> ".repeat(3000), "- ".repeat(3000), "*a **a ".repeat(1000), wide_table, references, "x ".repeat(40_000)]
    {
        let source = format!("{start}\n\nlast");
        assert_safe(&source);
        assert!(Markdown::new(&source).0.contains("last"));
    }
}

fn html(source: &str) -> String {
    Markdown::new(source).0.replace(r#" dir="auto""#, "").replace(r#" rel="nofollow noreferrer""#, "")
}

#[test]
fn text_that_markdown_would_cut_is_shown_as_typed() {
    for source in ["[lag]: under-1s", "- [security]: required\n- [x]: idempotent", "|a|b|\n|-|-|\n|`a || b`|✓|"] {
        assert_eq!(html(source), format!(r#"<p class="prose">{source}</p>"#));
    }
    assert_eq!(
        html("[blocked]: https://a.example/9"),
        r#"<p class="prose">[blocked]: <a href="https://a.example/9">https://a.example/9</a></p>"#
    );
}

#[test]
fn paths_titles_and_numbers_are_kept_and_the_rest_is_still_formatted() {
    for name in NAMES {
        assert_eq!(
            html(&format!("**See** {name} (_now_).")),
            format!("<p><strong>See</strong> {name} (<em>now</em>).</p>")
        );
    }
    assert_eq!(
        html("***a***, ~~b~~ **c**'s"),
        "<p><em><strong>a</strong></em>, <del>b</del> <strong>c</strong>&#39;s</p>"
    );
    assert_eq!(html("make \\\nall &amp;"), r"<p>make \<br>all &#38;amp;</p>");
    assert_eq!(html("[*a*](https://a.example/ 'why')"), r#"<p><a href="https://a.example/"><em>a</em></a> (why)</p>"#);
    assert_eq!(html("3. a\n7. b"), r#"<ol><li value="3">a</li><li value="7">b</li></ol>"#);
    assert_eq!(html("|`a\\|b` \\| c|\n|-|"), "<table><tr><th><code>a|b</code> | c</th></tr></table>");
}

#[test]
fn what_agents_write_reads_as_they_meant_it() {
    assert_eq!(html("\u{feff}Use `a < b`\r\n**now**"), "<p>Use <code>a &#60; b</code><br><strong>now</strong></p>");
    assert_eq!(html("Return Vec<String>"), "<p>Return Vec&#60;String&#62;</p>");
    assert_eq!(html("<std::fmt::Display>"), "<p>&#60;std::fmt::Display&#62;</p>");
    assert_eq!(
        html("See https://a.example/x_y_z."),
        r#"<p>See <a href="https://a.example/x_y_z">https://a.example/x_y_z</a>.</p>"#
    );
    assert_eq!(html("[the limiter](src/limit.rs)"), "<p>the limiter (src/limit.rs)</p>");
    assert_eq!(html("![plot](https://a.example/p)"), r#"<p><a href="https://a.example/p">image: plot</a></p>"#);
    assert_eq!(html("```sh\ncurl https://a.example\n```"), "<pre><small>sh\n</small>curl https://a.example\n</pre>");
    assert_eq!(html("- [x] one\n- [ ] two"), "<ul><li>☑ one</li><li>☐ two</li></ul>");
    assert_eq!(html("|a|\n|-|\n|b|"), "<table><tr><th>a</th></tr><tr><td>b</td></tr></table>");
}
