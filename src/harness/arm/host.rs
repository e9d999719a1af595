//! A real bash that lives as long as its trial, as an agent's terminal does.

use std::io;
use std::path::Path;

use async_trait::async_trait;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use super::Site;
use crate::error::{IoContext, Result};
use crate::harness::failure;
use crate::harness::shell::{Reply, Shell, Stream};

/// After the marker, the exit code has this many digits.
const CODE_DIGITS: usize = 3;

pub struct HostShell {
    launch: Command,
    /// `None` after a command has ended the shell.
    bash: Option<Bash>,
    /// Ends each command's output. Random, so that no document holds it.
    marker: String,
}

struct Bash {
    child: Child,
    group: Option<Pid>,
}

impl HostShell {
    pub async fn open(site: &Site<'_>, variables: Vec<(&str, String)>) -> Result<Self> {
        let mut launch = site.launch("bash", variables)?;
        launch.args(["--noprofile", "--norc"]);
        let marker = format!("{:032x}", rand::random::<u128>());
        let mut shell = Self { launch, bash: None, marker };
        // Waits until bash is ready, so that its start is not charged to the first call.
        match shell.run(":", 2000).await? {
            Reply { exit_code: 0, .. } => Ok(shell),
            reply => Err(failure(format!("cannot start bash: {}", reply.stderr.start.trim()))),
        }
    }

    async fn exchange(&mut self, command: &str, keep: usize) -> io::Result<Reply> {
        let mut script = String::new();
        let mut bash = match self.bash.take() {
            Some(bash) => bash,
            None => {
                // Copies of the pipes, which a command's `exec >file` cannot take away.
                script += "exec 8>&1 9>&2; ";
                let child = self.launch.spawn()?;
                let id = child.id().expect("the child has not been waited for");
                Bash { child, group: Pid::from_raw(id as i32) }
            }
        };
        let (quoted, marker) = (command.replace('\'', r"'\''"), &self.marker);
        // The marker starts with an escape so that `set -x`, which echoes this line, cannot fake it.
        script += &format!(
            "eval '{quoted}' </dev/null >&8 2>&9 8>&- 9>&-; \
             {{ builtin printf '\\001{marker}%03d' $? >&8; builtin printf '\\001{marker}000' >&9; }} 2>/dev/null\n"
        );
        let marker = format!("\u{1}{marker}");
        let Child { stdin: Some(stdin), stdout: Some(stdout), stderr: Some(stderr), .. } =
            &mut bash.child
        else {
            unreachable!("all three are piped");
        };
        let (_, stdout, stderr) = tokio::join!(
            // If bash is gone, its output says why.
            stdin.write_all(script.as_bytes()),
            read_until(stdout, marker.as_bytes(), keep),
            read_until(stderr, marker.as_bytes(), keep),
        );
        let ((stdout, code), (stderr, _)) = (stdout?, stderr?);
        let exit_code = match code {
            Some(code) => {
                self.bash = Some(bash);
                code
            }
            None => bash.child.wait().await?.code().map_or(u8::MAX, |code| code as u8),
        };
        Ok(Reply { stdout, stderr, exit_code })
    }
}

#[async_trait(?Send)]
impl Shell for HostShell {
    async fn run(&mut self, command: &str, keep: usize) -> Result<Reply> {
        self.exchange(command, keep).await.cannot("run", Path::new("bash"))
    }
}

impl Drop for Bash {
    fn drop(&mut self) {
        // The whole group, so that no background job runs on into the next trial's time.
        let _ = self.group.map(|group| kill_process_group(group, Signal::KILL));
    }
}

/// Reads up to the marker and the exit code after it, or to the end, where there is no code.
async fn read_until(
    pipe: &mut (impl AsyncRead + Unpin),
    marker: &[u8],
    keep: usize,
) -> io::Result<(Stream, Option<u8>)> {
    let (mut kept, mut total_bytes) = (Vec::new(), 0);
    let mut unseen = Vec::with_capacity(64 << 10);
    loop {
        let ended = pipe.read_buf(&mut unseen).await? == 0;
        let found = memchr::memmem::find(&unseen, marker).and_then(|at| {
            let digits = unseen[at + marker.len()..].get(..CODE_DIGITS)?;
            Some((at, str::from_utf8(digits).ok()?.parse().ok()?))
        });
        let output = match found {
            Some((at, _)) => at,
            None if ended => unseen.len(),
            // The rest may be the start of the marker.
            None => unseen.len().saturating_sub(marker.len() + CODE_DIGITS),
        };
        total_bytes += output;
        kept.extend(unseen.drain(..output).take(keep.saturating_sub(kept.len())));
        if ended || found.is_some() {
            let start = String::from_utf8_lossy(&kept).into_owned();
            return Ok((Stream { start, total_bytes }, found.map(|(_, code)| code)));
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn the_marker_is_found_wherever_a_read_splits_it() {
        let property = |(output, code, split, keep): (String, u8, usize, usize)| {
            let bytes = format!("{output}<end>{code:03}").into_bytes();
            let (first, second) = bytes.split_at(split.min(bytes.len()));
            let mut pipe = AsyncReadExt::chain(first, second);
            let read = read_until(&mut pipe, b"<end>", keep).now_or_never();
            let (stream, found) = read.unwrap().unwrap();
            assert_eq!((stream.total_bytes, found), (output.len(), Some(code)));
            assert_eq!(stream.start, output[..keep.min(output.len())]);
            Ok(())
        };
        let inputs = ("[<en0-9\n]{0,30}", 0..=255u8, 0..40usize, 0..40usize);
        TestRunner::deterministic().run(&inputs, property).unwrap();
    }
}
