//! A time-stamp token, and what it says.

use chrono::NaiveDateTime;
use der::{Any, Decode, Encode, Tag, Tagged, asn1::OctetString};
use ring::digest::digest;

use super::{
    Authorities, StampError, algorithms,
    asn1::{ContentInfo, MessageImprint, SIGNED_DATA, SignedData, SignerInfo, TST_INFO, only_member},
    authorities::Certificate,
};
use crate::timestamp::Timestamp;

/// What it says is only a claim until [`Token::verify`] passes.
#[derive(Clone, Debug)]
pub struct Token {
    der: Vec<u8>,
    time: Timestamp,
    pub(super) imprint: MessageImprint,
    pub(super) nonce: Option<Any>,
    /// The encoded `TSTInfo`, from which the three above are read.
    pub(super) statement: OctetString,
    pub(super) signer: SignerInfo,
    pub(super) certificates: Vec<Certificate>,
}

impl Token {
    pub fn parse(der: &[u8]) -> Result<Self, StampError> {
        if der.len() > MAX_BYTES {
            return Err(StampError::damaged("it is past the limit of 64 KiB"));
        }
        let outer = ContentInfo::from_der(der)?;
        let SignedData { content, certificates, signers, .. } = outer.content.decode_as()?;
        if outer.content_type != SIGNED_DATA || content.content_type != TST_INFO {
            return Err(StampError::damaged("it is signed data of another kind"));
        }
        let statement: OctetString = content.content.decode_as()?;
        // Field by field, since der's own time type refuses the fractions of a second that RFC 3161 allows.
        let fields = Vec::<Any>::from_der(statement.as_bytes())?;
        let [version, _policy, imprint, _serial, time, optional @ ..] = fields.as_slice() else {
            return Err(StampError::damaged("its statement is incomplete"));
        };
        if version.decode_as::<u8>()? != 1 {
            return Err(StampError::Unsupported("a later version of the format".into()));
        }
        // The other choices are attribute certificates, which play no part in a chain.
        let certificates = certificates.iter().flatten().filter(|choice| choice.tag() == Tag::Sequence);
        Ok(Self {
            der: der.into(),
            time: generalized_time(time).ok_or_else(|| StampError::damaged("its time is malformed"))?,
            imprint: imprint.decode_as()?,
            nonce: optional.iter().find(|field| field.tag() == Tag::Integer).cloned(),
            statement,
            signer: only_member(&signers)?,
            certificates: certificates.map(|raw| Certificate::parse(raw.to_der()?)).collect::<der::Result<_>>()?,
        })
    }

    /// As `openssl ts -verify -token_in` reads it.
    pub fn der(&self) -> &[u8] {
        &self.der
    }

    pub fn time(&self) -> Timestamp {
        self.time
    }

    pub fn covers(&self, message: &[u8]) -> bool {
        let MessageImprint { algorithm, hash } = &self.imprint;
        algorithms::hash(algorithm.oid).is_ok_and(|algorithm| digest(algorithm, message).as_ref() == hash.as_bytes())
    }

    /// Checks who signed it, but not what for: that is [`Token::covers`]. [`StampError::Untrusted`] means that only
    /// the chain is lacking, so with no authorities it shows that the token is intact.
    pub fn verify(&self, authorities: &Authorities) -> Result<(), StampError> {
        let signer = self.checked_signer(authorities)?;
        authorities.vouch_for(signer, &self.certificates, self.time)
    }
}

fn generalized_time(field: &Any) -> Option<Timestamp> {
    let text = str::from_utf8(field.value()).ok().filter(|_| field.tag() == Tag::GeneralizedTime)?;
    Timestamp::new(NaiveDateTime::parse_from_str(text, "%Y%m%d%H%M%S%.fZ").ok()?.and_utc())
}

const MAX_BYTES: usize = 64 << 10;
