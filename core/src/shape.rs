//! The static description of a wire type, which `#[wire]` derives and the validator walks.
//!
//! One table-driven validator serves every type, so the wasm module stays small and no string is
//! copied just to be checked.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Fault;

/// A type that crosses the wire.
pub trait Wire: Serialize + DeserializeOwned {
    const SHAPE: &'static Shape;
}

#[derive(Debug)]
pub enum Shape {
    /// No body, query or answer at all.
    Nothing,
    Bool,
    Integer {
        min: i64,
        max: i64,
    },
    Number,
    Text,
    CheckedText(&'static TextRule),
    Word {
        name: &'static str,
        words: &'static [&'static str],
    },
    Nullable(&'static Shape),
    List(&'static Shape),
    Map(&'static Shape),
    /// An object whose content is somebody else's business, such as a tool's input.
    AnyObject,
    Object(&'static Object),
    Tagged {
        name: &'static str,
        tag: &'static str,
        variants: &'static [(&'static str, &'static Object)],
    },
    /// Objects told apart by their first key.
    Either {
        name: &'static str,
        variants: &'static [&'static Shape],
    },
}

#[derive(Debug)]
pub struct Object {
    pub name: &'static str,
    /// Unknown keys are refused, where a view would let them through.
    pub strict: bool,
    pub fields: &'static [Field],
    pub rule: Option<ObjectRule>,
}

/// A check across several fields, given the object's JSON text.
pub type ObjectRule = fn(&str) -> Result<(), Fault>;

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub shape: &'static Shape,
    pub required: bool,
}

impl Field {
    pub const fn of<T: Wire>(name: &'static str, defaulted: bool) -> Self {
        Self { name, shape: T::SHAPE, required: !defaulted && !matches!(T::SHAPE, Shape::Nullable(_)) }
    }
}

/// What a checked string must satisfy. Lengths count code points.
#[derive(Debug)]
pub struct TextRule {
    pub min: usize,
    pub max: usize,
    pub form: Option<Form>,
}

/// A pattern stated twice over: as a function, because a regex engine would triple the wasm
/// module, and as a regular expression for JSON Schema. A property test holds them together.
#[derive(Debug)]
pub struct Form {
    pub pattern: &'static str,
    pub check: fn(&str) -> Result<(), &'static str>,
}

impl TextRule {
    pub fn check(&self, text: &str) -> Result<(), Fault> {
        // A code point takes one to four bytes, so most texts need no counting.
        if text.len() > self.max || text.len().div_ceil(4) < self.min {
            self.check_length(text.chars().count())?;
        }
        self.form.as_ref().map_or(Ok(()), |form| (form.check)(text).map_err(Fault::new))
    }

    fn check_length(&self, length: usize) -> Result<(), Fault> {
        if length < self.min {
            return Err(match self.min {
                1 => Fault::new("must not be empty"),
                min => Fault::new(format!("must have at least {min} characters")),
            });
        }
        if length > self.max {
            return Err(Fault::new(format!("must have at most {} characters, but has {length}", self.max)));
        }
        Ok(())
    }
}

pub(crate) fn apply_rule<T: Wire>(json: &str, rule: fn(&T) -> Result<(), Fault>) -> Result<(), Fault> {
    rule(&crate::decode::parse(json)?)
}

/// The largest integer that JavaScript holds exactly, and so the largest on the wire.
pub const MAX_INTEGER: i64 = (1 << 53) - 1;

macro_rules! primitives {
    ($($type:ty => $shape:expr,)*) => {$(
        impl Wire for $type {
            const SHAPE: &'static Shape = &$shape;
        }
    )*};
}

primitives! {
    () => Shape::Nothing,
    bool => Shape::Bool,
    u16 => Shape::Integer { min: 0, max: u16::MAX as i64 },
    u64 => Shape::Integer { min: 0, max: MAX_INTEGER },
    i64 => Shape::Integer { min: -MAX_INTEGER, max: MAX_INTEGER },
    f64 => Shape::Number,
    String => Shape::Text,
}

impl<T: Wire> Wire for Option<T> {
    const SHAPE: &'static Shape = &Shape::Nullable(T::SHAPE);
}

impl<T: Wire> Wire for Box<T> {
    const SHAPE: &'static Shape = T::SHAPE;
}

impl<T: Wire> Wire for Vec<T> {
    const SHAPE: &'static Shape = &Shape::List(T::SHAPE);
}

impl<T: Wire> Wire for BTreeMap<String, T> {
    const SHAPE: &'static Shape = &Shape::Map(T::SHAPE);
}
