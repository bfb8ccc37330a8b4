//! Verifies a pack offline. It trusts nothing that it can recompute, and no key that the auditor did not pin.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{
    Container, Manifest, Summary, Visitor,
    compare::{self, DerivedRows},
    derive::{Derivation, Findings, Terms},
    layout,
    manifest::ControlsFile,
    signed_files::SignedFiles,
};
use crate::{
    canonical::MAX_BYTES,
    controls::Framework,
    digest::Digest,
    keys::{PublicKey, TrustList, TrustedKey, Verdict},
    ledger::{
        Checkpoint, Closing,
        audit::{Fault, Halt, Recheck, Shards, Span, Stage},
    },
};

/// What the auditor brings from outside the pack. The two roles never mix.
#[derive(Default)]
pub struct Auditor {
    /// The fingerprints of the keys that may sign the pack.
    pub pack_signers: Vec<Digest>,
    /// Who may sign the records in it.
    pub record_signers: TrustList,
    pub since: Option<Kept>,
}

impl Auditor {
    /// Lets these keys sign the pack. A receipt signer's key is for receipts only.
    pub fn pin(&mut self, keys: &[TrustedKey]) {
        self.pack_signers
            .extend(keys.iter().filter(|key| matches!(key, TrustedKey::Key(_))).map(TrustedKey::fingerprint));
    }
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
            Self::Sound(pack) if pack.is_pinned && pack.history != History::PastClosing => Verdict::Valid,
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
    /// Records that are VALID under the auditor's own keys.
    pub confirmed: u64,
    /// Records that are INVALID under the auditor's own keys, though not under the operator's.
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
        let derived = recompute(&files, &container, auditor, visitor);
        // A changed file is the plainest thing to report, whatever else it broke, and it outranks "newer".
        if let Err(halt) = files.compare_the_rest() {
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
    Span::check_tiling(files.spans(), checkpoints.last().map_or(0, |last| last.size))?;
    let terms = Terms::read(files)?;
    if files.signer != terms.genesis.key {
        return Err(Fault::new(Stage::Signature, layout::SIGNER, "is not the key of the ledger in the pack").into());
    }
    let frameworks = frameworks(files, &terms.closing)?;
    let (kept, mut rows) = (auditor.since.as_ref().map(|Kept(kept)| kept), DerivedRows::default());
    let (shards, mut visited) = visitor.around(files, &mut rows);
    let derivation =
        Derivation { shards: &shards, checkpoints, frameworks, recheck: Recheck::Yes(&auditor.record_signers), kept };
    let (summary, Findings { matches_kept, confirmed, contradicted }) = derivation.run(terms, &mut visited)?;

    let fixed = [layout::README, layout::REPORT, layout::INDEX, layout::MANIFEST, layout::CONTROLS, layout::SIGNER];
    let mut names: HashSet<String> = fixed.map(String::from).into();
    names.extend(summary.population_files());
    names.extend(summary.framework_files().map(|(name, _)| name));
    files.expect_only(&names)?;
    compare::json(files, layout::MANIFEST, Stage::Manifest, &summary.manifest)?;
    compare::json(files, layout::CONTROLS, Stage::Controls, &ControlsFile { controls: &summary.controls })?;
    rows.compare(files, container)?;

    let history = kept.map_or(Ok(History::NotCompared), |kept| history(kept, &summary.manifest, matches_kept))?;
    Ok(Verified { is_pinned: is_pinned(files.signer, auditor), summary, history, confirmed, contradicted })
}

fn is_pinned(signer: PublicKey, auditor: &Auditor) -> bool {
    !signer.is_compromised() && auditor.pack_signers.contains(&signer.fingerprint())
}

fn history(kept: &Checkpoint, manifest: &Manifest, matches: Option<bool>) -> Result<History, Fault> {
    let fault =
        |message| Err(Fault::new(Stage::History, format!("the kept checkpoint of size {}", kept.size), message));
    match matches {
        _ if kept.workspace != manifest.workspace.id => fault("is from another workspace"),
        _ if !kept.is_signed_by(&manifest.signer) => fault("is not signed by this pack's key"),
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
    Ok(frameworks)
}
