//! More sockets to a connection's server, for a proxy that relays its clients' own logins.

use super::route::Canceller;
use super::socket::{self, Address};
use super::tls;
use super::trust::Encryption;
use crate::db::link::Transport;
use crate::error::Result;

/// Opens sockets with the protection of the connection that it was made from.
#[derive(Clone)]
pub struct Tunnel(pub Canceller);

impl Tunnel {
    pub async fn open(&self) -> Option<Box<dyn Transport>> {
        let Canceller { route, settings, .. } = &self.0;
        let transport = socket::open(&route.address, settings).await.ok()?;
        let channel =
            tls::negotiate(transport, &route.server.host, &settings.security).await.ok()?;
        (channel.encryption == route.encryption).then_some(channel.transport)
    }

    /// Where the server is, unless reaching it takes TLS.
    pub fn plain_address(&self) -> Option<Address> {
        (self.0.route.encryption == Encryption::None).then(|| self.0.route.address.clone())
    }

    pub async fn password(&self) -> Result<Option<String>> {
        self.0.settings.password_for(&self.0.route.server).await
    }
}
