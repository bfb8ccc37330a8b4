//! One signature on a receipt, and how a trust list judges it.

use std::cell::RefCell;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::Serialize;

use super::Envelope;
use crate::{
    canonical::Value,
    digest::Digest,
    keys::{CLAS_CANONICALIZATION, PublicKey, Signature, SignerRecord, TrustList, TrustedKey},
    record::{Check, Problem},
};

pub struct Proof {
    /// Its position among the receipt's proofs or signatures.
    pub index: usize,
    pub role: Role,
    /// Who the receipt says signed, with which key and rules. Each is `None` where the receipt does not say.
    pub signer: Option<String>,
    pub kid: Option<String>,
    pub canonicalization: Option<String>,
    pub signature: Option<Signature>,
    /// For a secondary signature, who made the primary one.
    pub countersigns: Option<Claim>,
    pub messages: Messages,
    /// `None` if no hash was compared.
    pub hash_matches: Option<bool>,
    pub faults: Vec<Fault>,
    /// A pack is checked under two trust lists, and need not verify the signature twice.
    tried: RefCell<Vec<(PublicKey, Option<Envelope>)>>,
}

/// What a signature would be over, under each rule that could apply, in the order to try them.
pub type Messages = Vec<(Envelope, Vec<u8>)>;

pub struct Claim {
    pub signer: Option<String>,
    pub kid: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Primary,
    /// A further signature in an array. It is checked if its key is known.
    Secondary,
    Execution,
    Settlement,
    Unknown,
}

#[derive(Default)]
pub struct Judgement {
    pub held: Option<Held>,
    /// The name in the signer record under which the signature held.
    pub owner: Option<String>,
    pub faults: Vec<Fault>,
}

#[derive(Clone, Copy)]
pub struct Held {
    pub key: PublicKey,
    pub rule: Envelope,
}

impl Proof {
    pub fn new(index: usize, role: Role) -> Self {
        Self {
            index,
            role,
            signer: None,
            kid: None,
            canonicalization: None,
            signature: None,
            countersigns: None,
            messages: Vec::new(),
            hash_matches: None,
            faults: Vec::new(),
            tried: RefCell::default(),
        }
    }

    pub fn fault(&mut self, code: impl Into<String>, check: Check, message: impl Into<String>) {
        self.faults.push(Fault::new(code, check, message));
    }

    /// Requires a member to be filled in and, if `allowed` is not empty, to be one of those.
    pub fn require(&mut self, what: &str, value: Value<'_>, allowed: &[&str]) {
        let name = || what.to_lowercase().replace('_', " ");
        if value.text().is_none_or(|text| text.trim().is_empty()) {
            self.fault(format!("ERR_MISSING_{what}"), Check::Schema, format!("the {} is missing", name()));
        } else if !allowed.is_empty() && !allowed.iter().any(|allowed| value.is(allowed)) {
            let message = format!("the {} ({value}) is not {}", name(), allowed[0]);
            self.fault(format!("ERR_UNSUPPORTED_{what}"), Check::Schema, message);
        }
    }

    pub fn take_canonicalization(&mut self, value: Value<'_>) {
        self.require("CANONICALIZATION", value, &[CLAS_CANONICALIZATION]);
        self.canonicalization = value.filled_text().map(String::from);
    }

    /// Takes an Ed25519 signature from an object with `alg`, `kid` and the member called `value`.
    pub fn take_signature(&mut self, signature: Value<'_>, value: &str) {
        self.require("SIGNATURE_ALG", signature.get("alg"), &ED25519);
        self.require("SIGNATURE_KID", signature.get("kid"), &[]);
        self.kid = signature.get("kid").filled_text().map(String::from);
        self.take_signature_value(signature.get(value), &STANDARD);
    }

    pub fn take_signature_value(&mut self, value: Value<'_>, alphabet: &impl Engine) {
        self.require("SIGNATURE_VALUE", value, &[]);
        self.signature = decode(value, alphabet);
        if self.signature.is_none() && value.filled_text().is_some() {
            self.fault("ERR_SIGNATURE_INVALID", Check::Signature, "the signature is not 64 bytes in base64");
        }
    }

    pub fn compare_hash(&mut self, stated: Value<'_>, payload: &[u8]) {
        self.hash_matches = stated.filled_text().map(|stated| Digest::of(payload).is(&stated));
        if self.hash_matches == Some(false) {
            self.fault("ERR_HASH_MISMATCH", Check::Hash, "the signed members do not match the stated hash");
        }
    }

    pub fn judge(&self, trust: &TrustList) -> Judgement {
        if self.messages.is_empty() || (self.signature.is_none() && self.role != Role::Secondary) {
            return Judgement::default();
        }
        let records = || trust.keys().iter().filter_map(signer_record);
        let fitting = || records().filter(|record| self.fits(record));
        let under = |record: &SignerRecord| {
            let held = self.holds_under(record.key)?;
            Some(Judgement { held: Some(held), owner: record.name.clone(), faults: self.disagreements(record) })
        };
        // Of several records for one key, one that agrees with the receipt is enough.
        if let Some(judgement) = fitting().filter_map(under).min_by_key(|judgement| judgement.faults.len()) {
            return judgement;
        }
        let is_required = self.role != Role::Secondary;
        if let Some(judgement) = records().filter(|_| is_required).find_map(under) {
            return judgement;
        }
        if fitting().any(|record| !self.fits_by_chance(record)) {
            let message = "the signature does not hold under the signer's trusted key";
            let faults = vec![Fault::new("ERR_SIGNATURE_INVALID", Check::Signature, message)];
            return Judgement { faults, ..Judgement::default() };
        }
        let bare = trust.keys().iter().filter_map(|key| if let TrustedKey::Key(key) = key { Some(*key) } else { None });
        Judgement { held: bare.into_iter().find_map(|key| self.holds_under(key)), ..Judgement::default() }
    }

