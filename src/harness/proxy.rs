//! Stands between one trial and the database: counts the traffic, and adds distance.
//!
//! It listens on a Unix socket in the trial's private folder, so other users cannot borrow its
//! login and the sandbox needs no network. It runs on plain threads: their sleeps are exact, where
//! the runtime's round up to a millisecond, and an in-process arm cannot hold them up.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use socket2::Socket;

use crate::db::connect::Address;
use crate::error::{IoContext, Result};

/// Only names the socket.
pub const PORT: u16 = 5432;
const CANCEL_REQUEST: u32 = 80_877_102;
const ENCRYPTION_REQUESTS: [u32; 2] = [80_877_103, 80_877_104];
/// The server's own limit.
const MAX_STARTUP_BYTES: usize = 10_000;
const CHUNK_BYTES: usize = 64 << 10;
/// How many of a client's writes may be under way at once.
const WINDOW: usize = 1024;

/// The server, and the one login that may pass.
#[derive(Clone)]
pub struct Upstream {
    pub address: Address,
    pub user: String,
    pub database: String,
    pub password: Option<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub round_trips: u64,
    /// In both directions.
    pub bytes: u64,
}

impl std::ops::Sub for Traffic {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            round_trips: self.round_trips - earlier.round_trips,
            bytes: self.bytes - earlier.bytes,
        }
    }
}

pub struct Proxy {
    socket: PathBuf,
    relay: Arc<Relay>,
}

struct Relay {
    upstream: Upstream,
    rtt: Duration,
    round_trips: AtomicU64,
    bytes: AtomicU64,
    closed: AtomicBool,
}

impl Proxy {
    /// Clients reach it with `host=folder`.
    pub fn start(folder: &Path, upstream: &Upstream, rtt: Duration) -> Result<Self> {
        let socket = folder.join(format!(".s.PGSQL.{PORT}"));
        let listener = UnixListener::bind(&socket)
            .cannot("listen on", &socket)
            .map_err(|error| error.with_hint("set TMPDIR to a short path"))?;
        let relay = Arc::new(Relay {
            upstream: upstream.clone(),
            rtt,
            round_trips: 0.into(),
            bytes: 0.into(),
            closed: false.into(),
        });
        let shared = Arc::clone(&relay);
        thread::spawn(move || {
            for client in listener.incoming().map_while(io::Result::ok) {
                if shared.closed.load(SeqCst) {
                    break;
                }
                let relay = Arc::clone(&shared);
                // A failure closes the connection, which the client reports in its own words.
                thread::spawn(move || relay.serve(&client.into()));
            }
        });
        Ok(Self { socket, relay })
    }

