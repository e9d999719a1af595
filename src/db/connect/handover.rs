//! Hands the driver a stream on which TLS is already settled, and watches the login on it.
//!
//! TLS has to sit below the [`Link`](crate::db::link::Link), so the driver must not add its own.
//! It is told to start TLS directly, with a connector that does nothing.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};

use crate::db::settings::Method;

/// An authentication request starts with its tag, its length and the method's number.
const REQUEST_BYTES: usize = 9;

/// Will hold the method that the server asks for.
pub type Asked = Arc<OnceLock<Method>>;

pub struct Handover {
    binding: Mutex<Option<ChannelBinding>>,
    allowed: Vec<Method>,
    asked: Asked,
}

impl Handover {
    pub fn new(binding: Option<ChannelBinding>, allowed: Vec<Method>, asked: Asked) -> Self {
        Self { binding: Mutex::new(binding), allowed, asked }
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> TlsConnect<S> for Handover {
    type Stream = LoginStream<S>;
    type Error = Infallible;
    type Future = Ready<Result<LoginStream<S>, Infallible>>;

    fn connect(self, stream: S) -> Self::Future {
        ready(Ok(LoginStream { stream, handover: self, opening: Vec::new() }))
    }
}

pub struct LoginStream<S> {
    stream: S,
    handover: Handover,
    /// The first bytes from the server.
    opening: Vec<u8>,
}

impl<S> LoginStream<S> {
    /// Fails the read before the driver can answer a request that `require_auth` rules out.
    fn watch(&mut self, received: &[u8]) -> io::Result<()> {
        if self.opening.len() == REQUEST_BYTES {
            return Ok(());
        }
        self.opening.extend(received.iter().take(REQUEST_BYTES - self.opening.len()));
        let &[b'R', _, _, _, _, a, b, c, d] = self.opening.as_slice() else { return Ok(()) };
        let method = match u32::from_be_bytes([a, b, c, d]) {
            0 => Method::None,
            3 => Method::Password,
            5 => Method::Md5,
            10 => Method::Scram,
            _ => Method::Other,
        };
        self.handover.asked.get_or_init(|| method);
        if self.handover.allowed.contains(&method) {
            return Ok(());
        }
        Err(io::ErrorKind::PermissionDenied.into())
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> TlsStream for LoginStream<S> {
    fn channel_binding(&self) -> ChannelBinding {
        // It cannot be cloned, and the driver asks once.
        let binding = self.handover.binding.lock().ok().and_then(|mut binding| binding.take());
        binding.unwrap_or_else(ChannelBinding::none)
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for LoginStream<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buf.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(cx, buf))?;
        Poll::Ready(self.watch(&buf.filled()[before..]).inspect_err(|_| buf.set_filled(before)))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for LoginStream<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, buf)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    /// Leaves closing to drop: PgBouncer discards a cancel request whose sender has hung up.
    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(cx)
    }
}
