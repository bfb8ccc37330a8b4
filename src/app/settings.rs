//! The workspace's settings. They bear on results, so they are ledger entries.

use anyhow::{Context, Result};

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

    /// The built-in frameworks, and the workspace's own.
    pub fn frameworks(&self) -> Result<Vec<Framework>> {
        self.frameworks_under(&self.settings()?)
    }

    pub fn change_settings(&self, change: impl FnOnce(&mut Settings)) -> Result<()> {
        // The lock comes first, so that two changes at once both last.
        let mut append = self.begin()?;
        let earlier = self.settings()?;
        let mut settings = earlier.clone();
        change(&mut settings);
        let frameworks = self.frameworks_under(&settings)?;
        let control = |id: &str| Framework::control_in(&frameworks, id);
        if settings.frameworks != earlier.frameworks {
            settings.intervals.retain(|id, _| control(id).is_some_and(|control| control.within_hours.is_some()));
            settings.starts.retain(|id, _| control(id).is_some_and(|control| control.unconfirmed_from.is_some()));
        }
        Framework::check_together(&frameworks, &settings.intervals).map_err(Refused)?;
        if let Some(id) =
            settings.starts.keys().find(|id| control(id).is_none_or(|control| control.unconfirmed_from.is_none()))
        {
            return Err(Refused(format!("the day from which {id} applies is not open to choice")).into());
        }
        let is_lawful = settings.retention_months.is_none_or(|months| (6..=1200).contains(&months));
        Refused::unless(is_lawful, "retention is from 6 to 1,200 calendar months")?;
        if settings == earlier {
            return Ok(());
        }
        append.push(Entry::Settings(settings).draft(self.genesis()));
        self.log(&mut append, Action::ChangedSettings);
        append.commit().map(drop)
    }

    /// From here on every pack and page applies it. It replaces one with the same id.
    pub fn add_framework(&self, framework: &Framework) -> Result<()> {
        let hash = self.ledger.files.save_document(self.genesis().id, framework.text.as_bytes())?;
        self.change_settings(|settings| _ = settings.frameworks.insert(framework.id.clone(), hash))
    }

    pub(super) fn frameworks_under(&self, settings: &Settings) -> Result<Vec<Framework>> {
        let mut frameworks = Framework::built_in();
        for (id, hash) in &settings.frameworks {
            let text = self.ledger.files.document(self.genesis().id, *hash);
            let text = String::from_utf8(
                text.with_context(|| format!("cannot read the framework {id}; add or remove it again"))?,
            )?;
            frameworks.push(Framework::parse(text)?);
        }
        Ok(frameworks)
    }
}
