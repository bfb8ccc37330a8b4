//! Files that name keys to trust: PEM public keys, and `cl.sig.*` text records as lines or as JSON.

mod json;
mod limits;
mod lines;
mod records;

use records::PUB;

use super::TrustedKey;

pub fn parse_trust_file(text: &str) -> Result<Vec<TrustedKey>, TrustFileError> {
    if text.contains("PRIVATE KEY-----") {
        return Err(TrustFileError::PrivateKey);
    }
    let keys = match text.trim_start().starts_with(['{', '[']) {
        true => json::read(text).map_err(TrustFileError::Json)?,
        false => lines::read(&text.replace("\r\n", "\n").replace('\r', "\n"))?,
    };
    if keys.is_empty() { Err(TrustFileError::NoKey) } else { Ok(keys) }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TrustFileError {
    #[error("holds neither a PEM public key nor a {PUB} record; ask the signer for their public key file")]
    NoKey,
    #[error("holds a private key; give its public half, from `openssl pkey -pubout`")]
    PrivateKey,
    #[error("line {line}: {cause}")]
    Line { line: usize, cause: String },
    #[error("{0}")]
    Json(String),
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::PublicKey;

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
            format!("cl.sig.pub\t{url_safe}\rcl.sig.kid\tk1\rcl.endpoint.docs\thttps://x\ncl.receipt.signer\ta.eth"),
            format!("Ours\ncl.sig.pub={KEY} # new\ncl.sig.kid=\"k1\",\t# v1\ncl.receipt.signer=a.eth  # production"),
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
    fn nothing_that_could_be_a_signers_name_is_passed_over() {
        let nameless = format!("cl.sig.pub={KEY}\ncl.sig.kid=k#1\ncl.endpoint.docs=https://x\n# a.eth\n");
        assert_eq!(names(&nameless), ["receipt signer with key id k#1"]);
        for line in ["signer=a.eth", "- cl.receipt.signer: a.eth", "cl.receipt.signer=", "cl.receipt.signer=a.eth // x"]
        {
            let refusal = parse_trust_file(&format!("{nameless}{line}"));
            assert!(matches!(refusal, Err(TrustFileError::Line { line: 5, .. })), "{line}: {refusal:?}");
        }
        for rest in [r#","signer":"a.eth""#, r#","cl.receipt.signer":"""#, r#"},{"cl.receipt.signer":"a.eth""#] {
            let refusal = parse_trust_file(&format!(r#"[{{"cl.sig.pub":"{KEY}","cl.sig.kid":"k"{rest}}}]"#));
            assert!(matches!(refusal, Err(TrustFileError::Json(_))), "{rest}: {refusal:?}");
        }
    }

    #[test]
    fn limits_belong_to_the_key_that_follows_them() {
        let (pem, signer) = (PublicKey::RUNBACK.pem(), format!("cl.sig.pub={KEY}\ncl.sig.kid=k\n"));
        let text = format!(
            "valid-from: 2026-01-01\nValid_Until = 2026-12-31 # renew\n{pem}revoked: 2026-11-03T10:00:00+10:00\n\n{signer}{pem}"
        );
        let (dates, revoked) = (
            "valid from 2026-01-01 00:00:00 UTC, valid before 2027-01-01 00:00:00 UTC",
            "revoked from 2026-11-03 00:00:00 UTC",
        );
        let (runback, signer) = ("Runback's published key", "receipt signer with key id k");
        assert_eq!(names(&text), [runback, dates, signer, revoked, runback]);
        let keys = parse_trust_file(&text).unwrap();
        assert_eq!([keys[1].fingerprint(), keys[3].fingerprint()], [keys[0].fingerprint(), keys[2].fingerprint()]);
        assert_eq!(
            names(&format!(r#"{{"cl.sig.pub":"{KEY}","cl.sig.kid":"k","revoked":"2026-11-03"}}"#)),
            [signer, revoked]
        );
    }

    #[test]
    fn a_limit_that_cannot_be_read_or_has_no_key_is_refused() {
        let pem = PublicKey::RUNBACK.pem();
        for (text, cause) in [
            (format!("{pem}revoked: 2026-11-03"), "line 4: this limit belongs to no key"),
            (format!("revoked: 03/11/2026\n{pem}"), "line 1: revoked needs a day"),
            (format!("revoked\n{pem}"), "line 1: revoked needs a day"),
            (format!("expires: next year\n{pem}"), "line 1: this looks like a limit"),
            (format!("Stolen on 2026-11-03\n{pem}"), "line 1: this looks like a limit"),
            (format!("revoked: 2026-11-03\nrevoked: 2026-12-03\n{pem}"), "line 2: revoked is given twice"),
            (format!("valid-from: 2026-11-03\nvalid-until: 2026-11-02\n{pem}"), "line 2: valid-until is before"),
            (
                format!(r#"{{"revoked":"2026-11-03","a":{{"cl.sig.pub":"{KEY}","cl.sig.kid":"k"}}}}"#),
                "belongs to no key",
            ),
        ] {
            let refusal = parse_trust_file(&text).unwrap_err().to_string();
            assert!(refusal.contains(cause), "{text}: {refusal}");
        }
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
