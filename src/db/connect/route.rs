//! The way to a server that has been reached, and cancel requests along it.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio_postgres::CancelToken;

use super::handover::Handover;
use super::socket::{self, Address};
use super::tls;
use super::trust::Encryption;
use crate::db::link::Transport;
use crate::db::settings::{Method, Server, Settings};

/// The way that a connection took.
#[derive(Clone)]
pub struct Route {
    pub server: Server,
    pub address: Address,
    pub encryption: Encryption,
    pub method: Method,
    /// How long it took, with any password command. Under ssh a cancel request takes about as long.
    pub login_time: Duration,
    pub(super) settings: Arc<Settings>,
}

impl Route {
    /// Whether the traffic stays on this machine.
    pub fn is_local(&self) -> bool {
        match self.address {
            Address::Tcp(address) => address.ip().is_loopback(),
            Address::Unix(_) => true,
            Address::Ssh { .. } => false,
        }
    }

    /// Whether ssh carries the traffic all the way to the server's own machine.
    pub fn ends_at_ssh_host(&self) -> bool {
        let Address::Ssh { host, .. } = &self.address else { return false };
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    /// Another socket to the same server, with the same protection.
    pub(super) async fn open(&self) -> Option<Box<dyn Transport>> {
        let transport = socket::open(&self.address, &self.settings).await.ok()?;
        if self.encryption == Encryption::None {
            return Some(transport);
        }
        let channel =
            tls::negotiate(transport, &self.server.host, &self.settings.security).await.ok()?;
        (channel.encryption == self.encryption).then_some(channel.transport)
    }
}

/// Asks the server, over a second connection, to stop what the first is running.
#[derive(Clone)]
pub struct Canceller {
    pub(super) token: CancelToken,
    pub(super) route: Route,
}

impl Canceller {
    /// Best effort, and unbounded: the caller sets the deadline.
    pub async fn cancel(self) {
        // The request holds the session's secret key, so it gets the session's protection.
        let Some(mut transport) = self.route.open().await else { return };
        let handover = Handover::new(None, Vec::new(), Default::default());
        if self.token.cancel_query_raw(&mut transport, handover).await.is_ok() {
            // The server closes the socket once it has acted.
            let _ = transport.read_u8().await;
        }
    }
}
