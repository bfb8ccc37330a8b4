//! Sample sizes and deviation limits, against the AICPA's tables.

use tickmark::fieldwork::sample::{Evaluation, Percent, Plan, StatisticsError};

fn percent(text: &str) -> Percent {
    text.parse().unwrap()
}

fn size(confidence: &str, tolerable: &str, expected: &str) -> Result<u64, StatisticsError> {
    Plan { confidence: percent(confidence), tolerable: percent(tolerable), expected: percent(expected) }.size()
}

fn limit(deviations: u64, tested: u64) -> f64 {
    Evaluation::of(deviations, tested, percent("95")).unwrap().upper_limit
}

#[test]
fn sizes_are_those_of_the_tables() {
    for (expected, sizes) in [("0", [99, 59, 42, 29]), ("0.5%", [157, 93, 66, 46]), ("1,5 %", [392, 124, 66, 46])] {
        assert_eq!(["3", "5", "7", "10"].map(|tolerable| size("95", tolerable, expected).unwrap()), sizes);
    }
    assert_eq!(size("90", "5", "0"), Ok(45));
    // 0.5 squared is exactly the risk.
    assert_eq!(size("75", "50", "0"), Ok(2));
}

#[test]
fn limits_are_those_of_the_tables() {
    assert_eq!([0, 1, 2, 59].map(|deviations| limit(deviations, 59)), [4.95, 7.79, 10.29, 100.0]);
    // Here the first term of the sum is far below the smallest double.
    assert_eq!(limit(50_000, 100_000), 50.26);
    assert_eq!(limit(0, 100_000), 0.01);
}

#[test]
fn impossible_requests_are_refused() {
    assert_eq!(size("0.95", "0.05", "0"), Err(StatisticsError::LowConfidence(percent("0.95"))));
    assert_eq!(size("95", "5", "5"), Err(StatisticsError::ExpectedNotBelowTolerable));
    assert_eq!(size("95", "1", "0.99"), Err(StatisticsError::TooLarge));
    assert_eq!(Evaluation::of(4, 3, percent("95")).unwrap_err(), StatisticsError::MoreDeviationsThanItems(3));
    assert!(["100", "-1", "NaN", "five", ""].iter().all(|text| text.parse::<Percent>().is_err()));
}
