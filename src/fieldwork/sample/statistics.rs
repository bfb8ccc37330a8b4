//! Attribute sampling: how many items to test, and what the deviations among them allow one to say.

use std::{fmt, str::FromStr};

use serde::{Serialize, Serializer};

/// Held in millionths of the whole, so that rounding up an expected count is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Percent(u32);

impl Percent {
    fn fraction(self) -> f64 {
        f64::from(self.0) / f64::from(WHOLE)
    }
}

impl FromStr for Percent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let percent = text.trim_end_matches(['%', ' ']).replace(',', ".").parse::<f64>();
        let millionths = percent.map(|percent| (percent * 10_000.0).round()).ok();
        let millionths = millionths.filter(|millionths| (0.0..f64::from(WHOLE)).contains(millionths));
        millionths.map(|millionths| Self(millionths as u32)).ok_or("write a percentage below 100, such as 95 or 0.5%")
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", f64::from(self.0) / 10_000.0)
    }
}

impl Serialize for Percent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(f64::from(self.0) / 10_000.0)
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Plan {
    pub confidence: Percent,
    pub tolerable: Percent,
    pub expected: Percent,
}

impl Plan {
    /// The smallest sample in which the expected deviations would still rule out the tolerable rate.
    pub fn size(&self) -> Result<u64, StatisticsError> {
        risk(self.confidence)?;
        if self.expected >= self.tolerable {
            return Err(StatisticsError::ExpectedNotBelowTolerable);
        }
        let expected_in = |size: u64| (size * u64::from(self.expected.0)).div_ceil(WHOLE.into());
        (1..=MAX_PLANNED).find(|size| self.tolerates(expected_in(*size), *size)).ok_or(StatisticsError::TooLarge)
    }

    /// Whether the upper limit, before it is rounded, is within the tolerable rate.
    pub fn tolerates(&self, deviations: u64, tested: u64) -> bool {
        at_most(deviations, tested, self.tolerable.fraction()) <= 1.0 - self.confidence.fraction() + ROUNDING
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Evaluation {
    pub deviations: u64,
    pub confidence: Percent,
    /// The population's deviation rate is at most this, in percent to two places.
    pub upper_limit: f64,
}

impl Evaluation {
    /// The one-sided Clopper-Pearson limit.
    pub fn of(deviations: u64, tested: u64, confidence: Percent) -> Result<Self, StatisticsError> {
        let risk = risk(confidence)?;
        if deviations > tested {
            return Err(StatisticsError::MoreDeviationsThanItems(tested));
        }
        let (mut below, mut above) = (0.0, 1.0);
        for _ in 0..40 {
            let middle = f64::midpoint(below, above);
            if at_most(deviations, tested, middle) > risk { below = middle } else { above = middle }
        }
        // No sample shows that a rate is zero.
        Ok(Self { deviations, confidence, upper_limit: (above * 10_000.0).round().max(1.0) / 100.0 })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StatisticsError {
    #[error("a confidence of {0} is too low; it is a percentage of 50 or more, such as 95")]
    LowConfidence(Percent),
    #[error("the expected rate must be below the tolerable rate")]
    ExpectedNotBelowTolerable,
    #[error("these rates need a sample of over 10,000; they are percentages, so 5 means 5%")]
    TooLarge,
    #[error("there cannot be more deviations than the {0} drawn")]
    MoreDeviationsThanItems(u64),
}

fn risk(confidence: Percent) -> Result<f64, StatisticsError> {
    match confidence.0 >= WHOLE / 2 {
        true => Ok(1.0 - confidence.fraction()),
        false => Err(StatisticsError::LowConfidence(confidence)),
    }
}

/// The binomial chance of at most `count` in `trials`. Terms are built as logarithms, since the first can underflow.
fn at_most(count: u64, trials: u64, rate: f64) -> f64 {
    if count >= trials {
        return 1.0;
    }
    let (odds, mut term) = ((rate / (1.0 - rate)).ln(), trials as f64 * (-rate).ln_1p());
    let mut sum = term.exp();
    for next in 1..=count {
        term += ((trials - next + 1) as f64 / next as f64).ln() + odds;
        sum += term.exp();
    }
    sum
}

const MAX_PLANNED: u64 = 10_000;
/// A chance that equals the risk must count as enough on every machine.
const ROUNDING: f64 = 1e-12;
const WHOLE: u32 = 1_000_000;
