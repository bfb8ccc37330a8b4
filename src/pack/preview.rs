//! What a pack would say if it were closed now. Pages show this, so they cannot disagree with a pack.

use super::{
    EntrySource, StoredShards, Summary,
    derive::{Derivation, Terms},
    population::NoRows,
};
use crate::{
    controls::Framework,
    ledger::{
        Checkpoint, Closing, Genesis,
        audit::{Halt, Recheck},
    },
    timestamp::Timestamp,
};

/// Audits the stored entries against `head`, without rechecking the records' texts.
pub fn preview(
    source: &impl EntrySource,
    (genesis, head): (Genesis, Checkpoint),
    (closing, frameworks): (Closing, Vec<Framework>),
    as_at: Timestamp,
) -> Result<Summary, Halt> {
    let terms = Terms::unclosed(genesis, closing, as_at);
    let shards = StoredShards::plan(source, &terms.scope, head.size)?;
    let derivation = Derivation {
        shards: &shards,
        checkpoints: vec![head],
        stamps: Default::default(),
        frameworks,
        recheck: Recheck::No,
        kept: None,
    };
    Ok(derivation.run(terms, &mut NoRows)?.0)
}
