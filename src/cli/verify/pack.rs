//! Shows the result for a pack, with the figures to compare with its report.

use std::{io, path::Path};

use serde_json::{Value, json};

use crate::{
    cli::output::Out,
    controls::{ControlResult, Status},
    keys::Verdict,
    ledger::audit::{Fault, Stage},
    pack::{Auditor, History, OutsideTime, Summary, Verification, Verified},
    text::{counted, with_commas},
};

pub fn show(out: &mut Out, name: &str, verification: &Verification, auditor: &Auditor) -> io::Result<()> {
    show_as(out, name, verification, auditor, verification.verdict())
}

/// `verdict` may be worse than that of a sound pack by itself.
pub fn show_as(
    out: &mut Out,
    name: &str,
    verification: &Verification,
    auditor: &Auditor,
    verdict: Verdict,
) -> io::Result<()> {
    let pack = match verification {
        Verification::Sound(pack) => pack,
        Verification::Newer(reason) => return out.verdict(verification.verdict(), format_args!("{name}: {reason}")),
        Verification::Failed(faults) => {
            out.verdict(verification.verdict(), name)?;
            for Fault { check, place, message, .. } in faults {
                out.field(&check.to_string(), format_args!("{place}: {message}"))?;
            }
            return out.line(
                match Path::new(name).is_dir() && faults.iter().all(|fault| fault.check == Stage::Files) {
                    true => "Do not rely on this folder. Opening it or its files can change it. Check the ZIP as it was sent.",
                    false => "Do not rely on it. Keep it, and send these lines to the company that issued it.",
                },
            );
        }
    };
    let (Verified { summary, confirmed, contradicted, .. }, manifest) = (&**pack, &pack.summary.manifest);
    show_heading(out, name, summary, verdict)?;
    let pinned = if pack.is_pinned { "trusted by you" } else { "NOT trusted by you" };
    out.field("signer", format_args!("{}, {pinned}", manifest.signer.fingerprint()))?;
    out.field(
        "history",
        match pack.history {
            History::NotCompared => "not compared; give an earlier pack or a kept checkpoint with --since",
            History::Continuous => "continues the checkpoint that you kept",
            History::PastClosing => {
                "NOT shown: the checkpoint that you kept is later than this pack; --since takes the earlier one"
            }
        },
    )?;
    let latest = manifest
        .stamps
        .last_key_value()
        .map(|(size, time)| format!("the first {} existed by {}", counted(*size, "entry"), time.brief()));
    match (pack.outside_time, latest) {
        (OutsideTime::NotChecked, None) => Ok(()),
        (OutsideTime::NotChecked, Some(_)) => {
            out.field("time", "time-stamped, but not checked; give the authority's certificate with --trust-time")
        }
        (OutsideTime::Confirmed, latest) => {
            out.field("time", format_args!("your authority confirms that {}", latest.unwrap_or_default()))
        }
        (OutsideTime::NotConfirmed, None) => out.field("time", "NOT shown: the pack has no time-stamp"),
        (OutsideTime::NotConfirmed, Some(_)) => {
            out.field("time", "NOT shown: your certificates do not vouch for every time-stamp")
        }
    }?;
    match *confirmed == 0 && auditor.record_signers.keys().is_empty() {
        true => {
            out.field("confirmed", "no record under a key of your own; give the sources' keys with --trust-records")
        }
        false => out.field(
            "confirmed",
            format_args!("{} under the keys that you gave with --trust-records", counted(*confirmed, "record")),
        ),
    }?;
    if *contradicted > 0 {
        let records = counted(*contradicted, "record");
        out.field(
            "caution",
            format_args!(
                "{records} on which your keys contradict the operator: VALID under one, and INVALID under the other"
            ),
        )?;
    }
    show_figures(out, summary)?;
    out.line(match pack.is_pinned {
        true => "The report is signed but not recomputed. Compare its figures with these.",
        false => why_untrusted(auditor),
    })
}

/// A key that does not fit is a warning of forgery, which must not read like a key that was left out.
pub fn why_untrusted(auditor: &Auditor) -> &'static str {
    match auditor.pack_signers.is_empty() {
        true => {
            "The pack is intact, but anyone could have made it. Ask the company for its fingerprint by another \
             channel, such as a call, and give it with --fingerprint. Do not copy it from the pack or these lines."
        }
        false => {
            "The key that you gave does NOT vouch for this pack, so anyone could have made it. Check what you typed. \
             If that is right, do not rely on the pack: it is forged, or was signed before that key or outside its dates."
        }
    }
}

pub fn show_heading(out: &mut Out, name: &str, summary: &Summary, verdict: Verdict) -> io::Result<()> {
    let sample = if summary.manifest.workspace.sample { "SAMPLE " } else { "" };
    out.verdict(verdict, format_args!("{name}: {sample}evidence pack of {}", summary.manifest.totals.records))?;
    show_terms(out, summary)
}

