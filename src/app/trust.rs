//! Trusting source keys. People import first and trust later, so this also rechecks what was waiting for a key.

use std::cell::RefCell;

use anyhow::Result;

use super::Workspace;
use crate::{
    canonical::Json,
    keys::{Secret, TrustList, TrustedKey},
    ledger::Action,
    parallel::pipeline,
    record::{Dependence, Outcome, Record},
    store::{Append, Recheckable},
};

#[derive(Default)]
pub struct TrustRequest {
    pub keys: Vec<TrustedKey>,
    pub secrets: Vec<Secret>,
}

#[derive(Default)]
pub struct Trusted {
    pub added: Vec<TrustedKey>,
    pub known: Vec<TrustedKey>,
    /// Earlier records whose signature now holds, and those that now fail.
    pub confirmed: u64,
    pub refuted: u64,
}

impl Workspace {
    pub fn trusted_keys(&self) -> Result<Vec<TrustedKey>> {
        Ok(self.ledger.trust(&self.ledger.head()?)?.keys().to_vec())
    }

    /// The keys and the rechecks are one transaction, so no pack can close between them.
    pub fn trust(&self, TrustRequest { keys, secrets }: TrustRequest) -> Result<Trusted> {
        keys.iter().try_for_each(TrustedKey::check_usable)?;
        let mut append = self.begin()?;
        // Saving first also mends a secret that went missing from the database.
        secrets.iter().try_for_each(|secret| append.save_secret(secret))?;
        let (mut trust, mut trusted) = (append.trust()?, Trusted::default());
        let affected = [(Dependence::PublicKeys, !keys.is_empty()), (Dependence::Secrets, !secrets.is_empty())];

        for key in keys.into_iter().chain(secrets.iter().map(|secret| TrustedKey::Secret(secret.id()))) {
            match trust.add(key.clone()) {
                true => trusted.added.push(key),
                false => trusted.known.push(key),
            }
        }
        secrets.into_iter().for_each(|secret| trust.add_secret(secret));
        trusted.added.iter().try_for_each(|key| append.push_key(key))?;
        if !trusted.added.is_empty() {
            self.log(
                &mut append,
                Action::TrustedKeys { fingerprints: trusted.added.iter().map(TrustedKey::fingerprint).collect() },
            );
        }
        for (dependence, _) in affected.into_iter().filter(|(_, is_affected)| *is_affected) {
            self.recheck(&mut append, dependence, &trust, &mut trusted)?;
        }
        append.commit()?;
        Ok(trusted)
    }

    /// Confirmed records are rechecked too, so that the order of imports and keys never changes a verdict.
    fn recheck(
        &self,
        append: &mut Append<'_>,
        dependence: Dependence,
        trust: &TrustList,
        trusted: &mut Trusted,
    ) -> Result<()> {
        let append = RefCell::new(append);
        pipeline(
            |feed| {
                let mut from = 0;
                loop {
                    append.borrow_mut().flush()?;
                    let page = append.borrow_mut().recheckable(dependence, from)?;
                    let Some(last) = page.last() else { return Ok(()) };
                    from = last.seq + 1;
                    page.into_iter().try_for_each(|record| {
                        let bytes = record.text.len();
                        feed(record, bytes)
                    })?;
                }
            },
            |record| changed_outcome(record, trust),
            |changed| {
                if let Some((seq, outcome)) = changed? {
                    trusted.refuted += u64::from(outcome.is_failure());
                    trusted.confirmed += u64::from(outcome.signer().is_some());
                    let verdict = outcome.verdict(trust);
                    append.borrow_mut().push_recheck(seq, outcome, verdict)?;
                }
                Ok(())
            },
        )
    }
}

fn changed_outcome(
    Recheckable { seq, outcome, text }: Recheckable,
    trust: &TrustList,
) -> Result<Option<(u64, Outcome)>> {
    let now = Record::read(&Json::parse(&text)?)?.outcome(trust);
    Ok((now != outcome).then_some((seq, now)))
}
