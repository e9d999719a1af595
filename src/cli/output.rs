//! Standard output carries the result and nothing else. Everything else goes to standard error.

use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use rustix::termios::tcgetwinsize;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::render::Screen;
use crate::text::printable;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
    /// Whether a table on a terminal has one field a line.
    pub expanded: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, expanded: false }
    }

    /// `None` unless standard output is a terminal.
    pub fn screen(self) -> Option<Screen> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let measured = tcgetwinsize(io::stdout()).ok()?.ws_col.into();
        let stated = variable("COLUMNS").and_then(|text| text.parse().ok());
        let width = stated.into_iter().chain([measured]).find(|&width| width > 0).unwrap_or(80);
        let colour = variable("NO_COLOR").is_none() && variable("TERM").as_deref() != Some("dumb");
        Some(Screen { width, colour, expanded: self.expanded })
    }

    /// Prints `value` under `--json`, and otherwise `text` and a newline unless `text` is empty.
    pub fn result(self, value: &impl Serialize, text: impl Display) -> Result<()> {
        if self.json {
            return self.object(value);
        }
        let text = text.to_string();
        if text.is_empty() { Ok(()) } else { self.text(&(text + "\n")) }
    }

    pub fn object(self, value: &impl Serialize) -> Result<()> {
        let mut json = serde_json::to_vec(value).map_err(|cause| write_failed(cause.into()))?;
        json.push(b'\n');
        self.bytes(&json)
    }

    /// Exact in a pipe; on a terminal, control characters are spelled out.
    pub fn text(self, text: &str) -> Result<()> {
        if io::stdout().is_terminal() {
            self.bytes(printable(text).as_bytes())
        } else {
            self.bytes(text.as_bytes())
        }
    }

    pub fn bytes(self, bytes: &[u8]) -> Result<()> {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(write_failed)
    }

    /// A receipt, a hint or a warning. Losing one is no reason to fail.
    pub fn note(self, text: impl Display) {
        let text = text.to_string();
        // Some agents' shells trim standard output and append this: `47` and `1 row` would read as `471 row`.
        let could_merge =
            text.starts_with(|c: char| c.is_ascii_digit()) && !io::stderr().is_terminal();
        let line = format!("{}{}\n", if could_merge { "# " } else { "" }, printable(&text));
        let _ = io::stderr().write_all(line.as_bytes());
    }
}

pub fn write_failed(cause: io::Error) -> Error {
    Error::io("write to standard output", cause)
}
