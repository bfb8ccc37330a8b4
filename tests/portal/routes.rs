//! Every route of the router, tried by every kind of visitor. The expectations are written here, apart from the
//! router's own rules, so a route that is new or whose rule has changed fails until it has a case.

use std::collections::BTreeSet;

use {Audience::*, Names::*};

use crate::harness::{Client, Person, Response, Server, run, runs};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Audience {
    Everyone,
    Readers,
    /// Readers, but not an admin's preview.
    Requesters,
    Members,
    Admins,
    ApiTokens,
}

/// What the request names, which decides who is told that it does not exist.
#[derive(Clone, Copy, PartialEq)]
enum Names {
    Nothing,
    /// 2026-Q3, which the other workspace has too.
    Period,
    /// Something of Acme's in 2026-Q3.
    Thing,
}

/// The route, who may use it, what the request names, its query or form, and the status for those who may.
/// `{name}` is filled in. The last three end a preview or a sign-in, so they come last.
#[rustfmt::skip]
const CASES: &[(&str, Audience, Names, &str, u16)] = &[
    ("GET /healthz", Everyone, Nothing, "", 200),
    ("GET /readyz", Everyone, Nothing, "", 200),
    ("GET /static/{name}", Everyone, Nothing, "", 200),
    ("GET /keys", Everyone, Nothing, "", 200),
    ("GET /keys/{workspace}.pem", Everyone, Nothing, "", 200),
    ("GET /verify", Everyone, Nothing, "", 200),
    ("POST /verify", Everyone, Nothing, "text={record}", 200),
    ("POST /api/audit/verify", Everyone, Nothing, "{record}", 200),
    ("POST /api/records", ApiTokens, Nothing, "{record}", 200),
    ("GET /api/openapi.json", Everyone, Nothing, "", 200),
    ("POST /api/ingest", ApiTokens, Nothing, r#"{"events": []}"#, 200),
    ("POST /api/policies/decide", ApiTokens, Nothing, "", 501),
    ("POST /api/registers/{kind}", ApiTokens, Nothing, "[]", 400),
    ("GET /api/records", ApiTokens, Nothing, "", 200),
    ("GET /api/records/{seq}", ApiTokens, Thing, "", 200),
    ("POST /api/packs", ApiTokens, Nothing, r#"{"period": "2026-Q1"}"#, 202),
    ("GET /api/packs", ApiTokens, Nothing, "", 200),
    ("GET /api/packs/{pack}/zip", ApiTokens, Thing, "", 200),
    ("GET /api/pack-jobs/{id}", ApiTokens, Thing, "", 200),
    ("GET /api/head", ApiTokens, Nothing, "", 200),
    ("GET /api/checkpoints", ApiTokens, Nothing, "", 200),
    ("GET /api/entries/{seq}/proof", ApiTokens, Thing, "", 200),
    ("GET /api/consistency", ApiTokens, Nothing, "from=1", 200),
    ("GET /sign-in", Everyone, Nothing, "", 200),
    ("POST /sign-in", Everyone, Nothing, "email={visitor}@example.org&password=wrong&code=000000", 400),
    ("GET /sign-in/sso", Everyone, Nothing, "", 404),
    ("GET /sign-in/sso/callback", Everyone, Nothing, "code=a&state=b", 404),
    ("GET /invite/{token}", Everyone, Nothing, "", 200),
    ("POST /invite/{token}", Everyone, Nothing, "with=account", 400),
    ("POST /switch-workspace", Readers, Nothing, "workspace={workspace}", 404),
    ("GET /", Readers, Nothing, "", 303),
    ("GET /evidence", Readers, Period, "period=2026-Q3", 200),
    ("POST /evidence/report", Requesters, Period, "period=2026-Q3", 303),
    ("GET /evidence/jobs/{id}", Readers, Thing, "", 303),
    ("GET /packs", Readers, Nothing, "", 200),
    ("GET /packs/{pack}", Readers, Thing, "", 200),
    ("GET /packs/{pack}/zip", Readers, Thing, "", 200),
    ("GET /packs/{pack}/pdf", Readers, Thing, "", 200),
    ("GET /packs/{pack}/sample", Requesters, Thing, "", 200),
    ("POST /packs/{pack}/sample", Requesters, Thing, "seed=heron&size=2", 200),
    ("POST /packs/{pack}/sample/workpaper", Requesters, Thing, "seed=heron&size=2", 200),
    ("POST /packs/{pack}/sample/records", Requesters, Thing, "seed=heron&size=2", 200),
    ("GET /packs/{pack}/reconcile", Requesters, Thing, "", 200),
    ("POST /packs/{pack}/reconcile", Requesters, Thing, "file:ids.csv=r1", 200),
    ("GET /packs/{pack}/reconcile/workbook", Requesters, Thing, "", 200),
    ("GET /frameworks", Readers, Period, "period=2026-Q3", 200),
    ("GET /frameworks/{control}", Readers, Period, "period=2026-Q3&reason=all", 200),
    ("GET /runs", Readers, Period, "period=2026-Q3", 200),
    ("GET /runs/{seq}", Readers, Thing, "", 200),
    ("GET /runs/{seq}/download", Readers, Thing, "", 200),
    ("GET /signals", Readers, Period, "period=2026-Q3", 200),
    ("POST /signals", Members, Nothing, "reason=none ticked", 400),
    ("GET /registers", Readers, Period, "period=2026-Q3", 200),
    ("GET /registers/{register}", Readers, Period, "period=2026-Q3", 200),
    ("GET /registers/{register}/template.csv", Members, Nothing, "", 200),
    ("GET /registers/{register}/template.xlsx", Members, Nothing, "", 200),
    ("GET /registers/{register}/load", Members, Nothing, "", 200),
    ("POST /registers/{register}/load", Members, Nothing, "sheet:a.csv=no headings", 400),
    ("GET /registers/{register}/new", Members, Nothing, "", 200),
    ("POST /registers/{register}/new", Members, Nothing, "id={visitor}&{document}", 303),
    ("GET /rows/{row}", Readers, Thing, "", 200),
    ("GET /rows/{row}/file", Readers, Thing, "", 200),
    ("GET /rows/{row}/correct", Members, Thing, "", 200),
    ("POST /rows/{row}/correct", Members, Thing, "", 400),
    ("POST /rows/{row}/withdraw", Members, Thing, "", 400),
    ("GET /audit-log", Readers, Nothing, "", 200),
    ("GET /audit-log/checkpoints", Readers, Nothing, "", 200),
    ("GET /audit-log/checkpoint.json", Readers, Nothing, "", 200),
    ("POST /audit-log/seal", Members, Nothing, "", 303),
    ("POST /audit-log/verify", Requesters, Nothing, "", 303),
    ("GET /audit-log/entries/{seq}", Readers, Thing, "", 200),
    ("GET /audit-log/entries/{seq}/proof.json", Readers, Thing, "", 200),
    ("GET /activity", Readers, Nothing, "", 200),
    ("GET /upload", Members, Nothing, "", 200),
    ("POST /upload", Members, Nothing, "file:run.json={record}", 200),
    ("GET /settings", Admins, Nothing, "", 303),
    ("GET /settings/people", Admins, Nothing, "", 200),
    ("GET /settings/people/invite", Admins, Nothing, "", 200),
    ("POST /settings/people/invite", Admins, Nothing, "email=new@example.com&role=member", 200),
    ("GET /settings/people/access", Admins, Thing, "email=member@example.com", 200),
    ("POST /settings/people/access", Admins, Thing, "email=spare@example.com&role=admin", 303),
    ("POST /settings/people/new-link", Admins, Thing, "email=spare@example.com", 200),
    ("POST /settings/people/revoke", Admins, Thing, "email=spare@example.com", 303),
    ("POST /settings/people/cancel-invitation", Admins, Thing, "id={invitation}", 303),
    ("GET /settings/keys", Admins, Nothing, "", 200),
    ("POST /settings/keys", Admins, Nothing, "runback=yes", 200),
    ("POST /settings/keys/limit", Admins, Nothing, "", 400),
    ("GET /settings/signing-key", Admins, Nothing, "", 200),
    ("POST /settings/signing-key", Admins, Nothing, "", 400),
    ("GET /settings/signing-key/trust-sheet.pdf", Admins, Nothing, "", 200),
    ("GET /settings/frameworks", Admins, Nothing, "", 200),
    ("POST /settings/frameworks", Admins, Nothing, "text=not a framework", 400),
    ("POST /settings/frameworks/remove", Admins, Nothing, "id=eu-ai-act", 404),
    ("POST /settings/frameworks/starts", Admins, Nothing, "", 400),
    ("GET /settings/retention", Admins, Nothing, "", 200),
    ("POST /settings/retention", Admins, Nothing, "months=84", 303),
    ("POST /settings/retention/erase", Admins, Nothing, "ids=nobody&ground=law&confirmed=yes", 200),
    ("GET /settings/tokens", Admins, Nothing, "", 200),
    ("POST /settings/tokens", Admins, Nothing, "name=another&scope=submit&days=1", 200),
    ("POST /settings/tokens/revoke", Admins, Thing, "id={api-token}", 303),
    ("GET /settings/workspace", Admins, Nothing, "", 200),
    ("POST /settings/workspace", Admins, Nothing, "", 400),
    ("POST /settings/people/preview", Admins, Thing, "email=inside@example.com", 303),
    ("POST /end-preview", Readers, Nothing, "", 303),
    ("POST /sign-out", Readers, Nothing, "", 303),
];

const MARKER: &str = "acme-only";
const DOCUMENT: &str =
    "title=Plan&controls=cps-bcp&approver=Board&approved_on=2026-07-01&valid_from=2026-07-01&attachment:a.txt=plan";

#[test]
fn every_route_admits_only_those_whom_it_should() {
    let served = tickmark::web::routes().iter().map(|route| format!("{} {}", route.method, route.path));
    let covered = CASES.iter().map(|(route, ..)| route.to_string());
    let (served, covered) = (served.collect::<BTreeSet<_>>(), covered.collect());
    assert_eq!(Vec::from_iter(served.symmetric_difference(&covered)), [""; 0], "routes and cases must match");

    // Positions count from 0 in each workspace, so Acme's are put beyond the other's.
    let mut server = Server::holding(&[runs(100), vec![run(MARKER)]].concat());
    server.start(&["--behind-proxy"]);
    let admin = server.admin();
    let foreigner = Person::accept(server.stranger(), &server.add_workspace("Rival", &[]), "admin@rival.example");
    let auditor = |name, terms| server.person(name, &format!("auditor --content full --period {terms}"));
    let [inside, outside, revoked, expired] = [
        ("inside", "2026-Q3"),
        ("outside", "2026-Q2"),
        ("revoked", "2026-Q3"),
        ("expired", "2026-Q3 --until 2098-12-31"),
    ]
    .map(|(name, terms)| auditor(name, terms));
    let [member, _spare, previewer] = [("member", "member"), ("spare", "member"), ("previewer", "admin")]
        .map(|(name, role)| server.person(name, role));
    previewer.post("/settings/people/preview", &[("email", &inside.email)]).goes_to("/evidence");
    admin.post("/settings/people/revoke", &[("email", &revoked.email)]).goes_to("/settings/people");
    server.sandbox.tamper("UPDATE members SET access = replace(access, '2099-01-01', '2020-01-01')");
    let (values, api_token) = values(&server, &admin);

    // Each with the narrowest audience that includes them. The admin goes last, since their requests succeed.
    let visitors = [
        ("signed-out", server.stranger(), Everyone),
        ("expired", expired.client, Everyone),
        ("revoked", revoked.client, Everyone),
        ("program", server.stranger().with_header("Authorization", &format!("Bearer {api_token}")), Everyone),
        ("previewer", previewer.client, Readers),
        ("inside", inside.client, Requesters),
        ("outside", outside.client, Requesters),
        ("member", member.client, Members),
        ("foreigner", foreigner.client, Admins),
        ("admin", admin.client, Admins),
    ];
    for &(route, audience, names, input, allowed) in CASES {
        for (number, (visitor, client, rank)) in visitors.iter().enumerate() {
            let client = client.clone().with_header("X-Forwarded-For", &format!("192.0.2.{number}"));
            let fill = |text: &str| {
                let filled = text.replace("{visitor}", visitor);
                values.iter().fold(filled, |text, (name, value)| text.replace(name, value))
            };
            let needs_csrf = route.starts_with("POST") && !route.contains("/api/") && route != "POST /verify";
            if needs_csrf && *visitor == "admin" {
                attempt(&client, "forged", &fill(route), &fill(input)).is(403).says("This form has expired");
            }
            let response = attempt(&client, &client.csrf(), &fill(route), &fill(input));
            let is_sent_to_sign_in = *rank == Everyone && ![Everyone, ApiTokens].contains(&audience);
            let expected = match (audience, *visitor, names) {
                (ApiTokens, "program", _) => allowed,
                (ApiTokens, ..) => 401,
                _ if is_sent_to_sign_in => 303,
                _ if *rank < audience => 403,
                (_, "outside", Period | Thing) | (_, "foreigner", Thing) => 404,
                _ if route == "GET /sign-in" && *rank > Everyone => 303,
                _ => allowed,
            };
            assert_eq!(response.status, expected, "{route} as {visitor}:\n{}", response.text);
            let is_signed_out = response.header("location").starts_with("/sign-in");
            assert_eq!(is_signed_out, is_sent_to_sign_in || route == "POST /sign-out", "{route} as {visitor}");
            let is_admitted_program = (audience, *visitor) == (ApiTokens, "program");
            if (*rank == Everyone && !is_admitted_program) || ["outside", "foreigner"].contains(visitor) {
                response.lacks(MARKER).lacks("filler-");
            }
        }
    }
    server.stranger().get("/not-a-route").is(404);
    server.run("Acme", "check").exits(0);
}

#[test]
fn strangers_cannot_grow_the_ledger() {
    let server = Server::holding(&[run(MARKER)]);
    let (values, _) = values(&server, &server.admin());
    let (stranger, before) = (server.stranger().with_header("Authorization", "Bearer tm_guess"), server.entries());
    let fill = |text: &str| values.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value));
    for (route, _, _, input, _) in CASES {
        attempt(&stranger, &stranger.csrf(), &fill(route), &fill(input));
        assert_eq!(server.entries(), before, "{route}");
    }
}

