//! The workspace's settings. They bear on results, so they are ledger entries.

use anyhow::Result;

use super::{Refused, Workspace};
use crate::{
    controls::Framework,
    ledger::{Action, Entry, Kind, Settings},
};

impl Workspace {
    pub fn settings(&self) -> Result<Settings> {
        let Some(seq) = self.ledger.latest_of(Kind::Settings, u64::MAX, 1)?.pop() else {
            return Ok(Settings::default());
        };
        let head = self.ledger.head()?;
        match self.ledger.prove(&mut self.ledger.database.session()?, seq, &head)?.entry {
            Entry::Settings(settings) => Ok(settings),
            _ => Ok(Settings::default()),
        }
    }

    pub fn change_settings(&self, settings: Settings) -> Result<()> {
        Framework::check_together(&Framework::built_in(), &settings.intervals).map_err(Refused)?;
        if settings == self.settings()? {
            return Ok(());
        }
        let mut append = self.begin()?;
        append.push(Entry::Settings(settings).draft(self.genesis().id));
        self.log(&mut append, Action::ChangedSettings);
        append.commit().map(drop)
    }
}
