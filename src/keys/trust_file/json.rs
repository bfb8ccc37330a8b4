//! A trust file as JSON: every object that has a `cl.sig.pub` member, at any depth.

use super::{
    limits::{self, Limits},
    records::{self, NAMES, PUB, Records},
};
use crate::{
    canonical::{Json, Value},
    keys::TrustedKey,
};

pub fn read(text: &str) -> Result<Vec<TrustedKey>, String> {
    let json = Json::parse(text.as_bytes()).map_err(|error| error.to_string())?;
    if let Some(flaw) = json.flaw() {
        return Err(format!("{} appears twice or is out of range", flaw.path));
    }
    let mut found = Found::default();
    found.search(json.root())?;
    match found.unread.filter(|_| found.signers.iter().any(records::is_nameless)) {
        Some(name) => Err(format!("the member {name} {}", records::MAY_BE_A_NAME)),
        None => Ok(found.signers),
    }
}

#[derive(Default)]
struct Found {
    signers: Vec<TrustedKey>,
    /// The first member that is unknown within a signer, or known outside one.
    unread: Option<String>,
}

impl Found {
    fn search(&mut self, object: Value<'_>) -> Result<(), String> {
        let (is_signer, mut records, mut limits) = (object.get(PUB).exists(), Records::new(), Limits::default());
        for (name, value) in object.members().filter(|(_, value)| value.is_given()) {
            match (NAMES.into_iter().find(|known| name.is(known)), is_signer) {
                (Some(name), true) => {
                    let text = value.filled_text().ok_or(format!("{name} must be a string that is not empty"))?;
                    records.insert(name, text.into_owned());
                }
                (None, _) if limits::is_limit(&name.to_string()) => {
                    let cause = |cause| format!("the member {name}: {cause}");
                    limits.set(&name.to_string(), &value.text().unwrap_or_default()).map_err(cause)?;
                    is_signer.then_some(()).ok_or_else(|| cause(format!("{}; put it beside {PUB}", limits::NO_KEY)))?;
                }
                (None, false) => {}
                _ if name.text().is_some_and(|name| records::is_irrelevant(&name)) => {}
                _ => drop(self.unread.get_or_insert_with(|| name.to_string())),
            }
        }
        if is_signer {
            self.signers.extend(limits.on(records::signer(records)?));
        }
        object.elements().chain(object.members().map(|(_, member)| member)).try_for_each(|child| self.search(child))
    }
}
