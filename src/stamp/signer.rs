//! Finds the certificate that signed a token, and checks all that does not depend on whom the auditor trusts.

use der::{
    Decode, Encode, Tag,
    asn1::{ObjectIdentifier, OctetString},
};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use x509_cert::ext::pkix::{ExtendedKeyUsage, KeyUsage};

use super::{
    Authorities, StampError, Token, algorithms,
    asn1::{
        Attribute, CONTENT_TYPE, MESSAGE_DIGEST, SIGNING_CERTIFICATE, SIGNING_CERTIFICATE_V2, SigningCertificate,
        TIME_STAMPING, TST_INFO, only_member,
    },
    authorities::Certificate,
};

impl Token {
    /// The certificate may also be one of `authorities`, since a token need not carry it.
    pub(super) fn checked_signer<'a>(&'a self, authorities: &'a Authorities) -> Result<&'a Certificate, StampError> {
        let attributes = self.signer.signed_attributes.as_ref();
        let attributes = attributes.ok_or_else(|| StampError::damaged("it has no signed attributes"))?;
        let statement = digest(algorithms::hash(self.signer.digest_algorithm.oid)?, self.statement.as_bytes());
        let signed_hash = attribute::<OctetString>(attributes, MESSAGE_DIGEST)?;
        if attribute(attributes, CONTENT_TYPE)? != Some(TST_INFO)
            || signed_hash.is_none_or(|hash| hash.as_bytes() != statement.as_ref())
        {
            return Err(StampError::damaged("its statement is not the one that was signed"));
        }

        let signer = named_certificate(attributes, self.certificates.iter().chain(authorities.certificates()))?;
        // The attributes are signed as a SET, though they are sent under another tag (RFC 5652, section 5.4).
        let mut signed = attributes.to_der()?;
        signed[0] = Tag::Set.octet();
        algorithms::check_signature(&self.signer, &signer.fields.subject_public_key_info, &signed)?;

        if !is_for_time_stamping(signer)? {
            return Err(StampError::damaged("its certificate is not one for time-stamping"));
        }
        if !signer.is_valid_at(self.time()) {
            let validity = signer.fields.validity;
            let (from, until) = (validity.not_before.to_string(), validity.not_after.to_string());
            return Err(StampError::OutsideValidity { time: self.time(), from, until });
        }
        Ok(signer)
    }
}

/// By the hash in the signed ESS attribute. CMS's own signer id is unsigned, and so is not used.
fn named_certificate<'a>(
    attributes: &[Attribute],
    mut candidates: impl Iterator<Item = &'a Certificate>,
) -> Result<&'a Certificate, StampError> {
    let unnamed = || StampError::damaged("it does not name its certificate");
    let newer = attribute::<SigningCertificate>(attributes, SIGNING_CERTIFICATE_V2)?;
    let is_newer = newer.is_some();
    let named = newer.or(attribute(attributes, SIGNING_CERTIFICATE)?).ok_or_else(unnamed)?;
    let id = named.certificates.first().ok_or_else(unnamed)?;
    let algorithm = match is_newer {
        true => algorithms::hash(id.algorithm.as_ref().map_or(algorithms::SHA256, |algorithm| algorithm.oid))?,
        // It only picks the certificate, whose key must still have made the signature.
        false => &SHA1_FOR_LEGACY_USE_ONLY,
    };
    let found = candidates.find(|candidate| digest(algorithm, &candidate.der).as_ref() == id.hash.as_bytes());
    found.ok_or_else(|| StampError::damaged("it does not hold the certificate that it names"))
}

/// RFC 3161, section 2.3: the purpose is critical, and is the only one.
fn is_for_time_stamping(certificate: &Certificate) -> der::Result<bool> {
    let (purposes, usage) = (certificate.fields.get::<ExtendedKeyUsage>()?, certificate.fields.get::<KeyUsage>()?);
    Ok(purposes.is_some_and(|(is_critical, purposes)| is_critical && purposes.0 == [TIME_STAMPING])
        && usage.is_none_or(|(_, usage)| usage.digital_signature() || usage.non_repudiation()))
}

fn attribute<'a, T: Decode<'a>>(attributes: &'a [Attribute], kind: ObjectIdentifier) -> Result<Option<T>, StampError> {
    let mut found = attributes.iter().filter(|attribute| attribute.kind == kind);
    match (found.next(), found.next()) {
        (_, Some(_)) => Err(StampError::damaged("it repeats a signed attribute")),
        (only, None) => Ok(only.map(|attribute| only_member(&attribute.values)).transpose()?),
    }
}
