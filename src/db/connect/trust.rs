//! Whether to believe a server's certificate, by libpq's rules.

use std::fs;
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme};
use serde::Serialize;

use super::certificate::{Certificate, covers};
use super::pem::{file_error, given_or_default, read_pem};
use crate::db::settings::{Security, SslMode};
use crate::error::{Error, ErrorCode, IoContext, Result};

type Verdict<T> = Result<T, rustls::Error>;

/// How a connection is protected.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Encryption {
    None,
    /// TLS with whoever answered.
    Unverified,
    /// TLS with a server that a trusted authority vouches for, under whatever name.
    VerifiedAuthority,
    VerifiedHost,
}

#[derive(Debug)]
pub struct Trust {
    authorities: Option<Authorities>,
    /// The name that the certificate must carry.
    host: Option<String>,
    algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
struct Authorities {
    verifier: Arc<WebPkiServerVerifier>,
    /// The user's own roots, for the certificates that the web's rules turn away.
    private_roots: Vec<CertificateDer<'static>>,
    /// Whether a certificate may carry the host as its common name alone.
    common_name: bool,
}

impl Trust {
    pub fn load(security: &Security, host: &str, provider: &Arc<CryptoProvider>) -> Result<Self> {
        Ok(Self {
            authorities: Authorities::load(security, provider)?,
            host: (security.mode == SslMode::VerifyFull).then(|| host.to_owned()),
            algorithms: provider.signature_verification_algorithms,
        })
    }

    pub fn encryption(&self) -> Encryption {
        match (&self.authorities, &self.host) {
            (None, _) => Encryption::Unverified,
            (Some(_), None) => Encryption::VerifiedAuthority,
            (Some(_), Some(_)) => Encryption::VerifiedHost,
        }
    }
}

impl Authorities {
    /// A root file that is there is used in every mode, as libpq does.
    fn load(security: &Security, provider: &Arc<CryptoProvider>) -> Result<Option<Self>> {
        let path = given_or_default(&security.roots, "root.crt").unwrap_or_default();
        let names_a_file = [&security.roots, &security.revocations, &security.revocation_folder]
            .iter()
            .any(|file| file.is_some());
        let roots = if security.system_roots {
            rustls_native_certs::load_native_certs().certs
        } else if path.exists() {
            read_pem(&path, "root certificate")?
        } else if names_a_file || security.mode >= SslMode::VerifyCa {
            return Err(file_error("root certificate", &path, "does not exist").with_hint(
                "set sslrootcert to the authority's file, or to `system` for a public authority",
            ));
        } else {
            return Ok(None);
        };
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots.iter().cloned());
        let revocations = revocations(security)?;
        // The way round the web's rules checks no revocation, so a list closes it.
        let lenient = !security.system_roots && revocations.is_empty();
        let verifier = WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone())
            .with_crls(revocations)
            .enforce_revocation_expiration()
            .build()
            .map_err(|cause| {
                Error::new(ErrorCode::Connect, format!("cannot use the root certificates: {cause}"))
                    .with_hint("check sslrootcert, and that any revocation list is of version 2")
            })?;
        let common_name = !security.system_roots && !any_constrains_names(&roots);
        let private_roots = if lenient { roots } else { Vec::new() };
        Ok(Some(Self { verifier, private_roots, common_name }))
    }
}

/// The chain check holds only alternative names to an authority's constraints, so a common name
/// would slip past them.
fn any_constrains_names(authorities: &[CertificateDer<'_>]) -> bool {
    let mut parsed = authorities.iter().map(|der| Certificate::parse(der));
    parsed.any(|authority| authority.ok().is_none_or(|authority| authority.constrains_names()))
}

fn revocations(security: &Security) -> Result<Vec<CertificateRevocationListDer<'static>>> {
    let mut paths = Vec::from_iter(security.revocations.clone());
    if let Some(folder) = &security.revocation_folder {
        for entry in fs::read_dir(folder).cannot("read", folder)? {
            let path = entry.cannot("read", folder)?.path();
            // `openssl rehash` names the lists HASH.r0, HASH.r1 and so on.
            let suffix = path.extension().and_then(|suffix| suffix.to_str()?.strip_prefix('r'));
            if suffix.is_some_and(|number| number.parse::<u32>().is_ok()) {
                paths.push(path);
            }
        }
        if paths.is_empty() {
            let message = format!("{} holds no revocation list", folder.display());
            return Err(
                Error::new(ErrorCode::Connect, message).with_hint("run `openssl rehash` on it")
            );
        }
    } else if paths.is_empty() {
        paths.extend(given_or_default(&None, "root.crl").filter(|path| path.exists()));
    }
    let lists = paths.iter().map(|path| read_pem(path, "revocation list"));
    Ok(lists.collect::<Result<Vec<_>>>()?.concat())
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        use CertificateError::{NotValidForName, NotValidForNameContext};
        let Some(authorities) = &self.authorities else {
            return Ok(ServerCertVerified::assertion());
        };
        let certificate = Certificate::parse(leaf)?;
        match authorities.verifier.verify_server_cert(leaf, intermediates, name, ocsp, now) {
            // The name is checked last, so the chain is good. libpq's rule for names follows.
            Ok(_)
            | Err(rustls::Error::InvalidCertificate(
                NotValidForName | NotValidForNameContext { .. },
            )) => {}
            Err(_)
                if certificate.is_vouched_for(
                    &authorities.private_roots,
                    &self.algorithms,
                    now,
                ) => {}
            Err(fault) => return Err(fault),
        }
        if let Some(host) = &self.host {
            let common_name = authorities.common_name && !any_constrains_names(intermediates);
            let presented = certificate.names_for(host, common_name);
            if !presented.iter().any(|pattern| covers(pattern, host)) {
                return Err(NotValidForNameContext { expected: name.to_owned(), presented }.into());
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        let mut schemes = self.algorithms.mapping.iter();
        let algorithms = schemes.find(|(scheme, _)| *scheme == signed.scheme).map(|(_, all)| *all);
        let candidates = algorithms.unwrap_or_default().iter().copied();
        if Certificate::parse(leaf)?.has_signed(message, signed.signature(), candidates) {
            return Ok(HandshakeSignatureValid::assertion());
        }
        Err(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        let key = Certificate::parse(leaf)?.public_key()?;
        rustls::crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
