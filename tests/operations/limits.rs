//! Input far past each stated limit is refused by name, within caps that the kernel holds the process to.

use std::{
    fs::File,
    io::{self, Cursor, Read, Write},
    process::Stdio,
    thread,
};

use serde_json::json;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{
    harness::{Node, Site, recorder, run},
    nodes::DOCUMENTS,
    support::{Ran, Sandbox},
};

/// 384 MiB, and 30 seconds of the processor, which a busy machine does not use up. Each thread has a stack.
const CAPS: &str = "ulimit -d 393216; ulimit -t 30; export RAYON_NUM_THREADS=2";
const GIB: u64 = 1 << 30;

#[test]
fn a_record_larger_than_memory() {
    let site = Site::new();
    for command in ["verify", "import"] {
        let (reader, mut writer) = io::pipe().unwrap();
        let mut record = b"{\"a\":\"".chain(io::repeat(b'x').take(400 << 20)).chain(&b"\"}"[..]);
        let feeder = thread::spawn(move || io::copy(&mut record, &mut writer));
        Ran::of(site.command_after(CAPS, &[command, "-"]).stdin(Stdio::from(reader))).exits(1).says("limit of 64 MiB");
        feeder.join().unwrap().unwrap();
    }
}

#[test]
fn a_record_that_is_millions_of_levels_deep() {
    let site = Site::new();
    site.write("deep.json", format!("{{\"a\":{}{}}}", "[".repeat(3_000_000), "]".repeat(3_000_000)));
    for line in ["verify deep.json", "import deep.json", "trust add deep.json"] {
        capped(&site, line).exits(1).says("limit of 200 levels");
    }
}

#[test]
fn a_receipt_with_thousands_of_proofs_over_a_large_payload() {
    let (sandbox, mut receipt) = (Sandbox::new(), recorder().receipt("r1", "billing", "2026-07-15T10:00:00Z"));
    let signature = json!({"alg": "Ed25519", "kid": "k1", "role": "agent", "value": "AAAA"});
    receipt["metadata"]["proof"]["signature"] = json!(vec![signature; 5000]);
    receipt["result"] = json!("x".repeat(1 << 20));
    sandbox.write("receipt.json", receipt.to_string());
    capped(&sandbox, "verify receipt.json").exits(1).says("limit of 16 proofs");
}

#[test]
fn a_zip_that_expands_past_what_it_declares() {
    let (sandbox, mut zip) = (Sandbox::new(), ZipWriter::new(Cursor::new(Vec::new())));
    zip.start_file("bomb.json", SimpleFileOptions::default().compression_level(Some(1))).unwrap();
    io::copy(&mut io::repeat(b' ').take(400 << 20), &mut zip).unwrap();
    let mut bytes = zip.finish().unwrap().into_inner();
    let directory = memchr::memmem::rfind(&bytes, b"PK\x01\x02").unwrap();
    for size_at in [22, directory + 24] {
        bytes[size_at..][..4].copy_from_slice(&1000u32.to_le_bytes());
    }
    sandbox.write("bomb.zip", bytes);
    capped(&sandbox, "verify bomb.zip").exits(1).says("larger than its declared");
}

#[test]
fn files_of_many_gigabytes_where_small_ones_belong() {
    let sandbox = Sandbox::new();
    sandbox.write("run.json", run("r1").to_string());
    sandbox.write("pack/controls.json", "{}");
    for name in ["huge", "pack/SHA256SUMS"] {
        File::create(sandbox.path(name)).unwrap().set_len(8 * GIB).unwrap();
    }
    capped(&sandbox, "verify run.json --trust huge").exits(3).says("limit of 16 MiB");
    capped(&sandbox, "verify pack --since huge").exits(3).says("limit of 16 MiB");
    capped(&sandbox, "verify pack").exits(1).says("SHA256SUMS").says("limit of 64 MiB");
    capped(&sandbox, "reconcile pack huge").exits(3).says("limit of 128 MiB");
}

#[test]
fn a_document_of_many_gigabytes() {
    let site = Site::new();
    site.write("documents.csv", DOCUMENTS);
    site.write("files/policy.txt", "");
    File::create(site.path("files/policy.txt")).unwrap().set_len(8 * GIB).unwrap();
    capped(&site, "register import documents documents.csv --files files").exits(3).says("limit of 100 MiB");
}

#[test]
fn a_request_past_its_limit_is_refused_before_it_is_sent() {
    let site = Site::new();
    let node = Node::start(site.command_after(CAPS, &["serve", "--listen", "127.0.0.1:0"]), &site.token);
    let (program, admin) =
        (node.client().with_header("Authorization", &format!("Bearer {}", site.token)), site.admin(&node));
    for (client, path) in [(&program, "/api/records"), (&admin, "/upload"), (&admin, "/settings/keys")] {
        client.exchange("POST", path, &format!("Content-Length: {}", 8 * GIB), b"").is(413).says("limit of");
    }

    let mut pack = ZipWriter::new(Cursor::new(Vec::new()));
    pack.start_file("controls.json", SimpleFileOptions::default().compression_level(Some(1))).unwrap();
    (0..513).for_each(|_| pack.write_all(&[b' '; 1 << 20]).unwrap());
    let pack = pack.finish().unwrap().into_inner();
    node.client().upload("/verify", &[("file:pack.zip", &pack)]).is(400).says("up to 512 MiB unpacked");
    assert!(node.submit("still served"));
}

fn capped(sandbox: &Sandbox, line: &str) -> Ran {
    Ran::of(&mut sandbox.command_after(CAPS, &line.split_whitespace().collect::<Vec<_>>()))
}
