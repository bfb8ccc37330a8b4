//! Damaged packs: as an outsider could change the ZIP, and as the key's holder could change a file and sign again.

use std::{
    collections::BTreeMap,
    fs,
    io::{Cursor, Read, Write},
};

use ed25519_dalek::Signer;
use serde_json::Value;
use tickmark::{
    keys::{Verdict, parse_trust_file},
    pack::{Auditor, Container, verify},
};
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::fuzz;
use crate::{
    harness::{Site, recorder, workspace_key},
    support::{
        Sandbox,
        records::{canonical, sha256},
    },
};

#[test]
fn a_damaged_zip_is_valid_only_with_the_files_that_were_signed() {
    let (site, files) = issued();
    // Without its large files, most of the pack is the ZIP's own structure.
    let files = signed(
        files
            .into_iter()
            .map(|(name, bytes)| (name.clone(), if is_for_people(&name) { Vec::new() } else { bytes }))
            .collect(),
    );
    let originals = [CompressionMethod::Stored, CompressionMethod::Deflated].map(|method| zip(&files, method));
    assert_eq!(verdict(&site, &originals[0]), Verdict::Valid);
    fuzz("zips", 500, &originals, |_, mutant| {
        if verdict(&site, mutant) == Verdict::Valid {
            assert!(unzip(mutant) == files);
        }
        ZipArchive::new(Cursor::new(mutant)).is_ok()
    });
}

#[test]
fn a_file_that_is_changed_and_signed_again_is_valid_only_if_it_means_the_same() {
    let (site, files) = issued();
    let is_recomputed =
        |name: &&String| !is_for_people(name) && !name.starts_with("SHA256SUMS") && *name != "signer.pem";
    let names: Vec<_> = files.keys().filter(is_recomputed).collect();
    let originals: Vec<_> = names.iter().map(|name| files[*name].clone()).collect();
    assert_eq!(verdict(&site, &zip(&signed(files.clone()), CompressionMethod::Stored)), Verdict::Valid);
    fuzz("packs", 300, &originals, |index, mutant| {
        let mut changed = files.clone();
        changed.insert(names[index].clone(), mutant.into());
        if verdict(&site, &zip(&signed(changed), CompressionMethod::Stored)) == Verdict::Valid
            && mutant != originals[index]
        {
            assert_eq!(values(mutant).unwrap(), values(&originals[index]).unwrap(), "{}", names[index]);
        }
        values(mutant).is_ok()
    });
}

type Files = BTreeMap<String, Vec<u8>>;

fn issued() -> (Site, Files) {
    let site = Site::with_outside_key(Sandbox::new());
    site.import("runs", 2);
    site.write("receipt.json", recorder().receipt("c1", "billing", "2026-07-15T10:00:00Z").to_string());
    site.run("import receipt.json").exits(0);
    site.run("pack --period 2026-Q3 --out pack.zip").exits(0);
    let files = unzip(&fs::read(site.path("pack.zip")).unwrap());
    (site, files)
}

fn verdict(site: &Site, zip: &[u8]) -> Verdict {
    let mut auditor = Auditor::default();
    auditor.pack_signers.add_keys(&parse_trust_file(&workspace_key().pem()).unwrap());
    site.write("mutant.zip", zip);
    verify(Container::open(&site.path("mutant.zip")), &auditor).unwrap().verdict()
}

/// These are signed, but not recomputed.
fn is_for_people(name: &str) -> bool {
    name.starts_with("oscal/") || ["README.txt", "report.pdf", "index.html", "workbook.xlsx"].contains(&name)
}

fn values(text: &[u8]) -> serde_json::Result<Vec<String>> {
    serde_json::Deserializer::from_slice(text).into_iter::<Value>().map(|value| Ok(canonical(&value?))).collect()
}

fn signed(mut files: Files) -> Files {
    files.retain(|name, _| !name.starts_with("SHA256SUMS"));
    let sums: String = files.iter().map(|(name, bytes)| format!("{}  {name}\n", sha256(bytes))).collect();
    files.insert("SHA256SUMS.sig".into(), workspace_key().0.sign(sums.as_bytes()).to_bytes().into());
    files.insert("SHA256SUMS".into(), sums.into());
    files
}

fn zip(files: &Files, method: CompressionMethod) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn unzip(zip: &[u8]) -> Files {
    let mut archive = ZipArchive::new(Cursor::new(zip)).unwrap();
    let read = |index| {
        let (mut member, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        member.read_to_end(&mut bytes).unwrap();
        (String::from_utf8_lossy(member.name_raw()).into_owned(), bytes)
    };
    (0..ZipArchive::new(Cursor::new(zip)).unwrap().len()).map(read).collect()
}
