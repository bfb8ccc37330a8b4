//! Every address that the server answers, with who may use it. Nothing is served that is not listed here, and a
//! handler's type is part of its rule, so a route cannot be added without one.

use actix_web::{guard, http::Method};
use anyhow::Result;

use super::{
    api, assets,
    body::Accepts,
    monitoring,
    pages::{
        activity, audit_log, control, entry, evidence,
        fieldwork::{reconcile, sample},
        frameworks, invitation, packs, registers, run, runs, settings, sign_in, signals, upload, verify,
    },
    reply::Reply,
    request::Request,
};
use crate::{
    app::{
        NotFound,
        portal::{
            Permission::{self, Administer, Contribute, Read},
            Program, Submitter, Viewer,
        },
    },
    canonical::MAX_BYTES,
    ledger::TokenScope::{self, Export, Ledger, Registers, Submit},
};

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub rule: Rule,
    pub(super) accepts: Accepts,
}

#[derive(Clone, Copy)]
pub enum Rule {
    /// Open to all. A form must carry the CSRF token.
    Anyone(fn(&Request) -> Result<Reply>),
    /// Open to all at a limited rate. It reads no cookie's authority and keeps nothing, so it needs no CSRF token.
    Verifier(fn(&Request) -> Result<Reply>),
    /// A form must carry the CSRF token. The handler reads through the viewer, which applies their grant.
    SignedIn(Permission, fn(&Request, &Viewer) -> Result<Reply>),
    ApiToken(TokenScope, fn(&Request, &Program) -> Result<Reply>),
    /// Needs a token with the scope `submit`. The handler hands its work to a commit that others share, and must
    /// not wait for anything if the body is slight.
    Submission(fn(&Request, &Submitter) -> Result<api::Eventual>),
}

impl Rule {
    /// The scope that an API token needs, if the rule asks for one.
    pub fn scope(self) -> Option<TokenScope> {
        match self {
            Self::ApiToken(scope, _) => Some(scope),
            Self::Submission(_) => Some(Submit),
            _ => None,
        }
    }
}

pub fn routes() -> &'static [Route] {
    &ROUTES
}

impl Route {
    pub(super) fn method_guard(&self) -> impl guard::Guard + use<> {
        guard::Method(self.method.clone())
    }
}

pub(super) static NOT_FOUND: Route = get("", Rule::Anyone(|_| Err(NotFound.into())));

