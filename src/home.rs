//! Where this user's state lives.

use std::env;
use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{self, Path, PathBuf};

use rustix::process::{Uid, geteuid};

use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::hint::Hint;

/// `CTXD_HOME`, or the platform's data directory. It may not exist yet.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    pub fn from_env() -> Result<Self> {
        let path = variable("CTXD_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::data_dir()?.join("ctxd")))
            .ok_or_else(|| {
                Error::usage("this user has no home directory").with_hint(Hint::NameDatabaseOrHome)
            })?;
        Self::at(&path)
    }

    pub fn at(path: &Path) -> Result<Self> {
        path::absolute(path).map(Self).cannot("resolve", path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Creates the folder if need be. Files in it must guard themselves with mode 0600.
    pub fn create(&self) -> Result<&Path> {
        // Under root the server runs as another user, who must be able to pass through.
        let mode = if geteuid().is_root() { 0o711 } else { 0o700 };
        DirBuilder::new()
            .recursive(true)
            .mode(mode)
            .create(&self.0)
            .cannot("create", &self.0)
            .map_err(|error| error.with_hint("set CTXD_HOME to a writable folder"))?;
        Ok(&self.0)
    }
}

/// An environment variable, where empty means unset.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The login name of a user, if the system knows one.
pub fn user_name(uid: u32) -> Option<String> {
    Some(uzers::get_user_by_uid(uid)?.name().to_string_lossy().into_owned())
}

/// Creates a 0700 folder of `owner` in a place where anyone could have made it first.
pub fn create_private_folder(path: &Path, owner: Uid) -> Result<()> {
    match DirBuilder::new().mode(0o700).create(path) {
        Ok(()) => std::os::unix::fs::lchown(path, Some(owner.as_raw()), None),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    }
    .cannot("create", path)?;
    check_private_folder(path, owner)
}

/// Fails unless `path` is a real folder that only `owner` can enter.
pub fn check_private_folder(path: &Path, owner: Uid) -> Result<()> {
    let found = fs::symlink_metadata(path).cannot("inspect", path)?;
    if found.is_dir() && found.uid() == owner.as_raw() && found.mode() & 0o077 == 0 {
        return Ok(());
    }
    let message = format!("{} is not a private folder of user {owner}", path.display());
    Err(Error::new(ErrorCode::ForeignFiles, message).with_hint("move it away and try again"))
}
