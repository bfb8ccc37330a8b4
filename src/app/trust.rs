//! Trusting source keys. People import first and trust later, so this also rechecks what was waiting for a key.

use std::cell::RefCell;

use anyhow::Result;
use chrono::NaiveDate;

use super::{Refused, Trust, Workspace};
use crate::{
    canonical::Json,
    digest::Digest,
    keys::{KeyLimit, Secret, TrustList, TrustedKey},
    ledger::{Action, Header},
    parallel::pipeline,
    period::Calendar,
    record::{Dependence, Outcome, Record},
    store::{Append, Recheckable},
};

#[derive(Default)]
pub struct TrustRequest {
    pub keys: Vec<TrustedKey>,
    pub secrets: Vec<Secret>,
}

impl TrustRequest {
    /// The days are the first and the last on which the key is valid, and the one from which it is revoked.
    pub fn limiting(
        fingerprint: Digest,
        [first, last, revoked]: [Option<NaiveDate>; 3],
        calendar: Calendar,
    ) -> Result<Self> {
        Refused::unless(first.or(last).or(revoked).is_some(), "give at least one day")?;
        Refused::unless(first.zip(last).is_none_or(|(first, last)| first <= last), "the last day is before the first")?;
        let [from, until, revoked] =
            [first, last.and_then(|day| day.succ_opt()), revoked].map(|day| day.map(|day| calendar.first_instant(day)));
        Ok(Self { keys: vec![TrustedKey::Limit(KeyLimit { fingerprint, from, until, revoked })], secrets: Vec::new() })
    }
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
    pub fn trusted(&self) -> Result<Trust> {
        self.ledger.trust()
    }

    /// The keys and the rechecks are one transaction, so no pack can close between them.
    pub fn trust(&self, TrustRequest { keys, secrets }: TrustRequest) -> Result<Trusted> {
        keys.iter().try_for_each(TrustedKey::check_usable)?;
        let mut append = self.begin()?;
        // Saving first also mends a secret that went missing from the database.
        secrets.iter().try_for_each(|secret| append.save_secret(secret))?;
        let (mut trust, mut trusted) = (append.trust()?.list, Trusted::default());
        let affected = [
            (Dependence::PublicKeys, keys.iter().any(|key| key.public_key().is_some())),
            (Dependence::Secrets, !secrets.is_empty()),
        ];

        for key in keys.into_iter().chain(secrets.iter().map(|secret| TrustedKey::Secret(secret.id()))) {
            match trust.add(key.clone()) {
                true => trusted.added.push(key),
                false => trusted.known.push(key),
            }
        }
        secrets.into_iter().for_each(|secret| trust.add_secret(secret));
        let is_listed = |limit: &TrustedKey| trust.keys().iter().any(|key| key.fingerprint() == limit.fingerprint());
        Refused::unless(
            trusted.added.iter().all(is_listed),
            "no trusted key has that fingerprint; `tickmark trust list` shows them",
        )?;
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
        for fingerprint in trusted.added.iter().map(TrustedKey::fingerprint).filter(|key| trust.limit(*key).is_some()) {
            append.reindex_verdicts(fingerprint, &trust)?;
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
                    from = last.header.seq + 1;
                    page.into_iter().try_for_each(|record| {
                        let bytes = record.text.len();
                        feed(record, bytes)
                    })?;
                }
            },
            |record| changed_outcome(record, trust),
            |changed| {
                if let Some((header, outcome)) = changed? {
                    trusted.refuted += u64::from(outcome.is_failure());
                    trusted.confirmed += u64::from(outcome.signer().is_some());
                    let verdict = outcome.verdict(&header.trust_under(trust));
                    append.borrow_mut().push_recheck(header.seq, outcome, verdict)?;
                }
                Ok(())
            },
        )
    }
}

fn changed_outcome(
    Recheckable { header, outcome, text }: Recheckable,
    trust: &TrustList,
) -> Result<Option<(Header, Outcome)>> {
    let now = Record::read(&Json::parse(&text)?)?.outcome(trust);
    Ok((now != outcome).then_some((header, now)))
}
