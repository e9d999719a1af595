//! SIGINT and SIGTERM, for commands that have something to stop before they exit.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use rustix::process::Signal;
use tokio::signal::unix::{SignalKind, signal};

use crate::control::Call;

/// How long a cancelled command gets to clean up.
const GRACE: Duration = Duration::from_secs(10);

static RECEIVED: OnceLock<Signal> = OnceLock::new();

/// Takes the signals over at once, and resolves when one arrives.
pub fn interrupted() -> impl Future<Output = ()> + Send {
    let listeners = [Signal::INT, Signal::TERM].map(|kind| {
        let listener = signal(SignalKind::from_raw(kind.as_raw()));
        Box::pin(async move {
            match listener {
                Ok(mut listener) => listener.recv().await,
                Err(_) => std::future::pending().await,
            };
            RECEIVED.get_or_init(|| kind);
        })
    });
    async move { drop(futures_util::future::select_all(listeners).await) }
}

/// Has a signal cancel `call`. It listens on a thread of its own, since the command's thread may be
/// writing to a pipe that nobody reads.
pub fn cancel_on_signal(call: Call) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let first = {
        let _entered = runtime.enter();
        interrupted()
    };
    std::thread::Builder::new().spawn(move || {
        runtime.block_on(async {
            first.await;
            call.cancel();
            let _ = tokio::time::timeout(GRACE, interrupted()).await;
        });
        std::process::exit(exit_status().into())
    })?;
    Ok(())
}

/// As a shell reports a command that a signal ended.
pub fn exit_status() -> u8 {
    128 + RECEIVED.get().unwrap_or(&Signal::INT).as_raw() as u8
}
