//! What a tool is. Its schema is put together from wire types, and its arguments are checked by them.

use std::sync::Arc;

use contracts::routes::Route;
use contracts::shape::Shape;
use contracts::{Fault, Wire, WorkspaceId};
use grove_client::{Client, Result};
use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::Connect;

const WORKSPACE_ID: &str = "workspace_id";
/// Queries call it `repo` and bodies `repo_root`. Tools have the one name.
const REPO: (&str, &str) = ("repo", "repo_root");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Reads,
    Changes,
    /// Stops or removes something, or lets an agent do so.
    Destroys,
}

#[derive(Clone)]
pub(crate) struct Tool {
    pub name: &'static str,
    pub effect: Effect,
    description: String,
    properties: Map<String, Value>,
    required: Vec<String>,
    run: fn(&Call) -> Result<Value>,
}

impl Tool {
    /// A tool that calls one route, with that route's summary and arguments.
    pub fn route<R: Route<Query: JsonSchema, Body: JsonSchema>>(name: &'static str, effect: Effect) -> Self {
        let tool = Self {
            name,
            effect,
            description: R::ROW.summary.into(),
            properties: Map::new(),
            required: Vec::new(),
            run: |call| Ok(json!(call.route::<R>()?)),
        };
        let tool = tool.takes::<R::Query>().takes::<R::Body>();
        if R::ROW.parameters().next().is_some() { tool.on_workspace() } else { tool }
    }

    pub fn on_workspace(self) -> Self {
        self.with::<WorkspaceId>(WORKSPACE_ID, "A workspace's whole id.").requires(WORKSPACE_ID)
    }

    /// Adds the fields of `T` as arguments.
    pub fn takes<T: JsonSchema>(mut self) -> Self {
        let schema = schema_of::<T>();
        let renamed = |name: &str| if name == REPO.0 { REPO.1 } else { name }.to_owned();
        let properties = schema["properties"].as_object().into_iter().flatten();
        self.properties.extend(properties.map(|(name, property)| (renamed(name), property.clone())));
        let required = schema["required"].as_array().into_iter().flatten();
        self.required.extend(required.filter_map(Value::as_str).map(renamed));
        self
    }

    pub fn with<T: JsonSchema>(mut self, name: &str, description: &str) -> Self {
        let mut schema = schema_of::<T>();
        schema["description"] = description.into();
        self.properties.insert(name.into(), schema);
        self
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        self.properties.retain(|name, _| !names.contains(&name.as_str()));
        self
    }

    pub fn requires(mut self, name: &str) -> Self {
        self.required.push(name.into());
        self
    }

    pub fn says(self, description: &str) -> Self {
        Self { description: description.into(), ..self }
    }

    pub fn runs(self, run: fn(&Call) -> Result<Value>) -> Self {
        Self { run, ..self }
    }

    pub fn listing(&self) -> rmcp::model::Tool {
        let schema = Map::from_iter([
            ("type".into(), json!("object")),
            ("properties".into(), json!(self.properties)),
            ("required".into(), json!(self.required)),
            ("additionalProperties".into(), json!(false)),
        ]);
        let annotations = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Destroys);
        rmcp::model::Tool::new(self.name, self.description.clone(), schema).with_annotations(annotations)
    }

    pub fn call(&self, call: &Call) -> Result<Value> {
        if let Some(name) = call.arguments.keys().find(|name| !self.properties.contains_key(*name)) {
            return Err(Fault::new("is not an argument of this tool").under(name).into());
        }
        if let Some(name) = self.required.iter().find(|name| call.argument(name).is_null()) {
            return Err(Fault::new("is required").under(name).into());
        }
        (self.run)(call)
    }
}

/// With no references, which some clients do not follow.
fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().subschema_for::<T>().to_value()
}

pub(crate) struct Call {
    pub arguments: Map<String, Value>,
    pub connect: Arc<Connect>,
    pub is_cancelled: Box<dyn Fn() -> bool + Send>,
}

impl Call {
    pub fn client(&self) -> Result<Client> {
        (self.connect)()
    }

    fn argument(&self, name: &str) -> &Value {
        self.arguments.get(name).unwrap_or(&Value::Null)
    }

    pub fn get<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<T> {
        Ok(T::deserialize(self.argument(name)).map_err(|error| Fault::new(error.to_string()).under(name))?)
    }

    pub fn workspace_id(&self) -> Result<WorkspaceId> {
        self.get(WORKSPACE_ID)
    }

    /// The arguments that are fields of `T`, as a `T`.
    pub fn input<T: Wire>(&self) -> Result<T> {
        let Shape::Object(object) = T::SHAPE else {
            return Ok(serde_json::from_value(Value::Null).map_err(Fault::from)?);
        };
        let fields = object.fields.iter().filter_map(|field| {
            let value = self.argument(if field.name == REPO.0 { REPO.1 } else { field.name });
            (!value.is_null()).then(|| (field.name.to_owned(), value.clone()))
        });
        contracts::decode(Value::from_iter(fields).to_string().as_bytes())
    }

    pub fn route<R: Route>(&self) -> Result<R::Answer> {
        self.route_with::<R>(&self.input()?, &self.input()?)
    }

    pub fn route_with<R: Route>(&self, query: &R::Query, body: &R::Body) -> Result<R::Answer> {
        let id = R::ROW.parameters().next().map(|_| self.workspace_id()).transpose()?;
        self.client()?.prepare::<R>(&[id.as_deref().unwrap_or_default()], query, body).send()
    }
}
