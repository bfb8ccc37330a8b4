//! A data folder with its database, and the workspaces in it.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::{Authority, Clock, ClockJump, Workspace, system_clock};
use crate::{
    keys::SigningKey,
    ledger::{Genesis, WorkspaceId},
    period::Calendar,
    store::{Database, Files, Keyring, Ledger, WorkspaceRow},
    text::visible,
};

#[derive(Clone)]
pub struct Config {
    pub data: PathBuf,
    /// PostgreSQL, in place of SQLite in the data folder.
    pub database_url: Option<String>,
    /// An `s3://` address, which holds heads, packs and documents in place of the data folder.
    pub bucket_url: Option<String>,
    /// In place of a key file in the data folder.
    pub signing_key: Option<SigningKey>,
    pub clock: Clock,
    pub clock_jump: ClockJump,
    /// Without one, nothing leaves the machine.
    pub authority: Option<Authority>,
}

impl Config {
    pub fn new(data: PathBuf) -> Self {
        Self {
            data,
            database_url: None,
            bucket_url: None,
            signing_key: None,
            clock: system_clock(),
            clock_jump: ClockJump::Refuse,
            authority: None,
        }
    }
}

pub struct Deployment {
    pub(super) config: Config,
    pub(super) database: Database,
    pub(super) files: Files,
}

pub struct NewWorkspace {
    pub name: String,
    pub calendar: Calendar,
    pub sample: bool,
}

impl Deployment {
    /// Opens the deployment, making its folder and database if they are not there.
    pub fn create(config: Config) -> Result<Self> {
        if config.database_url.is_none() {
            Files::new(config.data.clone()).create_database()?;
        }
        Self::open(config)
    }

    pub fn open(config: Config) -> Result<Self> {
        let files = Files::new(config.data.clone());
        let database = match &config.database_url {
            Some(url) => Database::postgres(url)?,
            None if files.database().exists() => Database::sqlite(&files.database())?,
            None => bail!("{} {NO_WORKSPACE}", files.root().display()),
        };
        let files = config.bucket_url.iter().try_fold(files, |files, url| files.with_bucket(url))?;
        Ok(Self { config, database, files })
    }

    pub fn init(&self, NewWorkspace { name, calendar, sample }: NewWorkspace) -> Result<Workspace> {
        let name = name.trim().to_owned();
        let is_readable = (1..=200).contains(&name.chars().count()) && !name.contains(char::is_control);
        ensure!(is_readable, "a workspace's name is 1 to 200 characters on one line");
        let is_taken = self.database.workspaces()?.iter().any(|workspace| workspace.name == name);
        ensure!(!is_taken, "the workspace {name:?} already exists; nothing was changed");

        let (id, key) = (WorkspaceId::generate(), self.config.signing_key.clone().unwrap_or_else(SigningKey::generate));
        // The key is on disk before anything is signed with it.
        if self.config.signing_key.is_none() {
            self.files.save_key(id, &key)?;
        }
        let genesis = Genesis { id, name, calendar, key: key.public(), sample };
        let ledger = Ledger::create(self.database.clone(), self.files.clone(), genesis, key, (self.config.clock)())?;
        Ok(Workspace::new(ledger, self.config.clone()))
    }

    /// The workspace with this name or id. Without one, the only workspace.
    pub fn workspace(&self, wanted: Option<&str>) -> Result<Workspace> {
        let mut rows = self.database.workspaces()?;
        ensure!(!rows.is_empty(), "{} {NO_WORKSPACE}", self.files.root().display());
        let names = rows.iter().map(|row| visible(&row.name)).collect::<Vec<_>>().join(", ");
        rows.retain(|row| wanted.is_none_or(|wanted| row.name == wanted || row.genesis.id.to_string() == wanted));
        let row = match (rows.pop(), rows.is_empty()) {
            (Some(row), true) => row,
            (Some(_), false) => bail!("there are several workspaces; choose one with --workspace: {names}"),
            (None, _) => bail!("there is no workspace {:?}; there are: {names}", wanted.unwrap_or_default()),
        };
        self.open_row(row)
    }

    /// Fails unless there is a workspace, and each one opens with its key.
    pub fn check_workspaces(&self) -> Result<()> {
        let rows = self.database.workspaces()?;
        ensure!(!rows.is_empty(), "{} {NO_WORKSPACE}", self.files.root().display());
        rows.into_iter().try_for_each(|row| self.open_row(row).map(drop))
    }

    pub(super) fn open_row(&self, row: WorkspaceRow) -> Result<Workspace> {
        let keyring = Keyring::new(self.files.clone(), row.genesis.id, self.config.signing_key.clone());
        Ok(Workspace::new(Ledger::open(self.database.clone(), self.files.clone(), row, keyring)?, self.config.clone()))
    }
}

impl Drop for Deployment {
    fn drop(&mut self) {
        self.database.close();
    }
}

const NO_WORKSPACE: &str = "holds no workspace; run `tickmark init --name NAME`, or choose the folder with --data";
