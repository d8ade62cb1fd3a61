//! Checks JSON text against a [`Shape`] in one pass, keeping nothing.
//!
//! serde_json does all the parsing. Keys are borrowed from the input, which tells where each value
//! starts, so the parser can skip a leaf and a string is decoded only when a rule has to read it.
//! A `RawValue` tells the same but is parsed twice, so it serves only the rare cases.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::Fault;
use crate::caps::cap;
use crate::fault::wrong_type;
use crate::leaf::{PlainKey, check_leaf, is_same, text_at, value_after_key};
use crate::shape::{Field, Object, Shape};

/// How much of an unknown key a refusal repeats.
const QUOTED_KEY: usize = 60;

/// Follows a check through the text.
pub(crate) trait Watcher<'j> {
    fn start(json: &'j str) -> Self;
    /// An object begins. Answers whether to be told its members.
    fn enters(&mut self, object: &Object) -> bool;
    fn member(&mut self, object: &Object, member: Member<'j>);
}

/// A member of an object, not yet checked.
pub(crate) struct Member<'j> {
    /// Empty when the key is unknown.
    pub name: &'static str,
    pub is_first: bool,
    /// The offset of the key's opening quote.
    pub start: usize,
    /// The input from the value on.
    pub value: &'j str,
}

impl Watcher<'_> for () {
    fn start(_: &str) {}

    fn enters(&mut self, _: &Object) -> bool {
        false
    }

    fn member(&mut self, _: &Object, _: Member<'_>) {}
}

pub(crate) fn check(json: &str, shape: &'static Shape) -> Result<(), Fault> {
    check_watched(json, shape)
}

pub(crate) fn check_watched<'j, W: Watcher<'j>>(json: &'j str, shape: &'static Shape) -> Result<W, Fault> {
    run(json, |pass, parser| Walk { shape, pass }.deserialize(parser))
}

type Parser<'j> = serde_json::Deserializer<serde_json::de::StrRead<'j>>;

fn run<'j, W: Watcher<'j>>(
    json: &'j str,
    walk: impl Fn(&mut Pass<'j, W>, &mut Parser<'j>) -> serde_json::Result<()>,
) -> Result<W, Fault> {
    let mut keys = Keys::Plain;
    loop {
        let mut pass = Pass { json, keys, fault: None, watcher: W::start(json) };
        let mut parser = Parser::from_str(json);
        match (walk(&mut pass, &mut parser).and_then(|()| parser.end()), pass.fault) {
            (Ok(()), _) => return Ok(pass.watcher),
            _ if pass.keys != keys => keys = pass.keys,
            (Err(error), Some(fault)) if error.is_data() => return Err(fault),
            (Err(error), _) => return Err(error.into()),
        }
    }
}

/// A key with an escape cannot be borrowed. Meeting one starts the pass again with raw keys.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Plain,
    Raw,
}

struct Pass<'j, W> {
    json: &'j str,
    keys: Keys,
    /// A serde error cannot carry a [`Fault`], so the fault travels beside it.
    fault: Option<Fault>,
    watcher: W,
}

