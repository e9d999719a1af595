//! Starting TLS on a socket. No certificate is read before a server has agreed to it.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use bytes::BytesMut;
use postgres_protocol::message::frontend;
use rustls::ClientConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_postgres::tls::{ChannelBinding, MakeTlsConnect, TlsConnect, TlsStream};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::curve::provider;
use super::failure::Failure;
use super::pem::{file_error, given_or_default, read_pem};
use super::trust::{Encryption, Trust};
use crate::db::link::Transport;
use crate::db::settings::{Security, SslMode, user_file};
use crate::error::Result;
use crate::text::shell_word;

/// A socket that is ready for the login.
pub struct Channel {
    pub transport: Box<dyn Transport>,
    pub encryption: Encryption,
    pub binding: Option<ChannelBinding>,
}

impl Channel {
    pub fn plain(transport: Box<dyn Transport>) -> Self {
        Self { transport, encryption: Encryption::None, binding: None }
    }
}

/// Stays in plain text only if the server has no TLS and `sslmode` allows that.
pub async fn negotiate(
    mut transport: Box<dyn Transport>,
    host: &str,
    security: &Security,
) -> Result<Channel, Failure> {
    if !security.direct && !offers_tls(&mut transport).await.map_err(Failure::Unreachable)? {
        if security.mode < SslMode::Require {
            return Ok(Channel::plain(transport));
        }
        return Err(Failure::WithoutTls);
    }
    let provider = Arc::new(provider());
    let trust = Trust::load(security, host, &provider)?;
    let encryption = trust.encryption();
    let identity = identity(security, &provider)?;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&security.versions)
        .map_err(|cause| Failure::Tls(io::Error::other(cause)))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(trust));
    let mut config = match identity {
        Some(key) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key))),
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    config.enable_sni = security.send_host_name;

    // An address is never sent as a name, and `trust` checks the true host in any case.
    let name = if ServerName::try_from(host).is_ok() { host } else { "0.0.0.0" };
    let mut connectors = MakeRustlsConnect::new(config);
    let Ok(connector) =
        MakeTlsConnect::<Box<dyn Transport>>::make_tls_connect(&mut connectors, name);
    let stream = connector.connect(transport).await.map_err(Failure::Tls)?;
    Ok(Channel { binding: Some(stream.channel_binding()), transport: Box::new(stream), encryption })
}

async fn offers_tls(transport: &mut Box<dyn Transport>) -> io::Result<bool> {
    let mut request = BytesMut::new();
    frontend::ssl_request(&mut request);
    transport.write_all(&request).await?;
    // One byte exactly: whatever follows it must go through the handshake.
    match transport.read_u8().await? {
        b'S' => Ok(true),
        b'N' => Ok(false),
        _ => Err(io::Error::other("it did not answer as PostgreSQL does")),
    }
}

/// The client certificate and its key, if there is one.
fn identity(security: &Security, provider: &CryptoProvider) -> Result<Option<CertifiedKey>> {
    let Some(path) = given_or_default(&security.certificate, "postgresql.crt") else {
        return Ok(None);
    };
    if !security.send_certificate || !path.is_file() {
        return Ok(None);
    }
    let chain: Vec<CertificateDer> = read_pem(&path, "client certificate")?;
    let path = given_or_default(&security.key, "postgresql.key").unwrap_or_default();
    let unusable = |reason: &str| file_error("client key", &path, reason);
    let bytes = user_file::read(&path)?
        .ok_or_else(|| unusable("does not exist").with_hint("set sslkey to the key's file"))?;
    // As in libpq, root may share a key with a group.
    let owned_by_root = path.metadata().is_ok_and(|found| found.uid() == 0);
    if user_file::grants(&path, if owned_by_root { 0o037 } else { 0o077 }) {
        let hint = format!("chmod 600 {}", shell_word(&path.to_string_lossy()));
        return Err(unusable("is open to other users").with_hint(hint));
    }
    if memchr::memmem::find(&bytes, b"ENCRYPTED").is_some() {
        return Err(unusable("is encrypted, which is not supported")
            .with_hint("write a copy without a passphrase: openssl pkey -in KEY -out COPY"));
    }
    let key = PrivateKeyDer::from_pem_slice(&bytes).ok().or_else(|| bytes.try_into().ok());
    let key = key.and_then(|key| provider.key_provider.load_private_key(key).ok());
    let key = key.ok_or_else(|| {
        unusable("is of no supported kind").with_hint(
            "use an RSA key of 2048 bits or more, P-256, P-384 or Ed25519, as PEM or DER",
        )
    })?;
    // Not `from_der`, which refuses the version 1 certificates that `openssl x509 -req` makes.
    Ok(Some(CertifiedKey::new(chain, key)))
}
