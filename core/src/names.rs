//! Checked strings and numbers. Holding one is proof that its rule passed.

use crate::Fault;
use crate::shape::{Form, MAX_INTEGER, Shape, TextRule, Wire};

const UNBOUNDED: usize = usize::MAX;

macro_rules! checked_text {
    ($($(#[$doc:meta])* $name:ident: $min:literal..=$max:expr $(, $form:ident)?;)*) => {
        $(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub const RULE: &'static TextRule =
                &TextRule { min: $min, max: $max, form: checked_text!(@form $($form)?) };

            pub fn new(text: impl Into<String>) -> Result<Self, Fault> {
                let text = text.into();
                Self::RULE.check(&text)?;
                Ok(Self(text))
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl From<$name> for String {
            fn from(text: $name) -> Self {
                text.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(&self.0)
            }
        }

        impl std::str::FromStr for $name {
            type Err = Fault;

            fn from_str(text: &str) -> Result<Self, Fault> {
                Self::new(text)
            }
        }

        checked!($name, String, Shape::CheckedText(Self::RULE), text_schema(Self::RULE));
        )*

        pub(crate) const TEXTS: &[(&str, &Shape)] = &[$((stringify!($name), $name::SHAPE)),*];
    };
    (@form) => { None };
    (@form $form:ident) => { Some($form) };
}

macro_rules! checked_integer {
    ($($(#[$doc:meta])* $name:ident: $min:literal..=$max:expr;)*) => {
        $(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
        #[serde(transparent)]
        pub struct $name(u64);

        impl $name {
            pub fn new(number: u64) -> Result<Self, Fault> {
                let fits = i64::try_from(number).is_ok_and(|number| ($min..=$max).contains(&number));
                fits.then_some(Self(number)).ok_or_else(|| crate::fault::wrong_type(Self::SHAPE))
            }

            pub const fn get(self) -> u64 {
                self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = Fault;

            fn from_str(text: &str) -> Result<Self, Fault> {
                Self::new(text.parse().map_err(|_| crate::fault::wrong_type(Self::SHAPE))?)
            }
        }

        checked!(
            $name,
            u64,
            Shape::Integer { min: $min, max: $max },
            schemars::json_schema!({ "type": "integer", "minimum": $min, "maximum": $max })
        );
        )*

        pub(crate) const INTEGERS: &[(&str, &Shape)] = &[$((stringify!($name), $name::SHAPE)),*];
    };
}

macro_rules! checked {
    ($name:ident, $inner:ty, $shape:expr, $schema:expr) => {
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
                Self::new(<$inner>::deserialize(parser)?).map_err(serde::de::Error::custom)
            }
        }

        impl Wire for $name {
            const SHAPE: &'static Shape = &$shape;
        }

        #[cfg(not(target_arch = "wasm32"))]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $schema
            }
        }
    };
}

checked_text! {
    /// Any text but the empty string.
    NonEmpty: 1..=UNBOUNDED;
    /// A workspace's id. Safe as a file name and in a git ref.
    WorkspaceId: 1..=64, WORD;
    /// The id that a coding agent gives its conversation, or a prefix of one. Safe as a file name.
    AgentSessionId: 1..=200, WORD;
    /// A UUID, with or without dashes.
    Uuid: 0..=UNBOUNDED, UUID;
    Title: 1..=120, NOT_BLANK;
    Description: 0..=2000;
    /// A model's id or alias, passed to the agent as given.
    ModelId: 0..=200, ARGUMENT;
    /// The first prompt of a conversation.
    Prompt: 0..=10_000, NO_NUL;
    /// A message to an agent. A control character would reach its terminal as a key press.
    MessageText: 1..=100_000, MESSAGE;
    /// A typed answer to a question.
    AnswerText: 1..=10_000, ONE_LINE;
    /// A slash command or a model to switch to.
    ControlWord: 1..=200, ONE_WORD;
    Note: 0..=200;
    /// A short reference that is looked up, never used as a name.
    Reference: 0..=200;
    BranchName: 1..=240, BRANCH;
    /// Anything that git resolves to a commit, such as `HEAD`, `origin/main` or `v1.2~3`.
    GitRef: 1..=1024, ARGUMENT;
    /// A remote's name, a slash and a branch.
    RemoteRef: 3..=1024, REMOTE_REF;
    /// A ticket as `provider:id`.
    TicketKey: 3..=200, TICKET_KEY;
    /// A calendar day as `YYYY-MM-DD`.
    Day: 0..=UNBOUNDED, DAY;
}

checked_integer! {
    Positive: 1..=MAX_INTEGER;
    SessionLimit: 1..=200;
    FindingLimit: 1..=500;
    CommitLimit: 1..=1000;
}

impl GitRef {
    pub fn head() -> Self {
        Self("HEAD".into())
    }
}

const fn require(holds: bool, rule: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(rule) }
}

fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'))
}

