//! Files that name keys to trust: PEM public keys, or `cl.sig.*` text records as lines or as JSON.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT};

use super::{CLAS_CANONICALIZATION, PublicKey, SignerRecord, TrustedKey};
use crate::canonical::{Json, Value};

pub fn parse_trust_file(text: &str) -> Result<Vec<TrustedKey>, TrustFileError> {
    if text.contains("PRIVATE KEY-----") {
        return Err(TrustFileError::PrivateKey);
    }
    let is_json = text.trim_start().starts_with(['{', '[']);
    let keys = match (is_json, text.contains(PUB)) {
        (true, _) => signers_in_json(text)?,
        (false, true) => signers_in_lines(text)?,
        (false, false) => pem_keys(text)?,
    };
    if keys.is_empty() { Err(TrustFileError::NoKey) } else { Ok(keys) }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TrustFileError {
    #[error("holds neither a PEM public key nor a {PUB} record")]
    NoKey,
    #[error("holds a private key; give its public half, from `openssl pkey -pubout`")]
    PrivateKey,
    #[error("line {line}: {cause}")]
    Line { line: usize, cause: String },
    #[error("{0}")]
    Json(String),
}

fn pem_keys(text: &str) -> Result<Vec<TrustedKey>, TrustFileError> {
    let mut keys = Vec::new();
    let mut lines = (1..).zip(text.lines().map(str::trim).map(|line| (line, line.starts_with("-----"))));
    while let Some((line, (begin, _))) = lines.find(|(_, (_, is_marker))| *is_marker) {
        let mut pem = format!("{begin}\n");
        for (_, (text, is_marker)) in lines.by_ref().filter(|(_, (text, _))| !text.is_empty()) {
            pem.extend([text, "\n"]);
            if is_marker {
                break;
            }
        }
        let key = PublicKey::from_pem(&pem).map_err(|error| TrustFileError::Line { line, cause: error.to_string() })?;
        keys.push(TrustedKey::Key(key));
    }
    Ok(keys)
}

/// Lines of `name=value`, `name: value` or `name value`. A name that comes again starts the next signer.
fn signers_in_lines(text: &str) -> Result<Vec<TrustedKey>, TrustFileError> {
    let mut groups: Vec<(usize, Records)> = Vec::new();
    let (several, mut after_blank) = (text.matches(PUB).count() > 1, false);
    for (line, text) in (1..).zip(text.lines().map(str::trim)) {
        after_blank |= text.is_empty();
        let is_separator = |c: char| matches!(c, '=' | ':' | ',' | ';' | '"' | '\'') || c.is_whitespace();
        let Some((name, value)) = text.trim_start_matches(is_separator).split_once(is_separator) else { continue };
        let Some(name) = NAMES.into_iter().find(|known| *known == name) else { continue };
        let value = value.trim_start_matches(is_separator).trim_end_matches(['"', '\'', ',', ';']).to_owned();
        // A blank line also ends a signer that is whole, so that it cannot take the next one's name.
        let is_whole = |records: &Records| records.contains_key(PUB) && records.contains_key(KID);
        let has_ended = |records: &Records| records.contains_key(name) || (several && after_blank && is_whole(records));
        match groups.last_mut() {
            Some((_, records)) if !has_ended(records) => drop(records.insert(name, value)),
            _ => groups.push((line, Records::from([(name, value)]))),
        }
        after_blank = false;
    }
    let signer = |(line, records)| signer(records).map_err(|cause| TrustFileError::Line { line, cause });
    groups.into_iter().map(signer).collect()
}

/// Every object that has a `cl.sig.pub` member, at any depth.
fn signers_in_json(text: &str) -> Result<Vec<TrustedKey>, TrustFileError> {
    fn collect(value: Value<'_>, signers: &mut Vec<TrustedKey>) -> Result<(), String> {
        if value.get(PUB).exists() {
            let records = NAMES.into_iter().filter_map(|name| Some((name, value.get(name).text()?.into_owned())));
            signers.push(signer(records.collect())?);
        }
        value.elements().chain(value.members().map(|(_, member)| member)).try_for_each(|child| collect(child, signers))
    }

    let json = Json::parse(text.as_bytes()).map_err(|error| TrustFileError::Json(error.to_string()))?;
    if let Some(flaw) = json.flaw() {
        return Err(TrustFileError::Json(format!("{} appears twice or is out of range", flaw.path)));
    }
    let mut signers = Vec::new();
    collect(json.root(), &mut signers).map_err(TrustFileError::Json)?;
    Ok(signers)
}

fn signer(mut records: Records) -> Result<TrustedKey, String> {
    let mut take = |name| records.remove(name).filter(|value| !value.is_empty());
    let key = take(PUB).ok_or(format!("this signer has no {PUB}"))?;
    // Older records use the URL-safe alphabet.
    let encoded = key.strip_prefix("ed25519:").map(|encoded| encoded.replace('-', "+").replace('_', "/"));
    let bytes = encoded.and_then(|encoded| STANDARD_PAD_INDIFFERENT.decode(encoded).ok()?.try_into().ok());
    Ok(TrustedKey::Signer(SignerRecord {
        key: PublicKey(bytes.ok_or(format!("{PUB} must be \"ed25519:\" and 32 bytes in base64"))?),
        kid: take(KID).ok_or(format!("this signer has no {KID}"))?,
        canonicalization: take(CANONICAL).unwrap_or(CLAS_CANONICALIZATION.into()),
        name: take(SIGNER),
    }))
}

type Records = BTreeMap<&'static str, String>;

const PUB: &str = "cl.sig.pub";
const KID: &str = "cl.sig.kid";
const CANONICAL: &str = "cl.sig.canonical";
const SIGNER: &str = "cl.receipt.signer";
const NAMES: [&str; 4] = [PUB, KID, CANONICAL, SIGNER];

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "ed25519:2hX/RcsHsMboOh+TEiDLl714rYXMyWGVnRGwmcj7Dlw=";

    fn names(text: &str) -> Vec<String> {
        parse_trust_file(text).unwrap().iter().map(TrustedKey::description).collect()
    }

    #[test]
    fn every_spelling_of_a_signer_reads_the_same() {
        let plain = parse_trust_file(&format!("cl.sig.pub={KEY}\ncl.sig.kid=k1\ncl.receipt.signer=a.eth")).unwrap();
        assert_eq!(plain[0].description(), "receipt signer a.eth, key id k1");
        let url_safe = KEY.replace('/', "_").replace('+', "-").replace('=', "");
        for text in [
            format!("# a.eth\r\ncl.receipt.signer: a.eth\r\n\r\ncl.sig.kid: k1\r\n\r\ncl.sig.pub: {KEY}\r\n"),
            format!("cl.sig.pub = \"{KEY}\"\n\ncl.sig.kid = \"k1\"\n\ncl.receipt.signer = \"a.eth\"\n"),
            format!("cl.sig.pub\t{url_safe}\ncl.sig.kid\tk1\ncl.endpoint.docs\thttps://x\ncl.receipt.signer\ta.eth"),
            format!(r#"{{"cl.sig.pub":"{KEY}","cl.sig.kid":"k1","cl.receipt.signer":"a.eth"}}"#),
            format!(r#"[{{"text":{{"cl.sig.pub":"{KEY}","cl.sig.kid":"k1","cl.receipt.signer":"a.eth"}}}}]"#),
        ] {
            assert_eq!(parse_trust_file(&text).unwrap(), plain, "{text}");
        }
    }

    #[test]
    fn several_signers_keep_their_own_names() {
        let signer = |name: &str| format!("cl.receipt.signer={name}\ncl.sig.pub={KEY}\ncl.sig.kid=k\n");
        let both = ["receipt signer a.eth, key id k", "receipt signer b.eth, key id k"];
        assert_eq!(names(&(signer("a.eth") + &signer("b.eth"))), both);
        let nameless_first = format!("cl.sig.pub={KEY}\ncl.sig.kid=j\n\n{}", signer("b.eth"));
        assert_eq!(names(&nameless_first), ["receipt signer with key id j", both[1]]);
    }

    #[test]
    fn pem_keys_may_be_several_and_indented() {
        let pem = PublicKey::RUNBACK.pem();
        let text = format!("Our keys:\r\n{}\r\n  {}", pem.replace('\n', "\r\n"), pem.replace('\n', "\n  "));
        assert_eq!(names(&text), ["Runback's published key"; 2]);
    }

    #[test]
    fn a_wrong_file_is_refused_with_its_cause() {
        let refusal = |text: &str| parse_trust_file(text).unwrap_err().to_string();
        assert_eq!(refusal(&format!("\ncl.sig.pub={KEY}")), "line 2: this signer has no cl.sig.kid");
        assert!(refusal("cl.sig.pub=ed25519:AAAA\ncl.sig.kid=k").contains("32 bytes"));
        assert!(refusal(&crate::keys::SigningKey::generate().pem()).contains("private key"));
        // A record's own key must not be mistaken for a decision to trust it.
        let record = serde_json::json!({"manifest": {"signature": {"pubkey": PublicKey::RUNBACK.pem()}}});
        assert_eq!(parse_trust_file(&record.to_string()), Err(TrustFileError::NoKey));
    }
}
