//! Checks JSON text against a [`Shape`] in one pass, keeping nothing.
//!
//! serde_json does all the parsing. Leaves are taken as raw slices of the input, so a string is
//! decoded only when a rule has to read it.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::shape::{Object, Shape};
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

/// Follows a check through the text. What it has seen is valid only once the check has passed.
pub(crate) trait Watcher {
    /// An object begins. Answers whether to be told its keys.
    fn enters(&mut self, object: &Object) -> bool;
    /// `raw` is the key as a slice of the input, quotes included.
    fn key(&mut self, object: &Object, name: &str, raw: &str, is_first: bool);
}

pub(crate) fn check(json: &str, shape: &'static Shape) -> Result<(), Fault> {
    check_watched(json, shape, None)
}

pub(crate) fn check_watched(
    json: &str,
    shape: &'static Shape,
    watcher: Option<&mut dyn Watcher>,
) -> Result<(), Fault> {
    let mut pass = Pass { fault: None, watcher };
    let mut parser = serde_json::Deserializer::from_str(json);
    let outcome = Walk { shape, pass: &mut pass }.deserialize(&mut parser).and_then(|()| parser.end());
    outcome.map_err(|error| match pass.fault {
        Some(fault) if error.is_data() => fault,
        _ => error.into(),
    })
}

struct Pass<'w> {
    /// A serde error cannot carry a [`Fault`], so the fault travels beside it.
    fault: Option<Fault>,
    watcher: Option<&'w mut dyn Watcher>,
}

/// Visits one value.
struct Walk<'p, 'w> {
    shape: &'static Shape,
    pass: &'p mut Pass<'w>,
}

impl<'w> Walk<'_, 'w> {
    #[cold]
    fn fail<T, E: de::Error>(&mut self, fault: Fault) -> Result<T, E> {
        self.pass.fault = Some(fault);
        Err(E::custom(""))
    }

    fn child(&mut self, shape: &'static Shape) -> Walk<'_, 'w> {
        Walk { shape, pass: self.pass }
    }

    fn locate<T, E>(&mut self, outcome: Result<T, E>, place: impl FnOnce(Fault) -> Fault) -> Result<T, E> {
        if outcome.is_err() {
            self.pass.fault = self.pass.fault.take().map(place);
        }
        outcome
    }

    fn fields<'de, A: MapAccess<'de>>(
        &mut self,
        object: &'static Object,
        mut map: A,
    ) -> Result<(), A::Error> {
        let mut seen = 0u64;
        // Our own writers keep declaration order, so the next field is nearly always the first guess.
        let mut guess = 0;
        let is_watched = self.pass.watcher.as_mut().is_some_and(|watcher| watcher.enters(object));
        let mut is_first = true;
        while let Some(key) = map.next_key::<&RawValue>()? {
            let key = key.get();
            let found = match object.fields.get(guess) {
                Some(field) if spells(key, field.name) => Some((guess, field)),
                _ => {
                    let key = text_of(key);
                    object.fields.iter().enumerate().find(|(_, field)| field.name == key)
                }
            };
            if is_watched && let Some(watcher) = &mut self.pass.watcher {
                let name = found.map_or("", |(_, field)| field.name);
                watcher.key(object, name, key, std::mem::take(&mut is_first));
            }
            let Some((index, field)) = found else {
                if object.strict {
                    let key = text_of(key);
                    return self.fail(Fault::new("is not a known key").under(&crate::caps::cap(&key, 60)));
                }
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            if seen & (1 << index) != 0 {
                return self.fail(Fault::new("must not be given twice").under(field.name));
            }
            seen |= 1 << index;
            guess = index + 1;
            let outcome = map.next_value_seed(self.child(field.shape));
            self.locate(outcome, |fault| fault.under(field.name))?;
        }
        let mut fields = object.fields.iter().enumerate();
        match fields.find(|(index, field)| field.required && seen & (1 << index) == 0) {
            Some((_, field)) => self.fail(Fault::new("is required").under(field.name)),
            None => Ok(()),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(mut self, parser: D) -> Result<(), D::Error> {
        let shape = self.shape;
        let outcome = match shape {
            Shape::Nullable(_) => return parser.deserialize_option(self),
            Shape::List(_) => parser.deserialize_seq(self.child(shape)),
            Shape::Map(_) | Shape::Object(Object { rule: None, .. }) => {
                parser.deserialize_map(self.child(shape))
            }
            _ => {
                let raw = <&RawValue>::deserialize(parser)?;
                return check_raw(raw.get(), shape).or_else(|fault| self.fail(fault));
            }
        };
        if outcome.is_err() {
            self.pass.fault.get_or_insert_with(|| wrong_type(shape));
        }
        outcome
    }
}

impl<'de> Visitor<'de> for Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }

    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(mut self, parser: D) -> Result<(), D::Error> {
        let Shape::Nullable(inner) = self.shape else { return self.fail(wrong_type(self.shape)) };
        self.child(inner).deserialize(parser)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let Shape::List(item) = self.shape else { return self.fail(wrong_type(self.shape)) };
        let mut index = 0;
        loop {
            let outcome = items.next_element_seed(self.child(item));
            if self.locate(outcome, |fault| fault.at(index))?.is_none() {
                return Ok(());
            }
            index += 1;
        }
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        match self.shape {
            Shape::Object(object) => self.fields(object, map),
            Shape::Map(value) => {
                while let Some(key) = map.next_key::<&RawValue>()? {
                    let outcome = map.next_value_seed(self.child(value));
                    self.locate(outcome, |fault| fault.under(&crate::caps::cap(&text_of(key.get()), 60)))?;
                }
                Ok(())
            }
            shape => self.fail(wrong_type(shape)),
        }
    }
}

