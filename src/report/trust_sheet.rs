//! One page of fingerprints, for the company to hand to its auditor by another channel than the pack.

use super::document::{Block, Cell, Document};
use super::{content, pdf};
use crate::{
    keys::TrustList,
    ledger::{Genesis, Lineage},
    timestamp::Timestamp,
};

pub fn render(workspace: &Genesis, signers: &Lineage, trust: &TrustList, now: Timestamp) -> anyhow::Result<Vec<u8>> {
    let current = signers.current().fingerprint();
    let mut cover = vec![
        Block::Paragraph(
            "Hand this over in person, or read it out on a call. A sheet that came with the pack shows nothing, since \
             whoever could swap one could swap both."
                .into(),
        ),
        Block::Fields(vec![
            ("Workspace id".into(), Cell::Code(workspace.id.to_string())),
            ("Key fingerprint".into(), Cell::Code(current.to_string())),
        ]),
        // With the fingerprint in it, the line would be continued in a way that PowerShell does not take.
        Block::Commands(vec!["tickmark verify PACK.zip --fingerprint FINGERPRINT".into()]),
    ];
    cover.extend(content::keys(signers, trust, usize::MAX));
    Ok(pdf::render(&Document {
        title: "Trust sheet".into(),
        subtitle: workspace.name.clone(),
        mark: workspace.sample.then(|| "SAMPLE".into()),
        footer: format!("As at {}.", now.brief()),
        created: now.utc(),
        cover,
        sections: Vec::new(),
    })?)
}
