//! Grants, workspaces and the activity that they leave.

use crate::harness::{JUNE, PASSWORD, Person, Server, recorder, run};

#[test]
fn a_grant_is_given_changed_and_revoked_and_each_step_is_recorded() {
    let server = Server::holding(&[run("july"), recorder().run("june", "billing", JUNE)]);
    let (admin, email) = (server.admin(), "pat@example.com");
    let form =
        |path, more: &[(&str, &str)]| admin.post(path, &[&[("email", email), ("role", "auditor")], more].concat());
    let before = server.entries();
    form("/settings/people/invite", &[]).is(400).says("at least one period");
    form("/settings/people/invite", &[("period", "2026-Q3"), ("until", "2020-01-01")]).is(400).says("already passed");
    form("/settings/people/invite", &[("other-periods", "2026-Q9")]).is(400).says(email);
    admin.post("/settings/people/revoke", &[("email", &admin.email)]).is(400).says("Another admin");
    assert_eq!(server.entries(), before);

    let link = form("/settings/people/invite", &[("period", "2026-Q3"), ("content", "full")]).between("/invite/", '<');
    let auditor = Person::accept(server.stranger(), &format!("/invite/{link}"), email);
    let seq = auditor.seq_of("july");
    auditor.get(&format!("/runs/{seq}")).says("prompt of july");
    auditor.get(&format!("/runs/{seq}/download")).is(200);
    let before = server.entries();
    auditor.get(&format!("/runs/{seq}")).is(200);
    assert_eq!(server.entries(), before, "a page is recorded once an hour");

    form("/settings/people/access", &[("period", "2026-Q2")]).goes_to("/settings/people");
    auditor.get(&format!("/runs/{seq}")).is(404);
    auditor.get(&format!("/runs/{}", auditor.seq_of("june"))).says("Content is withheld");

    admin.post("/settings/people/revoke", &[("email", email)]).goes_to("/settings/people");
    auditor.get("/runs").goes_to("/sign-in");
    auditor.sign_in(&server.stranger(), PASSWORD, &auditor.next_code()).is(400);
    let activity = admin.get("/activity").says("Invited pat@example.com as an auditor of 2026-Q3");
    activity.says("Made pat@example.com an auditor of 2026-Q2").says("Revoked the access of pat@example.com");
    let own = admin.get("/activity?by=pat@example.com").lacks("Revoked");
    own.says(&format!("Opened record {seq}")).says(&format!("Downloaded record {seq}"));
    server.run("Acme", "check").exits(0);
}

#[test]
fn one_person_belongs_to_several_workspaces() {
    let server = Server::holding(&[run("at-acme")]);
    server.add_workspace("Beta", &[run("at-beta")]);
    let pat = server.person("pat", "admin");
    let (link, acme_form) = (server.invite("Beta", &pat.email, "auditor --period 2026-Q3"), pat.csrf());
    pat.get(&link).says("Join as pat@example.com");
    pat.post(&link, &[("with", "account")]).goes_to("/evidence");
    let acme = pat.get("/runs").says("at-beta").lacks("at-acme").field("workspace");
    pat.get("/settings/people").is(403);
    // A form from a tab that still shows Acme does not act on Beta.
    pat.post_with_token(&acme_form, "/audit-log/verify", &[]).is(403);
    pat.post("/switch-workspace", &[("workspace", &acme)]).goes_to("/evidence");
    pat.get("/runs").says("at-acme").lacks("at-beta");

    // Whoever holds Beta's link for the same address gets into Beta, and not into Acme.
    let holder = Person::accept(server.stranger(), &server.invite("Beta", &pat.email, "member"), &pat.email);
    holder.post("/switch-workspace", &[("workspace", &acme)]).is(404);
    pat.sign_in(&server.stranger(), PASSWORD, &pat.next_code()).goes_to("/evidence");
}

#[test]
fn an_admin_who_is_revoked_leaves_no_link_behind() {
    let server = Server::holding(&[]);
    let (admin, leaver) = (server.admin(), server.person("leaver", "admin"));
    let page = leaver.post("/settings/people/invite", &[("email", "alias@example.com"), ("role", "admin")]);
    let link = format!("/invite/{}", page.between("/invite/", '<'));
    server.stranger().get(&link).is(200);
    admin.post("/settings/people/revoke", &[("email", &leaver.email)]).is(303);
    server.stranger().get(&link).is(404);
}

#[test]
fn a_change_whose_activity_cannot_be_recorded_is_not_made() {
    let server = Server::holding(&[]);
    let (admin, member) = (server.admin(), server.person("sam", "member"));
    // A new entry would clash with entry 0.
    let refusal = "CREATE UNIQUE INDEX refuse ON entries (workspace) WHERE seq = 0 OR seq >=";
    server.sandbox.integers(&format!("{refusal} {}", server.entries()));
    admin.post("/settings/people/revoke", &[("email", &member.email)]).is(500);
    admin.post("/settings/people/invite", &[("email", "new@example.com"), ("role", "admin")]).is(500);
    admin.post("/settings/tokens", &[("name", "nightly"), ("scope", "submit"), ("days", "1")]).is(500);
    admin.get("/settings/people").says(&member.email).lacks("new@example.com");
    admin.get("/settings/tokens").says("No tokens yet");
    member.get("/runs").is(200);
    // Signing out must still work.
    let copied_cookie = member.client.clone();
    member.post("/sign-out", &[]).goes_to("/sign-in");
    copied_cookie.get("/runs").goes_to("/sign-in");
}

#[test]
fn an_expired_auditor_gets_no_link_until_the_grant_is_extended() {
    let server = Server::holding(&[]);
    let (admin, auditor) = (server.admin(), server.person("pat", "auditor --period 2026-Q3 --until 2098-12-31"));
    server.sandbox.tamper("UPDATE members SET access = replace(access, '2099-01-01', '2020-01-01')");
    admin.get("/settings/people").says("Expired");
    admin.post("/settings/people/new-link", &[("email", &auditor.email)]).is(400).says("access has expired");
    auditor.sign_in(&server.stranger(), PASSWORD, &auditor.next_code()).is(400).says("Your access has ended");
    admin
        .post("/settings/people/access", &[("email", &auditor.email), ("role", "auditor"), ("period", "2026-Q3")])
        .is(303);
    admin.post("/settings/people/new-link", &[("email", &auditor.email)]).says("/invite/");
}