impl<'j, W: Watcher<'j>> Pass<'j, W> {
    #[cold]
    fn fail<T, E: de::Error>(&mut self, fault: Fault) -> Result<T, E> {
        self.fault = Some(fault);
        Err(E::custom(""))
    }

    fn locate<T, E>(&mut self, outcome: Result<T, E>, place: impl FnOnce(Fault) -> Fault) -> Result<T, E> {
        if outcome.is_err() {
            self.fault = self.fault.take().map(place);
        }
        outcome
    }

    /// The next key as written between its quotes.
    fn next_key<A: MapAccess<'j>>(&mut self, map: &mut A) -> Result<Option<&'j str>, A::Error> {
        match self.keys {
            Keys::Plain => map.next_key_seed(PlainKey).inspect_err(|_| self.keys = Keys::Raw),
            Keys::Raw => {
                Ok(map.next_key::<&RawValue>()?.and_then(|key| key.get().get(1..key.get().len() - 1)))
            }
        }
    }

    fn fields<A: MapAccess<'j>>(&mut self, object: &'static Object, mut map: A) -> Result<(), A::Error> {
        let is_watched = self.watcher.enters(object);
        let mut is_first = true;
        let mut seen = 0u64;
        // Our own writers keep declaration order, so the next field is nearly always the first guess.
        let mut guess = 0;
        while let Some(key) = self.next_key(&mut map)? {
            let start = key.as_ptr().addr() - self.json.as_ptr().addr() - 1;
            let value = value_after_key(self.json, start + key.len() + 2);
            let name = || text_at(self.json.get(start..).unwrap_or_default());
            let found = match object.fields.get(guess) {
                Some(field) if is_same(field.name, key) => Some((guess, field)),
                _ => find_field(object, &name()),
            };
            if is_watched {
                let name = found.map_or("", |(_, field)| field.name);
                self.watcher
                    .member(object, Member { name, is_first: std::mem::take(&mut is_first), start, value });
            }
            let Some((index, field)) = found else {
                if object.strict {
                    return self.fail(Fault::new("is not a known key").under(&cap(&name(), QUOTED_KEY)));
                }
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            if seen & (1 << index) != 0 {
                return self.fail(Fault::new("must not be given twice").under(field.name));
            }
            seen |= 1 << index;
            guess = index + 1;
            let outcome = self.value(field.shape, value, &mut map);
            self.locate(outcome, |fault| fault.under(field.name))?;
        }
        if seen.count_ones() as usize == object.fields.len() {
            return Ok(());
        }
        let mut fields = object.fields.iter().enumerate();
        match fields.find(|(index, field)| field.required && seen & (1 << index) == 0) {
            Some((_, field)) => self.fail(Fault::new("is required").under(field.name)),
            None => Ok(()),
        }
    }

    /// Checks the value that `map` is about to read, and that `text` starts with.
    fn value<A: MapAccess<'j>>(
        &mut self,
        shape: &'static Shape,
        text: &str,
        map: &mut A,
    ) -> Result<(), A::Error> {
        let shape = match shape {
            Shape::Nullable(_) if text.starts_with('n') => return map.next_value(),
            Shape::Nullable(inner) => inner,
            _ => shape,
        };
        match shape {
            Shape::Text if text.starts_with('"') => map.next_value().map(|IgnoredAny| ()),
            Shape::Bool if text.starts_with(['t', 'f']) => map.next_value::<bool>().map(drop),
            Shape::List(_)
            | Shape::Map(_)
            | Shape::Object(_)
            | Shape::Tagged { .. }
            | Shape::Either { .. } => map.next_value_seed(Walk { shape, pass: self }),
            _ => {
                map.next_value::<IgnoredAny>()?;
                check_leaf(text, shape).or_else(|fault| self.fail(fault))
            }
        }
    }
}

/// Visits one value.
struct Walk<'p, 'j, W> {
    shape: &'static Shape,
    pass: &'p mut Pass<'j, W>,
}

impl<'j, W: Watcher<'j>> DeserializeSeed<'j> for Walk<'_, 'j, W> {
    type Value = ();

    fn deserialize<D: Deserializer<'j>>(self, parser: D) -> Result<(), D::Error> {
        let Self { shape, pass } = self;
        let outcome = match shape {
            Shape::Nullable(_) => return parser.deserialize_option(Walk { shape, pass }),
            Shape::List(_) | Shape::Map(_) | Shape::Object(Object { rule: None, .. }) => {
                parser.deserialize_any(Walk { shape, pass })
            }
            _ => {
                let raw = <&RawValue>::deserialize(parser)?;
                return check_raw(raw.get(), shape).or_else(|fault| pass.fail(fault));
            }
        };
        if outcome.is_err() {
            pass.fault.get_or_insert_with(|| wrong_type(shape));
        }
        outcome
    }
}

