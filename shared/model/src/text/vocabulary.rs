//! Closed sets of words, spelled one way on output and forgivingly on input.

use crate::{Error, Result, text};

/// Finds `typed` among `words`, ignoring letter case and taking `-` for `_`.
pub fn pick<T: Clone>(what: &str, typed: &str, words: &[(&str, T)]) -> Result<T> {
    let fold = |byte: u8| if byte == b'-' || byte == b' ' { b'_' } else { byte.to_ascii_lowercase() };
    let same = |word: &str| word.bytes().map(fold).eq(typed.trim().bytes().map(fold));
    words.iter().find(|(word, _)| same(word)).map(|(_, value)| value.clone()).ok_or_else(|| {
        let all = format!("use one of: {}", text::listed(words.iter().map(|(word, _)| word)));
        let hint = match text::nearest(typed, words.iter().map(|(word, _)| *word)).first() {
            Some(close) => format!("did you mean {close}? Otherwise {all}"),
            None => all,
        };
        Error::usage(format!("unknown {what} \"{}\"", text::excerpt(typed, 60))).hint(hint)
    })
}

/// Declares an enum whose values are words. Spellings after `|` are accepted and never printed.
#[macro_export]
macro_rules! vocabulary {
    ($(#[$meta:meta])* pub enum $name:ident($what:literal) {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal $(| $alias:literal)*,)+
    }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($(#[$variant_meta])* $variant,)+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(typed: &str) -> $crate::Result<Self> {
                let aliases: &[(&str, Self)] = &[$($(($alias, Self::$variant),)*)+];
                $crate::text::pick($what, typed, &[$(($word, Self::$variant)),+])
                    .or_else(|error| $crate::text::pick($what, typed, aliases).map_err(|_| error))
            }
        }

        impl ::schemars::JsonSchema for $name {
            fn schema_name() -> ::std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            // Otherwise two enums of one name would share the first one's words.
            fn schema_id() -> ::std::borrow::Cow<'static, str> {
                concat!(module_path!(), "::", stringify!($name)).into()
            }

            fn json_schema(_: &mut ::schemars::SchemaGenerator) -> ::schemars::Schema {
                ::schemars::json_schema!({ "type": "string", "enum": [$($word),+] })
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        $crate::serde_as_text!($name, as_str);
    };
}

/// Serialises a type through its `FromStr`, and its `Display` or a method that has the text at hand.
#[macro_export]
macro_rules! serde_as_text {
    ($name:ident) => {
        $crate::serde_as_text!($name, |value, serializer| serializer.collect_str(value));
    };
    ($name:ident, $text:ident) => {
        $crate::serde_as_text!($name, |value, serializer| serializer.serialize_str(value.$text()));
    };
    ($name:ident, |$value:ident, $serializer:ident| $serialize:expr) => {
        impl ::serde::Serialize for $name {
            fn serialize<S: ::serde::Serializer>(&self, $serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                let $value = self;
                $serialize
            }
        }

        impl<'de> ::serde::Deserialize<'de> for $name {
            fn deserialize<D: ::serde::Deserializer<'de>>(deserializer: D) -> ::std::result::Result<Self, D::Error> {
                $crate::text::lenient::parsed(deserializer)
            }
        }
    };
}

/// Describes a type that serialises as free-form text.
#[macro_export]
macro_rules! schema_as_text {
    ($name:ident $(, $key:literal: $value:literal)*) => {
        impl ::schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> ::std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut ::schemars::SchemaGenerator) -> ::schemars::Schema {
                ::schemars::json_schema!({ "type": "string" $(, $key: $value)* })
            }
        }
    };
}
