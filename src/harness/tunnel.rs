//! A plain local socket that leads to a server over TLS, so that the proxy can still read logins.

use std::io;
use std::path::Path;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinHandle;

use crate::db::connect::Tunnel;
use crate::error::{IoContext, Result};

/// The start of the message that lists the SASL mechanisms, after its length.
const SASL: [u8; 4] = 10u32.to_be_bytes();
const BOUND_SCRAM: &[u8] = b"SCRAM-SHA-256-PLUS\0";
const MAX_GREETING_BYTES: u32 = 10_000;

pub struct TunnelListener(JoinHandle<()>);

impl TunnelListener {
    pub fn open(socket: &Path, tunnel: Tunnel) -> Result<Self> {
        let listener = UnixListener::bind(socket).cannot("listen on", socket)?;
        Ok(Self(tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                // A failure closes the connection, which the client reports in its own words.
                tokio::spawn(relay(client, tunnel.clone()));
            }
        })))
    }
}

impl Drop for TunnelListener {
    fn drop(&mut self) {
        self.0.abort();
    }
}

async fn relay(mut client: UnixStream, tunnel: Tunnel) -> io::Result<()> {
    let server = tunnel.open().await.ok_or(io::ErrorKind::NotConnected)?;
    let (mut from_server, mut to_server) = tokio::io::split(server);
    let (mut from_client, mut to_client) = client.split();
    let replies = async {
        let kind = from_server.read_u8().await?;
        let length = from_server.read_u32().await?.clamp(4, MAX_GREETING_BYTES);
        let mut body = vec![0; length as usize - 4];
        from_server.read_exact(&mut body).await?;
        // libpq refuses a server that offers channel binding on what looks like a plain socket.
        if let Some(at) =
            memchr::memmem::find(&body, BOUND_SCRAM).filter(|_| body.starts_with(&SASL))
        {
            body.drain(at..at + BOUND_SCRAM.len());
        }
        let length = (body.len() as u32 + 4).to_be_bytes();
        to_client.write_all(&[&[kind], &length[..], &body].concat()).await?;
        tokio::io::copy(&mut from_server, &mut to_client).await
    };
    tokio::select! {
        ended = replies => ended,
        ended = tokio::io::copy(&mut from_client, &mut to_server) => ended,
    }
    .map(drop)
}
