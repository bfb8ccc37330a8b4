//! Keeping the registers in the browser, and what an auditor sees of them.

use crate::harness::{JULY, Server, recorder, run};

#[test]
fn every_register_has_its_pages_and_keeps_text_as_text() {
    let server = Server::holding(&[]);
    let (admin, hostile) = (server.admin(), "\"'><b id=x>\u{202E}</textarea><script>");
    for register in tickmark::register::Register::ALL {
        use tickmark::register::FieldKind::*;
        let value = |field: &tickmark::register::Field| match (field.name, field.kind) {
            ("file" | "sha256", _) => "",
            ("control" | "controls", _) => "cps-bcp",
            (_, Past | Date) => "2026-07-15",
            (_, Number) => "1",
            (_, OneOf(options) | SomeOf(options)) => options[0].0,
            _ => hostile,
        };
        let fields: Vec<_> = register.columns().map(|field| (field.name, value(field))).collect();
        let (row, list) = (admin.add_row(&register.plural(), &fields), format!("/registers/{}", register.plural()));
        for address in [&row, &format!("{row}/correct"), &list] {
            admin.get(address).is(200).says("&#60;b id=x&#62;[U+202E]").lacks("<b id=x>").lacks("\u{202E}");
        }
        assert!(admin.get(&format!("{list}/template.xlsx")).bytes.starts_with(b"PK"));
        admin.get(&format!("{list}/template.csv")).says(register.columns().next().unwrap().label);

        // A browser sends back what it was shown, and that is no change.
        let shown: Vec<_> = fields.iter().map(|(name, value)| (*name, value.replace('\u{202E}', "[U+202E]"))).collect();
        let shown: Vec<_> = shown.iter().map(|(name, value)| (*name, value.as_str())).collect();
        admin.submit(&format!("{row}/correct"), &shown).goes_to(&format!("{row}?"));
    }
    for control in admin.get("/frameworks?period=2026-Q3").all_between("href=\"/frameworks/", '"') {
        admin.get(&format!("/frameworks/{control}")).is(200).lacks("<b id=x>");
    }
}

#[test]
fn a_row_is_added_corrected_and_withdrawn_with_its_history() {
    let server = Server::holding(&[]);
    let (member, before) = (server.person("kim", "member"), server.entries());
    let mistaken = [("id", "INC-1"), ("aware_at", "01/02/2026"), ("action", "Typed with care"), ("harm", "health")];
    let page = member.submit("/registers/incidents/new", &mistaken).is(400).says("Title</a>: Must be filled in");
    page.says("is ambiguous").says(">Typed with care</textarea>").says("value=\"health\" checked");
    assert_eq!(server.entries(), before);

    let incident = |title| [("id", "INC-1"), ("title", title), ("aware_at", "2026-07-15 09:30")];
    let first = member.add_row("incidents", &incident("Paid twice"));
    member.submit("/registers/incidents/new", &incident("Again")).is(400).says("already in the register");
    member.get(&format!("{first}/correct")).says("value=\"INC-1\" readonly").says("value=\"2026-07-15 09:30\"");
    let renamed = [[("id", "INC-2")].as_slice(), &incident("Paid three times")].concat();
    let second = member.submit(&format!("{first}/correct"), &renamed).row();
    member.submit(&format!("{first}/correct"), &incident("Stale")).is(400).says("changed meanwhile").says("Stale");
    let page = member.get(&first).lacks("INC-2").says("<strong>Corrected</strong> by kim@example.com");
    page.says("<del><bdi>Paid twice").says("<ins><bdi>Paid three times").says("“Became aware” 2026-07-15 09:30");

    member.post(&format!("{second}/withdraw"), &[]).is(400).says("Give the reason");
    member.post(&format!("{first}/withdraw"), &[("reason", "Stale")]).is(400).says("changed meanwhile");
    let third = member.post(&format!("{second}/withdraw"), &[("reason", "A test entry")]).row();
    member.get(&third).says("A test entry").says("Reinstate");
    member.get("/registers/incidents").says("Withdrawn");

    let hold = [("id", "H-1"), ("reason", "Litigation")];
    member.submit("/registers/holds/new", &hold).is(403);
    member.upload("/registers/holds/load", &[("sheet:holds.csv", b"Id,Reason\nH-1,Litigation")]).is(403);
    let row = server.admin().add_row("holds", &hold);
    member.get(&row).says("Litigation").lacks("/correct");
    member.submit(&format!("{row}/correct"), &[hold[1], ("released_on", "2026-07-15")]).is(403);
    member.post(&format!("{row}/withdraw"), &[("reason", "Inconvenient")]).is(403);
    server.run("Acme", "check").exits(0);
}

