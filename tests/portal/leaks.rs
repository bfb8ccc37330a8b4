//! Marker strings, which must be nowhere that their reader can reach, and hostile text, which must stay text.

use std::{
    collections::BTreeSet,
    io::{Cursor, Read},
};

use serde_json::json;

use crate::{
    harness::{JULY, JUNE, Person, Server, recorder, run, tampered},
    support::records::events,
};

#[test]
fn an_auditor_reaches_nothing_outside_the_grant() {
    // This one fails a check whose message would quote it.
    let mut misquoted = run("granted-misquoted");
    misquoted["run"]["actor_id"] = json!("hidden-end-user");
    let records = [
        run("granted"),
        misquoted,
        tampered(run("granted-tampered")),
        recorder().run("hidden-period", "billing", JUNE),
        recorder().run("hidden-june-run", "hidden-june-agent", JUNE),
        recorder().run("hidden-run", "hidden-agent", JULY),
        tampered(recorder().run("hidden-failure", "hidden-agent", JULY)),
        recorder().receipt("hidden-receipt", "hidden-agent", JULY),
    ];
    let server = Server::holding(&records);
    server.add_workspace("hidden-workspace", &[run("hidden-neighbour")]);
    let (admin, auditor) = (server.admin(), server.person("pat", "auditor --period 2026-Q3 --agent billing"));
    let whole = admin.pack(&[("period", "2026-Q3")]);
    let own = auditor.pack(&[("period", "2026-Q3")]);

    // The admin's crawl shows that the markers are there to be found.
    let everything = crawl(&server, &admin);
    for marker in
        ["hidden-period", "hidden-run", "hidden-june-agent", "hidden-receipt", "hidden-end-user", "prompt of granted"]
    {
        assert!(everything.contains(marker), "{marker}");
    }
    assert!(!everything.contains("hidden-neighbour") && !everything.contains("hidden-workspace"));

    admin.post("/settings/people/preview", &[("email", &auditor.email)]).goes_to("/evidence");
    for reader in [&auditor, &admin] {
        let seen = crawl(&server, reader);
        assert!(seen.contains("granted-tampered") && seen.contains("SHA256SUMS"));
        for marker in ["hidden-", "prompt of"] {
            assert_eq!(seen.find(marker).map(|at| &seen[at..at + 40]), None, "{}", reader.email);
        }
        reader.get("/runs").says("3 records");
        reader.get("/evidence").says("Records <b>3</b>");
        reader.get("/runs?q=hidden").says("No record matches");
        reader.get("/runs?agent=hidden-agent").says("No record matches");
        reader.get(&format!("{whole}/zip")).is(404);
        reader.get(&format!("{own}/zip")).is(200);
    }
    for wider in [&[("period", "2026")][..], &[("period", "2026-Q3"), ("content", "full")]] {
        auditor.post("/evidence/report", wider).is(404);
    }
    auditor.get("/evidence?period=2026-06-30..2026-07-31").is(404);
    auditor.get("/evidence?period=2026-07").says("Records <b>3</b>");
}

#[test]
fn text_from_records_stays_text() {
    let hostile = "\"'><b id=x>\u{202E}\0</pre><script>";
    let mut steps = events(hostile, hostile, JULY);
    steps[1]["model"]["model_id"] = json!(hostile);
    (steps[2]["tool_name"], steps[2][hostile], steps[3]["status"]) = (json!(hostile), json!(hostile), json!(hostile));
    let mut receipt = recorder().receipt(hostile, hostile, JULY);
    receipt["metadata"][hostile] = json!(hostile);
    let record = recorder().sign(steps);
    let server = Server::holding(&[record.clone(), tampered(record.clone()), receipt]);
    let admin = server.admin();

    let (text, query) = (record.to_string(), form_urlencoded::byte_serialize(hostile.as_bytes()).collect::<String>());
    let mut pages = vec![
        admin.upload("/verify", &[("text", text.as_bytes()), ("key", hostile.as_bytes())]),
        admin.upload("/verify", &[("file:<b id=x>.json", text.as_bytes())]).is(200),
        admin.upload("/upload", &[("file:<b id=x>.json", b"<b id=x>")]).is(200),
        admin.get(&format!("/runs?q={query}")).says("3 records"),
        admin.get(&format!("/activity?by={query}")).is(200),
        admin.get(&format!("/evidence?period={query}")).is(400),
        admin.post("/settings/tokens", &[("name", "<b id=x>"), ("scope", "submit"), ("days", "1")]).is(200),
    ];
    pages.extend(addresses(&server, &admin).iter().map(|address| admin.get(address)));
    assert!(pages.iter().any(|page| page.text.contains("&#60;b id=x&#62;[U+202E][U+0000]")));
    for page in pages {
        assert!(page.status < 500 && !page.header("content-disposition").contains(['<', '\'', '/']));
        if page.header("content-type").starts_with("text/html") {
            page.lacks("<b id=x>").lacks("\u{202E}").lacks("\0");
        }
    }
}

/// The text of everything that they can reach, with packs unzipped.
pub fn crawl(server: &Server, reader: &Person) -> String {
    addresses(server, reader).iter().map(|address| unzipped(&reader.get(address).bytes)).collect()
}

/// The text of every file in a ZIP, or of anything else as it is.
pub fn unzipped(bytes: &[u8]) -> String {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else {
        return String::from_utf8_lossy(bytes).into();
    };
    let mut seen = Vec::new();
    for index in 0..archive.len() {
        archive.by_index(index).unwrap().read_to_end(&mut seen).unwrap();
    }
    String::from_utf8_lossy(&seen).into()
}

/// Every address that can be guessed from a position, and every one that links lead to. No link may be broken.
fn addresses(server: &Server, reader: &Person) -> BTreeSet<String> {
    let guesses = [
        "/runs/#",
        "/runs/#/download",
        "/audit-log/entries/#",
        "/audit-log/entries/#/proof.json",
        "/packs/#/zip",
        "/rows/#",
        "/rows/#/file",
    ];
    // Crawling adds activity entries, whose pages would lead on for ever.
    let size = server.sandbox.integer("SELECT MAX(seq) FROM entries WHERE kind <> 'activity'") + 3;
    let mut known: BTreeSet<_> =
        (0..size).flat_map(|seq| guesses.map(|guess| guess.replace('#', &seq.to_string()))).collect();
    let mut waiting = vec!["/evidence".to_owned(), "/evidence?period=2026-Q3".into()];
    let mut followed = BTreeSet::new();
    while let Some(address) = waiting.pop() {
        let page = reader.get(&address);
        assert!(page.status < 400, "{address}: {}", page.status);
        let links = page.all_between("href=\"", '"').into_iter().map(|link| link.split('#').next().unwrap().to_owned());
        let is_new =
            |link: &String| link.starts_with('/') && !link.contains("/entries/") && followed.insert(link.clone());
        waiting.extend(links.filter(is_new));
        known.insert(address);
    }
    known
}
