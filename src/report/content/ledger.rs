//! The sections that say what the pack rests on, and how to check it.

use super::{Block, Cell, cut_note, field, number, table, text};
use crate::{
    keys::TrustList,
    ledger::{Lineage, Signer},
    pack::Summary,
    text::counted,
};

pub fn checkpoints_and_keys(summary: &Summary) -> Vec<Block> {
    const SHOWN: usize = 12;
    let manifest = &summary.manifest;
    let closing = manifest.closing_checkpoint();
    let latest = manifest.checkpoints.iter().zip(&summary.checkpoint_times).rev().take(SHOWN);
    let rows = latest.map(|(checkpoint, time)| {
        vec![
            number(checkpoint.size),
            text(time.utc().format("%Y-%m-%d %H:%M").to_string()),
            text(
                manifest
                    .stamps
                    .get(&checkpoint.size)
                    .map_or("None".into(), |time| time.utc().format("%Y-%m-%d %H:%M").to_string()),
            ),
            Cell::Code(format!("{:.24}…", checkpoint.root.to_string())),
        ]
    });
    let mut blocks =
        vec![
        Block::Paragraph(
            "A checkpoint is a signed statement of every ledger entry so far. Keep this pack: a later one that does \
             not continue its closing checkpoint shows that the ledger was rebuilt."
                .into(),
        ),
        Block::Fields(vec![
            ("Workspace id".into(), Cell::Code(manifest.workspace.id.to_string())),
            field("Closing checkpoint", counted(closing.size, "entry")),
            ("Head".into(), Cell::Code(closing.head.to_string())),
            ("Root".into(), Cell::Code(closing.root.to_string())),
            field("Time-stamped", match manifest.stamps.keys().last() {
                None => "No checkpoint is. Every time here is the operator's own.".into(),
                Some(size) => format!(
                    "{} of {}. The latest leaves {} unstamped.",
                    manifest.stamps.len(),
                    counted(manifest.checkpoints.len() as u64, "checkpoint"),
                    counted(closing.size - size, "entry")
                ),
            }),
        ]),
        table(&[("#Entries", 3), ("Last entry (UTC)", 6), ("Outside time-stamp (UTC)", 7), ("Root", 9)], rows),
    ];
    blocks.extend(cut_note(SHOWN, manifest.checkpoints.len() as u64, "latest", "manifest.json has them all."));

    blocks.extend(keys(&manifest.signers, &summary.trust, SHOWN));
    blocks
}

/// Lists up to `most` source keys.
pub fn keys(signers: &Lineage, trust: &TrustList, most: usize) -> Vec<Block> {
    let (columns, mut blocks) = ([("Key", 9), ("Fingerprint", 22)], Vec::new());
    if signers.all().len() > 1 {
        let row = |signer: &Signer| {
            vec![text(format!("From {}", signer.since.brief())), Cell::Code(signer.key.fingerprint().to_string())]
        };
        blocks.extend([
            Block::Heading(text("The workspace's keys")),
            Block::Paragraph("Each handed over to the next, so trusting any one of them is enough.".into()),
            table(&columns, signers.all().iter().map(row)),
        ]);
    }
    blocks.push(Block::Heading(text("Source keys that the operator trusts")));
    if trust.keys().is_empty() {
        blocks.push(Block::Paragraph("None. Only records that the workspace signed itself can be valid.".into()));
        return blocks;
    }
    let rows = trust
        .keys()
        .iter()
        .take(most)
        .map(|key| vec![text(trust.describe(key)), Cell::Code(key.fingerprint().to_string())]);
    blocks.push(Block::Paragraph("The records' verdicts rest on these. Confirm them with their owners.".into()));
    blocks.push(table(&columns, rows));
    blocks.extend(cut_note(most, trust.keys().len() as u64, "first", "The ledger's key entries have them all."));
    blocks
}

pub fn how_to_verify(summary: &Summary) -> Vec<Block> {
    let paragraph = |text: &str| Block::Paragraph(text.into());
    let commands = |lines: &[&str]| Block::Commands(lines.iter().map(|line| line.to_string()).collect());
    let mut files = vec![
        ("README.txt".to_owned(), "What this pack is, and how to check it".to_owned()),
        ("manifest.json".into(), "The period, scope, totals and checkpoints".into()),
        ("controls.json".into(), "Each control's result, and the entries behind its exceptions".into()),
        ("report.pdf".into(), "This report, for filing".into()),
        ("workbook.xlsx".into(), "The results, deadlines and registers, as a spreadsheet".into()),
        ("oscal/assessment-results.json".into(), "The results, in NIST's OSCAL format".into()),
        ("SHA256SUMS".into(), "The signed list of every file, with those in records/ and ledger/".into()),
    ];
    files.extend(summary.population_files().map(|name| (name, "One row for each record in scope".into())));
    files.extend(
        summary.framework_files().map(|(name, framework)| (name, format!("The rules applied for {}", framework.name))),
    );
    vec![
        paragraph(
            "Get the workspace's public key, or its fingerprint, from the company by another channel. Anyone can sign \
             a pack with a key of their own, so the key inside a pack never vouches for it. Then, offline:",
        ),
        commands(&["tickmark verify PACK.zip --trust workspace.pub.pem"]),
        Block::Bullets(vec![
            "It recomputes the signature, the ledger, the scope, every record, every total and every control result.".into(),
            "This report is signed, but not recomputed. Compare its figures with those that the command prints.".into(),
            "Add --trust-records with source keys that you confirmed yourself, to count the records that hold under them.".into(),
            "Add --since with an earlier pack or a kept checkpoint, to show that the ledger was not rebuilt.".into(),
        ]),
        paragraph("With standard tools alone, in the unpacked folder, you can show that the files are the ones that were signed:"),
        commands(&[
            "openssl pkeyutl -verify -pubin -inkey workspace.pub.pem -rawin -in SHA256SUMS -sigfile SHA256SUMS.sig",
            "sha256sum -c SHA256SUMS",
        ]),
        table(&[("File", 1), ("Holds", 2)], files.into_iter().map(|(name, holds)| vec![Cell::File(name), text(holds)])),
    ]
}
