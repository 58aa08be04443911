//! A file of `NAME=value` lines, quoted as in a shell. Nothing is expanded, so a `$` in a password stays.

use std::collections::BTreeMap;
use std::path::Path;

use fairway_model::{Error, Result};

/// No error quotes a line. An empty value is as good as none.
pub(super) fn parse(source: &str, file: &Path) -> Result<BTreeMap<String, String>> {
    let mut variables = BTreeMap::new();
    for (line, number) in source.lines().map(str::trim).zip(1..) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (name, value) = assignment(line).ok_or_else(|| {
            Error::refused("this line sets no variable")
                .at(format_args!("{}:{number}", file.display()))
                .hint("write NAME=value, with quotes around a value that has spaces or quotes in it")
        })?;
        variables.insert(name.to_owned(), value);
    }
    variables.retain(|_, value| !value.is_empty());
    Ok(variables)
}

fn assignment(line: &str) -> Option<(&str, String)> {
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let name = name.trim();
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    // At the start of a word, `#` would begin a comment. Right after the `=` it is part of the value.
    let mut words = shlex::split(&if value.starts_with('#') { format!("''{value}") } else { value.into() })?;
    (is_name && words.len() <= 1 && !value.contains('\0')).then(|| (name, words.pop().unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_taken_as_typed_and_a_mistake_names_only_its_line() {
        let source = "# note\r\n\r\nexport A=p$w0rd&x=1#y\r\n B = 'two words' # why\r\nC=#1\r\nEMPTY=\r\n";
        let expected = [("A", "p$w0rd&x=1#y"), ("B", "two words"), ("C", "#1")];
        let expected = expected.map(|(name, value)| (name.to_owned(), value.to_owned()));
        assert_eq!(parse(source, Path::new("shop.env")), Ok(expected.into()));
        for line in ["hunter2", "A=hunter2 more", "A='hunter2", "=hunter2"] {
            let error = parse(&format!("B=1\n{line}"), Path::new("shop.env")).unwrap_err();
            assert_eq!(error.message, "shop.env:2: this line sets no variable");
        }
    }
}
