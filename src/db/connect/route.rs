//! The way to a server that has been reached, and cancel requests along it.

use std::sync::Arc;

use tokio::io::AsyncReadExt;
use tokio_postgres::CancelToken;

use super::handover::Handover;
use super::socket::{self, Address};
use super::tls;
use super::trust::Encryption;
use crate::db::settings::{Method, Server, Settings};

/// The way that a connection took.
#[derive(Clone)]
pub struct Route {
    pub server: Server,
    pub(super) address: Address,
    pub encryption: Encryption,
    pub method: Method,
}

impl Route {
    /// Whether the traffic stays on this machine.
    pub fn is_local(&self) -> bool {
        match self.address {
            Address::Tcp(address) => address.ip().is_loopback(),
            Address::Unix(_) => true,
        }
    }
}

/// Asks the server, over a second connection, to stop what the first is running.
#[derive(Clone)]
pub struct Canceller {
    pub(super) token: CancelToken,
    pub(super) settings: Arc<Settings>,
    pub(super) route: Route,
}

impl Canceller {
    /// Best effort, and unbounded: the caller sets the deadline.
    pub async fn cancel(&self) {
        let Route { server, address, encryption, .. } = &self.route;
        let Ok(mut transport) = socket::open(address, &self.settings).await else { return };
        // The request holds the session's secret key, so it gets the session's protection.
        if *encryption != Encryption::None {
            match tls::negotiate(transport, &server.host, &self.settings.security).await {
                Ok(channel) => transport = channel.transport,
                Err(_) => return,
            }
        }
        let handover = Handover::new(None, Vec::new(), Default::default());
        if self.token.cancel_query_raw(&mut transport, handover).await.is_ok() {
            // The server closes the socket once it has acted.
            let _ = transport.read_u8().await;
        }
    }
}
