//! PDF and Office documents → text that greps as it reads. The parsers run in a child process, so that
//! a file which crashes them, or never lets them finish, costs only itself.

#[cfg(feature = "extract")]
mod body;
#[cfg(feature = "extract")]
mod child;
#[cfg(feature = "extract")]
mod draft;
#[cfg(feature = "extract")]
mod hyphens;
#[cfg(feature = "extract")]
mod legacy;
#[cfg(feature = "extract")]
mod package;
#[cfg(feature = "extract")]
mod pdf;
#[cfg(feature = "extract")]
mod xml;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rustix::process::Signal;
use serde::{Deserialize, Serialize};

#[cfg(feature = "extract")]
pub use self::child::convert_within_limits;
use super::path::file_name;
use super::skipped::Reason;

/// Part of each document's stamp. Raise it when extraction improves, and the next scan reads every
/// document again, the refused ones too.
pub const EDITION: u64 = 2;

#[rustfmt::skip]
const FORMATS: &[&str] = &[
    "pdf", "doc", "docx", "docm", "odt", "rtf", "epub", "ppt", "pps", "pptx", "pptm", "ppsx", "odp",
    "xls", "xlsx", "xlsm", "xlsb", "ods",
];

/// The format that the name of a document gives. Office's `~$` lock files are none.
pub fn format_of(path: &str) -> Option<&'static str> {
    let (_, extension) = file_name(path).rsplit_once('.').filter(|it| !it.0.starts_with("~$"))?;
    FORMATS.iter().copied().find(|format| format.eq_ignore_ascii_case(extension))
}

#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Extracted {
    pub text: String,
    /// The first line of each page, if the format has pages.
    pub pages: Vec<i32>,
    pub textless_pages: Vec<i32>,
    pub gaps: Gaps,
}

/// What a reader of a document may see that its text lacks. It is stored as the document's `meta`.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Gaps {
    /// The parts that could not be read, in words.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unread: BTreeSet<String>,
    /// Whether it has pictures, any of which might show words.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pictures: bool,
}

impl Gaps {
    /// `path`, and in brackets what was not read of it, if anything.
    pub fn naming(&self, path: &str) -> Option<String> {
        let parts = Vec::from_iter(self.unread.iter().map(String::as_str));
        (!parts.is_empty()).then(|| format!("{path} ({})", parts.join("; ")))
    }
}

/// A command that answers with `convert_within_limits`, given a format as its last argument and
/// the document on its standard input.
#[derive(Clone, Debug)]
pub struct Extractor {
    pub program: PathBuf,
    pub arguments: &'static [&'static str],
}

impl Extractor {
    /// The outer error is no fault of the document's, so a later scan tries it again.
    pub fn extract(&self, format: &str, bytes: &[u8]) -> io::Result<Result<Extracted, Reason>> {
        let mut command = Command::new(&self.program);
        // Each thread's heap would count against the limit on memory.
        command.args(self.arguments).arg(format).env_clear().env("RAYON_NUM_THREADS", "1");
        let mut child = (command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null()))
        .spawn()
        .map_err(|cause| io::Error::other(format!("the extractor did not start: {cause}")))?;
        // It reads all before it writes. If it ends first, its status says why.
        let _ = child.stdin.take().map(|mut input| input.write_all(bytes));
        let output = child.wait_with_output()?;
        match (output.status.code(), output.status.signal().and_then(Signal::from_named_raw)) {
            (Some(0), _) => Ok(serde_json::from_slice(&output.stdout)?),
            // Rust aborts when it is out of memory or stack.
            (_, Some(Signal::XCPU | Signal::ABORT | Signal::SEGV)) => Ok(Err(Reason::TooComplex)),
            _ => Err(io::Error::other(format!("the extractor ended with {}", output.status))),
        }
    }
}
