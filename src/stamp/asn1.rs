//! The structures of RFC 3161, RFC 5652 (CMS) and RFC 5035 (ESS).
//!
//! A set is read as a list of raw members. A typed set would sort them, which changes signed bytes, and would refuse
//! the repeated certificate that authorities often send.

use der::{
    Any, Decode, Sequence, Tag, Tagged,
    asn1::{ObjectIdentifier, OctetString},
};
use x509_cert::spki::AlgorithmIdentifierOwned;

#[derive(Sequence)]
pub struct TimeStampReq {
    pub version: u8,
    pub imprint: MessageImprint,
    pub nonce: u64,
    pub wants_certificate: bool,
}

#[derive(Clone, Debug, Sequence)]
pub struct MessageImprint {
    pub algorithm: AlgorithmIdentifierOwned,
    pub hash: OctetString,
}

#[derive(Sequence)]
pub struct TimeStampResp {
    pub status: StatusInfo,
    pub token: Option<ContentInfo>,
}

#[derive(Sequence)]
pub struct StatusInfo {
    pub status: u8,
    pub texts: Option<Vec<String>>,
    pub failure: Option<der::asn1::BitString>,
}

#[derive(Sequence)]
pub struct ContentInfo {
    pub content_type: ObjectIdentifier,
    #[asn1(context_specific = "0")]
    pub content: Any,
}

#[derive(Sequence)]
pub struct SignedData {
    pub version: u8,
    pub digest_algorithms: Any,
    pub content: ContentInfo,
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT", optional = "true")]
    pub certificates: Option<Vec<Any>>,
    #[asn1(context_specific = "1", tag_mode = "IMPLICIT", optional = "true")]
    pub revocations: Option<Vec<Any>>,
    pub signers: Any,
}

#[derive(Clone, Debug, Sequence)]
pub struct SignerInfo {
    pub version: u8,
    pub id: Any,
    pub digest_algorithm: AlgorithmIdentifierOwned,
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT", optional = "true")]
    pub signed_attributes: Option<Vec<Attribute>>,
    pub signature_algorithm: AlgorithmIdentifierOwned,
    pub signature: OctetString,
    #[asn1(context_specific = "1", tag_mode = "IMPLICIT", optional = "true")]
    pub unsigned_attributes: Option<Vec<Any>>,
}

#[derive(Clone, Debug, Sequence)]
pub struct Attribute {
    pub kind: ObjectIdentifier,
    pub values: Any,
}

/// Both versions. The first of `certificates` is the signer's.
#[derive(Sequence)]
pub struct SigningCertificate {
    pub certificates: Vec<CertificateId>,
    pub policies: Option<Vec<Any>>,
}

#[derive(Sequence)]
pub struct CertificateId {
    pub algorithm: Option<AlgorithmIdentifierOwned>,
    pub hash: OctetString,
    pub issuer_and_serial: Option<Vec<Any>>,
}

/// The member of a set that must have exactly one.
pub fn only_member<'a, T: Decode<'a>>(set: &'a Any) -> der::Result<T> {
    set.tag().assert_eq(Tag::Set)?;
    T::from_der(set.value())
}

pub const SIGNED_DATA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.7.2");
pub const TST_INFO: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.16.1.4");
pub const CONTENT_TYPE: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.3");
pub const MESSAGE_DIGEST: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.4");
pub const SIGNING_CERTIFICATE: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.16.2.12");
pub const SIGNING_CERTIFICATE_V2: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.16.2.47");
pub const TIME_STAMPING: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.3.8");
