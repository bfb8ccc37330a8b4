//! The certificates that an auditor trusts, and the chain from a token's signer to one of them.

use std::{fmt::Display, time::Duration};

use der::Decode;
use rustls_pki_types::{CertificateDer, UnixTime, pem::PemObject};
use webpki::{EndEntityCert, KeyUsage};
use x509_cert::{TbsCertificate, Version, ext::pkix::BasicConstraints};

use super::{StampError, asn1::TIME_STAMPING};
use crate::timestamp::Timestamp;

/// Each may be a root, an intermediate, or an authority's own signing certificate. None is trusted by default.
#[derive(Clone, Debug, Default)]
pub struct Authorities(Vec<Certificate>);

impl Authorities {
    /// Text around the certificates is skipped. At least one is needed.
    pub fn from_pem(text: &str) -> Result<Self, StampError> {
        let refuse = |cause: &dyn Display| StampError::NotCertificates(cause.to_string());
        let mut certificates = Vec::new();
        for der in CertificateDer::pem_slice_iter(text.as_bytes()) {
            let der = der.map_err(|error| refuse(&error))?;
            certificates.push(Certificate::parse(der.to_vec()).map_err(|error| refuse(&error))?);
        }
        if certificates.is_empty() { Err(refuse(&"there are none")) } else { Ok(Self(certificates)) }
    }

    pub fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn certificates(&self) -> &[Certificate] {
        &self.0
    }

    /// `carried` are the token's certificates, which can link a chain but never end one.
    pub(super) fn vouch_for(
        &self,
        signer: &Certificate,
        carried: &[Certificate],
        time: Timestamp,
    ) -> Result<(), StampError> {
        if self.0.iter().any(|trusted| trusted.der == signer.der) {
            return Ok(());
        }
        // webpki takes an anchor as a bare name and key, so it checks neither of these.
        let issuers = self.0.iter().filter(|trusted| trusted.may_issue() && trusted.is_valid_at(time));
        let anchors: Vec<_> = issuers.filter_map(|issuer| webpki::anchor_from_trusted_cert(&issuer.der).ok()).collect();
        let links: Vec<_> = carried.iter().map(|certificate| certificate.der.clone()).collect();
        let time = UnixTime::since_unix_epoch(since_epoch(time).ok_or(StampError::Untrusted)?);
        let purpose = KeyUsage::required_if_present(PURPOSE.as_bytes());
        let chained = EndEntityCert::try_from(&signer.der).and_then(|signer| {
            signer
                .verify_for_usage(webpki::ALL_VERIFICATION_ALGS, &anchors, &links, time, purpose, None, None)
                .map(drop)
        });
        chained.map_err(|_| StampError::Untrusted)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Certificate {
    pub der: CertificateDer<'static>,
    pub fields: TbsCertificate,
}

impl Certificate {
    pub fn parse(der: Vec<u8>) -> der::Result<Self> {
        Ok(Self { fields: x509_cert::Certificate::from_der(&der)?.tbs_certificate, der: der.into() })
    }

    pub fn is_valid_at(&self, time: Timestamp) -> bool {
        let validity = self.fields.validity;
        let span = validity.not_before.to_unix_duration()..=validity.not_after.to_unix_duration();
        since_epoch(time).is_some_and(|time| span.contains(&time))
    }

    /// Old roots are of version 1, which has no way to say so.
    fn may_issue(&self) -> bool {
        let is_old_root = self.fields.version == Version::V1 && self.fields.issuer == self.fields.subject;
        is_old_root || matches!(self.fields.get(), Ok(Some((_, BasicConstraints { ca: true, .. }))))
    }
}

/// In whole seconds, as certificates count.
fn since_epoch(time: Timestamp) -> Option<Duration> {
    u64::try_from(time.utc().timestamp()).ok().map(Duration::from_secs)
}

static PURPOSE: der::asn1::ObjectIdentifier = TIME_STAMPING;