fn no_leading_dash(text: &str) -> Result<(), &'static str> {
    require(!text.starts_with('-'), "must not start with \"-\"")
}

fn no_space_or_control(text: &str) -> Result<(), &'static str> {
    require(
        !text.chars().any(|c| c == ' ' || c.is_control()),
        "must not contain spaces or control characters",
    )
}

/// Whether `text` follows `layout`, in which `9` stands for a digit and `f` for a hex digit.
fn laid_out(text: &str, layout: &str) -> bool {
    text.len() == layout.len()
        && text.bytes().zip(layout.bytes()).all(|(byte, kind)| match kind {
            b'9' => byte.is_ascii_digit(),
            b'f' => byte.is_ascii_hexdigit(),
            _ => byte == kind,
        })
}

const WORD: Form = Form {
    pattern: "^[A-Za-z0-9_][A-Za-z0-9_-]*$",
    check: |text| {
        no_leading_dash(text)?;
        let plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        require(plain, "must contain only letters, digits, \"_\" and \"-\"")
    },
};

const UUID: Form = Form {
    pattern: "^([0-9A-Fa-f]{32}|[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12})$",
    check: |text| {
        let layouts = ["ffffffff-ffff-ffff-ffff-ffffffffffff", "ffffffffffffffffffffffffffffffff"];
        require(layouts.iter().any(|layout| laid_out(text, layout)), "must be a UUID")
    },
};

const NOT_BLANK: Form =
    Form { pattern: r"[^ \t\n\r]", check: |text| require(!is_blank(text), "must not be blank") };

const NO_NUL: Form = Form {
    pattern: r"^[^\x00]*$",
    check: |text| require(!text.contains('\0'), "must not contain a NUL character"),
};

const MESSAGE: Form = Form {
    pattern: r"^[ \t\n\r]*[^\x00-\x20\x7f-\x9f][^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]*$",
    check: |text| {
        require(!is_blank(text), "must not be blank")?;
        let typed = text.chars().all(|c| !c.is_control() || matches!(c, '\t' | '\n' | '\r'));
        require(typed, "must not contain control characters other than tabs and line breaks")
    },
};

const ONE_LINE: Form = Form {
    pattern: r"^ *[^\x00-\x20\x7f][^\x00-\x1f\x7f]*$",
    check: |text| {
        require(!is_blank(text), "must not be blank")?;
        require(
            !text.bytes().any(|byte| byte.is_ascii_control()),
            "must be one line, without control characters",
        )
    },
};

const ONE_WORD: Form = Form {
    pattern: r"^ */*[^\x00-\x20\x7f-\x9f/][^\x00-\x20\x7f-\x9f]* *$",
    check: |text| {
        let word = text.trim_matches(' ').trim_start_matches('/');
        require(!word.is_empty(), "must not be blank")?;
        no_space_or_control(word)
    },
};

const ARGUMENT: Form = Form {
    pattern: r"^([^\x00-\x20\x7f-\x9f-][^\x00-\x20\x7f-\x9f]*)?$",
    check: |text| no_leading_dash(text).and(no_space_or_control(text)),
};

const BRANCH: Form = Form {
    pattern: "^[A-Za-z0-9._/][A-Za-z0-9._/-]*$",
    check: |text| {
        no_leading_dash(text)?;
        let plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._/-".contains(&byte));
        require(plain, "must contain only letters, digits, \".\", \"_\", \"/\" and \"-\"")
    },
};

const REMOTE_REF: Form = Form {
    pattern: r"^[^\x00-\x20\x7f-\x9f/-][^\x00-\x20\x7f-\x9f/]*/[^\x00-\x20\x7f-\x9f]+$",
    check: |text| {
        no_leading_dash(text).and(no_space_or_control(text))?;
        require(has_two_sides(text, '/'), "must name a remote and a branch, such as origin/main")
    },
};

const TICKET_KEY: Form = Form {
    pattern: r"^[^:]+:[\s\S]+$",
    check: |text| require(has_two_sides(text, ':'), "must be a provider and an id, such as github:42"),
};

const DAY: Form = Form {
    pattern: r"^\d{4}-\d\d-\d\d$",
    check: |text| require(laid_out(text, "9999-99-99"), "must be a day such as 2026-01-31"),
};

fn has_two_sides(text: &str, separator: char) -> bool {
    text.split_once(separator).is_some_and(|(left, right)| !left.is_empty() && !right.is_empty())
}

#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn text_schema(rule: &TextRule) -> schemars::Schema {
    let mut schema = schemars::json_schema!({ "type": "string" });
    if rule.min > 0 {
        schema.insert("minLength".into(), rule.min.into());
    }
    if rule.max != UNBOUNDED {
        schema.insert("maxLength".into(), rule.max.into());
    }
    if let Some(form) = &rule.form {
        schema.insert("pattern".into(), form.pattern.into());
    }
    schema
}
