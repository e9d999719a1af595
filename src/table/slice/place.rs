//! The path of a slice: whether it is ours to replace, and the lock that makes that answer hold.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::manifest::{Condition, Manifest, Mode, PENDING_SUFFIX, SUFFIX};
use crate::control::Call;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::hint::Hint;
use crate::text::shell_word;

/// Leaves room for the manifest's name within the usual 255 bytes.
const MAX_NAME_BYTES: usize = 240;
const LOCK_WAIT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub struct Place {
    /// As the caller wrote it.
    pub shown: PathBuf,
    /// Absolute, with links followed as a shell's `>` follows them.
    pub path: PathBuf,
    pub mode: Mode,
    force: bool,
    /// Bounds the wait for the lock, and the reading of what is there.
    call: Call,
}

/// Held while a slice in the folder is judged or replaced.
pub struct FolderLock {
    _folder: Option<File>,
}

impl Place {
    pub fn locate(shown: &Path, mode: Mode, force: bool, call: &Call) -> Result<Self> {
        if mode == Mode::File && shown.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(Error::usage(format!("{} names a folder", shown.display()))
                .with_hint(Hint::FileName));
        }
        Ok(Self { shown: shown.to_owned(), path: resolve(shown)?, mode, force, call: call.clone() })
    }

    /// Fails now, before the query runs, if publishing would.
    pub fn claim(shown: &Path, mode: Mode, force: bool, call: &Call) -> Result<Self> {
        let place = Self::locate(shown, mode, force, call)?;
        place.check(&place.lock()?)?;
        Ok(place)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Locks the folder itself, so that no lock file stays behind.
    pub fn lock(&self) -> Result<FolderLock> {
        let folder = File::open(self.folder()).cannot("open", self.folder())?;
        let deadline = Instant::now() + LOCK_WAIT;
        let held = || format!("another process keeps {} locked", self.folder().display());
        loop {
            match folder.try_lock() {
                Ok(()) => return Ok(FolderLock { _folder: Some(folder) }),
                // Some network filesystems cannot lock a folder. Each rename is still atomic there.
                Err(TryLockError::Error(_)) => return Ok(FolderLock { _folder: None }),
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(2)),
            }
            let elsewhere = "write to another folder";
            self.call.check().map_err(|error| error.with_detail(held()).with_hint(elsewhere))?;
            if Instant::now() > deadline {
                return Err(Error::new(ErrorCode::Busy, held()).with_hint(elsewhere));
            }
        }
    }

    /// Succeeds if nothing of the user's would be lost by replacing what is here.
    pub fn check(&self, _: &FolderLock) -> Result<()> {
        let refuse = |what: &str, hint: Hint| {
            Err(Error::new(ErrorCode::ForeignFiles, format!("{} {what}", self.shown.display()))
                .with_hint(hint))
        };
        let elsewhere = "choose another path, or move it away yourself".into();
        match self.mode {
            Mode::File if self.path.is_dir() => {
                return refuse("is a folder", Hint::FileName);
            }
            Mode::File if self.force => return Ok(()),
            Mode::Tree
                if env::current_dir().is_ok_and(|current| current.starts_with(&self.path)) =>
            {
                return refuse("holds the working directory", Hint::NewTreeFolder);
            }
            Mode::Tree if self.path.is_file() => return refuse("is a file", elsewhere),
            Mode::Tree
                if fs::read_dir(&self.path).is_ok_and(|mut entries| entries.next().is_none()) =>
            {
                return Ok(());
            }
            Mode::File | Mode::Tree => {}
        }
        let or_force = Hint::Overwrite;
        match (Manifest::judge(&self.path, &self.call)?, self.mode) {
            (Condition::Absent | Condition::Intact { pending: false, .. }, _) => Ok(()),
            (Condition::Intact { pending: true, .. }, _) => self.settle_manifest(),
            (Condition::Edited(_), Mode::File) => {
                refuse("was edited since ctxd-skill wrote it", or_force)
            }
            (Condition::Foreign, Mode::File) => {
                refuse("exists, and ctxd-skill did not write it", or_force)
            }
            (Condition::Edited(_), Mode::Tree) => {
                refuse("has files added, edited or removed since ctxd-skill wrote it", elsewhere)
            }
            (Condition::Foreign, Mode::Tree) => {
                refuse("holds files that ctxd-skill did not write", elsewhere)
            }
        }
    }

    /// Gives the pending manifest its lasting name.
    pub fn settle_manifest(&self) -> Result<()> {
        let settled = Manifest::path(&self.path, SUFFIX);
        fs::rename(Manifest::path(&self.path, PENDING_SUFFIX), &settled).cannot("write", &settled)
    }
}

fn resolve(shown: &Path) -> Result<PathBuf> {
    if shown.file_name().is_some_and(|name| name.len() > MAX_NAME_BYTES) {
        let message = format!("the destination's name is longer than {MAX_NAME_BYTES} bytes");
        return Err(Error::new(ErrorCode::Limit, message).with_hint("choose a shorter one"));
    }
    let (folder, name) = match (shown.canonicalize(), shown.parent(), shown.file_name()) {
        (Err(error), Some(folder), Some(name)) if error.kind() == ErrorKind::NotFound => {
            (folder, name)
        }
        (resolved, ..) => return resolved.cannot("write", shown),
    };
    let resolved =
        Path::new(".").join(folder).canonicalize().cannot("write", shown).map_err(|error| {
            error.with_hint(format!(
                "create its folder first: mkdir -p {}",
                shell_word(&folder.to_string_lossy())
            ))
        })?;
    Ok(resolved.join(name))
}
