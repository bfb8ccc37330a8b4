//! Keys over the years, frameworks of one's own, retention and erasure.

use crate::{
    harness::{Server, recorder, run},
    support::records::sha256,
};

#[test]
fn a_key_is_limited_and_revoked() {
    let server = Server::holding(&[run("a")]);
    let admin = server.admin();
    let key = admin.get("/settings/keys").lacks("cannot be withdrawn").between("<code class=\"copy\">", '<');
    let limit = |days: &[(&str, &str)]| admin.post("/settings/keys/limit", &[days, &[("fingerprint", &key)]].concat());
    limit(&[]).is(400).says("at least one day");
    limit(&[("last", "2026-06-30")]).is(303);
    admin.get("/settings/keys").says("valid before 2026-07-01");
    admin.get("/evidence").says("Unverified <b>1</b>");
    limit(&[("last", "2026-12-31")]).is(303);
    admin.get("/evidence").says("Valid <b>1</b>");
    limit(&[("revoked", "2026-07-01")]).is(400).says("never lifted");
    limit(&[("revoked", "2026-07-01"), ("confirmed", "yes")]).is(303);
    admin.get("/runs?verdict=unverified").says("1 record<");

    let record = run("a").to_string();
    let check = |last: &str| {
        let key = format!("valid-until: {last}\n{}", recorder().pem());
        server.stranger().upload("/verify", &[("text", record.as_bytes()), ("key", key.as_bytes())]).is(200)
    };
    check("2026-12-31").says(">Valid<");
    check("2026-06-30").says(">Unverified<");
}

#[test]
fn after_a_rotation_every_page_gives_the_current_key() {
    let server = Server::holding(&[run("a")]);
    let admin = server.admin();
    let (earlier, old) = (admin.pack(&[]), admin.get("/settings/signing-key").field("retire"));
    admin.post("/settings/signing-key", &[]).is(400);
    admin.post("/settings/signing-key", &[("retire", &old)]).is(303);
    admin.post("/settings/signing-key", &[("retire", &old)]).is(400);

    let new = server.run("Acme", "key fingerprint").stdout.trim().to_owned();
    assert_ne!(new, old);
    assert_eq!(server.stranger().get("/keys").json()["keys"][0]["fingerprint"], new);
    let pem = admin.get("/settings/workspace").says(&new).lacks(&old).between("href=\"/keys/", '"');
    assert_eq!(server.stranger().get(&format!("/keys/{pem}")).text, server.run("Acme", "key export").stdout);
    admin.get("/settings/signing-key").says(&new).says("Retired");
    assert!(admin.get("/settings/signing-key/trust-sheet.pdf").bytes.starts_with(b"%PDF"));
    admin.get("/audit-log/checkpoints").says("Holds").lacks("Fails");

    admin.get("/evidence").says("Supersede the last pack");
    let later = admin.pack(&[("reason", "The key changed")]);
    admin.get(&later).says(&new).lacks(&old).says("The key changed").says(&format!("href=\"{earlier}\""));
    admin.get(&earlier).says(&new).says(&format!("--fingerprint {old}")).says("Superseded");
    for (pack, fingerprint) in [(earlier, &old), (later, &new)] {
        server.sandbox.write("pack.zip", admin.get(&format!("{pack}/zip")).bytes);
        server.sandbox.run(&format!("verify pack.zip --fingerprint {fingerprint}")).exits(0);
    }
    admin.get(&admin.pack(&[("period", "2026-07"), ("reason", "Supersedes nothing")])).lacks("Supersedes");
}

#[test]
fn an_own_framework_is_added_timed_and_removed() {
    let server = Server::holding(&[run("a")]);
    let admin = server.admin();
    let mistaken = HOUSE_RULES.replace("within_hours", "hours");
    admin.submit("/settings/frameworks", &[("text", &mistaken)]).is(400).says("Line 12:").says("hours = 5");
    admin.submit("/settings/frameworks", &[("file:house.toml", HOUSE_RULES)]).is(303);
    admin.get("/frameworks").says("House rules").says("The operator's own");

    let save = |page: &str, action: &str, value: &str| {
        let names = admin.get(page).all_between("<label for=\"", '"');
        admin.post(action, &Vec::from_iter(names.iter().map(|name| (name.as_str(), value))))
    };
    save("/settings/workspace", "/settings/workspace", "9").is(303);
    admin.get("/frameworks/house-sealed").says("9 hours");
    admin.get("/frameworks/eu-report").says("Readiness only").says("Our reading").says("Applies to");
    save("/settings/frameworks", "/settings/frameworks/starts", "soon").is(400);
    save("/settings/frameworks", "/settings/frameworks/starts", "2026-01-01").is(303);
    admin.get("/frameworks/eu-report").lacks("Readiness only");

    admin.post("/settings/frameworks/remove", &[("id", "eu-ai-act")]).is(404);
    admin.post("/settings/frameworks/remove", &[("id", "house")]).is(303);
    admin.get("/frameworks/house-sealed").is(404);
}

#[test]
fn erasure_is_confirmed_spares_holds_and_names_the_packs() {
    let server = Server::holding(&[run("gone"), run("gone-not"), run("held")]);
    let (admin, auditor) = (server.admin(), server.person("pat", "auditor --period 2026-Q3 --content full"));
    admin.post("/settings/retention", &[("months", "5")]).is(400).says("from 6 to");
    admin.post("/settings/retention", &[("months", "84")]).is(303);
    admin.add_row("holds", &[("id", "H-1"), ("reason", "Litigation"), ("runs", "held")]);
    admin.get("/settings/retention").says("value=\"84\"").says("1 legal hold in force");
    let [full, withheld] = ["full", "withheld"].map(|content| admin.pack(&[("content", content)]));

    let (erase, ids, ground) = ("/settings/retention/erase", ("ids", "gone\r\nheld\r\nnobody"), ("ground", "GDPR 17"));
    admin.post(erase, &[ids]).is(400).says("Give the legal ground");
    let page = admin.post(erase, &[ids, ground]).says("No record has these ids: nobody").lacks("gone-not");
    let record = format!("/runs/{}", page.between("href=\"/runs/", '"'));
    auditor.get(&record).says("prompt of gone");
    let page = admin.post(erase, &[ids, ground, ("confirmed", "yes")]).says("Erased the text of 1 record");
    let page = page.says("H-1</bdi> kept 1 record").says(&sha256(admin.get(&format!("{full}/zip")).bytes));
    page.lacks(&format!("href=\"{withheld}\""));

    let page = auditor.get(&record).is(200).says("Its text was erased").says("GDPR 17").says("billing");
    page.says("Automatic event logging").lacks("prompt of").lacks("notice bad").lacks("/download");
    auditor.get(&record.replace("/runs", "/audit-log/entries")).says("This entry is in the signed ledger");
    auditor.get(&format!("/runs/{}", auditor.seq_of("held"))).says("prompt of held");
    server.person("sam", "auditor --period 2026-Q2").get(&record).is(404);
    auditor.post(&format!("{withheld}/sample"), &[("seed", "s"), ("size", "3")]).says("1 item was erased");
    server.run("Acme", "check").exits(0);
}

const HOUSE_RULES: &str = r#"id = "house"
name = "House rules"
[[edition]]
id = "1"
name = "First"
from = "2026-01-01"
[[control]]
id = "house-sealed"
title = "Runs are sealed"
cite = { 1 = "rule 1" }
requirement = "Every run is sealed."
within_hours = 5
[[control.rule]]
sealed-records = {}
"#;