    /// Everything that `judge` looks at.
    pub fn identity(&self) -> impl Serialize {
        let messages: Vec<_> = self.messages.iter().map(|(_, message)| Digest::of(message)).collect();
        (self.role, &self.signer, &self.kid, &self.canonicalization, self.signature, messages)
    }

    fn fits(&self, record: &SignerRecord) -> bool {
        self.kid.as_ref().is_none_or(|kid| *kid == record.kid) && self.name_fits(record)
    }

    /// A secondary signature names no signer, and each signer chooses their own key ids, often `v1`. So the primary
    /// signer's key ids say nothing about who countersigned.
    fn fits_by_chance(&self, record: &SignerRecord) -> bool {
        let is_primarys =
            |claim: &Claim| claim.kid == self.kid || (record.name.is_some() && claim.signer == record.name);
        self.countersigns.as_ref().is_some_and(is_primarys)
    }

    fn name_fits(&self, record: &SignerRecord) -> bool {
        self.signer.as_ref().zip(record.name.as_ref()).is_none_or(|(claimed, name)| claimed == name)
    }

    fn disagreements(&self, record: &SignerRecord) -> Vec<Fault> {
        let pairs = [
            ("KID", "key id", self.kid.as_ref(), Some(&record.kid)),
            ("CANONICAL", "canonicalization", self.canonicalization.as_ref(), Some(&record.canonicalization)),
            ("SIGNER", "signer", self.signer.as_ref(), record.name.as_ref()),
        ];
        let disagreement = |(code, what, claimed, trusted): (_, _, Option<&String>, Option<&String>)| {
            let (claimed, trusted) = claimed.zip(trusted).filter(|(claimed, trusted)| claimed != trusted)?;
            let message = format!("the {what} is {claimed:.120}, but the key that signed is trusted for {trusted}");
            Some(Fault::new(format!("ERR_ENS_{code}_MISMATCH"), Check::Signer, message))
        };
        pairs.into_iter().filter_map(disagreement).collect()
    }

    fn holds_under(&self, key: PublicKey) -> Option<Held> {
        let (signature, mut tried) = (self.signature.as_ref()?, self.tried.borrow_mut());
        let rule = tried.iter().find(|(tried, _)| *tried == key).map(|(_, rule)| *rule).unwrap_or_else(|| {
            let rule = self.messages.iter().find(|(_, message)| key.verifies(message, signature));
            tried.push((key, rule.map(|(rule, _)| *rule)));
            rule.map(|(rule, _)| *rule)
        });
        rule.map(|rule| Held { key, rule })
    }
}

pub struct Fault {
    /// CommandLayer's code for it, where there is one.
    pub code: String,
    pub check: Check,
    message: String,
}

impl Fault {
    pub fn new(code: impl Into<String>, check: Check, message: impl Into<String>) -> Self {
        Self { code: code.into(), check, message: message.into() }
    }

    pub fn problem(&self, proof: Option<&Proof>) -> Problem {
        let place = match proof.map(|proof| (proof.role, proof.index)) {
            None | Some((Role::Primary, 0)) => String::new(),
            Some((Role::Primary | Role::Secondary, index)) => format!("signature {index}: "),
            Some((Role::Execution, index)) => format!("proof {index} (execution): "),
            Some((Role::Settlement, index)) => format!("proof {index} (settlement): "),
            Some((Role::Unknown, index)) => format!("proof {index}: "),
        };
        let message = format!("{place}{} ({})", self.message, self.code);
        Problem { check: self.check, place: proof.map(|proof| proof.index as u64), message }
    }
}

/// Decodes strictly: Node's decoder skips junk, which would give one signature many spellings.
pub fn decode(value: Value<'_>, alphabet: &impl Engine) -> Option<Signature> {
    alphabet.decode(value.text()?.as_bytes()).ok()?.try_into().ok().map(Signature)
}

/// The 64 ASCII digits of the payload's hash, which several envelopes sign in place of the payload.
pub fn hex_message(payload: &[u8]) -> Vec<u8> {
    Digest::of(payload).hex().to_vec()
}

/// An agent or signer is a name, or an object with an ENS name.
pub fn name_of(party: Value<'_>) -> Option<String> {
    party.get("ens").or(party).filled_text().map(String::from)
}

fn signer_record(key: &TrustedKey) -> Option<&SignerRecord> {
    if let TrustedKey::Signer(record) = key { Some(record) } else { None }
}

pub const ED25519: [&str; 2] = ["Ed25519", "ed25519"];
/// Each proof copies and hashes its payload, so their number is bounded.
pub const MAX_PROOFS: usize = 16;

pub fn too_many_proofs() -> Fault {
    Fault::new("ERR_TOO_MANY_PROOFS", Check::Schema, format!("more than the limit of {MAX_PROOFS} proofs"))
}