/// Checks a value whose syntax serde_json has already accepted.
fn check_raw(raw: &str, shape: &'static Shape) -> Result<(), Fault> {
    let is_text = raw.starts_with('"');
    let is_object = raw.starts_with('{');
    match shape {
        Shape::Text if is_text => Ok(()),
        Shape::Bool if raw == "true" || raw == "false" => Ok(()),
        Shape::AnyObject if is_object => Ok(()),
        Shape::Number if serde_json::from_str::<f64>(raw).is_ok() => Ok(()),
        Shape::Integer { min, max }
            if raw != "-0" && raw.parse().is_ok_and(|n| (*min..=*max).contains(&n)) =>
        {
            Ok(())
        }
        Shape::CheckedText(rule) if is_text => rule.check(&text_of(raw)),
        Shape::Word { words, .. } if is_text && words.contains(&&*text_of(raw)) => Ok(()),
        Shape::Object(object) if is_object => check_object(raw, object),
        Shape::Tagged { tag, variants, .. } if is_object => {
            let members = members(raw)?;
            let word = members.get(*tag).ok_or_else(|| Fault::new("is required").under(tag))?.get();
            match variants.iter().find(|(name, _)| word.starts_with('"') && *name == text_of(word)) {
                Some((_, object)) => check_object(raw, object),
                None => Err(Fault::not_one_of(variants.iter().map(|(name, _)| *name)).under(tag)),
            }
        }
        Shape::Either { variants, .. } if is_object => {
            let members = members(raw)?;
            match variants.iter().find(|variant| members.contains_key(first_key(variant))) {
                Some(variant) => check(raw, variant),
                None => {
                    let keys: Vec<_> = variants.iter().map(|variant| first_key(variant)).collect();
                    Err(Fault::new(format!("must have {}", keys.join(" or "))))
                }
            }
        }
        _ => Err(wrong_type(shape)),
    }
}

fn check_object(raw: &str, object: &'static Object) -> Result<(), Fault> {
    struct Fields<'p, 'w>(&'static Object, Walk<'p, 'w>);

    impl<'de> Visitor<'de> for Fields<'_, '_> {
        type Value = ();

        fn expecting(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
            Ok(())
        }

        fn visit_map<A: MapAccess<'de>>(mut self, map: A) -> Result<(), A::Error> {
            self.1.fields(self.0, map)
        }
    }

    let mut pass = Pass { fault: None, watcher: None };
    let walk = Walk { shape: &Shape::AnyObject, pass: &mut pass };
    let outcome = serde_json::Deserializer::from_str(raw).deserialize_map(Fields(object, walk));
    outcome.map_err(|error| pass.fault.unwrap_or_else(|| error.into()))?;
    object.rule.map_or(Ok(()), |rule| rule(raw))
}

fn members(object: &str) -> Result<std::collections::BTreeMap<String, Box<RawValue>>, Fault> {
    crate::decode::parse(object)
}

fn first_key(shape: &Shape) -> &'static str {
    match shape {
        Shape::Object(Object { fields: [first, ..], .. }) => first.name,
        _ => "",
    }
}

/// Whether a raw JSON string is `word` written without escapes.
fn spells(raw: &str, word: &str) -> bool {
    matches!(raw.as_bytes(), [_, inner @ .., _] if inner == word.as_bytes())
}

/// The text of a raw JSON string.
pub(crate) fn text_of(raw: &str) -> Cow<'_, str> {
    match raw.get(1..raw.len().saturating_sub(1)) {
        Some(inner) if !inner.bytes().any(|byte| byte == b'\\') => Cow::Borrowed(inner),
        _ => Cow::Owned(crate::decode::parse(raw).unwrap_or_default()),
    }
}

pub(crate) fn wrong_type(shape: &Shape) -> Fault {
    use crate::shape::MAX_INTEGER;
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
