//! The route table as an OpenAPI 3.1 document.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::routes::{self, Access, Route, Row, Transport};
use crate::shape::{MAX_INTEGER, Shape};
use crate::{ErrorEnvelope, catalog};

pub fn document() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .with_transform(RecursiveTransform(bound_integer));
    let mut paths = Paths { schemas: settings.into_generator(), operations: Map::new() };
    routes::describe(&mut paths);
    catalog::define_unrouted(&mut paths.schemas);
    let refusal = json!({
        "description": "A refusal. `detail.error` decides the status.",
        "content": { "application/json": { "schema": paths.schemas.subschema_for::<ErrorEnvelope>() } },
    });
    let bearer = |description| json!({ "type": "http", "scheme": "bearer", "description": description });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Grove", "version": crate::VERSION, "license": { "name": "MIT", "identifier": "MIT" } },
        "paths": paths.operations,
        "components": {
            "schemas": paths.schemas.take_definitions(true),
            "responses": { "Refusal": refusal },
            "securitySchemes": {
                "session": bearer("A paired device's token."),
                "hook": bearer("The token given to agents' hooks."),
                "forwarder": bearer("The token given to the workflow that forwards issue comments."),
                "local": bearer("The token in the state directory, which only the user's own processes can read."),
            },
        },
    })
}

pub(crate) struct Paths {
    schemas: SchemaGenerator,
    operations: Map<String, Value>,
}

impl Paths {
    pub(crate) fn add<R: Route<Query: JsonSchema, Body: JsonSchema, Answer: JsonSchema>>(&mut self) {
        let query = self.schemas.subschema_for::<R::Query>();
        let body = self.schemas.subschema_for::<R::Body>();
        let answer = self.schemas.subschema_for::<R::Answer>();
        self.add_row(R::ROW, &query, &body, &answer);
    }

    fn add_row(&mut self, row: &Row, query: &Schema, body: &Schema, answer: &Schema) {
        let mut operation = Map::new();
        let mut set = |key: &str, value| operation.insert(key.into(), value);
        set("operationId", row.method_name().into());
        set("summary", row.summary.into());
        set("security", security(row.access));
        set("parameters", self.parameters(row, query).into());
        set("responses", responses(row, answer));
        if !matches!(row.body, Shape::Nothing) {
            let required = crate::validate(row.body, b"{}").is_err();
            set(
                "requestBody",
                json!({ "required": required, "content": { "application/json": { "schema": body } } }),
            );
        }
        if let Value::Object(path) = self.operations.entry(row.path).or_insert_with(|| json!({})) {
            path.insert(row.method.as_str().to_ascii_lowercase(), operation.into());
        }
    }

    fn parameters(&self, row: &Row, query: &Schema) -> Vec<Value> {
        let text = |name, place| json!({ "name": name, "in": place, "required": place == "path", "schema": { "type": "string" } });
        let mut parameters: Vec<_> = row.parameters().map(|name| text(name, "path")).collect();
        if let Shape::Object(object) = row.query {
            let name = query.get("$ref").and_then(Value::as_str).and_then(|path| path.rsplit('/').next());
            let definition = name.and_then(|name| self.schemas.definitions().get(name));
            parameters.extend(object.fields.iter().map(|field| {
                let property = definition.and_then(|schema| schema.get("properties")?.get(field.name));
                let mut schema = property.and_then(|value| Schema::try_from(value.clone()).ok());
                schema.iter_mut().for_each(bound_integer);
                json!({ "name": field.name, "in": "query", "required": field.required, "schema": schema })
            }));
        }
        let headers =
            [(routes::FollowEvents::ROW, "Last-Event-ID"), (routes::CreateWorkspace::ROW, "Idempotency-Key")];
        let honoured = headers.into_iter().filter(|(honours, _)| honours.name == row.name);
        parameters.extend(honoured.map(|(_, name)| text(name, "header")));
        parameters
    }
}

fn security(access: Access) -> Value {
    match access {
        Access::Open => json!([]),
        Access::Session => json!([{ "session": [] }, { "local": [] }]),
        Access::Hook => json!([{ "hook": [] }]),
        Access::Forwarder => json!([{ "forwarder": [] }, { "session": [] }, { "local": [] }]),
        Access::Local => json!([{ "local": [] }]),
    }
}

fn responses(row: &Row, answer: &Schema) -> Value {
    let mut responses = Map::new();
    let mut answers = |status: &str, response| responses.insert(status.into(), response);
    let content = json!({ "application/json": { "schema": answer } });
    answers("default", json!({ "$ref": "#/components/responses/Refusal" }));
    match row.transport {
        Transport::Json if matches!(row.answer, Shape::Nothing) => {
            answers("204", json!({ "description": "Done." }))
        }
        Transport::Json if row.is_paged() => answers(
            "200",
            json!({
                "description": "One page.",
                "content": content,
                "headers": {
                    "X-Total-Count": { "description": "Rows on all pages.", "schema": { "type": "integer" } },
                    "Link": { "description": "The next page, as `rel=\"next\"`, unless this is the last.", "schema": { "type": "string" } },
                },
            }),
        ),
        Transport::Json if row.name == routes::ReportIssueOpsEvent::ROW.name => {
            answers("202", json!({ "description": "What was done.", "content": content }))
        }
        Transport::Json => answers("200", json!({ "description": "The answer.", "content": content })),
        Transport::Events => answers(
            "200",
            json!({
                "description": "Server-sent events. The schema is that of each event's data.",
                "content": { "text/event-stream": { "schema": answer } },
            }),
        ),
        Transport::WebSocket => answers(
            "101",
            json!({ "description": "A WebSocket. The schema is that of each text frame.", "content": content }),
        ),
    };
    if row.name == routes::SendMessage::ROW.name {
        answers("202", json!({ "description": "Held, to be delivered once the agent can take it." }));
    }
    responses.into()
}

/// schemars names an integer's Rust type where the wire has a range.
fn bound_integer(schema: &mut Schema) {
    let minimum = match schema.get("format").and_then(Value::as_str) {
        Some("uint64") => 0,
        Some("int64") => -MAX_INTEGER,
        Some("uint16") => return drop(schema.remove("format")),
        _ => return,
    };
    schema.insert("format".into(), "int64".into());
    schema.insert("minimum".into(), minimum.into());
    schema.insert("maximum".into(), MAX_INTEGER.into());
}