impl<'j, W: Watcher<'j>> Visitor<'j> for Walk<'_, 'j, W> {
    type Value = ();

    fn expecting(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }

    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }

    /// serde's own refusal would quote the string, which can take many times its size.
    fn visit_str<E: de::Error>(self, _: &str) -> Result<(), E> {
        self.pass.fail(wrong_type(self.shape))
    }

    fn visit_some<D: Deserializer<'j>>(self, parser: D) -> Result<(), D::Error> {
        let Shape::Nullable(shape) = self.shape else { return self.pass.fail(wrong_type(self.shape)) };
        Walk { shape, pass: self.pass }.deserialize(parser)
    }

    fn visit_seq<A: SeqAccess<'j>>(self, mut items: A) -> Result<(), A::Error> {
        let Shape::List(shape) = self.shape else { return self.pass.fail(wrong_type(self.shape)) };
        let mut index = 0;
        loop {
            let outcome = items.next_element_seed(Walk { shape, pass: self.pass });
            if self.pass.locate(outcome, |fault| fault.at(index))?.is_none() {
                return Ok(());
            }
            index += 1;
        }
    }

    fn visit_map<A: MapAccess<'j>>(self, mut map: A) -> Result<(), A::Error> {
        match self.shape {
            Shape::Object(object) => self.pass.fields(object, map),
            Shape::Map(shape) => {
                while let Some(key) = map.next_key::<&RawValue>()? {
                    let outcome = map.next_value_seed(Walk { shape, pass: self.pass });
                    self.pass.locate(outcome, |fault| fault.under(&cap(&text_at(key.get()), QUOTED_KEY)))?;
                }
                Ok(())
            }
            shape => self.pass.fail(wrong_type(shape)),
        }
    }
}

/// Checks a value whose syntax serde_json has accepted, and that may have to be read more than once.
fn check_raw(raw: &str, shape: &'static Shape) -> Result<(), Fault> {
    let members = || crate::decode::parse::<BTreeMap<String, Box<RawValue>>>(raw);
    match shape {
        _ if !raw.starts_with('{') => check_leaf(raw, shape),
        Shape::Object(object) => check_object(raw, object),
        Shape::Tagged { tag, variants, .. } => {
            let members = members()?;
            let word = members.get(*tag).ok_or_else(|| Fault::new("is required").under(tag))?.get();
            match variants.iter().find(|(name, _)| word.starts_with('"') && *name == text_at(word)) {
                Some((_, object)) => check_object(raw, object),
                None => Err(Fault::not_one_of(variants.iter().map(|(name, _)| *name)).under(tag)),
            }
        }
        Shape::Either { variants, .. } => {
            let members = members()?;
            match variants.iter().find(|variant| members.contains_key(first_key(variant))) {
                Some(variant) => check(raw, variant),
                None => {
                    let keys: Vec<_> = variants.iter().map(|variant| first_key(variant)).collect();
                    Err(Fault::new(format!("must have {}", keys.join(" or "))))
                }
            }
        }
        _ => check_leaf(raw, shape),
    }
}

fn check_object(raw: &str, object: &'static Object) -> Result<(), Fault> {
    struct Fields<'p, 'j>(&'static Object, &'p mut Pass<'j, ()>);

    impl<'j> Visitor<'j> for Fields<'_, 'j> {
        type Value = ();

        fn expecting(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
            Ok(())
        }

        fn visit_map<A: MapAccess<'j>>(self, map: A) -> Result<(), A::Error> {
            self.1.fields(self.0, map)
        }
    }

    run(raw, |pass, parser| parser.deserialize_map(Fields(object, pass)))?;
    object.rule.map_or(Ok(()), |rule| rule(raw))
}

fn find_field(object: &'static Object, name: &str) -> Option<(usize, &'static Field)> {
    object.fields.iter().enumerate().find(|(_, field)| is_same(field.name, name))
}

fn first_key(shape: &Shape) -> &'static str {
    match shape {
        Shape::Object(Object { fields: [first, ..], .. }) => first.name,
        _ => "",
    }
}
