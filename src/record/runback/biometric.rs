//! What Article 12(3) asks of a run that identifies people. An event reports it as `metadata.biometric`, or a tool
//! as `output.biometric`.

use crate::{
    canonical::Value,
    record::{Biometric, facts::time},
};

impl Biometric {
    /// Adds what one event reports. `facts` stays `None` until an event reports anything.
    pub(super) fn note(facts: &mut Option<Self>, event: Value<'_>) {
        let report = event.get("metadata").get("biometric").or(event.get("output").get("biometric"));
        if !report.is_object() {
            return;
        }
        let facts = facts.get_or_insert_default();
        facts.has_database |= report.get("database").filled_text().is_some();
        if report.get("matched").is_truthy() {
            let input = report.get("input");
            facts.matches += 1;
            facts.matches_without_input +=
                u64::from(!input.is_truthy() || input.text().is_some_and(|text| is_hash(&text)));
        }
        let has_verifier = report.get("verifiers").elements().any(|verifier| verifier.is_truthy());
        if has_verifier || report.get("checked").is_truthy() {
            facts.checks += 1;
            facts.checks_without_verifier += u64::from(!has_verifier);
        }
        if report.get("acted").is_truthy() && !facts.acted {
            (facts.acted, facts.acted_at) = (true, time(event.get("ts_start")));
        }
    }
}

/// The input cannot be retrieved from its hash alone.
fn is_hash(text: &str) -> bool {
    let (scheme, digits) = text.split_once(':').unwrap_or(("sha", text.trim_start_matches("0x")));
    ["sha", "md5", "blake"].iter().any(|known| scheme.to_ascii_lowercase().starts_with(known))
        && [32, 40, 64, 96, 128].contains(&digits.len())
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}