/// What fills each `{name}`, and an API token.
fn values(server: &Server, admin: &Person) -> (Vec<(&'static str, String)>, String) {
    let job = admin.post("/evidence/report", &[("period", "2026-Q3")]).header("location").to_owned();
    let link = server.invite("Acme", "waiting@example.com", "member");
    let api_token = server
        .run("Acme", "token create nightly --scope submit,registers,ledger,export")
        .exits(0)
        .stdout
        .trim()
        .to_owned();
    let row = attempt(admin, &admin.csrf(), "POST /registers/documents/new", &format!("id={MARKER}&{DOCUMENT}")).row();
    let last_segment = |path: &str| path.rsplit('/').next().unwrap().to_owned();
    let values = vec![
        ("{name}", "portal.css".into()),
        ("{workspace}", admin.get("/settings/workspace").between("href=\"/keys/", '.')),
        ("{token}", last_segment(&link)),
        ("{id}", last_segment(&job)),
        ("{pack}", last_segment(&admin.finished(&job))),
        ("{kind}", "incidents".into()),
        ("{control}", "eu-logging".into()),
        ("{seq}", admin.seq_of(MARKER)),
        ("{register}", "documents".into()),
        ("{row}", last_segment(&row)),
        ("{document}", DOCUMENT.into()),
        ("{invitation}", admin.get("/settings/people").field("id")),
        ("{api-token}", admin.get("/settings/tokens").field("id")),
        ("{record}", run("submitted").to_string()),
    ];
    (values, api_token)
}

/// How the addresses end whose forms take files.
const MULTIPART: [&str; 8] =
    ["/verify", "/upload", "/settings/keys", "/settings/frameworks", "/reconcile", "/load", "/new", "/correct"];

fn attempt(client: &Client, csrf: &str, route: &str, input: &str) -> Response {
    let fields: Vec<_> = input.split('&').filter_map(|pair| pair.split_once('=')).collect();
    match route.split_once(' ').unwrap() {
        ("GET", path) => client.get(&format!("{path}?{input}")),
        (_, path) if path.starts_with("/api/") => client.post_json(path, input),
        (_, path) if MULTIPART.iter().any(|end| path.ends_with(end)) && path != "/audit-log/verify" => {
            let parts: Vec<_> = fields.iter().map(|(name, value)| (*name, value.as_bytes())).collect();
            client.upload_with_token(csrf, path, &parts)
        }
        (_, path) => client.post_with_token(csrf, path, &fields),
    }
}