#[test]
fn a_sheet_is_loaded_whole_or_its_mistakes_are_listed() {
    let server = Server::holding(&[]);
    let admin = server.admin();
    let lines: String = (1..=60).map(|number| format!("I-{number};Outage;01/02/2026;Perth\n")).collect();
    let sheet = format!("Id;Title;Became aware;Site\n{lines}");
    let load = |dates: &str| {
        admin.upload("/registers/incidents/load", &[("dates", dates.as_bytes()), ("sheet:i.csv", sheet.as_bytes())])
    };
    load("").is(400).says("Row 61</td><td class=\"when\">Became aware").says("Nothing was loaded");
    admin.get("/registers/incidents").says("No rows");
    load("day-first").says("New <b>60</b>").says("were not loaded: Site");
    let first = admin.get("/registers/incidents").says("60 rows").says("2026-02-01");
    let second = admin.get(&first.between("rel=\"next\" href=\"", '"'));
    assert_eq!([first, second].map(|page| page.text.matches("href=\"/rows/").count()), [50, 10]);
    load("month-first").says("Corrected <b>60</b>");
    admin.get("/registers/incidents").says("2026-01-02");

    let sheet =
        ("sheet:d.csv", &b"Id,Title,Controls,Approver,Approved,File\nD-1,Plan,cps-bcp,Board,2026-01-05,plan.pdf"[..]);
    admin.upload("/registers/documents/load", &[sheet]).is(400).says("Row 2").says("is not here");
    admin.upload("/registers/documents/load", &[sheet, ("documents:plan.pdf", b"")]).is(400).says("is empty");
    admin.upload("/registers/documents/load", &[sheet, ("documents:plan.pdf", b"the plan")]).says("New <b>1</b>");
    let row = admin.get("/registers/documents").between("href=\"/rows/", '"');
    assert_eq!(admin.get(&format!("/rows/{row}/file")).text, "the plan");
}

#[test]
fn a_document_answers_its_control_and_is_only_ever_an_attachment() {
    let server = Server::holding(&[run("a")]);
    let (admin, auditor) = (server.admin(), server.person("pat", "auditor --period 2026-Q3"));
    let control = "/frameworks/cps-provider-policy?period=2026-Q3";
    admin.get("/evidence").says("Documents lacking").says("Document missing");
    let form = admin.get(control).says("Needs document").between("href=\"/registers/documents/new", '"');
    admin.get(&format!("/registers/documents/new{form}")).says("value=\"cps-provider-policy\"");
    auditor.get(control).lacks("/new");

    // The file outlasts a mistake elsewhere in the form.
    let fields =
        [("id", "D-1"), ("title", "Policy"), ("controls", "cps-provider-policy"), ("approved_on", "2026-06-01")];
    let upload = [("attachment:my policy.html", "<p>first</p>")];
    let again = admin.submit("/registers/documents/new", &[&fields[..], &upload].concat()).is(400);
    let (file, hash) = (again.field("file"), again.field("sha256"));
    let fields = [&fields[..], &[("approver", "Board"), ("file", &file), ("sha256", &hash)]].concat();
    let first = admin.add_row("documents", &fields);
    let download = auditor.get(&format!("{first}/file")).says("<p>first</p>");
    assert_eq!(download.header("content-type"), "application/octet-stream");
    assert_eq!(download.header("content-disposition"), "attachment; filename=\"my_policy.html\"");
    admin.get("/evidence").says("Document supplied</span></dt><dd>1</dd>").says("Pass</span></dt><dd>2</dd>");
    auditor.get(control).says("Document supplied").says("Approved by Board").says("assertions");
    auditor.get(&first).says("s assertion").says(&format!("href=\"{control}\""));
    admin.get("/activity?by=pat@example.com").says("Downloaded the document of entry").says("Opened the row of entry");

    // A pack holds only the latest file.
    let second =
        admin.submit(&format!("{first}/correct"), &[&fields[..], &[("attachment:new", "second")]].concat()).row();
    assert_eq!(auditor.get(&format!("{second}/file")).text, "second");
    auditor.get(&format!("{first}/file")).is(404);
    admin.get(&format!("{first}/file")).says("<p>first</p>");

    let nil =
        [("type", "nil"), ("controls", "cps-notify-72h"), ("statement", "None arose"), ("valid_from", "2026-07-01")];
    let signed = [("id", "N-1"), ("title", "Nil return"), ("approver", "The CRO"), ("approved_on", "2026-10-01")];
    admin.add_row("documents", &[nil, signed].concat());
    auditor.get("/frameworks/cps-notify-72h").says("No evidence").says("The CRO attests").lacks("badge good");
    auditor.get("/frameworks").says("Supporting evidence only").says("CC2.1").says("Readiness only");
}

