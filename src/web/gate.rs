//! The one place where a request is let in or turned away. Its body is not read until its rule is met.

use std::sync::Arc;

use actix_web::{HttpRequest, HttpResponse, error::BlockingError, http::StatusCode, web};
use anyhow::{Result, anyhow};

use super::{
    Route, Rule, Site,
    api::Eventual,
    body::{self, Accepts},
    pages::problem,
    reply::{Rejection, Reply, link},
    request::Request,
};
use crate::{
    app::{
        Token,
        portal::{Program, Submitter, TokenRefused},
    },
    ledger::TokenScope,
};

pub async fn admit(site: Arc<Site>, route: &'static Route, http: HttpRequest, payload: web::Payload) -> HttpResponse {
    let mut request = Request::new(site, &http);
    request.is_from_program = route.rule.scope().is_some();
    let reply = async {
        let (mut request, pass) = match recent_submitter(&request, route) {
            Some(submitter) => (request, Ok(Entry::Admitted(Some(Holder::Submitter(submitter))))),
            // Use cases block, so they run on the pool.
            None => web::block(move || identify(request, route)).await?,
        };
        let pass = match pass {
            Ok(Entry::Redirected(reply)) => return Ok(reply),
            Ok(Entry::Admitted(holder)) => {
                let needs_token =
                    matches!(route.rule, Rule::Anyone(_) | Rule::SignedIn(..)) && route.accepts != Accepts::Nothing;
                let token = needs_token.then(|| request.csrf_token());
                body::read(route.accepts, token, &http, payload).await.map(|body| {
                    request.body = body;
                    holder
                })
            }
            Err(error) => Err(error),
        };
        let is_slight = matches!(pass, Ok(Some(Holder::Submitter(_)))) && request.body.content.is_slight();
        let work = move || {
            let handled = pass.and_then(|holder| handle(&request, route, holder.as_ref()));
            let handled = handled.unwrap_or_else(|error| Handled::Now(problem::reply(&request, &error)));
            (request, handled)
        };
        let (request, handled) = if is_slight { work() } else { web::block(work).await? };
        Ok::<_, BlockingError>(request.finish(match handled {
            Handled::Now(reply) => reply,
            Handled::Later(reply) => reply.await.unwrap_or_else(|error| problem::reply(&request, &error)),
        }))
    };
    reply.await.map_or_else(|_| HttpResponse::InternalServerError().finish(), |reply| reply.into_response(&http))
}

enum Entry {
    Admitted(Option<Holder>),
    Redirected(Reply),
}

/// Whoever holds the request's API token.
enum Holder {
    Program(Box<Program>),
    Submitter(Arc<Submitter>),
}

enum Handled {
    Now(Reply),
    Later(Eventual),
}

fn recent_submitter(request: &Request, route: &Route) -> Option<Arc<Submitter>> {
    let token = request.bearer.as_deref().filter(|_| matches!(route.rule, Rule::Submission(_)))?;
    request.portal().recent_submitter(&Token::presented(token))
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
        (Rule::ApiToken(scope, _), _) => {
            return Ok(Entry::Admitted(Some(Holder::Program(Box::new(program_with(scope, request)?)))));
        }
        (Rule::Submission(_), _) => {
            let submitter = request.portal().submitter(program_with(TokenScope::Submit, request)?)?;
            return Ok(Entry::Admitted(Some(Holder::Submitter(submitter))));
        }
    }
    Ok(Entry::Admitted(None))
}

fn program_with(scope: TokenScope, request: &Request) -> Result<Program> {
    let program = request.portal().program(&Token::presented(request.bearer.as_deref().ok_or(TokenRefused)?))?;
    match program.may(scope) {
        true => Ok(program),
        false => Err(Rejection::new(StatusCode::FORBIDDEN, format!("The API token lacks the scope `{scope}`")).into()),
    }
}

fn handle(request: &Request, route: &Route, holder: Option<&Holder>) -> Result<Handled> {
    let reply = match (route.rule, &request.viewer, holder) {
        (Rule::Anyone(handler), ..) => handler(request),
        (Rule::Verifier(handler), ..) => {
            let _seat = request.site.limits.running_verifications.take()?;
            handler(request)
        }
        (Rule::SignedIn(_, handler), Some(viewer), _) => handler(request, viewer),
        (Rule::ApiToken(_, handler), _, Some(Holder::Program(program))) => handler(request, program),
        (Rule::Submission(handler), _, Some(Holder::Submitter(submitter))) => {
            return handler(request, submitter).map(Handled::Later);
        }
        _ => Err(anyhow!("{} was admitted without what its rule needs", route.path)),
    };
    reply.map(Handled::Now)
}
