//! Settings → a logged-in connection.

mod certificate;
mod connection;
mod curve;
mod failure;
mod handover;
mod login;
mod pem;
mod route;
mod socket;
mod ssh;
mod tls;
mod trust;
#[cfg(feature = "bench")]
mod tunnel;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Instant;

pub use self::connection::{Connection, Writing};
pub(super) use self::curve::provider;
use self::failure::Failure;
use self::login::Attempt;
pub use self::route::Route;
pub use self::socket::Address;
pub use self::trust::Encryption;
#[cfg(feature = "bench")]
pub use self::tunnel::Tunnel;
use super::settings::{Server, Settings, Target};
use crate::error::{Error, ErrorCode, Result};

/// Tries each address of each server in turn. The error has a SQLSTATE if a server raised it.
pub async fn connect(settings: &Settings) -> Result<Connection> {
    let settings = Arc::new(settings.clone());
    let passes = match settings.target {
        Target::PreferStandby => &[Target::Standby, Target::Any][..],
        _ => &[settings.target],
    };
    let servers = in_order(&settings, settings.servers.iter().collect());
    let mut errors = Vec::new();
    'passes: for &target in passes {
        errors.clear();
        for &server in &servers {
            let failure = match try_server(&settings, server, target).await {
                Ok(connection) => return Ok(connection),
                Err(failure) => failure,
            };
            let go_on = failure.allows_next_server();
            errors.push(failure.into_error(server, settings.security.mode));
            if !go_on {
                break 'passes;
            }
        }
    }
    let last = errors.pop().unwrap_or_else(|| Error::new(ErrorCode::Connect, "no host to try"));
    Err(errors
        .iter()
        .fold(last, |last, earlier| last.with_detail(format!("before that: {earlier}"))))
}

/// Another connection to the very address that `route` reached, outside any pool.
pub async fn connect_again(route: &Route) -> Option<Connection> {
    let Route { settings, server, address, .. } = route;
    let password = settings.password_for(server).await.ok()?;
    let attempt =
        Attempt { settings, server, address, password: password.as_deref(), target: Target::Any };
    in_time(settings, attempt.run()).await.ok()
}

async fn try_server(
    settings: &Arc<Settings>,
    server: &Server,
    target: Target,
) -> Result<Connection, Failure> {
    let addresses = in_order(settings, in_time(settings, socket::resolve(server)).await?);
    let asked = Instant::now();
    let password = settings.password_for(server).await?;
    let password_time = asked.elapsed();
    let mut kept = None;
    for address in &addresses {
        let attempt = Attempt { settings, server, address, password: password.as_deref(), target };
        match in_time(settings, attempt.run()).await {
            Ok(mut connection) => {
                connection.canceller.route.login_time += password_time;
                return Ok(connection);
            }
            Err(failure) if !failure.allows_next_server() => return Err(failure),
            // That `localhost` is deaf on IPv6 says less than what went wrong on IPv4.
            Err(Failure::Unreachable(_)) if kept.is_some() => {}
            Err(failure) => kept = Some(failure),
        }
    }
    Err(kept.unwrap_or_else(|| Failure::Lookup(std::io::Error::other("the name has no address"))))
}

async fn in_time<T>(
    settings: &Settings,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let Some(limit) = settings.timeout else { return work.await };
    tokio::time::timeout(limit, work).await.unwrap_or(Err(Failure::TimedOut(limit)))
}

/// As given, or shuffled under `load_balance_hosts=random`.
fn in_order<T>(settings: &Settings, mut items: Vec<T>) -> Vec<T> {
    if settings.shuffle {
        items.sort_by_cached_key(|_| RandomState::new().hash_one(()));
    }
    items
}
