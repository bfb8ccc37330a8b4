//! The names of a pack's files.

use crate::{
    digest::Digest,
    ledger::audit::{Part, Span},
};

pub const README: &str = "README.txt";
pub const REPORT: &str = "report.pdf";
pub const INDEX: &str = "index.html";
pub const WORKBOOK: &str = "workbook.xlsx";
pub const OSCAL: &str = "oscal/assessment-results.json";
pub const OSCAL_PLAN: &str = "oscal/assessment-plan.json";
pub const MANIFEST: &str = "manifest.json";
pub const CONTROLS: &str = "controls.json";
pub const SIGNER: &str = "signer.pem";
pub const SUMS: &str = "SHA256SUMS";
pub const SIGNATURE: &str = "SHA256SUMS.sig";

/// Signed, but not recomputed.
pub const FOR_PEOPLE: [&str; 6] = [README, REPORT, INDEX, WORKBOOK, OSCAL, OSCAL_PLAN];

/// Parts count from 1.
pub fn population(part: u64) -> String {
    if part == 1 { "population.csv".into() } else { format!("population-{part}.csv") }
}

pub fn framework(id: &str) -> String {
    format!("frameworks/{id}.toml")
}

pub fn stamp(size: u64) -> String {
    format!("timestamps/{size:09}.tst")
}

/// People's file names can clash, or be unsafe to unpack, so only a well-known ending is kept.
pub fn document(hash: Digest, given_name: &str) -> String {
    const KNOWN: [&str; 11] = ["pdf", "docx", "xlsx", "pptx", "odt", "txt", "md", "csv", "png", "jpg", "eml"];
    let ending = given_name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let ending = KNOWN.into_iter().find(|known| known.eq_ignore_ascii_case(ending)).unwrap_or("bin");
    format!("documents/{:.32}.{ending}", hash.to_string())
}

/// The name holds the entries' range, so a missing file says what is missing.
pub fn shard(span: &Span, part: Part) -> String {
    format!("{}{:09}-{:09}.jsonl", prefix(part), span.first, span.last)
}

/// Reads a name that [`shard`] wrote.
pub fn parse_shard(name: &str) -> Option<(Span, Part)> {
    let (part, range) = PARTS.into_iter().find_map(|part| Some((part, name.strip_prefix(prefix(part))?)))?;
    let (first, last) = range.strip_suffix(".jsonl")?.split_once('-')?;
    let span = Span { first: first.parse().ok()?, last: last.parse().ok()?, bytes: 0 };
    (shard(&span, part) == name).then_some((span, part))
}

fn prefix(part: Part) -> &'static str {
    match part {
        Part::Headers => "ledger/headers-",
        Part::Facts => "ledger/facts-",
        Part::Texts => "records/",
    }
}

pub const PARTS: [Part; 3] = [Part::Headers, Part::Facts, Part::Texts];
