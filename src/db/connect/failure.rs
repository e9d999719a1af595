//! Why an attempt to connect failed, and what to do about it.

use std::io::{self, ErrorKind};
use std::time::Duration;

use rustix::io::Errno;

use crate::db::settings::{Server, SslMode};
use crate::error::{Error, ErrorCode};
use crate::hint::Hint;

pub enum Failure {
    Lookup(io::Error),
    Unreachable(io::Error),
    TimedOut(Duration),
    /// The server has no TLS, and `sslmode` demands it.
    WithoutTls,
    /// The TLS handshake failed.
    Tls(io::Error),
    /// The server is not of the kind that `target_session_attrs` asks for.
    WrongKind(&'static str),
    /// One side would not go on with the other. It has a SQLSTATE if that was the server.
    Refused(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl Failure {
    pub fn refusal(message: impl Into<String>, hint: impl Into<Hint>) -> Self {
        Self::Refused(Error::new(ErrorCode::Connect, message).with_hint(hint))
    }

    pub fn sqlstate(&self) -> Option<&str> {
        match self {
            Self::Refused(error) => error.sqlstate(),
            _ => None,
        }
    }

    /// As in libpq, a refused login ends the search: the next host would get the same password.
    pub fn allows_next_server(&self) -> bool {
        const CANNOT_CONNECT_NOW: &str = "57P03";
        !matches!(self, Self::Refused(_)) || self.sqlstate() == Some(CANNOT_CONNECT_NOW)
    }

    pub fn into_error(self, server: &Server, mode: SslMode) -> Error {
        let (reason, hint) = match &self {
            Self::Refused(error) => {
                return error
                    .clone()
                    .with_code(ErrorCode::Connect)
                    .with_detail(format!("server: {server}"));
            }
            Self::Lookup(cause) => {
                (cause.to_string(), Hint::UnlessSandboxed("check the host name"))
            }
            Self::Unreachable(cause) if let Some(destination) = &server.ssh => {
                let hint = format!(
                    "`ssh {destination}` must work without a prompt, and reach the server from there"
                );
                (cause.to_string(), hint.into())
            }
            Self::Unreachable(cause) => (cause.to_string(), unreachable_hint(cause)),
            Self::TimedOut(limit) => (
                format!("timed out after {} s", limit.as_secs()),
                "check the host, the port and any firewall or VPN, or raise connect_timeout".into(),
            ),
            Self::WithoutTls => (
                "the server does not offer TLS, which sslmode demands".to_owned(),
                "turn on ssl in the server; sslmode=prefer would connect unencrypted".into(),
            ),
            Self::Tls(cause) => {
                let (reason, hint) = tls_reason(cause);
                (reason, tls_hint(hint, mode))
            }
            Self::WrongKind(reason) => {
                ((*reason).to_owned(), "name another host, or change target_session_attrs".into())
            }
        };
        let error = Error::new(ErrorCode::Connect, format!("cannot connect to {server}: {reason}"));
        match self {
            Self::Lookup(cause) | Self::Unreachable(cause) | Self::Tls(cause) => {
                error.caused_by(cause)
            }
            _ => error,
        }
        .with_hint(hint)
    }
}

/// For a failure under TLS. libpq's `prefer` would go on without, so its users are told how to.
pub fn tls_hint(first: &str, mode: SslMode) -> Hint {
    match mode {
        SslMode::Prefer => format!("{first}; sslmode=disable connects without encryption").into(),
        _ => first.into(),
    }
}

fn unreachable_hint(cause: &io::Error) -> Hint {
    match cause.kind() {
        _ if Errno::from_io_error(cause) == Some(Errno::PERM) => Hint::LeaveSandbox,
        ErrorKind::PermissionDenied => Hint::UnlessSandboxed("check the socket's permissions"),
        ErrorKind::NetworkUnreachable | ErrorKind::AddrNotAvailable => {
            Hint::UnlessSandboxed("there is no network here")
        }
        ErrorKind::ConnectionRefused | ErrorKind::NotFound => {
            Hint::UnlessSandboxed("check that the server is running there")
        }
        _ => "check that this is a PostgreSQL server, and look in its log".into(),
    }
}

fn tls_reason(cause: &io::Error) -> (String, &'static str) {
    use rustls::CertificateError::{NotValidForNameContext, Other, Revoked, UnknownIssuer};
    let Some(rustls::Error::InvalidCertificate(fault)) =
        cause.get_ref().and_then(|inner| inner.downcast_ref())
    else {
        let hint = "check the server's TLS settings, and sslcert and sslkey if it wants them";
        return (format!("TLS failed: {cause}"), hint);
    };
    let (reason, hint) = match fault {
        NotValidForNameContext { presented, .. } if presented.is_empty() => (
            "has no subject alternative name".to_owned(),
            "the server needs a certificate that lists its host name",
        ),
        NotValidForNameContext { expected, presented } => (
            format!("is for {}, not for the host name {}", presented.join(", "), expected.to_str()),
            "connect by a name in the certificate; hostaddr can give the address apart",
        ),
        UnknownIssuer => (
            "is not signed by a trusted authority".to_owned(),
            "set sslrootcert to the file of the authority that signed it",
        ),
        Revoked => ("has been revoked".to_owned(), "the server needs a new certificate"),
        Other(other) => (format!("is not valid: {other}"), "the server needs a new certificate"),
        other => (format!("is not valid: {other}"), "check it, sslrootcert and this clock"),
    };
    (format!("the server's certificate {reason}"), hint)
}
