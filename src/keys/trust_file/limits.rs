//! The dates with which a trust file limits a key. One that is passed over would widen trust, so none is.

use chrono::TimeDelta;

use crate::{
    keys::{KeyLimit, TrustedKey},
    timestamp::Timestamp,
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Limits {
    from: Option<Timestamp>,
    until: Option<Timestamp>,
    revoked: Option<Timestamp>,
}

impl Limits {
    /// Fails unless `name` is a limit that is not yet set, and `value` is a UTC day or a time.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let (limit, days_later) = match name.to_lowercase().replace('_', "-").as_str() {
            "valid-from" => (&mut self.from, 0),
            "valid-until" => (&mut self.until, 1),
            "revoked" => (&mut self.revoked, 0),
            _ => return Err("this looks like a limit, but is not valid-from, valid-until or revoked".into()),
        };
        let day = || Some(Timestamp::parse(&format!("{value}T00:00:00Z"))?.plus(TimeDelta::days(days_later)));
        let time = Timestamp::parse(value).or_else(day).ok_or(format!("{name} needs a day, such as 2026-12-31"))?;
        if limit.replace(time).is_some() {
            return Err(format!("{name} is given twice for one key"));
        }
        match self.from.zip(self.until).is_some_and(|(from, until)| until <= from) {
            true => Err("valid-until is before valid-from".into()),
            false => Ok(()),
        }
    }

    /// The key, and then its limit if it has one.
    pub fn on(self, key: TrustedKey) -> Vec<TrustedKey> {
        let Self { from, until, revoked } = self;
        let limit = TrustedKey::Limit(KeyLimit { fingerprint: key.fingerprint(), from, until, revoked });
        [key].into_iter().chain((self != Self::default()).then_some(limit)).collect()
    }
}

/// Also what was probably meant as one, so that it is refused and not taken for a remark.
pub fn is_limit(name: &str) -> bool {
    let name = name.to_lowercase();
    ["valid", "revo", "expir", "until", "not-", "not_", "notafter", "notbefore"]
        .iter()
        .any(|start| name.starts_with(start))
}

pub fn holds_a_day(text: &str) -> bool {
    let fits = |(byte, shape): (&u8, u8)| if shape == b'-' { *byte == b'-' } else { byte.is_ascii_digit() };
    text.as_bytes().windows(10).any(|window| window.iter().zip(*b"0000-00-00").all(fits))
}

pub const NO_KEY: &str = "this limit belongs to no key";
