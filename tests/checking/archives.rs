//! Records in ZIP files, whole and damaged.

use std::{
    fs::File,
    io::{Cursor, Write},
};

use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{
    fixtures::{good_run, sandbox, tampered_run, verdicts},
    support::Ran,
};

#[test]
fn every_member_is_checked_and_named_within_its_zip() {
    let lines = format!("{}\n{}\n", good_run("r1"), tampered_run("r2"));
    let zip = zip(&[("july/runs.jsonl", &lines), ("__MACOSX/._runs.jsonl", "junk"), ("notes.txt", "no record")]);
    let ran = verify_zip(&zip).exits(1).says("in.zip/notes.txt: skipped");
    assert_eq!(verdicts(&ran), ["in.zip/july/runs.jsonl:1 valid", "in.zip/july/runs.jsonl:2 invalid"]);
}

#[test]
fn a_zip_is_read_from_standard_input() {
    let sandbox = sandbox();
    sandbox.write("in.zip", good_then_tampered());
    let mut command = sandbox.command(&["verify", "-", "--trust", "recorder.pem", "--json"]);
    let ran = Ran::of(command.stdin(File::open(sandbox.path("in.zip")).unwrap())).exits(1);
    assert_eq!(verdicts(&ran), ["standard input/a.json:1 valid", "standard input/b.json:1 invalid"]);
}

#[test]
fn members_that_share_a_name_are_all_checked() {
    // The writer refuses a repeated name, so the second member is renamed afterwards.
    let mut zip = good_then_tampered();
    overwrite(&mut zip, b"b.json", 0, b"a");
    assert_eq!(verdicts(&verify_zip(&zip).exits(1)), ["in.zip/a.json:1 valid", "in.zip/a.json:1 invalid"]);
}

#[test]
fn a_member_that_expands_past_what_it_declares_is_refused_by_naming_that_limit() {
    let record = good_run("r1").to_string();
    let mut zip = zip(&[("a.json", &format!("{record}{}", " ".repeat(4 << 20)))]);
    let declared = (record.len() as u32).to_le_bytes();
    overwrite(&mut zip, LOCAL_HEADER, 22, &declared);
    overwrite(&mut zip, DIRECTORY_ENTRY, 24, &declared);
    verify_zip(&zip).exits(1).says("in.zip/a.json: cannot be read to its end").says("declared");
}

#[test]
fn a_member_with_a_wrong_checksum_is_invalid() {
    let mut zip = zip(&[("a.json", &good_run("r1").to_string())]);
    overwrite(&mut zip, LOCAL_HEADER, 14, &[1; 4]);
    overwrite(&mut zip, DIRECTORY_ENTRY, 16, &[1; 4]);
    verify_zip(&zip).exits(1).says("in.zip/a.json: cannot be read to its end");
}

#[test]
fn a_zip_that_counts_fewer_members_than_it_lists_is_not_valid() {
    // Writers without ZIP64 let this 16-bit count wrap past 65,535 members.
    for count in [0, 1] {
        let mut zip = good_then_tampered();
        overwrite(&mut zip, DIRECTORY_END, 8, &[count, 0, count, 0]);
        verify_zip(&zip).exits(1).says("in.zip: cannot be read to its end");
    }
}

#[test]
fn a_pack_cannot_hide_a_file_past_its_count() {
    let mut zip = zip(&[("controls.json", "{}"), ("hidden.txt", "approved")]);
    overwrite(&mut zip, DIRECTORY_END, 8, &[1, 0, 1, 0]);
    verify_zip(&zip).exits(1).says("lists more members than it counts");
}

#[test]
fn a_zip_that_was_cut_short_is_invalid() {
    let zip = good_then_tampered();
    verify_zip(&zip[..zip.len() / 2]).exits(1).says("in.zip: cannot be read to its end");
}

#[test]
fn a_zip_inside_a_zip_is_refused_and_not_skipped() {
    let zip = zip(&[("a.json", &good_run("r1").to_string()), ("inner.zip", "PK\x03\x04")]);
    verify_zip(&zip).exits(1).says("in.zip/inner.zip: a ZIP inside a ZIP");
}

#[test]
fn an_empty_zip_is_nothing_to_check() {
    verify_zip(&zip(&[])).exits(3).says("found nothing to check");
}

fn verify_zip(zip: &[u8]) -> Ran {
    let sandbox = sandbox();
    sandbox.write("in.zip", zip);
    sandbox.run("verify in.zip --trust recorder.pem --json")
}

fn good_then_tampered() -> Vec<u8> {
    zip(&[("a.json", &good_run("r1").to_string()), ("b.json", &tampered_run("r2").to_string())])
}

fn zip(members: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(name, SimpleFileOptions::default()).unwrap();
        writer.write_all(content.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Writes `bytes` at `offset` from each place where `marker` starts.
fn overwrite(zip: &mut [u8], marker: &[u8], offset: usize, bytes: &[u8]) {
    let starts: Vec<_> = memchr::memmem::find_iter(zip, marker).collect();
    assert!(!starts.is_empty(), "the ZIP has no {}", marker.escape_ascii());
    for start in starts {
        zip[start + offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

const LOCAL_HEADER: &[u8] = b"PK\x03\x04";
const DIRECTORY_ENTRY: &[u8] = b"PK\x01\x02";
const DIRECTORY_END: &[u8] = b"PK\x05\x06";
