//! The auditor's tests, run on an issued pack that they may download. Each verifies the whole pack as it reads it.

use std::{collections::VecDeque, fs::File, io::Write, sync::Mutex};

use anyhow::Result;
use tempfile::NamedTempFile;

use super::{Permission, Viewer, locked};
use crate::{
    app::{NotFound, Pending, Refused},
    digest::Digest,
    fieldwork::{
        Examined, Subject,
        reconcile::{IdList, NothingCompared, Reconciliation, reconcile},
        sample::{Draw, Sample, Texts, sample},
    },
    ledger::audit::Halt,
    pack::{Auditor, Container, EntrySource, Verification},
};

/// What a test found in a pack that passed every check.
pub struct Tested<T> {
    examined: Examined<T>,
    sha256: Digest,
}

/// The latest reconciliations' workbooks, each for the sign-in, workspace and pack that it was made for. A browser
/// does not send a file twice, so they wait here to be downloaded.
#[derive(Default)]
pub(super) struct Workbooks(Mutex<VecDeque<(WorkbookKey, NamedTempFile)>>);

type WorkbookKey = (Digest, i64, u64);

impl<T> Tested<T> {
    pub fn subject(&self) -> Subject<'_> {
        let (pack, _) = self.examined.sound().expect("only a sound pack is kept");
        Subject { pack, verdict: self.examined.verification().verdict(), sha256: Some(self.sha256) }
    }

    pub fn found(&self) -> &T {
        self.examined.sound().expect("only a sound pack is kept").1
    }
}

impl Viewer {
    /// The seed is not recorded, so that the company learns it only from the auditor.
    pub fn draw_sample(&self, pack: u64, pin: Option<Digest>, draw: &Draw) -> Result<Tested<Sample>> {
        let tested = self.test(pack, pin, |container, auditor| sample(container, auditor, draw, Texts::Drop))?;
        self.note_opened("a sample of pack", None, Some(pack)).map(|()| tested)
    }

    /// How many of the drawn records can no longer be handed over.
    pub fn erased_among(&self, sample: &Sample) -> Result<u64> {
        let mut erased = self.workspace.ledger.erased(self.head()?.size)?;
        erased.sort_unstable();
        Ok(sample.items.iter().filter(|item| erased.binary_search(&item.seq).is_ok()).count() as u64)
    }

    pub fn note_workpaper_downloaded(&self, pack: u64) -> Result<()> {
        self.note_downloaded("workpaper", pack)
    }

    /// The drawn records as JSON Lines. They come from the ledger, so a pack that withholds them serves too.
    pub fn disclose(&self, pack: u64, draw: &Draw) -> Result<File> {
        self.sees_content().then_some(()).ok_or(NotFound)?;
        let ((container, _), folder) = (self.open_for_testing(pack)?, tempfile::tempdir()?);
        let path = folder.path().join("drawn.jsonl");
        self.workspace.disclose(container, draw, Pending::private(&path)?)?;
        Ok(File::open(path)?)
    }

    pub fn reconcile(
        &self,
        pack: u64,
        pin: Option<Digest>,
        list: IdList,
        field: Option<&str>,
    ) -> Result<Tested<Reconciliation>> {
        let tested = self.test(pack, pin, |container, auditor| reconcile(container, auditor, list, field));
        let tested = tested.map_err(|error| match error.downcast::<NothingCompared>() {
            Ok(cause) => Refused(cause.to_string()).into(),
            Err(error) => error,
        })?;
        self.note_opened("a reconciliation of pack", None, Some(pack)).map(|()| tested)
    }

    pub fn keep_workbook(&self, pack: u64, workbook: &[u8]) -> Result<()> {
        let (key, mut file) = (self.workbook_key(pack), NamedTempFile::new()?);
        file.write_all(workbook)?;
        let mut kept = locked(&self.portal.workbooks.0);
        kept.retain(|(other, _)| *other != key);
        kept.push_front((key, file));
        kept.truncate(MOST_WORKBOOKS);
        Ok(())
    }

    pub fn download_workbook(&self, pack: u64) -> Result<File> {
        let key = self.workbook_key(self.pack(pack)?.closing);
        let kept = locked(&self.portal.workbooks.0).iter().find(|(own, _)| *own == key).map(|(_, file)| file.reopen());
        let file = kept.ok_or_else(|| Refused("that workbook is no longer kept; compare the list again".into()))??;
        self.note_downloaded("reconciliation", pack).map(|()| file)
    }

    /// Only a fingerprint that the auditor brings pins the pack, since this server cannot vouch for itself.
    fn test<T>(
        &self,
        pack: u64,
        pin: Option<Digest>,
        run: impl FnOnce(Result<Container, Halt>, &Auditor) -> Result<Examined<T>>,
    ) -> Result<Tested<T>> {
        let ((container, sha256), mut auditor) = (self.open_for_testing(pack)?, Auditor::default());
        pin.into_iter().for_each(|fingerprint| auditor.pack_signers.add_fingerprint(fingerprint));
        let examined = run(container, &auditor)?;
        match examined.verification() {
            Verification::Sound(pack) => Refused::unless(
                pack.is_pinned || pin.is_none(),
                "the key with that fingerprint did not sign this pack",
            )?,
            Verification::Failed(faults) => return Err(faults[0].clone().into()),
            Verification::Newer(reason) => return Err(Refused(reason.clone()).into()),
        }
        Ok(Tested { examined, sha256 })
    }

    fn open_for_testing(&self, pack: u64) -> Result<(Result<Container, Halt>, Digest)> {
        self.may(Permission::Request).then_some(()).ok_or(NotFound)?;
        Refused::unless(
            self.pack(pack)?.issued.bytes <= LARGEST_PACK,
            "the portal tests packs of up to 512 MiB; download this one, and use the tickmark command",
        )?;
        let (stored, file) = self.open_pack(pack)?;
        Ok((Container::from_zip(file), stored.issued.sha256))
    }

    fn workbook_key(&self, pack: u64) -> WorkbookKey {
        (self.sign_in, self.workspace.ledger.number, pack)
    }
}

const LARGEST_PACK: u64 = 512 << 20;
const MOST_WORKBOOKS: usize = 16;
