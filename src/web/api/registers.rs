//! Writing register rows.

use std::collections::{BTreeMap, HashMap};

use actix_web::http::StatusCode;
use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Head, json_body};
use crate::{
    app::{Refused, SavedRows, Workspace, portal::Program},
    register::{Book, Field, Mistake, Mistakes, Reader, Register, Row},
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
    Refused::unless(
        register != Register::Hold,
        "legal holds decide what may be erased, so only an admin changes them",
    )?;
    let (workspace, sent) = (program.for_registers()?, json_body(request)?);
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
    let (reader, book) = (workspace.reader(register, None), workspace.book(&[register])?);
    let (mut rows, mut mistakes, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
    for (number, members) in (1..).zip(&sent) {
        let members = members.as_object().ok_or(Mistake::general("a row must be an object".into()).into());
        // Two versions of one row would each correct the other at every retry.
        let read = members.and_then(|members| row(&reader, &book, members)).and_then(|row| {
            let repeated = |first| Mistake::general(format!("{} is also in row {first}", row.title(reader.calendar)));
            seen.insert(row.key(), number).map(repeated).map_or(Ok(row), |mistake| Err(mistake.into()))
        });
        match read {
            Ok(row) => rows.push((number, row)),
            Err(found) => mistakes.extend(found.in_row(number).0),
        }
    }
    if mistakes.is_empty() { workspace.save_rows(rows) } else { Err(Mistakes(mistakes).into()) }
}

fn row(reader: &Reader, book: &Book, members: &Map<String, Value>) -> Result<Row, Mistakes> {
    let (register, mut texts) = (reader.register, BTreeMap::new());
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
        texts.insert(field.name, text.ok_or_else(|| Mistake::in_field(field, "must be text or a number".into()))?);
    }
    let given = |field: &Field| texts.get(field.name).map(|text| text.trim().to_owned());
    let earlier = book.history(register, &reader.key(given)).last();
    reader.row(|field| given(field).or(earlier.map(|kept| kept.row.shown(field, reader.calendar))).unwrap_or_default())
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