pub fn show_terms(out: &mut Out, summary: &Summary) -> io::Result<()> {
    let (manifest, period) = (&summary.manifest, &summary.manifest.terms.period);
    let zone = manifest.workspace.calendar.zone;
    out.field("workspace", format_args!("{} ({})", manifest.workspace.name, manifest.workspace.id))?;
    out.field(
        "period",
        format_args!("{}, {zone}: from {}, before {}", period.name, period.start.brief(), period.end.brief()),
    )?;
    out.field("scope", manifest.scope_in_words())?;
    let interim = if manifest.interim { "; INTERIM, since the period had not ended" } else { "" };
    out.field("as at", format_args!("{}{interim}", manifest.as_at.brief()))?;
    manifest.terms.challenge.iter().try_for_each(|challenge| out.field("challenge", challenge))?;
    manifest.supersession_in_words().iter().try_for_each(|words| out.field("supersedes", words))?;
    let (entries, checkpoints) = (manifest.closing_checkpoint().size, manifest.checkpoints.len() as u64);
    out.field("ledger", format_args!("{}, {}", counted(entries, "entry"), counted(checkpoints, "checkpoint")))
}

pub fn show_figures(out: &mut Out, summary: &Summary) -> io::Result<()> {
    let totals = &summary.manifest.totals;
    let listed = |counts: &[(u64, &str)]| {
        counts.iter().map(|(count, noun)| counted(*count, noun)).collect::<Vec<_>>().join(", ")
    };
    let kinds =
        [(totals.runs, "run"), (totals.receipts, "receipt"), (totals.copies, "copy"), (totals.conflicts, "conflict")];
    out.field("made up of", format_args!("{}, {} unusable", listed(&kinds), with_commas(totals.unusable)))?;
    let signals = [
        (totals.errored, "reported failure"),
        (totals.policy_blocks, "policy block"),
        (totals.tool_errors, "tool error"),
    ];
    out.field("signals", listed(&signals))?;
    summary.cautions().iter().try_for_each(|caution| out.field("caution", caution))?;

    for framework in summary.frameworks.iter().filter(|framework| !framework.controls.is_empty()) {
        let origin = if framework.is_released() { "as released" } else { "the OPERATOR'S OWN definition" };
        let readiness =
            if summary.results_of(framework).any(|result| result.readiness) { "; * shows readiness only" } else { "" };
        out.line(format_args!("  {} ({origin}{readiness})", framework.name))?;
        for result in summary.results_of(framework) {
            let line = format!(
                "    {:<22} {:<15} {}",
                result.id,
                format!("{}{}", result.result, if result.readiness { "*" } else { "" }),
                counts(result, summary)
            );
            out.line(line.trim_end())?;
        }
    }
    Ok(())
}

fn counts(result: &ControlResult, summary: &Summary) -> String {
    let interval =
        summary.manifest.terms.intervals.get(&result.id).map(|hours| format!("interval set to {hours} hours"));
    let parts = [
        (result.population > 0).then(|| result.counts_in_words()),
        result.document.filter(|_| result.result != Status::NeedsDocument).map(|state| state.label().to_lowercase()),
        (result.document.is_none() && result.label() != result.result.label()).then(|| result.label().to_lowercase()),
        interval,
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub fn shape(verification: &Verification) -> Value {
    let verdict = verification.verdict();
    let pack = match verification {
        Verification::Sound(pack) => pack,
        Verification::Failed(faults) => return json!({"verdict": verdict, "faults": faults}),
        Verification::Newer(reason) => return json!({"verdict": verdict, "reason": reason}),
    };
    let Summary { manifest, controls, frameworks, .. } = &pack.summary;
    let mut records = json!(manifest.totals.records);
    records["confirmed"] = json!(pack.confirmed);
    records["contradicted"] = json!(pack.contradicted);
    records["asserted"] = json!(manifest.totals.asserted);
    let frameworks =
        frameworks.iter().map(|framework| json!({"id": framework.id, "released": framework.is_released()}));
    json!({
        "verdict": verdict,
        "signer": {"fingerprint": manifest.signer.fingerprint(), "pinned": pack.is_pinned},
        "history": pack.history,
        "outside_time": pack.outside_time,
        "stamps": manifest.stamps,
        "supersedes": manifest.terms.supersedes,
        "changes": manifest.changes,
        "workspace": manifest.workspace,
        "period": manifest.terms.period,
        "agents": manifest.terms.agents,
        "challenge": manifest.terms.challenge,
        "as_at": manifest.as_at,
        "interim": manifest.interim,
        "checkpoint": manifest.closing_checkpoint(),
        "records": records,
        "totals": manifest.totals,
        "frameworks": frameworks.collect::<Vec<_>>(),
        "controls": controls,
    })
}
