//! Every wire type by name, for callers that choose one at run time.

use crate::shape::{Object, Shape};
use crate::{DaemonAddress, ErrorEnvelope, Timestamp, Wire, names, routes};

/// Lists the types that no route reaches. The rest are found by walking the route table.
macro_rules! unrouted {
    ($($type:ty),* $(,)?) => {
        const UNROUTED: &[&Shape] = &[$(<$type>::SHAPE),*];

        #[cfg(not(target_arch = "wasm32"))]
        pub(crate) fn define_unrouted(schemas: &mut schemars::SchemaGenerator) {
            $(schemas.subschema_for::<$type>();)*
        }
    };
}

unrouted! {
    DaemonAddress,
    ErrorEnvelope,
}

/// Each type with its name in TypeScript, such as `Title` or `WorkspaceStateView[]`.
pub fn types() -> Vec<(String, &'static Shape)> {
    let mut types = Vec::new();
    let routed = routes::ROWS.iter().flat_map(|row| [row.query, row.body, row.answer]);
    for shape in routed.chain(UNROUTED.iter().copied()) {
        add(shape, &mut types);
    }
    for (name, shape) in names::TEXTS.iter().chain(names::INTEGERS) {
        types.push(((*name).into(), *shape));
    }
    types.push(("Timestamp".into(), Timestamp::SHAPE));
    types
}

/// The name by which [`types`] lists a route's query, body or answer.
pub fn name_of(shape: &Shape) -> Option<String> {
    match shape {
        Shape::Word { name, .. }
        | Shape::Object(Object { name, .. })
        | Shape::Tagged { name, .. }
        | Shape::Either { name, .. } => Some((*name).into()),
        Shape::AnyObject => Some("JsonObject".into()),
        Shape::List(item) => Some(name_of(item)? + "[]"),
        Shape::Nullable(inner) => Some(name_of(inner)? + " | null"),
        Shape::Nothing
        | Shape::Bool
        | Shape::Integer { .. }
        | Shape::Number
        | Shape::Text
        | Shape::CheckedText(_)
        | Shape::Map(_) => None,
    }
}

fn add(shape: &'static Shape, types: &mut Vec<(String, &'static Shape)>) {
    let Some(name) = name_of(shape).filter(|name| types.iter().all(|(known, _)| known != name)) else {
        return;
    };
    types.push((name, shape));
    let fields = |object: &'static Object| object.fields.iter().map(|field| field.shape);
    let parts: Vec<_> = match shape {
        Shape::Object(object) => fields(object).collect(),
        Shape::Tagged { variants, .. } => variants.iter().flat_map(|(_, object)| fields(object)).collect(),
        Shape::Either { variants, .. } => variants.to_vec(),
        Shape::List(inner) | Shape::Nullable(inner) => vec![inner],
        _ => Vec::new(),
    };
    for mut part in parts {
        while let Shape::Nullable(inner) | Shape::List(inner) | Shape::Map(inner) = part {
            part = inner;
        }
        add(part, types);
    }
}
