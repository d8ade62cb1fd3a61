//! What a log says was spent and done. The usage index stores these types as they are, so a
//! change to their fields needs a new format version there.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub list: Vec<Fact>,
    /// Models, tools, programs and paths. Facts refer to them by position.
    pub names: Vec<Box<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    /// The same in every log that repeats this fact.
    pub key: u64,
    /// When it ended, in epoch milliseconds.
    pub at: i64,
    /// How long the agent worked on it.
    pub ms: Option<u32>,
    /// The log itself shows that this came from the session it was forked from.
    pub is_copy: bool,
    pub what: What,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum What {
    Prompt,
    /// One request to a model.
    Request {
        model: u32,
        tokens: Tokens,
        is_fast: bool,
    },
    Tool(ToolUse),
    /// A file that was really changed.
    Edit {
        path: u32,
    },
}

/// Disjoint classes, except where a field says otherwise.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u32,
    pub cache_read: u32,
    pub cache_write: u32,
    /// Part of `cache_write`.
    pub cache_write_1h: u32,
    pub output: u32,
    /// Part of `output`.
    pub reasoning: u32,
    pub reports_reasoning: bool,
}

impl Tokens {
    pub fn all_input(&self) -> u64 {
        u64::from(self.input) + u64::from(self.cache_read) + u64::from(self.cache_write)
    }

    pub fn total(&self) -> u64 {
        self.all_input() + u64::from(self.output)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ToolUse {
    pub name: u32,
    /// A hash of the command or path.
    pub target: u32,
    /// Unknown until the result is in.
    pub failed: Option<bool>,
    pub is_shell: bool,
    /// The leading program of a shell command.
    pub program: Option<u32>,
    pub in_background: bool,
}

impl Facts {
    pub fn name(&self, index: u32) -> &str {
        self.names.get(index as usize).map_or("", |name| name)
    }
}

/// Finds a name's position in [`Facts::names`], adding it if it is new.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct NameIndex(HashMap<Box<str>, u32>);

impl NameIndex {
    pub fn of(&mut self, name: &str, facts: &mut Facts) -> u32 {
        if let Some(&index) = self.0.get(name) {
            return index;
        }
        let index = facts.names.len() as u32;
        facts.names.push(name.into());
        self.0.insert(name.into(), index);
        index
    }
}

/// A token count as stored. No real request comes near the limit.
pub(crate) fn count(tokens: Option<u64>) -> u32 {
    tokens.map_or(0, |tokens| u32::try_from(tokens).unwrap_or(u32::MAX))
}
