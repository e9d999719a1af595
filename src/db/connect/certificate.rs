//! Certificates that psql accepts and the web's rules do not.
//!
//! The recipes in PostgreSQL's manual make three such kinds: one that is its own authority, one of
//! X.509 version 1, and one that has the host only as its common name.

use std::net::IpAddr;

use rustls::CertificateError;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{
    CertificateDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use x509_cert::der::asn1::AnyRef;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, NameConstraints, SubjectAltName};
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_cert::{TbsCertificate, Version};

pub struct Certificate(x509_cert::Certificate);

impl Certificate {
    pub fn parse(der: &[u8]) -> Result<Self, CertificateError> {
        x509_cert::Certificate::from_der(der).map(Self).map_err(|_| CertificateError::BadEncoding)
    }

    fn body(&self) -> &TbsCertificate {
        &self.0.tbs_certificate
    }

    pub fn public_key(&self) -> Result<SubjectPublicKeyInfoDer<'static>, CertificateError> {
        let der = self.body().subject_public_key_info.to_der();
        der.map(Into::into).map_err(|_| CertificateError::BadEncoding)
    }

    /// Whether it is one of `roots`, or of version 1 and signed directly by one of them.
    pub fn is_vouched_for(
        &self,
        roots: &[CertificateDer<'_>],
        algorithms: &WebPkiSupportedAlgorithms,
        now: UnixTime,
    ) -> bool {
        let roots = roots.iter().filter_map(|root| Self::parse(root).ok());
        self.is_current(now)
            && roots.filter(|root| root.is_current(now)).any(|root| {
                let is_version_1 = self.body().version == Version::V1;
                root.0 == self.0 || (is_version_1 && root.has_issued(self, algorithms))
            })
    }

    pub fn constrains_names(&self) -> bool {
        !matches!(self.body().get::<NameConstraints>(), Ok(None))
    }

    fn is_current(&self, now: UnixTime) -> bool {
        let validity = self.body().validity;
        let [from, until] =
            [validity.not_before, validity.not_after].map(|time| time.to_unix_duration().as_secs());
        (from..=until).contains(&now.as_secs())
    }

    fn has_issued(&self, leaf: &Self, algorithms: &WebPkiSupportedAlgorithms) -> bool {
        let body = self.body();
        let says_so = matches!(body.get::<BasicConstraints>(), Ok(Some((_, basic))) if basic.ca);
        let is_version_1_root = body.version == Version::V1 && body.subject == body.issuer;
        let is_authority = says_so || is_version_1_root;
        let candidates = algorithms.all.iter().copied().filter(|algorithm| {
            is_identifier(&leaf.0.signature_algorithm, &algorithm.signature_alg_id())
        });
        is_authority
            && !self.constrains_names()
            && body.subject == leaf.body().issuer
            && leaf.body().to_der().is_ok_and(|signed| {
                self.has_signed(&signed, leaf.0.signature.raw_bytes(), candidates)
            })
    }

    /// Whether this certificate's key made `signature`, by one of the `candidates`.
    pub fn has_signed(
        &self,
        message: &[u8],
        signature: &[u8],
        mut candidates: impl Iterator<Item = &'static dyn SignatureVerificationAlgorithm>,
    ) -> bool {
        let key = &self.body().subject_public_key_info;
        let bits = key.subject_public_key.raw_bytes();
        candidates.any(|algorithm| {
            is_identifier(&key.algorithm, &algorithm.public_key_alg_id())
                && algorithm.verify_signature(bits, message, signature).is_ok()
        })
    }

    /// The alternative names and, if allowed, the common name unless one of those is of the host's kind.
    pub fn names_for(&self, host: &str, common_name: bool) -> Vec<String> {
        let Ok(alternatives) = self.body().get::<SubjectAltName>() else { return Vec::new() };
        let host_is_address = host.parse::<IpAddr>().is_ok();
        let mut names = Vec::new();
        let mut has_hosts_kind = false;
        for alternative in alternatives.iter().flat_map(|(_, names)| &names.0) {
            match alternative {
                GeneralName::DnsName(name) => {
                    has_hosts_kind |= !host_is_address;
                    names.push(name.to_string());
                }
                GeneralName::IpAddress(octets) => {
                    has_hosts_kind |= host_is_address;
                    names.extend(address(octets.as_bytes()).map(|address| address.to_string()));
                }
                _ => {}
            }
        }
        if common_name && !has_hosts_kind {
            let mut attributes = self.body().subject.0.iter().flat_map(|part| part.0.iter());
            let common = attributes.find(|attribute| attribute.oid == COMMON_NAME);
            names.extend(
                common.map(|name| String::from_utf8_lossy(name.value.value()).into_owned()),
            );
        }
        names
    }
}

/// rustls keeps an algorithm identifier without its outer tag and length.
fn is_identifier(identifier: &AlgorithmIdentifierOwned, content: &[u8]) -> bool {
    let der = identifier.to_der().unwrap_or_default();
    AnyRef::from_der(&der).is_ok_and(|sequence| sequence.value() == content)
}

fn address(octets: &[u8]) -> Option<IpAddr> {
    let v4 = <[u8; 4]>::try_from(octets).map(IpAddr::from);
    v4.or_else(|_| <[u8; 16]>::try_from(octets).map(IpAddr::from)).ok()
}

/// Whether a name in a certificate stands for `host`. A leading `*` stands for one label.
pub fn covers(pattern: &str, host: &str) -> bool {
    if let Ok(address) = host.parse::<IpAddr>() {
        return pattern.parse() == Ok(address);
    }
    match (pattern.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((label, rest))) => {
            !label.is_empty() && domain.eq_ignore_ascii_case(rest)
        }
        _ => pattern.eq_ignore_ascii_case(host),
    }
}
