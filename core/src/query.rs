//! Query strings, read and written by the same shapes as bodies.

use serde_json::{Map, Value};

use crate::shape::Shape;
use crate::{Refusal, Wire};

/// Reads a query string. Unknown keys are ignored, and of a repeated key the last wins.
pub fn decode_query<T: Wire>(query: &str) -> Result<T, Refusal> {
    Ok(crate::decode::parse(&query_as_json(T::SHAPE, query)?)?)
}

/// Checks a query string, and gives the JSON text of what it says.
pub fn query_as_json(shape: &'static Shape, query: &str) -> Result<String, Refusal> {
    let Shape::Object(object) = shape else { return Ok("null".into()) };
    let mut members = Map::new();
    for (key, text) in form_urlencoded::parse(query.as_bytes()) {
        if let Some(field) = object.fields.iter().find(|field| field.name == key) {
            members.insert(field.name.into(), typed(&text, field.shape).unwrap_or_else(|| text.into()));
        }
    }
    let json = Value::Object(members).to_string();
    crate::check::check(&json, shape)?;
    Ok(json)
}

/// Text that is not what its shape wants stays text, so that the validator words the refusal.
fn typed(text: &str, shape: &Shape) -> Option<Value> {
    match shape {
        Shape::Nullable(inner) => typed(text, inner),
        Shape::Integer { .. } => text.parse::<i64>().ok().map(Value::from),
        Shape::Bool => match text.to_ascii_lowercase().as_str() {
            "true" | "1" | "yes" | "on" | "t" | "y" => Some(true.into()),
            "false" | "0" | "no" | "off" | "f" | "n" => Some(false.into()),
            _ => None,
        },
        _ => None,
    }
}

/// Writes a query string, leaving out what is null.
pub fn encode_query<T: Wire>(query: &T) -> String {
    let mut pairs = form_urlencoded::Serializer::new(String::new());
    if let Ok(Value::Object(members)) = serde_json::to_value(query) {
        for (key, value) in members {
            match value {
                Value::Null => &mut pairs,
                Value::String(text) => pairs.append_pair(&key, &text),
                other => pairs.append_pair(&key, &other.to_string()),
            };
        }
    }
    pairs.finish()
}
