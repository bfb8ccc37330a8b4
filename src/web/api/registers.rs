//! Writing register rows.

use actix_web::http::StatusCode;
use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{Head, json_body};
use crate::{
    app::{Refused, SavedRows, Workspace, portal::Program},
    register::{Given, Mistake, Mistakes, Register},
    text::shortened,
    web::{reply::Reply, request::Request},
};

#[derive(Serialize, ToSchema)]
struct RowsSaved {
    new: u64,
    corrected: u64,
    unchanged: u64,
    head: Head,
}

#[derive(Serialize, ToSchema)]
struct RowsRefused {
    error: String,
    /// Each with its row, counted from 1, and its column.
    problems: Vec<String>,
}

/// Write register rows
///
/// The body is an object of field names and values, or an array of them. A row with a key that the register already
/// has corrects it: a field that is left out keeps its value, and null clears one. All are saved, or none.
#[utoipa::path(post, path = "/api/registers/{kind}", request_body(content = Object),
    params(("kind" = String, Path, description = "Such as systems or incidents")),
    responses(
        (status = 200, description = "Every row is durable, and the head covers it", body = RowsSaved),
        (status = 400, description = "Nothing was saved", body = RowsRefused),
    ),
)]
pub fn write_rows(request: &Request, program: &Program) -> Result<Reply> {
    let register = request.segment::<String>("kind")?.parse().map_err(Refused)?;

    let (workspace, sent) = (program.as_keeper(register)?, json_body(request)?);
    match save(workspace, register, sent).map_err(anyhow::Error::downcast::<Mistakes>) {
        Ok(SavedRows { new, corrected, unchanged, .. }) => {
            Reply::json(&RowsSaved { new, corrected, unchanged, head: program.head()?.into() })
        }
        Err(Ok(mistakes)) => {
            let problems = mistakes.0.iter().map(Mistake::to_string).collect();
            let refused = RowsRefused { error: format!("Nothing was saved: {mistakes}"), problems };
            Ok(Reply::json(&refused)?.with_status(StatusCode::BAD_REQUEST))
        }
        Err(Err(other)) => Err(other),
    }
}

fn save(workspace: &Workspace, register: Register, sent: Value) -> Result<SavedRows> {
    let sent = if let Value::Array(rows) = sent { rows } else { vec![sent] };
    Refused::unless(!sent.is_empty(), "the array holds no rows")?;
    let given = (1..).zip(sent.iter().map(|row| given(register, row)));
    workspace.save_rows(workspace.reader(register, None).rows(given, &workspace.book(&[register])?)?)
}

fn given(register: Register, row: &Value) -> Result<Given, Mistakes> {
    let members = row.as_object().ok_or_else(|| Mistake::general("a row must be an object".into()))?;
    let mut given = Given::new();
    for (name, value) in members {
        let field = register.columns().find(|field| field.name == name).ok_or_else(|| {
            let known = register.columns().map(|field| field.name).collect::<Vec<_>>().join(", ");
            Mistake::general(format!("there is no field {:?}; there are: {known}", shortened(name, 60)))
        })?;
        let text = match value {
            Value::Array(items) if field.kind.is_list() => {
                items.iter().map(scalar).collect::<Option<Vec<_>>>().map(|items| items.join("\n"))
            }
            value => scalar(value),
        };
        let text = text.ok_or_else(|| Mistake::in_field(field, "must be text or a number".into()))?;
        given.insert(field.name, text.trim().into());
    }
    Ok(given)
}

/// As a person would type it.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::Bool(is_so) => Some(if *is_so { "yes" } else { "no" }.into()),
        Value::Number(number) => Some(number.to_string()),
        Value::String(text) => Some(text.clone()),
        Value::Array(_) | Value::Object(_) => None,
    }
}
