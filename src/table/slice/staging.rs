//! A slice appears whole or not at all: it is built under another name, then renamed.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::{CWD, RenameFlags};
use tempfile::{Builder, TempDir, TempPath};

use super::digest::Digest;
use super::manifest::{Manifest, Mode, PENDING_SUFFIX, SUFFIX};
use super::place::{FolderLock, Place};
use crate::error::{IoContext, Result};

const PREFIX: &str = ".ctxd-staging-";

/// Removed on drop. It sits beside the destination, since a rename cannot cross filesystems.
pub struct Staging {
    place: Place,
    /// The open file or folder. Its lock tells [`sweep`] that the writer is alive.
    handle: File,
    name: Name,
}

enum Name {
    /// Linux can write a file that has no name yet, which not even `kill -9` leaves behind.
    #[cfg(target_os = "linux")]
    Nameless,
    File(TempPath),
    Tree(TempDir),
}

impl Staging {
    pub fn beside(place: Place) -> Result<Self> {
        let lock = place.lock()?;
        sweep(place.folder(), &lock);
        let (handle, name) = create(&place).cannot("write", &place.shown)?;
        // Where locks fail, so does the one in `sweep`.
        let _ = handle.try_lock();
        Ok(Self { place, handle, name })
    }

    /// The file to write, or the folder to create files in.
    pub fn handle(&self) -> Result<File> {
        self.handle.try_clone().cannot("write", &self.place.shown)
    }

    pub fn shown(&self) -> &Path {
        &self.place.shown
    }

    pub fn publish(self, manifest: Manifest, digest: Digest) -> Result<()> {
        let manifest = Manifest { bytes: digest.bytes, xxh3: digest.hex(), ..manifest };
        let Self { place, handle, name } = self;
        let lock = place.lock()?;
        place.check(&lock)?;
        keep_permissions(&handle, &place)?;
        let pending = Manifest::path(&place.path, PENDING_SUFFIX);
        let moved = manifest
            .write(&pending)
            .and_then(|()| move_in(name, &handle, &place).cannot("write", &place.shown));
        let previous_tree = moved.inspect_err(|_| drop(fs::remove_file(&pending)))?;
        place.settle_manifest()?;
        // Deleting a large tree is slow, and nobody needs to wait for it.
        drop(lock);
        drop(previous_tree);
        Ok(())
    }

    /// For a file that is no slice. `check` may still refuse, under the folder's lock.
    pub fn publish_without_manifest(self, check: impl FnOnce() -> Result<()>) -> Result<()> {
        let Self { place, handle, name } = self;
        let _lock = place.lock()?;
        check()?;
        keep_permissions(&handle, &place)?;
        move_in(name, &handle, &place).cannot("write", &place.shown)?;
        // That of a slice which had this name would have it pass for one.
        let _ = fs::remove_file(Manifest::path(&place.path, SUFFIX));
        Ok(())
    }
}

/// Whoever made the last result private wants this one private too.
fn keep_permissions(handle: &File, place: &Place) -> Result<()> {
    let Ok(previous) = fs::metadata(&place.path) else { return Ok(()) };
    handle.set_permissions(previous.permissions()).cannot("write", &place.shown)
}

fn builder(mode: u32) -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(PREFIX).permissions(Permissions::from_mode(mode));
    builder
}

fn create(place: &Place) -> io::Result<(File, Name)> {
    if place.mode == Mode::Tree {
        let folder = builder(0o777).tempdir_in(place.folder())?;
        return Ok((File::open(&folder)?, Name::Tree(folder)));
    }
    #[cfg(target_os = "linux")]
    if let Some(file) = nameless::create(place.folder()) {
        return Ok((file, Name::Nameless));
    }
    let (file, path) = builder(0o666).tempfile_in(place.folder())?.into_parts();
    Ok((file, Name::File(path)))
}

/// Returns the tree that was replaced, if any.
fn move_in(
    name: Name,
    #[allow(unused_variables, reason = "only Linux needs it")] handle: &File,
    place: &Place,
) -> io::Result<Option<TempDir>> {
    match name {
        #[cfg(target_os = "linux")]
        Name::Nameless => {
            let named = Builder::new()
                .prefix(PREFIX)
                .make_in(place.folder(), |path| nameless::link(handle, path))?;
            named.persist(&place.path)?;
        }
        Name::File(path) => path.persist(&place.path)?,
        Name::Tree(tree) if !place.path.exists() => fs::rename(&tree, &place.path)?,
        Name::Tree(tree) => return exchange(tree, place).map(Some),
    }
    Ok(None)
}

fn exchange(tree: TempDir, place: &Place) -> io::Result<TempDir> {
    if rustix::fs::renameat_with(CWD, tree.path(), CWD, &place.path, RenameFlags::EXCHANGE).is_ok()
    {
        return Ok(tree);
    }
    // Without an atomic exchange, the old tree waits under a name that `sweep` spares.
    let previous = Builder::new().prefix(".ctxd-previous-").tempdir_in(place.folder())?;
    fs::rename(&place.path, &previous)?;
    fs::rename(&tree, &place.path).inspect_err(|_| drop(fs::rename(&previous, &place.path)))?;
    Ok(previous)
}

/// Removes what killed writers left in `folder`.
fn sweep(folder: &Path, _: &FolderLock) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if !entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
            continue;
        }
        let abandoned = || File::open(entry.path()).is_ok_and(|handle| handle.try_lock().is_ok());
        let _ = match entry.file_type() {
            Ok(kind) if kind.is_dir() && abandoned() => fs::remove_dir_all(entry.path()),
            Ok(kind) if kind.is_file() && abandoned() => fs::remove_file(entry.path()),
            _ => Ok(()),
        };
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, OFlags};

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, 0o666.into()).ok()?);
        descriptor(&file).exists().then_some(file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, descriptor(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn descriptor(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}
