//! Verifies a pack offline. It trusts nothing that it can recompute, and no key that the auditor did not pin.

use std::{collections::HashSet, thread};

use serde::{Deserialize, Serialize};

use super::{
    Container, Manifest, OutsideTime, Pins, Summary, Visitor,
    compare::{self, DerivedRows},
    derive::{Derivation, Findings, Terms},
    layout,
    manifest::ControlsFile,
    signed_files::SignedFiles,
    stamps,
};
use crate::{
    canonical::MAX_BYTES,
    controls::Framework,
    keys::{TrustList, Verdict},
    ledger::{
        Checkpoint, Closing,
        audit::{Audited, Fault, Halt, Recheck, Shards, Span, Stage},
    },
    stamp::Authorities,
};

/// What the auditor brings from outside the pack. The two roles never mix.
#[derive(Default)]
pub struct Auditor {
    pub pack_signers: Pins,
    /// Who may sign the records in it.
    pub record_signers: TrustList,
    pub since: Option<Kept>,
    /// Who may sign its time-stamps.
    pub authorities: Authorities,
    /// Is told the ledger entries done, and their number.
    pub progress: Option<Box<dyn Fn(u64, u64) + Send + Sync>>,
}

/// A head that the auditor kept from earlier.
pub struct Kept(pub Checkpoint);

impl Kept {
    /// The closing checkpoint of an earlier pack.
    pub fn from_pack(container: &Container) -> Result<Self, Halt> {
        let last = stated_checkpoints(&SignedFiles::open(container)?)?.pop();
        Ok(Self(last.ok_or_else(|| Fault::new(Stage::Manifest, layout::MANIFEST, "lists no checkpoint"))?))
    }
}

pub enum Verification {
    /// Every check passed. The verdict may still be UNVERIFIED.
    Sound(Box<Verified>),
    Failed(Vec<Fault>),
    /// A later release made it, so the checks could not run.
    Newer(String),
}

impl Verification {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Failed(_) => Verdict::Invalid,
            Self::Sound(pack)
                if pack.is_pinned
                    && pack.history != History::PastClosing
                    && pack.outside_time != OutsideTime::NotConfirmed =>
            {
                Verdict::Valid
            }
            Self::Sound(_) | Self::Newer(_) => Verdict::Unverified,
        }
    }
}

/// A pack whose every figure was recomputed. Only [`verify`] makes one.
#[non_exhaustive]
pub struct Verified {
    pub summary: Summary,
    pub is_pinned: bool,
    pub history: History,
    pub outside_time: OutsideTime,
    /// Records that are VALID under the auditor's own keys.
    pub confirmed: u64,
    /// Records that are VALID or INVALID under the auditor's own keys, against the operator's word.
    pub contradicted: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum History {
    NotCompared,
    /// The ledger continues the kept head.
    Continuous,
    /// The kept head is later than this pack, which therefore cannot show it.
    PastClosing,
}

/// An error means that the pack could not be read, and says nothing about it.
pub fn verify(container: Result<Container, Halt>, auditor: &Auditor) -> anyhow::Result<Verification> {
    verify_visiting(container, auditor, Visitor::new(&mut |_| Ok(())))
}

pub fn verify_visiting(
    container: Result<Container, Halt>,
    auditor: &Auditor,
    visitor: Visitor<'_>,
) -> anyhow::Result<Verification> {
    let mut faults = Vec::new();
    let checked = container.and_then(|container| {
        let files = SignedFiles::open(&container)?;
        let derived = thread::scope(|scope| {
            // The population is one long file, which would otherwise be left to one core at the end. A fault in it is
            // met again below.
            scope.spawn(|| files.compare_unread(|name| layout::parse_shard(name).is_none()));
            recompute(&files, &container, auditor, visitor)
        });
        // A changed file is the plainest thing to report, whatever else it broke, and it outranks "newer".
        if let Err(halt) = files.compare_unread(|_| true) {
            let Halt::Fault(fault) = halt else { return Err(halt) };
            faults.push(fault);
        }
        derived
    });
    Ok(match checked {
        Err(Halt::Unavailable(error)) => return Err(error),
        Err(Halt::Fault(fault)) => {
            faults.push(fault);
            faults.dedup();
            Verification::Failed(faults)
        }
        _ if !faults.is_empty() => Verification::Failed(faults),
        Err(newer @ Halt::Newer(_)) => Verification::Newer(newer.to_string()),
        Ok(verified) => Verification::Sound(Box::new(verified)),
    })
}

fn recompute(
    files: &SignedFiles<'_>,
    container: &Container,
    auditor: &Auditor,
    visitor: Visitor<'_>,
) -> Result<Verified, Halt> {
    let checkpoints = stated_checkpoints(files)?;
    let size = checkpoints.last().map_or(0, |last| last.size);
    Span::check_tiling(files.spans(), size)?;
    let terms = Terms::read(files)?;
    let (stamps, outside_time) = stamps::check_all(files, &checkpoints, &auditor.authorities)?;
    let frameworks = frameworks(files, &terms.closing)?;
    let (kept, mut rows) = (auditor.since.as_ref().map(|Kept(kept)| kept), DerivedRows::default());
    let visit = &mut |record: &Audited<'_>| {
        auditor.progress.iter().for_each(|tell| tell(record.header.seq + 1, size));
        (visitor.visit)(record)
    };
    let (shards, mut visited) = Visitor { visit, disclosed: visitor.disclosed }.around(files, &mut rows);
    let derivation = Derivation {
        shards: &shards,
        checkpoints,
        stamps,
        frameworks,
        recheck: Recheck::Yes(&auditor.record_signers),
        kept,
    };
    let (summary, Findings { matches_kept, confirmed, contradicted }) = derivation.run(terms, &mut visited)?;

