//! The API's description, made from the types and parameters that its handlers use.

use fairway_model::Error;
use fairway_queries::ListedTask;
use fairway_rules::coordinator::Plan;
use fairway_rules::explain::TaskDetail;
use fairway_rules::waits::{ReviewWait, Wait};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::lists::{REVIEW_WAIT_PARAMETERS, TASK_PARAMETERS, WAIT_PARAMETERS};
use super::{PLAN_PARAMETERS, events};
use crate::access::Visit;
use crate::query::Parameter;
use crate::reply::{Content, Reply};
use crate::routes;
use crate::shown::Shown;

fn operation(id: &str, summary: &str, parameters: &[Parameter], (media, schema): (&str, Value)) -> Value {
    let parameter = |(name, kind, meaning): &Parameter| json!({ "name": name, "in": "query", "description": meaning, "schema": { "type": kind } });
    let mut answer = json!({ "description": summary, "content": { media: { "schema": schema } } });
    if parameters.iter().any(|(name, ..)| *name == "cursor") {
        let link = "The next page, as a relative URL with `rel=\"next\"`. The last page has none.";
        answer["headers"] = json!({ "Link": { "description": link, "schema": { "type": "string" } } });
    }
    json!({ "get": {
        "operationId": id,
        "summary": summary,
        "parameters": parameters.iter().map(parameter).collect::<Vec<_>>(),
        "responses": { "200": answer, "default": { "$ref": "#/components/responses/Error" } },
    } })
}

/// Of what this visitor is given.
fn schema<T: Shown>(visit: &Visit, types: &mut SchemaGenerator) -> Value {
    if visit.lens().is_local() { types.subschema_for::<T>() } else { types.subschema_for::<T::Row>() }.to_value()
}

pub fn openapi(visit: &Visit) -> Reply {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut types = settings.with(|settings| settings.definitions_path = "/components/schemas".into()).into_generator();
    let rows = |schema| ("application/json", json!({ "type": "array", "items": schema }));
    let row = |schema| ("application/json", schema);
    let text = |media| (media, json!({ "type": "string" }));
    let mut task =
        operation("getTask", "The JSON of `fairway task-detail`.", &[], row(schema::<TaskDetail>(visit, &mut types)));
    task["parameters"] = json!([{ "name": "id", "in": "path", "required": true, "schema": { "type": "string" } }]);
    let paths = json!({
        "/api/v1/review-waits": operation("listReviewWaits", "The rows of `fairway review-waits list`.", &REVIEW_WAIT_PARAMETERS, rows(schema::<ReviewWait>(visit, &mut types))),
        "/api/v1/waits": operation("listWaits", "The rows of `fairway wait list`.", &WAIT_PARAMETERS, rows(schema::<Wait>(visit, &mut types))),
        "/api/v1/tasks": operation("listTasks", "The rows of `fairway list`.", &TASK_PARAMETERS, rows(schema::<ListedTask>(visit, &mut types))),
        "/api/v1/tasks/{id}": task,
        "/api/v1/plan": operation("getPlan", "The JSON of `fairway coordinator plan`.", &PLAN_PARAMETERS, row(schema::<Plan>(visit, &mut types))),
        "/events": operation("followEvents", "`review_wait.*`, `wait.*` and `task.*` with their rows; `resync`; `closed`.", &events::PARAMETERS, text("text/event-stream")),
        "/metrics": operation("getMetrics", "Prometheus metrics.", &[], text("text/plain")),
        "/healthz": operation("getHealth", "Liveness.", &[], ("application/json", json!({ "type": "object" }))),
    });
    let error =
        json!({ "type": "object", "required": ["error"], "properties": { "error": types.subschema_for::<Error>() } });
    let description = json!({
        "openapi": "3.1.0",
        "info": { "title": "Fairway dashboard", "version": env!("CARGO_PKG_VERSION") },
        "servers": [{ "url": routes::root_from(visit.uri.path()) }],
        "security": [{}, { "shareLink": [] }],
        "paths": paths,
        "components": {
            "schemas": types.take_definitions(true),
            "responses": { "Error": { "description": "What went wrong, and the next step.", "content": { "application/json": { "schema": error } } } },
            "securitySchemes": { "shareLink": { "type": "http", "scheme": "bearer", "description": "The token from `fairway share create`, in shared mode." } },
        },
    });
    Ok(Content::json(description.to_string()))
}
