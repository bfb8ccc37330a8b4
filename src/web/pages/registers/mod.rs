//! The registers' pages. All are drawn from the schemas, so a new register or field needs nothing here.

pub mod form;
pub mod list;
pub mod row;
pub mod sheet;

use actix_web::http::StatusCode;
use anyhow::Result;

use crate::{
    app::{Workspace, portal::Viewer},
    register::Register,
    web::reply::{Rejection, link},
};

/// The form that adds a row, with these fields filled in.
pub fn new_row_link<'a>(register: Register, filled: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    link(&format!("{}/new", path(register)), filled)
}

pub fn row_link(seq: u64, period: &str) -> String {
    link(&format!("/rows/{seq}"), [("period", period)])
}

fn path(register: Register) -> String {
    format!("/registers/{}", register.plural())
}

fn keeper(viewer: &Viewer, register: Register) -> Result<&Workspace, Rejection> {
    let refusal = |_| Rejection::new(StatusCode::FORBIDDEN, "Only an admin can change this register");
    viewer.as_keeper(register).map_err(refusal)
}