    if files.signer != summary.manifest.signer {
        return Err(Fault::new(Stage::Signature, layout::SIGNER, "is not the key of the ledger in the pack").into());
    }
    let fixed = layout::FOR_PEOPLE.into_iter().chain([layout::MANIFEST, layout::CONTROLS, layout::SIGNER]);
    let mut names: HashSet<String> = fixed.map(String::from).collect();
    names.extend(summary.manifest.stamps.keys().copied().map(layout::stamp));
    for (name, hash) in summary.document_files() {
        if files.hash_of(&name)? != hash {
            return Err(Fault::new(Stage::Files, name, "is not the document that its entry names").into());
        }
        names.insert(name);
    }
    names.extend(summary.population_files());
    names.extend(summary.framework_files().map(|(name, _)| name));
    files.expect_only(&names)?;
    compare::json(files, layout::MANIFEST, Stage::Manifest, &summary.manifest)?;
    compare::json(files, layout::CONTROLS, Stage::Controls, &ControlsFile { controls: &summary.controls })?;
    rows.compare(files, container)?;

    let history = kept.map_or(Ok(History::NotCompared), |kept| history(kept, &summary.manifest, matches_kept))?;
    let is_pinned = auditor.pack_signers.vouch_for(&summary.manifest.signers, summary.manifest.as_at);
    Ok(Verified { is_pinned, summary, history, outside_time, confirmed, contradicted })
}

fn history(kept: &Checkpoint, manifest: &Manifest, matches: Option<bool>) -> Result<History, Fault> {
    let fault =
        |message| Err(Fault::new(Stage::History, format!("the kept checkpoint of size {}", kept.size), message));
    match matches {
        _ if kept.workspace != manifest.workspace.id => fault("is from another workspace"),
        // A later head may be under a key that this pack does not know yet.
        Some(_) if !kept.is_signed_by(&manifest.signers.at_size(kept.size)) => {
            fault("is not signed by this ledger's key")
        }
        Some(false) => fault("does not match this ledger: entries were changed or dropped since it was signed"),
        Some(true) => Ok(History::Continuous),
        None => Ok(History::PastClosing),
    }
}

/// The one thing that is taken from the manifest. Each is then checked against the entries and the key.
fn stated_checkpoints(files: &SignedFiles<'_>) -> Result<Vec<Checkpoint>, Halt> {
    #[derive(Deserialize)]
    struct Format {
        format: u64,
    }
    #[derive(Deserialize)]
    struct Checkpoints {
        checkpoints: Vec<Checkpoint>,
    }

    let text = files.read(layout::MANIFEST, MAX_BYTES)?;
    let malformed = |error| Fault::new(Stage::Manifest, layout::MANIFEST, error);
    match serde_json::from_slice(&text).map_err(malformed)? {
        Format { format } if format > Manifest::FORMAT => Err(Halt::Newer(format!("the pack has format {format}"))),
        _ => Ok(serde_json::from_slice::<Checkpoints>(&text).map_err(malformed)?.checkpoints),
    }
}

fn frameworks(files: &SignedFiles<'_>, terms: &Closing) -> Result<Vec<Framework>, Halt> {
    let mut frameworks = Vec::new();
    for reference in &terms.frameworks {
        let name = layout::framework(&reference.id);
        let fault = |message: String| Fault::new(Stage::Controls, &name, message);
        let text = String::from_utf8(files.read(&name, 16 << 20)?).map_err(|_| fault("is not UTF-8".into()))?;
        let framework = Framework::parse(text).map_err(|error| fault(error.to_string()))?;
        if framework.reference() != *reference {
            return Err(fault("is not the definition that the closing entry names".into()).into());
        }
        frameworks.push(framework);
    }
    Framework::check_together(&frameworks, &terms.intervals)
        .map_err(|cause| Fault::new(Stage::Controls, "frameworks/", cause))?;
    if Framework::inputs(&frameworks, &terms.intervals) != terms.registers {
        return Err(Fault::new(
            Stage::Scope,
            "the closing entry",
            "does not disclose the registers that the rules read",
        )
        .into());
    }
    Ok(frameworks)
}