static ROUTES: [Route; 105] = {
    use Rule::{Anyone, ApiToken, SignedIn, Submission, Verifier};
    [
        get("/healthz", Anyone(monitoring::health)),
        get("/readyz", Anyone(monitoring::readiness)),
        get("/static/{name}", Anyone(assets::file)),
        get("/keys", Anyone(api::keys)),
        get("/keys/{workspace}.pem", Anyone(api::key)),
        get("/verify", Anyone(verify::form)),
        post("/verify", Verifier(verify::check), Accepts::Files { mib: verify::MOST_MIB }),
        post("/api/audit/verify", Verifier(api::verify), Accepts::Raw { mib: 8 }),
        get("/api/openapi.json", Anyone(api::openapi::document)),
        post("/api/records", Submission(api::records::submit), Accepts::Content { mib: upload::MOST_MIB }),
        post("/api/ingest", Submission(api::sdk::ingest), Accepts::Content { mib: MAX_BYTES >> 20 }),
        post("/api/policies/decide", ApiToken(Submit, api::sdk::decide), Accepts::Nothing),
        post("/api/registers/{kind}", ApiToken(Registers, api::registers::write_rows), Accepts::Content { mib: 8 }),
        get("/api/records", ApiToken(Ledger, api::records::find)),
        get("/api/records/{seq}", ApiToken(Export, api::records::download)),
        post("/api/packs", ApiToken(Export, api::packs::request_pack), Accepts::Content { mib: 1 }),
        get("/api/packs", ApiToken(Export, api::packs::list_packs)),
        get("/api/packs/{pack}/zip", ApiToken(Export, api::packs::download_pack)),
        get("/api/pack-jobs/{id}", ApiToken(Export, api::packs::job)),
        get("/api/head", ApiToken(Ledger, api::ledger::head)),
        get("/api/checkpoints", ApiToken(Ledger, api::ledger::checkpoints)),
        get("/api/entries/{seq}/proof", ApiToken(Ledger, api::ledger::inclusion)),
        get("/api/consistency", ApiToken(Ledger, api::ledger::consistency)),
        get("/sign-in", Anyone(sign_in::form)),
        form("/sign-in", Anyone(sign_in::with_password)),
        get("/sign-in/sso", Anyone(sign_in::to_provider)),
        get("/sign-in/sso/callback", Anyone(sign_in::from_provider)),
        get("/invite/{token}", Anyone(invitation::form)),
        form("/invite/{token}", Anyone(invitation::accept)),
        form("/sign-out", SignedIn(Read, sign_in::out)),
        form("/switch-workspace", SignedIn(Read, sign_in::switch)),
        form("/end-preview", SignedIn(Read, settings::people::end_preview)),
        get("/", SignedIn(Read, |_, _| Ok(Reply::redirect("/evidence")))),
        get("/evidence", SignedIn(Read, evidence::show)),
        form("/evidence/report", SignedIn(Permission::Request, packs::request)),
        get("/evidence/jobs/{id}", SignedIn(Read, packs::job)),
        get("/packs", SignedIn(Read, packs::list)),
        get("/packs/{pack}", SignedIn(Read, packs::show)),
        get("/packs/{pack}/zip", SignedIn(Read, packs::zip)),
        get("/packs/{pack}/pdf", SignedIn(Read, packs::pdf)),
        get("/packs/{pack}/sample", SignedIn(Permission::Request, sample::form)),
        form("/packs/{pack}/sample", SignedIn(Permission::Request, sample::draw)),
        form("/packs/{pack}/sample/workpaper", SignedIn(Permission::Request, sample::download_workpaper)),
        form("/packs/{pack}/sample/records", SignedIn(Permission::Request, sample::download_records)),
        get("/packs/{pack}/reconcile", SignedIn(Permission::Request, reconcile::form)),
        post("/packs/{pack}/reconcile", SignedIn(Permission::Request, reconcile::compare), ID_LIST),
        get("/packs/{pack}/reconcile/workbook", SignedIn(Permission::Request, reconcile::download_workbook)),
        get("/frameworks", SignedIn(Read, frameworks::list)),
        get("/frameworks/{control}", SignedIn(Read, control::show)),
        get("/runs", SignedIn(Read, runs::list)),
        get("/runs/{seq}", SignedIn(Read, run::show)),
        get("/runs/{seq}/download", SignedIn(Read, run::download)),
        get("/signals", SignedIn(Read, signals::list)),
        form("/signals", SignedIn(Contribute, signals::decide)),
        get("/registers", SignedIn(Read, registers::list::index)),
        get("/registers/{register}", SignedIn(Read, registers::list::rows)),
        get("/registers/{register}/template.csv", SignedIn(Contribute, registers::sheet::csv_template)),
        get("/registers/{register}/template.xlsx", SignedIn(Contribute, registers::sheet::xlsx_template)),
        get("/registers/{register}/load", SignedIn(Contribute, registers::sheet::form)),
        post("/registers/{register}/load", SignedIn(Contribute, registers::sheet::load), SHEET),
        get("/registers/{register}/new", SignedIn(Contribute, registers::form::blank)),
        post("/registers/{register}/new", SignedIn(Contribute, registers::form::add), ROW),
        get("/rows/{row}", SignedIn(Read, registers::row::show)),
        get("/rows/{row}/file", SignedIn(Read, registers::row::file)),
        get("/rows/{row}/correct", SignedIn(Contribute, registers::form::filled)),
        post("/rows/{row}/correct", SignedIn(Contribute, registers::form::correct), ROW),
        form("/rows/{row}/withdraw", SignedIn(Contribute, registers::row::withdraw)),
        get("/audit-log", SignedIn(Read, audit_log::list)),
        get("/audit-log/checkpoints", SignedIn(Read, audit_log::checkpoints)),
        get("/audit-log/checkpoint.json", SignedIn(Read, audit_log::download_head)),
        form("/audit-log/seal", SignedIn(Contribute, audit_log::seal)),
        form("/audit-log/verify", SignedIn(Permission::Request, audit_log::verify)),
        get("/audit-log/entries/{seq}", SignedIn(Read, entry::show)),
        get("/audit-log/entries/{seq}/proof.json", SignedIn(Read, entry::download_proof)),
        get("/activity", SignedIn(Read, activity::list)),
        get("/upload", SignedIn(Contribute, upload::form)),
        post("/upload", SignedIn(Contribute, upload::import), Accepts::Files { mib: upload::MOST_MIB }),
        get("/settings", SignedIn(Administer, |_, _| Ok(Reply::redirect("/settings/people")))),
        get("/settings/people", SignedIn(Administer, settings::people::list)),
        get("/settings/people/invite", SignedIn(Administer, settings::access::invite_form)),
        form("/settings/people/invite", SignedIn(Administer, settings::access::invite)),
        get("/settings/people/access", SignedIn(Administer, settings::access::change_form)),
        form("/settings/people/access", SignedIn(Administer, settings::access::change)),
        form("/settings/people/new-link", SignedIn(Administer, settings::people::new_link)),
        form("/settings/people/revoke", SignedIn(Administer, settings::people::revoke)),
        form("/settings/people/preview", SignedIn(Administer, settings::people::preview)),
        form("/settings/people/cancel-invitation", SignedIn(Administer, settings::people::cancel_invitation)),
        get("/settings/keys", SignedIn(Administer, settings::keys::list)),
        post("/settings/keys", SignedIn(Administer, settings::keys::add), Accepts::Files { mib: 1 }),
        form("/settings/keys/limit", SignedIn(Administer, settings::keys::limit)),
        get("/settings/signing-key", SignedIn(Administer, settings::signing_key::show)),
        form("/settings/signing-key", SignedIn(Administer, settings::signing_key::rotate)),
        get("/settings/signing-key/trust-sheet.pdf", SignedIn(Administer, settings::signing_key::trust_sheet)),
        get("/settings/frameworks", SignedIn(Administer, settings::frameworks::show)),
        post("/settings/frameworks", SignedIn(Administer, settings::frameworks::add), Accepts::Files { mib: 1 }),
        form("/settings/frameworks/remove", SignedIn(Administer, settings::frameworks::remove)),
        form("/settings/frameworks/starts", SignedIn(Administer, settings::frameworks::change_starts)),
        get("/settings/retention", SignedIn(Administer, settings::retention::show)),
        form("/settings/retention", SignedIn(Administer, settings::retention::change)),
        form("/settings/retention/erase", SignedIn(Administer, settings::retention::erase)),
        get("/settings/tokens", SignedIn(Administer, settings::tokens::list)),
        form("/settings/tokens", SignedIn(Administer, settings::tokens::create)),
        form("/settings/tokens/revoke", SignedIn(Administer, settings::tokens::revoke)),
        get("/settings/workspace", SignedIn(Administer, settings::workspace::show)),
        form("/settings/workspace", SignedIn(Administer, settings::workspace::change)),
    ]
};

const ROW: Accepts = Accepts::Files { mib: registers::form::MOST_MIB };
const SHEET: Accepts = Accepts::Files { mib: registers::sheet::MOST_MIB };
const ID_LIST: Accepts = Accepts::Files { mib: reconcile::MOST_MIB };

const fn get(path: &'static str, rule: Rule) -> Route {
    Route { method: Method::GET, path, rule, accepts: Accepts::Nothing }
}

const fn form(path: &'static str, rule: Rule) -> Route {
    post(path, rule, Accepts::Form)
}

const fn post(path: &'static str, rule: Rule, accepts: Accepts) -> Route {
    Route { method: Method::POST, path, rule, accepts }
}
