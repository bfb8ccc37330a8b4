//! The first worksheet of an auditor's workbook, which ties it to one pack.

use crate::{
    digest::Digest,
    keys::Verdict,
    pack::Verified,
    sheet::{Cell, Worksheet},
};

/// The pack that a workbook is about.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub pack: &'a Verified,
    pub verdict: Verdict,
    /// Of its ZIP, which an unpacked folder lacks.
    pub sha256: Option<Digest>,
}

/// `facts` follow those about the pack.
pub fn cover<'a>(Subject { pack, verdict, sha256 }: Subject<'_>, facts: Vec<(&'a str, String)>) -> Worksheet<'a> {
    let manifest = &pack.summary.manifest;
    let (workspace, period, head) = (&manifest.workspace, &manifest.terms.period, manifest.closing_checkpoint());
    let verdict = match verdict == Verdict::Valid {
        true => "VALID: every check passed, and the auditor trusts the signer",
        false => "UNVERIFIED: the pack is intact, but nothing that the auditor trusts vouches for it",
    };
    let made_up = if workspace.sample { "; SAMPLE data" } else { "" };
    let interim = if manifest.interim { "; INTERIM, since the period had not ended" } else { "" };
    let (zone, start, end) = (workspace.calendar.zone, period.start.brief(), period.end.brief());
    let source_keys: Vec<_> = pack.summary.trust.keys().iter().map(|key| key.fingerprint().to_string()).collect();
    let about_pack = [
        ("Workspace", format!("{} ({}){made_up}", workspace.name, workspace.id)),
        ("Period", format!("{}, {zone}: from {start}, before {end}", period.name)),
        ("Scope", manifest.scope_in_words()),
        ("As at", format!("{}{interim}", manifest.as_at.brief())),
        ("Pack verdict", verdict.into()),
        ("Pack SHA-256", sha256.map_or("None, since it was read from a folder".into(), |hash| hash.to_string())),
        ("Pack signer", manifest.signer.fingerprint().to_string()),
        ("Ledger head", format!("{} at size {}", head.head, head.size)),
        ("Source keys that the operator trusts", source_keys.join("\n")),
        ("Records", manifest.totals.records.to_string()),
        ("Made with", concat!("Tickmark ", env!("CARGO_PKG_VERSION")).into()),
    ];
    let to_fill_in = ["Conclusion", "Prepared by, and date", "Reviewed by, and date"].map(|name| (name, String::new()));
    let rows = about_pack.into_iter().chain(facts).chain(to_fill_in);
    let rows = rows.map(|(name, value)| vec![text(name), Cell::Text(value)]);
    Worksheet::new("Summary", &[("Subject", 36), ("Value", 100)], rows)
}

pub fn text(value: impl ToString) -> Cell {
    Cell::Text(value.to_string())
}
