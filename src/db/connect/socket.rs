//! Finding a server's addresses and opening a socket to one.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpStream, UnixStream, lookup_host};

use super::failure::Failure;
use super::ssh::SshStream;
use crate::db::link::Transport;
use crate::db::settings::{Server, Settings, Tcp};
use crate::home::user_name;

/// The system's two hours are longer than a NAT gateway remembers a quiet connection.
const KEEPALIVE_IDLE: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub enum Address {
    Tcp(SocketAddr),
    Unix(String),
    Ssh { destination: String, host: String, port: u16 },
}

pub async fn resolve(server: &Server) -> Result<Vec<Address>, Failure> {
    if let Some(destination) = server.ssh.clone() {
        let host = server.address.map_or(server.host.clone(), |address| address.to_string());
        return Ok(vec![Address::Ssh { destination, host, port: server.port }]);
    }
    if let Some(path) = server.socket_path() {
        return Ok(vec![Address::Unix(path)]);
    }
    if let Some(address) = server.address {
        return Ok(vec![Address::Tcp((address, server.port).into())]);
    }
    let found = lookup_host((server.host.as_str(), server.port)).await.map_err(Failure::Lookup)?;
    Ok(found.map(Address::Tcp).collect())
}

pub async fn open(address: &Address, settings: &Settings) -> Result<Box<dyn Transport>, Failure> {
    match address {
        Address::Tcp(address) => {
            let socket = TcpStream::connect(address).await.map_err(Failure::Unreachable)?;
            tune(&socket, settings.tcp).map_err(Failure::Unreachable)?;
            Ok(Box::new(socket))
        }
        Address::Ssh { destination, host, port } => {
            let stream = SshStream::open(destination, host, *port, settings.timeout).await;
            Ok(Box::new(stream.map_err(Failure::Unreachable)?))
        }
        Address::Unix(path) => {
            let path = path.strip_prefix('@').map_or(path.clone(), |name| format!("\0{name}"));
            let socket = UnixStream::connect(path).await.map_err(Failure::Unreachable)?;
            if let Some(wanted) = &settings.security.peer {
                check_peer(&socket, wanted)?;
            }
            Ok(Box::new(socket))
        }
    }
}

fn tune(socket: &TcpStream, tcp: Tcp) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let socket = SockRef::from(socket);
    if tcp.keepalives {
        let mut keepalive = TcpKeepalive::new().with_time(tcp.idle.unwrap_or(KEEPALIVE_IDLE));
        if let Some(interval) = tcp.interval {
            keepalive = keepalive.with_interval(interval);
        }
        if let Some(retries) = tcp.retries {
            keepalive = keepalive.with_retries(retries);
        }
        socket.set_tcp_keepalive(&keepalive)?;
    }
    if tcp.user_timeout.is_some() {
        // As in libpq, it has no effect on a system without the option.
        #[cfg(target_os = "linux")]
        socket.set_tcp_user_timeout(tcp.user_timeout)?;
    }
    Ok(())
}

fn check_peer(socket: &UnixStream, wanted: &str) -> Result<(), Failure> {
    let uid = socket.peer_cred().map_err(Failure::Unreachable)?.uid();
    let found = user_name(uid).unwrap_or_else(|| uid.to_string());
    if found == wanted {
        return Ok(());
    }
    Err(Failure::refusal(
        format!("the server runs as {found}, and requirepeer asks for {wanted}"),
        "check that this socket belongs to the server you mean",
    ))
}
