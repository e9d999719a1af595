//! The folder of the slices that the caller did not name.

use std::collections::HashSet;
use std::env;
use std::fs::{self, DirBuilder};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rustix::process::geteuid;

use super::format::Format;
use super::manifest::Mode;
use super::place::Place;
use super::stored::{Retention, StoredSlice, UNNAMED_PREFIX};
use crate::control::Call;
use crate::error::{IoContext, Result};
use crate::hint::Hint;
use crate::home::{create_private_folder, variable};

/// Pruning reads every manifest, which no call should pay for often. This file's time says when
/// any process last did.
const PRUNED: &str = ".pruned";
const PRUNE_EVERY: Duration = Duration::from_secs(600);

/// Clones share what they have claimed.
#[derive(Clone, Debug)]
pub struct SliceFolder {
    location: Location,
    claimed: Arc<Mutex<HashSet<PathBuf>>>,
}

#[derive(Clone, Debug)]
enum Location {
    /// By `CTXD_SLICES`.
    Chosen(PathBuf),
    /// In the temporary directory, where anyone could have made it first.
    Private(PathBuf),
}

impl SliceFolder {
    pub fn from_env() -> Self {
        let location = match variable("CTXD_SLICES") {
            Some(path) => Location::Chosen(path.into()),
            None => Location::Private(env::temp_dir().join(format!("ctxd-slices-{}", geteuid()))),
        };
        Self { location, claimed: Arc::default() }
    }

    /// Creates the folder if need be.
    pub fn open(&self) -> Result<PathBuf> {
        let opened = match &self.location {
            Location::Chosen(path) => DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(path)
                .and_then(|()| path::absolute(path))
                .cannot("create", path),
            Location::Private(path) => {
                create_private_folder(path, geteuid()).map(|()| path.clone())
            }
        };
        opened.map_err(|error| error.with_hint(Hint::WritableSliceFolder))
    }

    /// A random name in the folder, so that concurrent agents cannot take each other's result.
    /// A tree has no `format`. Slices that are past their time make room first.
    pub fn claim(&self, format: Option<Format>, call: &Call) -> Result<Place> {
        let folder = self.open()?;
        let stamp = folder.join(PRUNED);
        let age =
            fs::symlink_metadata(&stamp).ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        if age.is_none_or(|age| age > PRUNE_EVERY) {
            // A fresh file, so that a link left under this name is not followed.
            let _ = fs::remove_file(&stamp);
            let _ = fs::File::create_new(&stamp);
            StoredSlice::prune(&folder, Retention::AUTOMATIC, call)?;
        }
        let random = RandomState::new().hash_one(std::process::id()) >> 16;
        let path = folder.join(format!("{UNNAMED_PREFIX}{random:012x}"));
        let path = path.with_extension(format.map_or("", Format::extension));
        let mode = if format.is_some() { Mode::File } else { Mode::Tree };
        let place = Place::claim(&path, mode, false, call)?;
        self.claimed.lock().unwrap_or_else(PoisonError::into_inner).insert(path);
        Ok(place)
    }

    /// Whether `path` is a slice that this folder has claimed, or a file in such a tree.
    pub fn has_claimed(&self, path: &Path) -> bool {
        let claimed = self.claimed.lock().unwrap_or_else(PoisonError::into_inner);
        path.ancestors().find(|slice| claimed.contains(*slice)).is_some_and(|slice| {
            // Neither `..` nor a link that was put there since may lead out of it.
            match (slice.canonicalize(), path.canonicalize()) {
                (Ok(real), Ok(path)) => path.starts_with(real) && !slice.is_symlink(),
                _ => false,
            }
        })
    }
}
