//! Where the local server keeps its files.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use rustix::process::geteuid;
use twox_hash::XxHash3_64;

use super::account::Account;
use super::failure::failure;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::home::{Home, check_private_folder, create_private_folder};

/// Only names the socket: the server listens on no network address.
pub const PORT: u16 = 5432;
/// The version of this layout, and of the roles and databases made in it.
const FORMAT: u32 = 1;
/// Holds the clusters of root, whose home the server's user cannot enter.
const SYSTEM_FOLDER: &str = "/var/lib/ctxd";
/// A socket's path has 104 bytes on macOS, and the server adds `/.s.PGSQL.5432`.
const MAX_SOCKET_FOLDER_BYTES: usize = 88;

/// `local` in the home, or the folder that it links to.
pub struct Layout(PathBuf);

impl Layout {
    pub fn find(home: &Home) -> Self {
        let path = home.path().join("local");
        Self(path.canonicalize().unwrap_or(path))
    }

    /// Returns the layout and its owner, making the folder on first use.
    pub fn create(home: &Home) -> Result<(Self, Account)> {
        let path = home.path().join("local");
        if fs::symlink_metadata(&path).is_err() {
            let account = Account::for_server()?;
            if account.can_enter(home.path()) {
                create_private_folder(&path, account.uid)?;
            } else {
                symlink(system_folder(account)?, &path).cannot("create", &path)?;
            }
        }
        let layout = Self::find(home);
        let account = Account::owning(&layout.0)
            .filter(|owner| geteuid().is_root() || owner.uid == geteuid());
        let account = account.ok_or_else(|| {
            failure(format!("{} is missing or belongs to another user", path.display()))
                .with_hint("restore it, or set CTXD_HOME to a folder of your own")
        })?;
        layout.check_format()?;
        Ok((layout, account))
    }

    fn check_format(&self) -> Result<()> {
        let path = self.0.join("format");
        match fs::read_to_string(&path).unwrap_or_default().trim() {
            "" => write_file(&path, &format!("{FORMAT}\n")),
            found if found == FORMAT.to_string() => Ok(()),
            found => {
                let message =
                    format!("the local database has format {found}; this release reads {FORMAT}");
                Err(Error::new(ErrorCode::NewerFormat, message).with_hint("upgrade ctxd-skill"))
            }
        }
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn data(&self) -> PathBuf {
        self.0.join("data")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("server.log")
    }

    pub fn settings(&self) -> PathBuf {
        self.0.join("server.conf")
    }

    pub fn socket(&self) -> PathBuf {
        self.socket_folder().join(format!(".s.PGSQL.{PORT}"))
    }

    /// The major version that made the data, if there is any data.
    pub fn version(&self) -> Result<Option<u32>> {
        if matches!(fs::symlink_metadata(self.data()), Err(error) if error.kind() == ErrorKind::NotFound)
        {
            return Ok(None);
        }
        let path = self.data().join("PG_VERSION");
        let version = fs::read_to_string(&path).ok().and_then(|text| text.trim().parse().ok());
        version.map(Some).ok_or_else(|| {
            failure(format!("{} is unreadable or damaged", path.display()))
                .with_hint("restore it, or move the data folder away to start an empty database")
        })
    }

    /// The folder itself, unless its path is too long for a socket or awkward in a setting.
    pub fn socket_folder(&self) -> PathBuf {
        let path = self.0.as_os_str().as_encoded_bytes();
        let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
        if path.len() <= MAX_SOCKET_FOLDER_BYTES && path.iter().all(plain) {
            return self.0.clone();
        }
        PathBuf::from(format!("/tmp/ctxd-socket-{:016x}", XxHash3_64::oneshot(path)))
    }

    /// The socket's folder, once it is certain that no other user put a server there.
    pub fn trusted_socket_folder(&self) -> Result<PathBuf> {
        let owner =
            Account::owning(&self.0).ok_or_else(|| failure("the local database does not exist"))?;
        let folder = self.socket_folder();
        check_private_folder(&folder, owner.uid)?;
        Ok(folder)
    }
}

/// Follows no link: root writes here too, and the folder belongs to the server's account.
pub fn append_to(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    options
        .create(true)
        .append(true)
        .mode(0o600)
        .custom_flags(OFlags::NOFOLLOW.bits().cast_signed());
    options.open(path).cannot("open", path)
}

/// Replaces the content of a file that the server's account must be able to read.
pub fn write_file(path: &Path, text: &str) -> Result<()> {
    let mut file = append_to(path)?;
    file.set_len(0)
        .and_then(|()| file.write_all(text.as_bytes()))
        .and_then(|()| file.set_permissions(fs::Permissions::from_mode(0o644)))
        .cannot("write", path)
}

fn system_folder(account: Account) -> Result<PathBuf> {
    let parent = Path::new(SYSTEM_FOLDER);
    let create = || {
        DirBuilder::new().recursive(true).mode(0o711).create(parent)?;
        // The umask may have removed the right to pass through.
        fs::set_permissions(parent, fs::Permissions::from_mode(0o711))?;
        let folder = tempfile::Builder::new()
            .prefix("local-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        std::os::unix::fs::chown(folder.path(), Some(account.uid.as_raw()), None)?;
        std::io::Result::Ok(folder.keep())
    };
    create().cannot("create a folder in", parent).map_err(|error| {
        error.with_hint("set CTXD_HOME to a folder that an unprivileged user can reach")
    })
}
