//! A JSON object that Grove carries without reading.

use serde_json::value::RawValue;

use crate::shape::{Shape, Wire};

/// Any JSON object, kept as text: passing it on costs a copy, however deep it nests.
#[derive(Debug, Clone, serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(transparent)]
pub struct JsonObject(
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Record<string, unknown>"))] Box<RawValue>,
);

impl JsonObject {
    /// `None` for any other JSON value.
    pub fn new(json: Box<RawValue>) -> Option<Self> {
        json.get().starts_with('{').then_some(Self(json))
    }

    /// `None` unless `value` serializes as an object.
    pub fn of(value: &impl serde::Serialize) -> Option<Self> {
        Self::new(serde_json::value::to_raw_value(value).ok()?)
    }

    pub fn json(&self) -> &str {
        self.0.get()
    }
}

impl PartialEq for JsonObject {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}

impl<'de> serde::Deserialize<'de> for JsonObject {
    fn deserialize<D: serde::Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        Self::new(Box::deserialize(parser)?).ok_or_else(|| serde::de::Error::custom("must be an object"))
    }
}

impl Wire for JsonObject {
    const SHAPE: &'static Shape = &Shape::AnyObject;
}

#[cfg(not(target_arch = "wasm32"))]
impl schemars::JsonSchema for JsonObject {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "JsonObject".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "object" })
    }
}
