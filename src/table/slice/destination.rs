//! Checking a destination before the query runs.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::format::Format;
use super::manifest::Mode;
use super::options::{Destination, Options};
use super::place::Place;
use super::stdout;
use crate::control::Call;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;

/// Each sheet keeps two files open, and a process often gets no more than 1,024.
const MAX_SHEETS: usize = 250;

/// A destination that is ours to write.
#[derive(Clone, Debug)]
pub enum Target {
    File {
        format: Format,
        outlet: Outlet,
    },
    Tree(Place),
    /// One of the sheets of the workbook that goes here.
    Sheet(Outlet),
    Excerpt,
}

#[derive(Clone, Debug)]
pub enum Outlet {
    /// Inline if it fits, else a new file in the slice folder.
    BySize,
    /// As `BySize`, but a pipeline or a redirect gets the rows in place of that file's path.
    ByReader,
    /// Inline, or refused.
    Inline,
    Stdout,
    /// A device or a FIFO: written as the rows arrive, and never renamed over.
    Device(PathBuf),
    Slice(Place),
}

impl Target {
    pub fn prepare(options: &Options, call: &Call) -> Result<Self> {
        let format = match (options.format, &options.destination) {
            (Some(format), _) => format,
            (None, Destination::File(path)) => Format::of(path)?,
            (None, _) => Format::Tsv,
        };
        let not_text = || {
            Error::usage(format!("{} cannot be shown as text", format.describe(false)))
                .with_hint(Hint::WriteToFile)
        };
        let outlet = match &options.destination {
            Destination::Tree(path) => {
                return Place::claim(path, Mode::Tree, false, call).map(Self::Tree);
            }
            Destination::NewTree => return options.folder.claim(None, call).map(Self::Tree),
            Destination::Excerpt => return Ok(Self::Excerpt),
            Destination::NewFile => Outlet::Slice(options.folder.claim(Some(format), call)?),
            Destination::BySize if options.feeds_pipes => Outlet::ByReader,
            Destination::BySize => Outlet::BySize,
            Destination::Inline if !format.is_text() => return Err(not_text()),
            Destination::Stdout if !format.is_text() && io::stdout().is_terminal() => {
                return Err(not_text());
            }
            Destination::Inline => Outlet::Inline,
            Destination::Stdout => Outlet::Stdout,
            Destination::File(path) if is_stream(path) => Outlet::Device(path.clone()),
            Destination::File(path) => {
                Outlet::Slice(Place::claim(path, Mode::File, options.force, call)?)
            }
        };
        Ok(if format == Format::Xlsx { Self::Sheet(outlet) } else { Self::File { format, outlet } })
    }

    /// Where each of several results goes, if this can take several.
    pub fn for_several(self, statements: usize) -> Result<Self> {
        match self {
            Self::File { format, outlet: Outlet::ByReader } => {
                Self::File { format, outlet: Outlet::BySize }.for_several(statements)
            }
            Self::Sheet(Outlet::ByReader) => Self::Sheet(Outlet::BySize).for_several(statements),
            Self::Sheet(outlet) if !matches!(outlet, Outlet::Stdout) => {
                if statements <= MAX_SHEETS {
                    return Ok(Self::Sheet(outlet));
                }
                let message = format!("a workbook takes at most {MAX_SHEETS} statements");
                Err(Error::new(ErrorCode::Limit, message).with_hint("write two workbooks"))
            }
            Self::File { format, outlet: Outlet::BySize | Outlet::Inline } if format.is_text() => {
                Ok(self)
            }
            Self::Excerpt => Ok(self),
            _ => Err(Error::usage(format!(
                "this destination takes one statement, and there are {statements}"
            ))
            .with_hint(Hint::OneStatement)),
        }
    }

    /// `None` for a tree.
    pub fn format(&self) -> Option<Format> {
        match self {
            Self::File { format, .. } => Some(*format),
            Self::Sheet(_) => Some(Format::Xlsx),
            Self::Excerpt => Some(Format::Markdown),
            Self::Tree(_) => None,
        }
    }

    /// Whether rows leave as they arrive, so that a write may block and cannot be taken back.
    pub fn streams(&self) -> bool {
        match self {
            Self::File { outlet: Outlet::Stdout | Outlet::Device(_), .. } => true,
            Self::File { outlet: Outlet::ByReader, .. } => stdout::is_taking_rows(),
            _ => false,
        }
    }
}

fn is_stream(path: &Path) -> bool {
    // These lead to a regular file when the shell has redirected the descriptor.
    let names_descriptor =
        ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start));
    names_descriptor || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}
