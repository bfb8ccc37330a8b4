//! Invitations, passwords, codes, cookies and throttling.

use crate::harness::{PASSWORD, Person, Server, code};

#[test]
fn an_invitation_works_once_and_needs_a_password_and_a_code() {
    let server = Server::holding(&[]);
    let (link, browser) = (server.invite("Acme", "pat@example.com", "member"), server.stranger());
    let secret = browser.get(&link).says("Join Acme").field("secret");
    let now = chrono::Utc::now().timestamp() as u64 / 30;
    let accept = |password, step| {
        browser.post(&link, &[("secret", &secret), ("password", password), ("code", &code(&secret, step))])
    };
    accept("short", now).is(400).says("12 to 256 characters");
    // The key that they have already scanned is kept.
    accept(PASSWORD, now - 10).is(400).says("That code is not right").says(&secret);

    // The link names its address, whatever the form says.
    Person::accept(browser, &link, "other@example.com").get("/evidence").says("pat@example.com");
    server.stranger().get(&link).is(404).says("already used");
}

#[test]
fn a_code_works_once_and_signing_out_ends_the_sign_in() {
    let server = Server::holding(&[]);
    let (admin, browser) = (server.admin(), server.stranger());
    admin.sign_in(&browser, PASSWORD, &admin.last_code()).is(400).says("already used");
    let (code, refusal) = (admin.next_code(), "address, password or code is not right");
    admin.sign_in(&browser, "not the password", &code).is(400).says(refusal);
    admin.sign_in(&browser, PASSWORD, "").is(400).says(refusal);
    browser.post("/sign-in", &[("email", "nobody@example.com"), ("password", PASSWORD), ("code", &code)]).says(refusal);

    let fields = [("email", " Admin@Example.com"), ("password", PASSWORD), ("code", &code), ("next", "/runs?q=a")];
    browser.post("/sign-in", &fields).goes_to("/runs?q=a");
    admin.sign_in(&server.stranger(), PASSWORD, &code).is(400).says("already used");

    let copied_cookie = browser.clone();
    browser.post("/sign-out", &[]).goes_to("/sign-in");
    copied_cookie.get("/runs?q=a").goes_to("/sign-in?next=%2Fruns%3Fq%3Da");
    admin.get("/activity").says("Signed in with a password and code").says("Signed out");
}

#[test]
fn a_new_link_replaces_a_lost_password() {
    let server = Server::holding(&[]);
    let (admin, old) = (server.admin(), server.person("pat", "auditor --period 2026-Q3"));
    let page = admin.post("/settings/people/new-link", &[("email", &old.email)]);
    let link = format!("/invite/{}", page.between("/invite/", '<'));
    let new = Person::accept(server.stranger(), &link, &old.email);
    old.get("/evidence").goes_to("/sign-in");
    old.sign_in(&server.stranger(), PASSWORD, &old.next_code()).is(400);
    new.sign_in(&server.stranger(), PASSWORD, &new.next_code()).goes_to("/evidence");
    new.get("/evidence").says("Read-only access:</strong> 2026 Q3");

    // The only admin comes back through the command line.
    server.person("admin", "admin").get("/settings/people").is(200);
    admin.get("/settings/people").goes_to("/sign-in");
}

#[test]
fn secrets_are_stored_only_as_hashes_and_expire() {
    let server = Server::holding(&[]);
    let (admin, link) = (server.admin(), server.invite("Acme", "pat@example.com", "member"));
    let token = server.run("Acme", "token create nightly").exits(0).stdout.trim().to_owned();
    let program = server.stranger().with_header("Authorization", &format!("Bearer {token}"));
    program.post_json("/api/records", crate::harness::run("a")).is(200);
    let cookie = admin.cookies.borrow()["tickmark_sign_in"].clone();
    for (table, secret) in [("sign_ins", &*cookie), ("invitations", &link["/invite/".len()..]), ("api_tokens", &token)]
    {
        let hash = crate::support::records::sha256(secret);
        server.sandbox.tamper(&format!("UPDATE {table} SET expires = 1 WHERE id = '{hash}'"));
    }
    assert_eq!(server.sandbox.integer("SELECT COUNT(*) FROM accounts WHERE password LIKE '$argon2id$%'"), 1);
    admin.get("/evidence").goes_to("/sign-in");
    server.stranger().get(&link).is(404);
    program.post_json("/api/records", "{}").is(401);
}

#[test]
fn guesses_are_throttled_by_account_and_by_client() {
    let mut server = Server::holding(&[]);
    server.start(&["--behind-proxy"]);
    let admin = server.admin();
    let from = |list: &str| server.stranger().with_header("X-Forwarded-For", list);
    for number in 0..8 {
        admin.sign_in(&from(&format!("192.0.2.{number}")), "guess", "000000").is(400);
    }
    let refused = admin.sign_in(&from("192.0.2.99"), PASSWORD, &admin.next_code()).is(429);
    assert!(refused.header("retry-after").parse::<u64>().unwrap() > 0);

    // What a client writes before the proxy's own address does not help it.
    let guess = |number, client| {
        from(&format!("203.0.113.{number}, {client}")).post("/sign-in", &[("email", &format!("{number}"))])
    };
    (0..30).for_each(|number| drop(guess(number, "198.51.100.1").is(400)));
    guess(30, "198.51.100.1").is(429);
    guess(30, "198.51.100.2").is(400);
}

#[test]
fn signing_in_never_leads_to_another_site() {
    let server = Server::holding(&[]);
    let admin = server.admin();
    for next in ["//example.invalid", "https://example.invalid", "/%5Cexample.invalid", "/%09/example.invalid"] {
        assert_eq!(admin.get(&format!("/sign-in?next={next}")).header("location"), "/evidence");
    }
}

#[test]
fn a_form_works_only_in_the_browser_that_was_shown_it() {
    let server = Server::holding(&[]);
    let (admin, member) = (server.admin(), server.person("sam", "member"));
    let before = server.entries();
    for token in [String::new(), member.csrf(), server.stranger().csrf()] {
        admin.post_with_token(&token, "/audit-log/seal", &[]).is(403);
    }
    assert_eq!(server.entries(), before);
}

#[test]
fn cookies_are_secure_behind_https() {
    let mut server = Server::holding(&[]);
    server.sandbox.environment.push(("TICKMARK_PUBLIC_URL".into(), "https://audit.example.com".into()));
    server.start(&[]);
    let (admin, browser) = (server.admin(), server.stranger());
    let response = admin.sign_in(&browser, PASSWORD, &admin.next_code());
    for part in ["__Host-tickmark_sign_in=", "HttpOnly", "Secure", "SameSite=Lax"] {
        assert!(response.header("set-cookie").contains(part), "{part}");
    }
    assert!(response.header("strict-transport-security").starts_with("max-age="));
    browser.post("/settings/people/new-link", &[("email", &admin.email)]).says("https://audit.example.com/invite/");
}
