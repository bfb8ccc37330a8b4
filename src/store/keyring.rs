//! The workspace's private key. It can be rotated by another process at any time, so each head names the one to use.

use std::{
    fs,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::{Context, Result, ensure};

use super::Files;
use crate::{
    keys::{PublicKey, SigningKey},
    ledger::WorkspaceId,
};

#[derive(Clone)]
pub struct Keyring {
    files: Files,
    workspace: WorkspaceId,
    /// From the environment.
    supplied: Option<SigningKey>,
    last_read: Arc<Mutex<Option<SigningKey>>>,
}

impl Keyring {
    pub fn new(files: Files, workspace: WorkspaceId, supplied: Option<SigningKey>) -> Self {
        Self { files, workspace, supplied, last_read: Arc::default() }
    }

    /// Holding the private half is what shows that a key named by the database is really ours.
    pub(super) fn private_half(&self, public: PublicKey) -> Result<SigningKey> {
        let mut last_read = self.last_read.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(key) = last_read.iter().chain(&self.supplied).find(|key| key.public() == public) {
            return Ok(key.clone());
        }
        let (path, fingerprint) = (self.files.key_path(self.workspace, public), public.fingerprint());
        let is_not_ours =
            |source: &str| format!("{source} is not this workspace's key, whose fingerprint is {fingerprint}");
        ensure!(self.supplied.is_none() || path.exists(), is_not_ours(KEY_VARIABLE));
        let advice = || format!("cannot read the signing key {}; restore it, or set {KEY_VARIABLE}", path.display());
        let key = SigningKey::from_pem(&fs::read_to_string(&path).with_context(advice)?).with_context(advice)?;
        ensure!(key.public() == public, is_not_ours(&path.display().to_string()));
        Ok(last_read.insert(key).clone())
    }
}

const KEY_VARIABLE: &str = "AUDIT_ED25519_PRIVATE_KEY";
