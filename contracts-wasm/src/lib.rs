//! Bindings for `@grove/contracts`. The rules are in `contracts`; `js/` gives them their types.
//!
//! A refusal crosses as JSON text. Nothing here throws through a Rust frame, which would leak.

#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic)]

mod tree;

use std::sync::LazyLock;

use contracts::shape::Shape;
use contracts::{Refusal, RefusalCode, TurnsQuery, catalog, follow};
use tree::Js;
use wasm_bindgen::prelude::*;

static TYPES: LazyLock<Vec<(String, &Shape)>> = LazyLock::new(catalog::types);

/// The other functions take a type by its position here, which spares copying its name each time.
#[wasm_bindgen]
pub fn type_names() -> Vec<String> {
    TYPES.iter().map(|(name, _)| name.clone()).collect()
}

/// Not an `Option<String>`, for which every call would build an array of two numbers.
#[wasm_bindgen]
pub fn validate(position: usize, json: &[u8]) -> JsValue {
    contracts::validate(shape(position), json).err().map(encode).into()
}

#[wasm_bindgen]
pub fn query_as_json(position: usize, query: &str) -> Result<String, String> {
    contracts::query_as_json(shape(position), query).map_err(encode)
}

#[wasm_bindgen]
pub fn window_turns(json: &[u8], query: &str) -> Result<Vec<u8>, String> {
    contracts::window_turns(json, &turns_query(query)?).map(String::into_bytes).map_err(encode)
}

#[wasm_bindgen]
pub fn refusal_status(code: &str) -> Option<u16> {
    code.parse().ok().map(RefusalCode::status)
}

#[wasm_bindgen]
pub fn retry_can_help(code: &str) -> bool {
    code.parse().is_ok_and(RefusalCode::retry_can_help)
}

#[wasm_bindgen]
pub fn merge_turns(held: JsValue, answer: JsValue, asked: &str) -> Result<JsValue, String> {
    Ok(follow::merge_turns(Js::given(held).as_ref(), &Js(answer), &turns_query(asked)?).0)
}

#[wasm_bindgen]
pub fn next_turns_query(held: JsValue) -> String {
    contracts::encode_query(&follow::next_turns_query(&Js(held)))
}

#[wasm_bindgen]
pub fn apply_event(snapshot: JsValue, event: JsValue) -> JsValue {
    follow::apply_event(Js::given(snapshot).as_ref(), &Js(event)).map_or(JsValue::UNDEFINED, |tree| tree.0)
}

fn shape(position: usize) -> &'static Shape {
    TYPES.get(position).map_or(&Shape::Nothing, |(_, shape)| shape)
}

fn turns_query(query: &str) -> Result<TurnsQuery, String> {
    contracts::decode_query(query).map_err(encode)
}

fn encode(refusal: Refusal) -> String {
    serde_json::to_string(&refusal).unwrap_or_default()
}
