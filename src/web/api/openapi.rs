//! The OpenAPI document. Shapes come from the handlers' types, and scopes and limits from the table of routes.

use actix_web::http::Method;
use anyhow::Result;
use utoipa::{
    OpenApi,
    openapi::{
        Content, Ref, RefOr, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};

use super::{Failure, ledger, packs, public, records, registers, sdk};
use crate::web::{
    body::Accepts,
    reply::{JSON, Reply},
    request::Request,
    routes,
};

#[derive(OpenApi)]
#[openapi(
    info(title = "Tickmark"),
    components(schemas(Failure)),
    paths(
        records::submit,
        records::find,
        records::download,
        registers::write_rows,
        sdk::ingest,
        sdk::decide,
        packs::request_pack,
        packs::job,
        packs::list_packs,
        packs::download_pack,
        ledger::head,
        ledger::checkpoints,
        ledger::inclusion,
        ledger::consistency,
        public::verify,
        document,
    )
)]
struct Api;

/// Read this document
#[utoipa::path(get, path = "/api/openapi.json", responses((status = 200, description = "OpenAPI 3.1", body = Object)))]
pub fn document(_: &Request) -> Result<Reply> {
    let mut api = Api::openapi();
    // The crate names no licence, and OpenAPI allows none with an empty name.
    api.info.license = None;
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("token", bearer);
    for route in routes() {
        let Some(item) = api.paths.paths.get_mut(route.path) else { continue };
        let Some(operation) = (if route.method == Method::GET { &mut item.get } else { &mut item.post }) else {
            continue;
        };
        operation.tags = None;
        let mut failures = vec![("default", "The request failed".to_owned())];
        if let Some(scope) = route.rule.scope() {
            operation.security = Some(vec![SecurityRequirement::new("token", [scope.to_string()])]);
            failures.push(("401", "The token is missing, wrong, expired or revoked".into()));
            failures.push(("403", format!("The token lacks the scope `{scope}`")));
        }
        if let Accepts::Raw { mib } | Accepts::Content { mib } = route.accepts {
            failures.push(("413", format!("The body is larger than {mib} MiB")));
        }
        for (status, description) in failures {
            let body = Content::new(Some(Ref::from_schema_name("Failure")));
            let response = ResponseBuilder::new().description(description).content(JSON, body).build();
            operation.responses.responses.insert(status.into(), RefOr::T(response));
        }
    }
    Reply::json(&api)
}
