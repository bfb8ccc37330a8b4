//! The stored head. It is signed at every commit, so the database never has an unsigned tail to edit.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::Row;

use super::{Keyring, Session};
use crate::{
    digest::Digest,
    keys::{PublicKey, Signature, SigningKey},
    ledger::{
        Chain, Checkpoint, Header,
        audit::{Fault, Stage},
        leaf,
        tree::Frontier,
    },
    timestamp::Timestamp,
};

/// A head whose signature, frontier and last entry were checked.
pub struct Head {
    pub checkpoint: Checkpoint,
    pub chain: Chain,
    pub previous: Option<Digest>,
    pub recorded_at: Timestamp,
    pub key: SigningKey,
    pub counts: Counts,
}

/// Of the rows that the chain alone does not vouch for. They are signed, so that none can be hidden or deleted.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Keys and rotations, which are found through an index.
    pub key_entries: u64,
    pub checkpoints: u64,
    pub stamps: u64,
}

#[derive(Serialize, Deserialize)]
pub struct StoredHead {
    pub checkpoint: Checkpoint,
    pub peaks: Vec<Digest>,
    /// The chain's hash before the last entry, which ties that entry's time to the signature.
    pub previous: Option<Digest>,
    signer: PublicKey,
    counts: Counts,
    count_signature: Signature,
}

impl StoredHead {
    pub fn new(
        checkpoint: Checkpoint,
        chain: &Chain,
        previous: Option<Digest>,
        key: &SigningKey,
        counts: Counts,
    ) -> Self {
        let (peaks, count_signature) = (chain.frontier.peaks().to_vec(), key.sign(&count_message(&checkpoint, counts)));
        Self { checkpoint, peaks, previous, signer: key.public(), counts, count_signature }
    }
}

fn count_message(checkpoint: &Checkpoint, counts: Counts) -> Vec<u8> {
    let Counts { key_entries, checkpoints, stamps } = counts;
    format!("counts:{}:{key_entries}:{checkpoints}:{stamps}", checkpoint.head).into_bytes()
}

impl Head {
    pub fn load(session: &mut Session, workspace: i64, keyring: &Keyring) -> Result<Self> {
        // One statement, so that the head and the last entry are from the same moment.
        let sql = "SELECT head, (SELECT header FROM entries WHERE workspace = $1 ORDER BY seq DESC LIMIT 1)
                   FROM workspaces WHERE number = $1";
        let fault = |message: &str| Fault::new(Stage::Checkpoint, "the stored head", message);
        let row = session.rows(sql, [workspace.into()])?.pop().ok_or_else(|| fault("is missing"))?;
        let stored =
            serde_json::from_str(&row.try_get::<String, _>(0)?).map_err(|_| fault("is missing or malformed"))?;
        let StoredHead { checkpoint, peaks, previous, signer, counts, count_signature } = stored;
        let key = keyring.private_half(signer)?;
        if !checkpoint.is_signed_by(&signer) || !signer.verifies(&count_message(&checkpoint, counts), &count_signature)
        {
            return Err(fault("is not signed by the workspace's key").into());
        }
        let frontier = Frontier::restore(checkpoint.size, peaks).unwrap_or_default();
        let chain = Chain { head: Some(checkpoint.head), frontier };
        if !chain.is_at(&checkpoint) {
            return Err(fault("has a frontier that does not give its signed root").into());
        }

        let last = row.try_get::<Option<String>, _>(1)?.unwrap_or_default();
        let is_signed = Digest::link(previous, &leaf(last.as_bytes()).hex()) == checkpoint.head;
        let message =
            format!("signs {} entries, but entries were changed, added or removed at the end", checkpoint.size);
        let header = Header::parse(last.as_bytes()).ok().filter(|_| is_signed).ok_or_else(|| fault(&message))?;
        Ok(Self { checkpoint, chain, previous, recorded_at: header.recorded_at, key, counts })
    }
}
