//! More sockets to a connection's server, for a proxy that relays its clients' own logins.

use super::route::Route;
use super::socket::Address;
use super::trust::Encryption;
use crate::db::link::Transport;
use crate::error::Result;

/// Opens sockets with the protection of the connection that it was made from.
#[derive(Clone)]
pub struct Tunnel(pub Route);

impl Tunnel {
    pub async fn open(&self) -> Option<Box<dyn Transport>> {
        self.0.open().await
    }

    /// Where the server is, unless reaching it takes TLS or ssh.
    pub fn plain_address(&self) -> Option<Address> {
        let Route { address, encryption, .. } = &self.0;
        let is_plain = *encryption == Encryption::None && !matches!(address, Address::Ssh { .. });
        is_plain.then(|| address.clone())
    }

    pub async fn password(&self) -> Result<Option<String>> {
        self.0.settings.password_for(&self.0.server).await
    }
}
