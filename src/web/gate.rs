//! The one place where a request is let in or turned away. Its body is not read until its rule is met.

use std::sync::Arc;

use actix_web::{HttpRequest, HttpResponse, http::StatusCode, web};
use anyhow::{Result, anyhow};

use super::{
    Route, Rule, Site,
    body::{self, Accepts},
    pages::problem,
    reply::{Rejection, Reply, link},
    request::Request,
};
use crate::app::{Token, Workspace};

pub async fn admit(site: Arc<Site>, route: &'static Route, http: HttpRequest, payload: web::Payload) -> HttpResponse {
    let request = Request::new(site, &http);
    let reply = async {
        // Use cases block, so they run on the pool.
        let (mut request, pass) = web::block(move || identify(request, route)).await?;
        let pass = match pass {
            Ok(Entry::Redirected(reply)) => return Ok(reply),
            Ok(Entry::Admitted(workspace)) => {
                let needs_token =
                    matches!(route.rule, Rule::Anyone(_) | Rule::SignedIn(..)) && route.accepts != Accepts::Nothing;
                let token = needs_token.then(|| request.csrf_token());
                body::read(route.accepts, token, &http, payload).await.map(|body| {
                    request.body = body;
                    workspace
                })
            }
            Err(error) => Err(error),
        };
        web::block(move || {
            let reply = pass.and_then(|workspace| handle(&request, route, workspace.as_deref()));
            request.finish(reply.unwrap_or_else(|error| problem::reply(&request, &error)))
        })
        .await
    };
    reply.await.map_or_else(|_| HttpResponse::InternalServerError().finish(), |reply| reply.into_response(&http))
}

enum Entry {
    /// With the workspace that an API token opens.
    Admitted(Option<Box<Workspace>>),
    Redirected(Reply),
}

fn identify(mut request: Request, route: &Route) -> (Request, Result<Entry>) {
    let entry = request.load_viewer().and_then(|()| apply(route.rule, &request));
    (request, entry)
}

fn apply(rule: Rule, request: &Request) -> Result<Entry> {
    match (rule, &request.viewer) {
        (Rule::Anyone(_), _) => {}
        (Rule::Verifier(_), _) => request.site.limits.verifications.admit(&request.client)?,
        (Rule::SignedIn(permission, _), Some(viewer)) if viewer.may(permission) => {}
        (Rule::SignedIn(..), Some(viewer)) => {
            let who = if viewer.previewing.is_some() { "A preview" } else { "Your role" };
            return Err(Rejection::new(StatusCode::FORBIDDEN, format!("{who} does not allow this")).into());
        }
        (Rule::SignedIn(..), None) => {
            let next = request.return_address().filter(|address| *address != "/");
            return Ok(Entry::Redirected(Reply::redirect(&link("/sign-in", [("next", next.unwrap_or_default())]))));
        }
        (Rule::ApiToken(_), _) => {
            let token = request.bearer.as_deref().map(Token::presented);
            let workspace = token.map(|token| request.site.portal.token_workspace(&token)).transpose()?.flatten();
            let refusal =
                || Rejection::new(StatusCode::UNAUTHORIZED, "The API token is missing, wrong, expired or revoked");
            return Ok(Entry::Admitted(Some(Box::new(workspace.ok_or_else(refusal)?))));
        }
    }
    Ok(Entry::Admitted(None))
}

fn handle(request: &Request, route: &Route, workspace: Option<&Workspace>) -> Result<Reply> {
    match (route.rule, &request.viewer, workspace) {
        (Rule::Anyone(handler), ..) => handler(request),
        (Rule::Verifier(handler), ..) => {
            let _seat = request.site.limits.running_verifications.take()?;
            handler(request)
        }
        (Rule::SignedIn(_, handler), Some(viewer), _) => handler(request, viewer),
        (Rule::ApiToken(handler), _, Some(workspace)) => handler(request, workspace),
        _ => Err(anyhow!("{} was admitted without what its rule needs", route.path)),
    }
}
