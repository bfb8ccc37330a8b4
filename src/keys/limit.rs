//! The time during which a key counts.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{digest::Digest, timestamp::Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyLimit {
    pub fingerprint: Digest,
    /// The key vouches only for what is dated from `from`, and before `until`.
    pub from: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// From here on someone else may hold it. They can claim any date, so only what was received earlier counts.
    pub revoked: Option<Timestamp>,
}

impl KeyLimit {
    pub fn on(fingerprint: Digest) -> Self {
        Self { fingerprint, from: None, until: None, revoked: None }
    }

    /// A time that is not known is within no limit.
    pub fn admits(&self, dated: Option<Timestamp>, received: Option<Timestamp>) -> bool {
        self.from.is_none_or(|from| dated.is_some_and(|dated| from <= dated))
            && self.until.is_none_or(|until| dated.is_some_and(|dated| dated < until))
            && self.revoked.is_none_or(|revoked| received.is_some_and(|received| received <= revoked))
    }

    /// New dates replace the old ones, so that a key can be renewed. A revocation is never lifted.
    pub(super) fn amended(self, later: Self) -> Self {
        let revoked = self.revoked.into_iter().chain(later.revoked).min();
        Self { from: later.from.or(self.from), until: later.until.or(self.until), revoked, ..self }
    }
}

impl fmt::Display for KeyLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [("valid from", self.from), ("valid before", self.until), ("revoked from", self.revoked)];
        let parts: Vec<_> =
            parts.iter().filter_map(|(what, time)| Some(format!("{what} {}", (*time)?.brief()))).collect();
        f.write_str(&parts.join(", "))
    }
}
