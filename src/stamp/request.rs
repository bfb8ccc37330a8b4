//! Asking an authority for a token. Only the message's hash is sent.

use der::{Any, Decode, Encode, asn1::OctetString};
use x509_cert::spki::AlgorithmIdentifierOwned;

use super::{
    Authorities, StampError, Token,
    algorithms::SHA256,
    asn1::{MessageImprint, TimeStampReq, TimeStampResp},
};
use crate::{digest::Digest, text::shortened};

#[derive(Clone, Debug)]
pub struct Request {
    hash: Digest,
    nonce: u64,
    der: Vec<u8>,
}

pub fn request(message: &[u8]) -> Request {
    let (hash, nonce) = (Digest::of(message), rand::random());
    let algorithm = AlgorithmIdentifierOwned { oid: SHA256, parameters: Some(Any::null()) };
    let der = OctetString::new(hash.0).and_then(|hash| {
        TimeStampReq { version: 1, imprint: MessageImprint { algorithm, hash }, nonce, wants_certificate: true }
            .to_der()
    });
    Request { hash, nonce, der: der.expect("a request is far below DER's limits") }
}

impl Request {
    /// The body to post, as `application/timestamp-query`.
    pub fn der(&self) -> &[u8] {
        &self.der
    }

    /// The token in the authority's answer, if it is for this request and would pass [`Token::verify`] for an
    /// auditor who trusted the certificate in it.
    pub fn accept(&self, response: &[u8]) -> Result<Token, StampError> {
        let TimeStampResp { status, token } = TimeStampResp::from_der(response)?;
        // 0 is "granted", and 1 "granted with modifications".
        if status.status > 1 {
            let reason = shortened(&status.texts.unwrap_or_default().join(" "), 200);
            return Err(StampError::Refused { status: status.status, reason });
        }
        let token = token.ok_or_else(|| StampError::damaged("the answer holds no token"))?;
        let token = Token::parse(&token.to_der()?)?;
        let is_our_hash = token.imprint.algorithm.oid == SHA256 && token.imprint.hash.as_bytes() == self.hash.0;
        if !is_our_hash || token.nonce != Some(Any::encode_from(&self.nonce)?) {
            return Err(StampError::OtherRequest);
        }
        token.checked_signer(&Authorities::default())?;
        Ok(token)
    }
}
