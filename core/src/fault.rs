//! The wording of a broken rule, shared by the daemon, the BFF and browser forms.

use std::borrow::Cow;
use std::fmt;

use crate::shape::{MAX_INTEGER, Shape};
use crate::{Refusal, RefusalCode};

/// A broken rule and where it broke, such as `branch_plan.name: must not start with "-"`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    path: String,
    rule: Cow<'static, str>,
}

impl Fault {
    pub fn new(rule: impl Into<Cow<'static, str>>) -> Self {
        Self { path: String::new(), rule: rule.into() }
    }

    pub fn not_one_of<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        Self::new(format!("must be one of {}", words.collect::<Vec<_>>().join(", ")))
    }

    /// The same fault, seen from the object that holds it under `key`.
    #[must_use]
    pub fn under(mut self, key: &str) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        self.path = format!("{key}{dot}{}", self.path);
        self
    }

    #[must_use]
    pub fn at(self, index: usize) -> Self {
        self.under(&format!("[{index}]"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => formatter.write_str(&self.rule),
            path => write!(formatter, "{path}: {}", self.rule),
        }
    }
}

impl std::error::Error for Fault {}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        let fault = if fault.path.is_empty() { fault.under("body") } else { fault };
        Self::new(RefusalCode::InvalidRequest, fault.to_string())
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::new(format!("is not valid JSON: {error}"))
    }
}

pub(crate) fn wrong_type(shape: &Shape) -> Fault {
    Fault::new(match shape {
        Shape::Nothing => "must be absent",
        Shape::Bool => "must be true or false",
        Shape::Integer { min, max: MAX_INTEGER } if *min == -MAX_INTEGER => "must be a whole number",
        Shape::Integer { min, max: MAX_INTEGER } => {
            return Fault::new(format!("must be a whole number, {min} or more"));
        }
        Shape::Integer { min, max } => {
            return Fault::new(format!("must be a whole number from {min} to {max}"));
        }
        Shape::Number => "must be a number",
        Shape::Text | Shape::CheckedText(_) => "must be a string",
        Shape::Word { words, .. } => return Fault::not_one_of(words.iter().copied()),
        Shape::Nullable(inner) => return wrong_type(inner),
        Shape::List(_) => "must be an array",
        Shape::Map(_) | Shape::AnyObject | Shape::Object(_) | Shape::Tagged { .. } | Shape::Either { .. } => {
            "must be an object"
        }
    })
}
