//! Our own variables.

use std::str::FromStr;

use fairway_model::{Error, Result, text};

/// An empty variable is as good as none, because that is how scripts unset one.
pub fn variable(name: &str) -> Option<String> {
    text::given(std::env::var(name).ok())
}

pub fn parsed_variable<T: FromStr<Err = Error>>(name: &str) -> Result<Option<T>> {
    variable(name).map(|value| value.parse::<T>().map_err(|error| error.at(name))).transpose()
}

/// Whether this process runs in a desktop session. A Mac always has one.
pub fn has_a_screen() -> bool {
    cfg!(target_os = "macos") || ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(|name| variable(name).is_some())
}