    pub fn traffic(&self) -> Traffic {
        Traffic {
            round_trips: self.relay.round_trips.load(SeqCst),
            bytes: self.relay.bytes.load(SeqCst),
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.relay.closed.store(true, SeqCst);
        // Wakes the thread that is waiting to accept.
        let _ = UnixStream::connect(&self.socket);
    }
}

impl Relay {
    fn serve(&self, mut client: &Socket) -> io::Result<()> {
        let startup = read_startup(client)?;
        if !self.upstream.admits(&startup) {
            return client.write_all(&refusal());
        }
        // Over a network, opening the connection is a round trip of its own.
        self.round_trips.fetch_add(1, SeqCst);
        thread::sleep(self.rtt);
        let server = &connect(&self.upstream.address)?;
        let waiting = &AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(move || {
                let _ = self.relay_replies(server, client, waiting);
                let _ = client.shutdown(Shutdown::Both);
            });
            let sent = self.relay_requests(startup.chain(client), server, waiting);
            let _ = server.shutdown(Shutdown::Both);
            sent
        })
    }

    /// Requests bear the whole delay. Each is due a fixed time after it was written, so that
    /// pipelined ones overlap as they would on a network.
    fn relay_requests(
        &self,
        client: impl Read,
        mut server: &Socket,
        waiting: &AtomicBool,
    ) -> io::Result<()> {
        if self.rtt.is_zero() {
            return self.each_chunk(client, |chunk| {
                waiting.store(true, SeqCst);
                server.write_all(chunk)
            });
        }
        let (queue, under_way) = mpsc::sync_channel::<(Instant, Vec<u8>)>(WINDOW);
        thread::scope(|scope| {
            scope.spawn(move || {
                under_way.into_iter().try_for_each(|(due, chunk)| {
                    thread::sleep(due.saturating_duration_since(Instant::now()));
                    server.write_all(&chunk)
                })
            });
            self.each_chunk(client, move |chunk| {
                waiting.store(true, SeqCst);
                queue.send((Instant::now() + self.rtt, chunk.to_vec())).map_err(io::Error::other)
            })
        })
    }

    /// A round trip is the first reply after the client has written.
    fn relay_replies(
        &self,
        server: &Socket,
        mut client: &Socket,
        waiting: &AtomicBool,
    ) -> io::Result<()> {
        self.each_chunk(server, |chunk| {
            self.round_trips.fetch_add(waiting.swap(false, SeqCst).into(), SeqCst);
            client.write_all(chunk)
        })
    }

    fn each_chunk(
        &self,
        mut source: impl Read,
        mut pass_on: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            match source.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(length) => {
                    self.bytes.fetch_add(length as u64, SeqCst);
                    pass_on(&buffer[..length])?;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
}

fn connect(address: &Address) -> io::Result<Socket> {
    match address {
        Address::Unix(path) => Ok(UnixStream::connect(path)?.into()),
        Address::Ssh { .. } => Err(io::ErrorKind::Unsupported.into()),
        Address::Tcp(address) => {
            let stream = TcpStream::connect(address)?;
            stream.set_nodelay(true)?;
            Ok(stream.into())
        }
    }
}

impl Upstream {
    /// A connection string for this login, by way of the proxy in `folder`.
    pub fn through(&self, folder: &Path, with_password: bool) -> String {
        let host = folder.to_string_lossy();
        let password = self.password.as_deref().filter(|_| with_password);
        let pairs = [("host", &*host), ("user", &self.user), ("dbname", &self.database)];
        let mut text = format!("port={PORT} sslmode=disable");
        for (key, value) in pairs.into_iter().chain(password.map(|value| ("password", value))) {
            text += &format!(" {key}='{}'", value.replace('\\', r"\\").replace('\'', r"\'"));
        }
        text
    }

    /// The local server trusts any name, so without this a trial could log in as its owner.
    fn admits(&self, startup: &[u8]) -> bool {
        if request_code(startup) == CANCEL_REQUEST {
            return true;
        }
        let fields: Vec<&[u8]> = startup[8..].split(|&byte| byte == 0).collect();
        let names_only = |key: &str, value: &str| {
            let pairs = fields.chunks_exact(2).take_while(|pair| !pair[0].is_empty());
            let mut named = pairs.filter(|pair| pair[0] == key.as_bytes()).peekable();
            named.peek().is_some() && named.all(|pair| pair[1] == value.as_bytes())
        };
        names_only("user", &self.user) && names_only("database", &self.database)
    }
}

/// The first packet that is not a request for encryption, which is declined.
fn read_startup(mut client: &Socket) -> io::Result<Vec<u8>> {
    loop {
        let mut header = [0; 4];
        client.read_exact(&mut header)?;
        let length = u32::from_be_bytes(header) as usize;
        if !(8..=MAX_STARTUP_BYTES).contains(&length) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut packet = header.to_vec();
        packet.resize(length, 0);
        client.read_exact(&mut packet[4..])?;
        if !ENCRYPTION_REQUESTS.contains(&request_code(&packet)) {
            return Ok(packet);
        }
        client.write_all(b"N")?;
    }
}

fn request_code(packet: &[u8]) -> u32 {
    u32::from_be_bytes([packet[4], packet[5], packet[6], packet[7]])
}

fn refusal() -> Vec<u8> {
    let fields =
        b"SFATAL\0C28000\0Ma trial may use only the user and database that it was given\0\0";
    [b"E".as_slice(), &(fields.len() as u32 + 4).to_be_bytes(), fields].concat()
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn only_the_given_login_is_admitted() {
        let upstream = Upstream {
            address: Address::Unix(String::new()),
            user: "a".into(),
            database: "b".into(),
            password: None,
        };
        let property = |(user, database, again): (String, String, String)| {
            let fields = format!("user\0{user}\0database\0{database}\0user\0{again}\0\0");
            let packet = [&[0, 0, 0, 0, 0, 3, 0, 0], fields.as_bytes()].concat();
            assert_eq!(upstream.admits(&packet), user == "a" && database == "b" && again == "a");
            Ok(())
        };
        TestRunner::deterministic().run(&("[ab]?", "[ab]?", "[ab]?"), property).unwrap();
    }
}
