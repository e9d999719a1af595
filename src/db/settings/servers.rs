//! Which servers to try, and how to treat their sockets.

use std::fmt;
use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use super::parameters::Parameters;
use super::syntax::ENCODING_HINT;
use crate::error::{Error, Result};

pub const DEFAULT_PORT: u16 = 5432;
const MAX_SERVERS: usize = 64;
/// A host name has up to 253 bytes.
const MAX_SSH_BYTES: usize = 512;

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Server {
    /// A name, an address, or the folder of a Unix socket.
    pub host: String,
    /// `hostaddr`, which stands in for looking the name up.
    pub address: Option<IpAddr>,
    pub port: u16,
    /// The machine that connects to it for us.
    pub ssh: Option<String>,
}

impl Server {
    pub fn list(parameters: &Parameters) -> Result<Vec<Self>> {
        let [hosts, addresses, ports] = ["host", "hostaddr", "port"].map(|k| parameters.list(k));
        let count = hosts.len().max(addresses.len()).max(1);
        if count > MAX_SERVERS {
            return Err(Error::usage(format!("the connection settings name {count} hosts"))
                .with_hint(format!("name at most {MAX_SERVERS}")));
        }
        let fits = |list: &[&str]| list.is_empty() || list.len() == count;
        let ports_fit = fits(&ports) || ports.len() == 1;
        if !(fits(&hosts) && fits(&addresses) && ports_fit) {
            return Err(Error::usage("the lists of hosts, addresses and ports differ in length")
                .with_hint("give one port for all hosts, or one for each"));
        }
        let server = |index: usize| {
            let [host, address, port] =
                [hosts.get(index), addresses.get(index), ports.get(index).or(ports.first())]
                    .map(|item| item.map(|item| item.trim()).filter(|item| !item.is_empty()));
            let port = port.map_or(Some(DEFAULT_PORT), |port| port.parse().ok().filter(|&n| n > 0));
            let port = port.ok_or_else(|| {
                Error::usage("the port is not a number from 1 to 65535").with_hint(ENCODING_HINT)
            })?;
            let host = host.or(address).unwrap_or_else(|| default_socket_folder()).to_owned();
            let address = address.map(str::parse).transpose().map_err(|_| {
                Error::usage("hostaddr is not an IP address").with_hint("put names in host")
            })?;
            Ok(Self { host, address, port, ssh: None })
        };
        (0..count).map(server).collect()
    }

    /// Has `destination`, which is `[USER@]HOST` or an `ssh://` URL, connect to it.
    pub(super) fn reach_through(&mut self, destination: &str) -> Result<()> {
        // ssh would take a leading hyphen for an option, and may hand the name to a ProxyCommand's shell.
        let is_plain = destination.chars().all(|c| c.is_alphanumeric() || "._-+@:/[]".contains(c));
        let is_name = |part: &str| !part.is_empty() && !part.starts_with('-');
        let has_names = destination.trim_start_matches("ssh://").split('@').all(is_name);
        if !is_plain || !has_names || destination.len() > MAX_SSH_BYTES {
            return Err(Error::usage("the ssh host is not a plain [USER@]HOST").with_hint(
                "no part may start with a hyphen; put a port, a key or a jump host in ~/.ssh/config",
            ));
        }
        if !destination.starts_with("ssh://") && destination.matches(':').count() == 1 {
            return Err(Error::usage("ssh takes a port only in a URL")
                .with_hint("write ssh://[USER@]HOST:PORT"));
        }
        if self.socket_path().is_some() {
            return Err(Error::usage("ssh reaches a host and a port, and the URL names no host")
                .with_hint("name the server as the ssh host sees it, such as localhost"));
        }
        self.ssh = Some(destination.to_owned());
        Ok(())
    }

    /// The socket's path, which starts with `@` in Linux's abstract namespace.
    pub fn socket_path(&self) -> Option<String> {
        (self.address.is_none() && self.host.starts_with(['/', '@']))
            .then(|| format!("{}/.s.PGSQL.{}", self.host, self.port))
    }

    pub(super) fn password_file_name(&self) -> String {
        if self.host == default_socket_folder() { "localhost" } else { &self.host }.to_owned()
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.socket_path() {
            Some(path) => f.write_str(&path),
            None if self.host.contains(':') => write!(f, "[{}]:{}", self.host, self.port),
            None => write!(f, "{}:{}", self.host, self.port),
        }?;
        self.ssh.iter().try_for_each(|destination| write!(f, " through ssh {destination}"))
    }
}

/// libpq has one of these compiled in: the first in Linux distributions, the second elsewhere.
fn default_socket_folder() -> &'static str {
    const PACKAGED: &str = "/var/run/postgresql";
    if Path::new(PACKAGED).is_dir() { PACKAGED } else { "/tmp" }
}

/// `target_session_attrs`.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Target {
    #[default]
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
    PreferStandby,
}

impl Target {
    pub const NAMES: &[(&str, Self)] = &[
        ("any", Self::Any),
        ("read-write", Self::ReadWrite),
        ("read-only", Self::ReadOnly),
        ("primary", Self::Primary),
        ("standby", Self::Standby),
        ("prefer-standby", Self::PreferStandby),
    ];
}

#[derive(Clone, Copy, Default)]
pub struct Tcp {
    pub keepalives: bool,
    pub idle: Option<Duration>,
    pub interval: Option<Duration>,
    pub retries: Option<u32>,
    pub user_timeout: Option<Duration>,
}

impl Tcp {
    pub fn read(parameters: &Parameters) -> Result<Self> {
        let positive =
            |keyword| -> Result<_> { Ok(parameters.number::<u32>(keyword)?.filter(|&n| n > 0)) };
        let time =
            |keyword, unit: Duration| -> Result<_> { Ok(positive(keyword)?.map(|n| unit * n)) };
        Ok(Self {
            keepalives: parameters.number::<i32>("keepalives")? != Some(0),
            idle: time("keepalives_idle", Duration::from_secs(1))?,
            interval: time("keepalives_interval", Duration::from_secs(1))?,
            retries: positive("keepalives_count")?,
            user_timeout: time("tcp_user_timeout", Duration::from_millis(1))?,
        })
    }
}
