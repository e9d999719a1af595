//! The socket between a waiting run and `ctxd-bench trial`: one JSON request and reply a connection.
//!
//! An agent needs nothing but this socket, so it need not learn where the suite, the plans or the
//! results are.

use std::fs;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::geteuid;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};

use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::harness::failure;
use crate::home::create_private_folder;

/// The longest command or answer.
pub const MAX_TEXT_BYTES: usize = 64 << 10;
/// Room for that text with every byte escaped.
const MAX_CALL_BYTES: u64 = 7 * MAX_TEXT_BYTES as u64;
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Deserialize, Serialize)]
#[serde(tag = "call", rename_all = "snake_case")]
pub enum Call {
    Next { arm: Option<String>, run: Option<u32> },
    Exec { trial: String, command: String },
    Answer { trial: String, text: String },
}

/// None of these tells whether an answer was right: one agent may take the same question again.
#[derive(Deserialize, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Response {
    Started {
        trial: String,
        arm: String,
        prompt: String,
        question: String,
        /// The part of the prompt that is not the arm's manual.
        task: String,
    },
    Done,
    Ran {
        stdout: String,
        stderr: String,
        exit_code: u8,
    },
    /// `left` counts the trials of the same arm that nobody has taken.
    Recorded {
        left: u64,
    },
    Refused {
        reason: String,
    },
}

pub(in crate::harness) struct Desk {
    pub agent: Option<String>,
    listener: UnixListener,
    path: PathBuf,
}

impl Desk {
    pub fn open(socket: Option<&Path>, agent: Option<String>) -> Result<Self> {
        let path = locate(socket)?;
        if std::os::unix::net::UnixStream::connect(&path).is_ok() {
            let message = format!("another run is waiting at {}", path.display());
            return Err(Error::new(ErrorCode::Busy, message).with_hint("choose another --socket"));
        }
        if fs::symlink_metadata(&path).is_ok_and(|found| found.file_type().is_socket()) {
            fs::remove_file(&path).cannot("remove", &path)?;
        }
        let _ = fs::remove_file(finished(&path));
        let listener = UnixListener::bind(&path).cannot("listen on", &path)?;
        let desk = Self { agent, listener, path };
        fs::set_permissions(&desk.path, fs::Permissions::from_mode(0o600))
            .cannot("protect", &desk.path)?;
        Ok(desk)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Leaves word for agents that ask for a trial after the run has gone.
    pub fn close(&self) -> Result<()> {
        fs::write(finished(&self.path), "").cannot("write beside", &self.path)
    }

    pub async fn accept(&self) -> Result<Caller> {
        let (stream, _) = self.listener.accept().await.cannot("listen on", &self.path)?;
        Ok(Caller(stream))
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub(in crate::harness) struct Caller(UnixStream);

impl Caller {
    /// `None` for anything but a call from this user.
    pub async fn listen(mut self) -> Option<(Call, Self)> {
        self.0.peer_cred().ok().filter(|peer| peer.uid() == geteuid().as_raw())?;
        let mut bytes = Vec::new();
        let mut source = (&mut self.0).take(MAX_CALL_BYTES);
        tokio::time::timeout(PATIENCE, source.read_to_end(&mut bytes)).await.ok()?.ok()?;
        Some((serde_json::from_slice(&bytes).ok()?, self))
    }

    /// A caller that has gone away changes nothing about its trial.
    pub async fn tell(mut self, response: Response) {
        let bytes = serde_json::to_vec(&response).unwrap_or_default();
        let _ = tokio::time::timeout(PATIENCE, self.0.write_all(&bytes)).await;
    }
}

/// Makes one call on the waiting run. A refusal is an error.
pub async fn call(socket: Option<&Path>, call: &Call) -> Result<Response> {
    let path = locate(socket)?;
    match exchange(&path, call).await {
        Err(_) if matches!(call, Call::Next { .. }) && finished(&path).exists() => {
            Ok(Response::Done)
        }
        response => response,
    }
}

fn finished(socket: &Path) -> PathBuf {
    socket.with_added_extension("finished")
}

async fn exchange(path: &Path, call: &Call) -> Result<Response> {
    let mut stream = UnixStream::connect(path).await.map_err(|cause| {
        Error::new(ErrorCode::Connect, format!("no run is waiting at {}: {cause}", path.display()))
            .with_hint("it has finished, or `ctxd-bench run --driver external` has not started")
    })?;
    let mut reply = Vec::new();
    let exchange = async {
        stream.write_all(&serde_json::to_vec(call)?).await?;
        stream.shutdown().await?;
        stream.read_to_end(&mut reply).await
    };
    let _ = exchange.await;
    let reason = match serde_json::from_slice(&reply) {
        Ok(Response::Refused { reason }) => reason,
        Ok(response) => return Ok(response),
        Err(_) => "the trial or the run ended before it replied".into(),
    };
    Err(failure(reason).with_hint("take another trial with `ctxd-bench trial next`"))
}

fn locate(socket: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = socket {
        return Ok(path.to_owned());
    }
    let folder = std::env::temp_dir().join(format!("ctxd-bench-{}", geteuid()));
    create_private_folder(&folder, geteuid())?;
    Ok(folder.join("trial.sock"))
}
