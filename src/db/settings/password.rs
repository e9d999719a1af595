//! Where a password comes from: the settings, a command, or the password file.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::servers::Server;
use super::user_file;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::text::shell_word;

const COMMAND_WAIT: Duration = Duration::from_secs(60);
const MAX_COMMAND_BYTES: u64 = 64 * 1024;

#[derive(Clone)]
pub enum Password {
    None,
    Given(String),
    /// Run for each new connection, because what it prints is often a token that expires.
    Command(String),
    File(PathBuf),
}

impl Password {
    pub async fn get(&self, server: &Server, database: &str, user: &str) -> Result<Option<String>> {
        match self {
            Self::None => Ok(None),
            Self::Given(password) => Ok(Some(password.clone())),
            Self::Command(command) => run(command).await.map(Some),
            Self::File(path) if user_file::grants(path, 0o077) => Ok(None),
            Self::File(path) => {
                // The server may want no password, so a file that cannot be read is no error yet.
                let text = user_file::read_text(path).ok().flatten().unwrap_or_default();
                let port = server.port.to_string();
                let login = [&*server.password_file_name(), &port, database, user];
                Ok(look_up(&text, login))
            }
        }
    }

    /// What to do when the server wants another password than it got.
    pub fn hint(&self, sent: bool) -> Hint {
        let text = match self {
            Self::Command(_) => "check what the backend's password command prints".to_owned(),
            Self::File(path) if user_file::grants(path, 0o077) => format!(
                "the password file was ignored because others can read it: chmod 600 {}",
                shell_word(&path.to_string_lossy())
            ),
            Self::File(path) if sent => format!("check the password in {}", path.display()),
            Self::Given(_) => {
                "check the user and password; in a URL, percent-encode special characters"
                    .to_owned()
            }
            Self::File(_) | Self::None => {
                return Hint::StorePassword;
            }
        };
        text.into()
    }
}

/// The password on the first line that matches the host, port, database and user.
pub(super) fn look_up(text: &str, login: [&str; 4]) -> Option<String> {
    let mut lines = text.lines().filter(|line| !line.starts_with('#'));
    let password = lines.find_map(|mut rest| {
        for wanted in login {
            rest = match rest.strip_prefix("*:") {
                Some(rest) => rest,
                None => match field(rest) {
                    (found, Some(rest)) if found == wanted => rest,
                    // libpq also takes the colons of an IPv6 address without backslashes.
                    _ => rest.strip_prefix(wanted)?.strip_prefix(':')?,
                },
            };
        }
        Some(field(rest).0)
    });
    password.filter(|password| !password.is_empty())
}

/// The text up to the first unescaped colon, and what follows that colon.
fn field(line: &str) -> (String, Option<&str>) {
    let mut text = String::new();
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match c {
            ':' => return (text, Some(chars.as_str())),
            '\\' => text.push(chars.next().unwrap_or('\\')),
            c => text.push(c),
        }
    }
    (text, None)
}

/// Neither the command nor anything it writes goes into an error: each may hold the password.
async fn run(command: &str) -> Result<String> {
    let failed = |reason: String| {
        Error::new(ErrorCode::Connect, format!("the password command {reason}"))
            .with_hint("run it yourself to see why; it must print the password without a prompt")
    };
    let finished = async {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command]).kill_on_drop(true);
        let mut child =
            shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut output = String::new();
        if let Some(stdout) = child.stdout.take() {
            stdout.take(MAX_COMMAND_BYTES).read_to_string(&mut output).await?;
        }
        std::io::Result::Ok((child.wait().await?, output))
    };
    let (status, output) = tokio::time::timeout(COMMAND_WAIT, finished)
        .await
        .map_err(|_| failed(format!("did not finish in {} s", COMMAND_WAIT.as_secs())))?
        .map_err(|cause| failed(format!("failed: {cause}")))?;
    match output.lines().next() {
        _ if output.len() as u64 == MAX_COMMAND_BYTES => Err(failed("printed 64 KiB".to_owned())),
        _ if !status.success() => Err(failed(format!("failed ({status})"))),
        None | Some("") => Err(failed("printed nothing".to_owned())),
        Some(password) => Ok(password.to_owned()),
    }
}
