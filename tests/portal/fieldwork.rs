//! The auditor's tests of a pack, which must give what the command line gives.

use crate::{
    harness::{Server, runs},
    leaks::unzipped,
};

#[test]
fn a_sample_is_the_command_line_s_and_its_records_verify() {
    let server = Server::holding(&runs(80));
    let (admin, auditor) = (server.admin(), server.person("pat", "auditor --period 2026-Q3"));
    let pack = auditor.pack(&[]);
    server.sandbox.write("pack.zip", auditor.get(&format!("{pack}/zip")).bytes);
    server.sandbox.write("key.pem", server.run("Acme", "key export").stdout);
    let [sample, paper, records] = ["", "/workpaper", "/records"].map(|end| format!("{pack}/sample{end}"));

    let planned = [("seed", "heron"), ("tolerable", "5"), ("deviations", "2")];
    let page = auditor.post(&sample, &planned).says("Drew 59 of 80").says("4.95%").says("10.29%").says("Above 5%");
    let drawn = server.sandbox.run("sample pack.zip --trust key.pem --seed heron --size 59 --json").exits(0).json();
    let expected: Vec<_> = drawn["items"].as_array().unwrap().iter().map(|item| item["seq"].to_string()).collect();
    assert_eq!(page.says("is unverified").lacks("/sample/records").all_between("href=\"/runs/", '"'), expected);
    let workpaper = unzipped(&auditor.post(&paper, &planned).is(200).bytes);
    assert!(workpaper.contains("heron") && workpaper.contains("10.29%") && workpaper.contains("UNVERIFIED"));
    admin.get("/activity").says("Opened a sample of pack").says("Downloaded the workpaper of pack");

    let (seed, size) = (("seed", "heron"), ("size", "5"));
    let fingerprint = server.run("Acme", "key fingerprint").stdout;
    auditor.post(&sample, &[seed, size, ("fingerprint", &fingerprint)]).says("whose fingerprint you gave signed it");
    for (fields, cause) in [
        (&[size][..], "A seed is one line"),
        (&[seed], "either a size or"),
        (&[seed, ("size", "10001")], "1 to 10,000"),
        (&[seed, ("tolerable", "2"), ("expected", "3")], "must be below"),
        (&[seed, size, ("confidence", "5")], "too low"),
        (&[seed, size, ("deviations", "6")], "more deviations than"),
        (&[seed, size, ("fingerprint", &"0".repeat(64))], "did not sign this pack"),
    ] {
        auditor.post(&sample, fields).is(400).says(cause);
    }

    auditor.post(&records, &[seed, size]).is(404).lacks("prompt of");
    server.sandbox.write("drawn.jsonl", admin.post(&records, &[seed, size]).says("prompt of").bytes);
    let checked =
        server.sandbox.run("verify pack.zip --trust key.pem --disclosed drawn.jsonl --seed heron --size 5 --json");
    assert_eq!(checked.exits(0).json()["disclosed"]["records"], 5);
    admin.get("/activity").says("Disclosed 5 records");

    assert!((0..31).any(|_| auditor.post(&sample, &[]).status == 429), "one person's tests are limited");
    admin.post(&sample, &[seed, size]).is(200);
}

#[test]
fn a_list_is_reconciled_with_its_workbook() {
    let server = Server::holding(&runs(3));
    let (admin, auditor) = (server.admin(), server.person("pat", "auditor --period 2026-Q3 --content full"));
    let address = format!("{}/reconcile", auditor.pack(&[]));
    let list = ("file:ids.csv", &b"Ref,Amount\nfiller-000,1\nfiller-001,2\nfiller-001,2\n<b id=x>,3"[..]);
    auditor.upload(&address, &[]).is(400).says("Choose a CSV");
    auditor.upload(&address, &[list]).is(400).says("give the heading of the ids");
    auditor.upload(&address, &[("column", b"Ref"), ("field", b"claim"), list]).is(400).says("No record has an id in");

    let page = auditor.upload(&address, &[("column", b"Ref"), list]).says("Matched <b>2</b>").says("Missing <b>1</b>");
    page.says("Extra <b>1</b>").says("Repeated <b>1</b>").says("filler-002").says("&#60;b id=x").lacks("<b id=x>");
    let workbook = unzipped(&auditor.get(&format!("{address}/workbook")).is(200).bytes);
    assert!(workbook.contains("filler-002") && workbook.contains("ids.csv, SHA-256"));
    admin.get(&format!("{address}/workbook")).is(400).lacks("filler-");
}