#[test]
fn an_auditor_sees_only_the_rows_that_a_pack_would_disclose() {
    let server = Server::holding(&[run("a"), recorder().run("b", "claims", JULY)]);
    let admin = server.admin();
    let incident = |id, agent, day| [("id", id), ("title", id), ("agent", agent), ("aware_at", day)];
    let document = |id, from| {
        let signed = [("controls", "cps-bcp"), ("approver", "Board"), ("approved_on", "2026-01-05")];
        [&signed[..], &[("id", id), ("title", id), ("valid_from", from), ("attachment:a.txt", id)]].concat()
    };
    let moved = admin.add_row("incidents", &incident("mark-moved", "billing", "2026-07-20"));
    let moved = admin.submit(&format!("{moved}/correct"), &incident("mark-moved", "billing", "2026-11-20")).row();
    // Each with whether the auditor of all agents sees it, and whether the auditor of one does.
    let rows = [
        ("mark-own", admin.add_row("incidents", &incident("mark-own", "billing", "2026-07-20")), [true, true]),
        ("mark-moved", moved, [true, true]),
        ("mark-agent", admin.add_row("incidents", &incident("mark-agent", "claims", "2026-07-20")), [true, false]),
        ("mark-policy", admin.add_row("documents", &document("mark-policy", "2026-07-01")), [true, false]),
        ("mark-early", admin.add_row("incidents", &incident("mark-early", "billing", "2026-01-20")), [false, false]),
        ("mark-late", admin.add_row("incidents", &incident("mark-late", "billing", "2026-10-20")), [false, false]),
        ("mark-next", admin.add_row("documents", &document("mark-next", "2026-10-01")), [false, false]),
        (
            "mark-hold",
            admin.add_row("holds", &[("id", "mark-hold"), ("reason", "Suit"), ("agent", "billing")]),
            [false, false],
        ),
    ];
    for (index, (name, agents)) in [("all", ""), ("one", " --agent billing")].into_iter().enumerate() {
        let auditor = server.person(name, &format!("auditor --period 2026-Q3{agents}"));
        let packed = crate::leaks::unzipped(&auditor.get(&format!("{}/zip", auditor.pack(&[]))).bytes);
        let crawled = crate::leaks::crawl(&server, &auditor);
        for (marker, row, seen) in &rows {
            let (is_seen, entry) = (seen[index], row.replace("/rows", "/audit-log/entries"));
            assert_eq!([packed.contains(marker), crawled.contains(marker)], [is_seen; 2], "{marker} for {name}");
            for address in [row.clone(), format!("{row}?period=2026-Q3"), format!("{entry}/proof.json"), entry] {
                auditor.get(&address).is(if is_seen { 200 } else { 404 });
            }
        }
        auditor.get("/registers").lacks("Legal holds");
        auditor.get("/registers/holds").is(404);
        auditor.get(&format!("{}?period=2026-09-30..2026-09-30", rows[0].1)).is(404).lacks("mark-own");
    }
}

#[test]
fn clocks_count_down_and_an_exception_takes_a_response() {
    let server = Server::holding(&[]);
    let (admin, auditor) = (server.admin(), server.person("pat", "auditor --period 2026-Q3"));
    let material = [("title", "Outage"), ("material", "yes"), ("decided_by", "The CRO")];
    let now = (chrono::Utc::now() - chrono::TimeDelta::minutes(5)).format("%Y-%m-%d %H:%M +00:00").to_string();
    admin.add_row("incidents", &[&material[..], &[("id", "INC-NOW"), ("aware_at", &now)]].concat());
    let late = [("id", "INC-LATE"), ("aware_at", "2026-07-01 09:00"), ("apra_notified_at", "2026-07-06 09:00")];
    let row = admin.add_row("incidents", &[material, late].concat());
    let page = admin.get("/evidence?period=2026-Q3").says("No evidence for this period").says("Undecided signals");
    page.says("INC-NOW</bdi>: Notice of a material")
        .says("hours left")
        .says("“APRA notified” was late")
        .lacks("INC-LATE</bdi>: Notice of a material");
    auditor.get("/evidence").says("INC-LATE</bdi>: Notice of a material").says(">Late<").lacks("INC-NOW");

    let control = "/frameworks/cps-notify-72h?period=2026-Q3";
    admin.get(&row).says(&format!("href=\"{control}\"")).says("was late");
    let page = admin.get(control).says(&format!("href=\"{row}?")).says("2026-07-04 09:00");
    let link = page.all_between("href=\"/registers/responses/new?", '"').pop().unwrap();
    let mut fields: Vec<_> = link.split('&').filter_map(|pair| pair.split_once('=')).collect();
    assert!(fields.contains(&("entry", row.trim_start_matches("/rows/"))), "{link}");
    fields.extend([("response", "The rota now covers weekends"), ("owner", "The COO")]);
    admin.add_row("responses", &fields);
    auditor.get(control).says("The rota now covers weekends").says("badge bad\">Exception").lacks("Respond");
}
