//! A socket on another machine, reached through the system's own `ssh -W`.
//!
//! Each connection has one ssh process, so keys, agents and jump hosts work as they do in a shell.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream as BlockingStream;
use std::os::unix::process::CommandExt;
use std::pin::Pin;
use std::process::{Child, Command};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::UnixStream;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::text::one_line;

const OPTIONS: &[&str] = &[
    "-oBatchMode=yes",
    // A master that is there already is used, and a new one would outlive us.
    "-oControlMaster=no",
    // The level at which ssh says why the far end could not connect.
    "-oLogLevel=INFO",
    "-oServerAliveInterval=15",
];
/// The ssh of a jump host inherits no option, only the environment. These fail its prompts too.
const NO_PROMPTS: [(&str, &str); 2] = [("SSH_ASKPASS_REQUIRE", "force"), ("SSH_ASKPASS", "false")];
/// A banner may come first, and the cause is at the end.
const COMPLAINT_LINES: usize = 3;

/// By default sshd starts to drop logins once ten are under way, and `--jobs` makes up to 32.
static LOGINS: Semaphore = Semaphore::const_new(8);

/// Ends its ssh on drop. If we are killed first, ssh sees the end of its input.
pub struct SshStream {
    stream: UnixStream,
    stderr: BlockingStream,
    said: Vec<u8>,
    ssh: Child,
    /// Held until the far end first answers.
    login: Option<SemaphorePermit<'static>>,
}

impl SshStream {
    /// `destination` looks `host` up and connects to it. A failure shows at the first read.
    pub async fn open(
        destination: &str,
        host: &str,
        port: u16,
        timeout: Option<Duration>,
    ) -> io::Result<Self> {
        let login = LOGINS.acquire().await.ok();
        let (stream, stdio) = BlockingStream::pair()?;
        let (stderr, their_stderr) = BlockingStream::pair()?;
        stream.set_nonblocking(true)?;
        stderr.set_nonblocking(true)?;
        let stream = UnixStream::from_std(stream)?;

        let mut command = Command::new("ssh");
        command.args(OPTIONS).envs(NO_PROMPTS);
        command.args(timeout.map(|limit| format!("-oConnectTimeout={}", limit.as_secs())));
        command.args(["-W", &format!("[{host}]:{port}"), "--", destination]);
        command.stdin(OwnedFd::from(stdio.try_clone()?)).stdout(OwnedFd::from(stdio));
        // In a group of its own, it survives Ctrl-C for long enough to carry the cancellation.
        let ssh = command.stderr(OwnedFd::from(their_stderr)).process_group(0).spawn();
        let ssh = ssh.map_err(|cause| io::Error::other(format!("cannot run ssh: {cause}")))?;
        Ok(Self { stream, stderr, said: Vec::new(), ssh, login })
    }

    /// The error for a stream that has ended, in ssh's own words if it had any.
    fn ended(&mut self) -> io::Error {
        // What has been written so far is kept when the read would block.
        let _ = self.stderr.read_to_end(&mut self.said);
        let said = String::from_utf8_lossy(&self.said);
        let lines = Vec::from_iter(said.lines().map(str::trim).filter(|line| !line.is_empty()));
        let last = &lines[lines.len().saturating_sub(COMPLAINT_LINES)..];
        io::Error::other(match last {
            [] => "the ssh tunnel closed".to_owned(),
            _ => format!("the ssh tunnel closed; ssh said: {}", one_line(&last.join(" / "))),
        })
    }
}

impl Drop for SshStream {
    fn drop(&mut self) {
        // The group also holds the ssh of each jump host.
        let _ = kill_process_group(Pid::from_child(&self.ssh), Signal::KILL);
        let _ = self.ssh.wait();
    }
}

impl AsyncRead for SshStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buf.remaining();
        let read = ready!(Pin::new(&mut self.stream).poll_read(cx, buf));
        self.login = None;
        let is_at_end = room > 0 && buf.remaining() == room;
        Poll::Ready(if read.is_err() || is_at_end { Err(self.ended()) } else { Ok(()) })
    }
}

impl AsyncWrite for SshStream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, buf).map_err(|_| self.ended())
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
