//! Loading registers, their history, and what a pack shows of them.

use serde_json::json;

use crate::{
    harness::{
        assert_has, control,
        forger::Forger,
        operator::Operator,
        runs::{JULY, recorder, run},
    },
    support::Ran,
};

const CLEAN: &str = "Id,Title,Became aware,Decided by,Material,Data lost (hours)\nI1,Zoë’s café,2026-07-14 09:30,CRO,Yes,1.5\nI2,Second,2026-08-02,,,\n";

#[test]
fn a_sheet_as_people_save_it_gives_the_rows_of_a_clean_one() {
    let operator = Operator::new();
    load(&operator, "incidents", CLEAN).exits(0).says("2 new");
    let european = "Incident log 2026;;;;;\r\n;;;;;\r\nID;TITLE;became aware;Decided By;material;Data lost (hours)\r\n\
        I1;Zoë’s café;14.07.2026 09:30;CRO;TRUE;1,5\r\n;;;;;\r\n I2 ;Second;02.08.2026;;;\r\n";
    let american = "title\taware_at\tref\nSecond\t8/2/2026\tI2\nZoë’s café\t7/14/2026 9:30 AM\tI1\n";
    let utf16: Vec<u8> = format!("\u{feff}{american}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let listed = operator.run("register list incidents").exits(0).stdout;
    for sheet in [encoding_rs::WINDOWS_1252.encode(european).0.to_vec(), utf16, listed.into(), workbook()] {
        load(&operator, "Incident", sheet).exits(0).says("0 new, 0 corrected, 2 unchanged");
    }
    load(&operator, "incidents", "Id,Title,Team\nI2,Second,Blue").exits(0).says("1 unchanged").says("not loaded: Team");
}

#[test]
fn a_mistake_is_named_by_row_and_column_and_nothing_is_loaded() {
    let operator = Operator::init(crate::support::Sandbox::new(), "--timezone Australia/Sydney");
    for (right, wrong, message) in [
        ("2026-08-02", "02/08/2026", "row 3, column \"Became aware\": "),
        ("2026-08-02", "2026-10-04 02:30", "skip or repeat"),
        ("2026-08-02", "2999-01-01", "in the future"),
        ("2026-08-02", "", "row 3, column \"Became aware\": must be filled in"),
        ("CRO,Yes", "CRO,Perhaps", "row 2, column \"Material\": \"Perhaps\" is not one of: Yes; No"),
        ("CRO,Yes", ",Yes", "column \"Decided by\": must be filled in"),
        ("I2", "I1", "row 3: I1 is also in row 2"),
        ("Material", "Materail", "column 5 is headed \"Materail\"; rename it \"Material\""),
        (CLEAN, "a,b,c\n1,2,3", "no row has the headings Id, Title"),
    ] {
        load(&operator, "incidents", CLEAN.replace(right, wrong)).exits(1).says(message).says("Nothing was loaded");
    }
    assert_eq!(operator.run("register list incidents").stdout.lines().count(), 1);
    operator.write("sheet", CLEAN.replace("2026-08-02", "02/08/2026"));
    operator.run("register import incidents sheet --dates day-first").exits(0);
    operator.run("register list incidents").says("2026-08-02");
}

#[test]
fn every_template_is_read_back_as_its_register_s_headings() {
    let operator = Operator::new();
    for register in tickmark::register::Register::ALL {
        for file in [format!("{register}.csv"), format!("{register}.xlsx")] {
            operator.run(&format!("register template {register} --out {file}")).exits(0);
            operator.run(&format!("register import {register} {file}")).says("has headings, but no rows");
        }
    }
}

#[test]
fn a_correction_is_a_new_entry_and_a_pack_holds_both() {
    let operator = Operator::new();
    load(&operator, "incidents", CLEAN).exits(0);
    load(&operator, "incidents", "Id,Became aware\nI1,2026-01-05").exits(0).says("1 corrected");
    operator.assert_intact();
    // Moved out of the period, the incident is no longer tested there, but the pack shows the move.
    let issued = operator.pack("2026-Q3");
    assert_has(&issued.report["totals"]["rows"], json!({"entries": 3, "corrections": 1, "after_period": 3}));
    assert_has(control(&issued.report, "cps-notify-72h"), json!({"failed": 0, "open": 1}));
    assert_has(control(&operator.pack("2026-Q1").report, "cps-notify-72h"), json!({"failed": 1}));
}

#[test]
fn a_pack_signed_again_without_an_incident_is_invalid() {
    let operator = Operator::holding(&[run("r1")]);
    load(&operator, "incidents", CLEAN).exits(0);
    let honest = Forger::of(&operator, operator.pack("2026-Q3").pack);
    let seq = honest.entries.iter().position(|entry| entry.header["kind"] == "incident").unwrap();
    let forged = |edit: &dyn Fn(&mut Forger)| {
        let mut forger = honest.clone();
        edit(&mut forger);
        forger
    };
    let place = format!("entry {seq}");
    forged(&|forger| forger.entries[seq].facts = None).write_shards().sign().assert_invalid("scope", &place);
    forged(&|forger| drop(forger.entries.remove(seq))).write_shards().sign().assert_invalid("ledger", &place);
    let cell = |forger: &mut Forger, name: &str, value| {
        forger.entries[seq].facts.as_mut().unwrap()["entry"]["row"]["row"]["cells"][name] = json!(value)
    };
    forged(&|forger| cell(forger, "aware_at", "2020-01-01")).rebuild().sign().assert_invalid("ledger", &place);
    forged(&|forger| cell(forger, "material", "no")).rebuild().sign().verify().exits(1).says("controls.json");

    let mut forger = forged(&|forger| {
        let terms = &mut forger.entries.last_mut().unwrap().facts.as_mut().unwrap()["entry"]["pack"];
        terms["registers"].as_object_mut().unwrap().remove("incident");
        forger
            .entries
            .iter_mut()
            .filter(|entry| entry.header["kind"] == "incident")
            .for_each(|entry| entry.facts = None);
    });
    forger.rebuild().sign().assert_invalid("scope", "the closing entry");
}

#[test]
fn rows_of_other_agents_and_periods_stay_closed() {
    let operator = Operator::holding(&[run("r1"), recorder().run("r2", "marker-agent", JULY)]);
    load(&operator, "systems", "Agent names,Owner\nbilling; marker-agent,Pat").exits(0).says("2 new");
    load(&operator, "providers", "Name,Service\nmarker-provider,Models").exits(0);
    load(&operator, "holds", "Id,Reason\nH1,marker-hold").exits(0);
    let incidents = "Id,Title,Agent,Became aware\nI1,marker-old,billing,2026-05-01\nI2,marker-new,billing,2026-10-01\nI3,marker-theirs,marker-agent,2026-07-20";
    load(&operator, "incidents", incidents).exits(0);
    let whole = operator.pack("2026-Q3").pack;
    assert!(!whole.files_holding("marker-theirs").is_empty());
    for marker in ["marker-old", "marker-new", "marker-hold"] {
        assert_eq!(whole.files_holding(marker), [""; 0], "{marker}");
    }
    let narrow = operator.pack("2026-Q3 --agent billing");
    assert_eq!(narrow.pack.files_holding("marker-"), [""; 0]);
    assert_has(
        control(&narrow.report, "cps-provider-register"),
        json!({"result": "no-evidence", "why": "beyond-scope"}),
    );
}

#[test]
fn documents_of_any_name_are_packed_under_their_hash_and_checked() {
    let operator = Operator::new();
    let names = ["CON", "a.pdf", "A.PDF", "é.txt", "run.exe"];
    let rows = (1..).zip(names).map(|(id, name)| {
        // On some systems the files themselves cannot have these names.
        operator.write(&format!("files/{id}"), format!("content {id}"));
        format!(
            "\n{id},T,cps-board,Board,2026-01-01,{name},{}",
            crate::support::records::sha256(format!("content {id}"))
        )
    });
    let (headings, rows) = ("Id,Title,Controls,Approver,Approved,File", rows.collect::<String>());
    load(&operator, "documents", format!("{headings},SHA-256{rows}"))
        .exits(1)
        .says("row 2, column \"File\": CON is not here");
    let import = |sheet: String| {
        operator.write("sheet", sheet);
        operator.run("register import documents sheet --files files")
    };
    operator.write("files/empty", "");
    import(format!("{headings}\n9,T,cps-board,Board,2026-01-01,empty")).says("the file is empty");
    import(format!("{headings}\n9,T,cps-board,Board,2026-01-01,../workspace.pem")).exits(1).says("is not here");
    import(format!("{headings}\n9,T,cps-bored,Board,2026-01-01,1")).exits(1).says("no framework has a control");
    import(format!(
        "{headings}{}",
        (1..=5).map(|id| format!("\n{id},T,cps-board,Board,2026-01-01,{id}")).collect::<String>()
    ))
    .exits(0);
    import(format!("{headings}\n1,T,cps-board,Board,2026-02-01,unsent.pdf")).exits(1).says("unsent.pdf is not here");
    load(&operator, "documents", format!("{headings}\n1,T,cps-board,Board,2026-01-01,1")).exits(0).says("1 unchanged");
    import(format!("{headings},SHA-256{rows}")).exits(0).says("5 corrected");

    let issued = operator.pack("2026-Q3");
    assert_has(control(&issued.report, "cps-board"), json!({"result": "pass", "document": "supplied"}));
    let packed: Vec<_> = issued.pack.files.keys().filter(|name| name.starts_with("documents/")).cloned().collect();
    let mut endings: Vec<_> = packed.iter().map(|name| &name["documents/".len() + 32..]).collect();
    endings.sort_unstable();
    assert_eq!(endings, [".bin", ".bin", ".pdf", ".pdf", ".txt"]);
    let mut forger = Forger::of(&operator, issued.pack);
    forger.pack.files.insert(packed[0].clone(), b"another".into());
    forger.sign().assert_invalid("files", &packed[0]);

    let kept = operator.path("data/documents").read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::write(kept, "edited").unwrap();
    operator.run("check").exits(1).says("is not the document that was sealed");
}

#[test]
fn a_response_is_shown_and_changes_no_result() {
    let operator = Operator::holding(&[run("r1")]);
    load(
        &operator,
        "responses",
        "Control,Day in the period,Response,Owner\neu-logging,2026-07-01,<b>Being registered</b>,CRO",
    )
    .exits(0);
    let issued = operator.pack("2026-Q3");
    assert_eq!(control(&issued.report, "eu-logging")["result"], "exception");
    assert!(
        issued.pack.text("index.html").contains("Being registered")
            && !issued.pack.text("index.html").contains("<b>Being")
    );
}

#[test]
fn a_framework_that_is_added_applies_until_it_is_removed() {
    let operator = Operator::holding(&[run("r1")]);
    operator.write("own.toml", crate::frameworks::OWN);
    operator.run("framework add own.toml").exits(0).says("House rules, 1 control");
    operator.run("settings --interval house-sealed=5 --start eu-report=2027-12-02").exits(0);
    let report = operator.pack("2026-Q4").report;
    assert_has(control(&report, "house-sealed"), json!({"interval_hours": 5}));
    assert_eq!(["eu-report", "eu-postmarket"].map(|id| &control(&report, id)["readiness"]), [true, false]);
    operator.run("settings --start eu-logging=2030-01-01").says("not open to choice");
    operator.run("framework remove house").exits(0);
    assert_eq!(operator.pack("2026-Q3").report["controls"].as_array().unwrap().len(), 46);
}

fn load(operator: &Operator, register: &str, sheet: impl AsRef<[u8]>) -> Ran {
    operator.write("sheet", sheet);
    operator.run(&format!("register import {register} sheet"))
}

/// The clean sheet with a title, and with real dates and numbers in its cells.
fn workbook() -> Vec<u8> {
    use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
    let (mut book, format) = (Workbook::new(), Format::new().set_num_format("dd/mm/yyyy hh:mm"));
    let sheet = book.add_worksheet();
    sheet.write(0, 0, "Incident log").unwrap();
    sheet.write_row(2, 0, CLEAN.lines().next().unwrap().split(',')).unwrap();
    sheet
        .write_row(3, 0, ["I1", "Zoë’s café", "", "CRO"])
        .unwrap()
        .write(3, 4, true)
        .unwrap()
        .write(3, 5, 1.5)
        .unwrap();
    sheet.write_row(5, 0, ["I2", "Second"]).unwrap();
    for (row, time) in [(3, "2026-07-14 09:30:00"), (5, "2026-08-02")] {
        sheet.write_with_format(row, 2, ExcelDateTime::parse_from_str(time).unwrap(), &format).unwrap();
    }
    book.save_to_buffer().unwrap()
}
