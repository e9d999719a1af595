//! What every kind of tool gives a trial.

use async_trait::async_trait;

use crate::error::Result;

/// One trial's tools. They keep their state, such as the directory, from call to call.
#[async_trait(?Send)]
pub trait Shell {
    /// Keeps at least the first `keep` bytes of each stream.
    async fn run(&mut self, command: &str, keep: usize) -> Result<Reply>;

    /// A file that the agent names, as the agent would see it.
    async fn fetch(&mut self, path: &str, keep: usize) -> Result<Reply> {
        self.run(&format!("cat -- '{}'", path.replace('\'', r"'\''")), keep).await
    }
}

pub struct Reply {
    pub stdout: Stream,
    pub stderr: Stream,
    pub exit_code: u8,
}

impl Reply {
    pub fn complaint(reason: &str, exit_code: u8) -> Self {
        Self { stdout: String::new().into(), stderr: format!("{reason}\n").into(), exit_code }
    }
}

impl From<Result<String, String>> for Reply {
    fn from(result: Result<String, String>) -> Self {
        match result {
            Ok(text) => Self { stdout: text.into(), stderr: String::new().into(), exit_code: 0 },
            Err(reason) => Self::complaint(&reason, 1),
        }
    }
}

pub struct Stream {
    pub start: String,
    pub total_bytes: usize,
}

impl From<String> for Stream {
    fn from(text: String) -> Self {
        Self { total_bytes: text.len(), start: text }
    }
}
