//! Accepting an invitation. Opening the link uses nothing up, so a mail scanner cannot spend it.

use actix_web::http::StatusCode;
use anyhow::Result;
use askama::Template;
use qrcode::{Color, EcLevel, QrCode};

use super::{problem::show_again, sign_in::signed_in};
use crate::{
    app::{
        NotFound, Token,
        portal::{Authenticator, NewPassword, OpenInvitation},
    },
    web::{
        describe,
        frame::Frame,
        reply::{Rejection, Reply},
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/invitation.html")]
struct Page<'a> {
    frame: Frame<'a>,
    open: &'a OpenInvitation,
    grant: Option<String>,
    typed_email: &'a str,
    secret: String,
    qr: Qr,
    has_provider: bool,
    /// The address that is signed in, if the invitation can be added to its account.
    signed_in_as: Option<&'a str>,
}

struct Qr {
    size: usize,
    path: String,
}

pub fn form(request: &Request) -> Result<Reply> {
    // Made afresh for each visit, so that whoever passed the link on never sees the secret that is used.
    render(request, &open(request)?, &Authenticator::generate(), None)
}

pub fn accept(request: &Request) -> Result<Reply> {
    let (open, form) = (open(request)?, request.form());
    let authenticator = Authenticator::from_base32(form.text("secret")).unwrap_or_else(Authenticator::generate);
    let attempt = || {
        if let (Some(viewer), "account") = (&request.viewer, form.text("with")) {
            return request.portal().join_as(&open, viewer).map(|()| Reply::redirect("/evidence"));
        }
        request.site.limits.sign_ins_by_client.admit(&request.client)?;
        let new =
            NewPassword { password: form.text("password"), authenticator: &authenticator, code: form.text("code") };
        let token = request.portal().join_with_password(&open, form.text("email"), new)?;
        request.site.limits.sign_ins_by_client.forgive(&request.client);
        Ok(signed_in(request, &token, "/evidence"))
    };
    attempt().or_else(|error| show_again(error, |message| render(request, &open, &authenticator, Some(message))))
}

fn open(request: &Request) -> Result<OpenInvitation> {
    let token = Token::presented(&request.segment::<String>("token")?);
    request.portal().invitation(&token).map_err(|error| match error.is::<NotFound>() {
        true => Rejection::new(
            StatusCode::NOT_FOUND,
            "This link was already used, or has expired. Ask an admin for a new one",
        )
        .into(),
        false => error,
    })
}

fn render(
    request: &Request,
    open: &OpenInvitation,
    authenticator: &Authenticator,
    problem: Option<&str>,
) -> Result<Reply> {
    let (genesis, invitation) = (open.workspace.genesis(), &open.invitation);
    let frame = Frame::new(request, "/invite", format!("Join {}", genesis.name));
    Reply::page(&Page {
        frame: frame.with_problem(problem),
        open,
        grant: invitation.access.grant().map(|grant| describe::grant(grant, genesis.calendar.zone)),
        typed_email: request.form().text("email"),
        secret: authenticator.base32(),
        qr: qr(&authenticator.url(invitation.email.as_deref().unwrap_or(&crate::text::shortened(&genesis.name, 40)))?)?,
        has_provider: request.site.settings.provider.is_some() && invitation.email.is_some(),
        signed_in_as: request.viewer.as_ref().filter(|viewer| open.is_for(viewer)).map(|viewer| viewer.email.as_str()),
    })
}

/// One square for each dark module, inside the quiet zone that readers need.
fn qr(text: &str) -> Result<Qr> {
    const MARGIN: usize = 4;
    let code = QrCode::with_error_correction_level(text, EcLevel::L)?;
    let dark = code.to_colors().into_iter().enumerate().filter(|(_, colour)| *colour == Color::Dark);
    let square = |(index, _)| format!("M{} {}h1v1h-1z", MARGIN + index % code.width(), MARGIN + index / code.width());
    Ok(Qr { size: code.width() + 2 * MARGIN, path: dark.map(square).collect() })
}
