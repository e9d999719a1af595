//! A report on disk: reading it, the files that it may read, and replacing a file whole.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use crate::control::Call;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::table::input::{InputSource, With};
use crate::table::slice::{Mode, Place, Staging};
use crate::text::{one_line, size};

/// Hundreds of results at their longest.
const MAX_BYTES: u64 = 64_000_000;

/// Only UTF-8, since prose in any other encoding could not be kept byte for byte beside results.
pub fn read(path: &Path) -> Result<String> {
    if !fs::metadata(path).cannot("read", path)?.is_file() {
        return Err(Error::usage(format!("{} is no regular file", path.display()))
            .with_hint("name a Markdown file"));
    }
    let mut bytes = Vec::new();
    let file = File::open(path).cannot("read", path)?;
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).cannot("read", path)?;
    check_size(bytes.len(), path)?;
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
        Error::usage(format!("{} is not UTF-8 text, or holds a NUL byte", path.display()))
            .with_hint("save it as UTF-8, or convert it with iconv")
    })
}

fn check_size(bytes: usize, path: &Path) -> Result<()> {
    if bytes as u64 <= MAX_BYTES {
        return Ok(());
    }
    let message = format!("{} is over a report's limit of {}", path.display(), size(MAX_BYTES));
    Err(Error::new(ErrorCode::Limit, message).with_hint("split it into several reports"))
}

/// The folder that a report at `path` will lie in, with links followed.
pub fn folder_of(path: &Path, call: &Call) -> Result<PathBuf> {
    Ok(Place::locate(path, Mode::File, false, call)?.folder().to_owned())
}

/// The table that an entry of `with` asks for. `folder` has its links followed.
pub fn locate_table(head: &str, path: &str, folder: &Path) -> Result<With> {
    let real = inside(&folder.join(path), folder).ok_or_else(|| outside(path))?;
    With::from_parts(head, &BTreeMap::new(), InputSource::File(real))
}

/// How a report in `folder` names `file`.
pub(super) fn relative_path(file: &With, folder: &Path) -> Result<String> {
    let real = file.lasting_path().and_then(|path| inside(path, folder));
    let relative = real.and_then(|real| Some(real.strip_prefix(folder).ok()?.to_str()?.to_owned()));
    relative.ok_or_else(|| outside(&file.source.to_string()))
}

fn inside(path: &Path, folder: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| real.starts_with(folder) && real.is_file())
}

/// What is outside gets the same answer whether it exists or not.
fn outside(path: &str) -> Error {
    Error::new(ErrorCode::NotFound, format!("{} is no file in the report's folder", one_line(path)))
        .with_hint("a report reads only files beside it or below it, so copy the file there")
}

/// A file that may be replaced, for as long as it stays as it was found.
pub struct OutputFile {
    place: Place,
    found: Option<String>,
}

impl OutputFile {
    /// The report that was read from `path` as `text`.
    pub fn in_place(path: &Path, text: &str, call: &Call) -> Result<Self> {
        Ok(Self {
            place: Place::locate(path, Mode::File, false, call)?,
            found: Some(text.to_owned()),
        })
    }

    /// Fails if something of the user's would be lost. `is_ours` judges the text that is there.
    pub fn claim(
        path: &Path,
        force: bool,
        is_ours: impl Fn(&str) -> bool,
        call: &Call,
    ) -> Result<Self> {
        let place = Place::locate(path, Mode::File, force, call)?;
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return Err(Error::usage(format!("{} is no regular file", path.display()))
                .with_hint("name a file for the report"));
        }
        let found = read(path).ok();
        if !found.as_deref().is_some_and(is_ours) {
            place.check(&place.lock()?)?;
        }
        Ok(Self { place, found })
    }

    /// Whole or not at all. It blocks, and returns the path.
    pub fn write(self, text: &str) -> Result<PathBuf> {
        let path = self.place.shown.clone();
        check_size(text.len(), &path)?;
        let staging = Staging::beside(self.place)?;
        let mut file = staging.handle()?;
        // Unlike a slice, prose cannot be made again after a power cut.
        file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).cannot("write", &path)?;
        staging.publish_without_manifest(|| {
            if read(&path).ok() == self.found {
                return Ok(());
            }
            Err(Error::new(
                ErrorCode::Busy,
                format!("{} changed while the report ran", path.display()),
            )
            .with_hint("it was left as it is now; run the report again"))
        })?;
        Ok(path)
    }
}
