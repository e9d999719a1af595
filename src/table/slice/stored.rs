//! Slices on disk: listing and removing them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::manifest::{Condition, Manifest, Mode, SUFFIX};
use super::place::Place;
use crate::control::Call;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::hint::Hint;

pub const UNNAMED_PREFIX: &str = "slice-";

/// A slice and what its manifest says.
#[derive(Debug, Serialize)]
pub struct StoredSlice {
    pub path: PathBuf,
    pub age_seconds: u64,
    #[serde(flatten)]
    pub manifest: Manifest,
}

/// Which unnamed slices to remove.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub max_age: Duration,
    /// The oldest go until the rest fit.
    pub max_bytes: u64,
    /// Spares a slice that its caller is probably still reading.
    pub min_age: Duration,
}

impl Retention {
    /// Applied whenever an unnamed slice is written.
    pub const AUTOMATIC: Self = Self {
        max_age: Duration::from_secs(7 * 24 * 3600),
        max_bytes: 5_000_000_000,
        min_age: Duration::from_secs(3600),
    };

    /// Whether the oldest must go, while all take `bytes` together.
    pub fn is_due(&self, age: Duration, bytes: u64) -> bool {
        age >= self.max_age || (bytes > self.max_bytes && age >= self.min_age)
    }
}

impl StoredSlice {
    fn new(path: PathBuf, manifest: Manifest) -> Self {
        let created = manifest.created_at.parse().ok();
        let age = created.map_or(0, |created| Timestamp::now().duration_since(created).as_secs());
        Self { path, age_seconds: age.try_into().unwrap_or(0), manifest }
    }

    /// The slice at `path`, and whether it is still exactly as it was written.
    pub fn inspect(path: &Path, call: &Call) -> Result<(Self, bool)> {
        let missing = || {
            Error::new(ErrorCode::NotFound, format!("{} is not a slice", path.display()))
                .with_hint(Hint::ListSlices)
        };
        match Manifest::judge(&path.canonicalize().map_err(|_| missing())?, call)? {
            Condition::Intact { manifest, .. } => Ok((Self::new(path.to_owned(), manifest), true)),
            Condition::Edited(manifest) => Ok((Self::new(path.to_owned(), manifest), false)),
            Condition::Absent | Condition::Foreign => Err(missing()),
        }
    }

    /// The slices directly in `folder`, oldest first. It reads their manifests and not their content.
    pub fn list(folder: &Path) -> Result<Vec<Self>> {
        let mut slices = Vec::new();
        for entry in fs::read_dir(folder).cannot("read", folder)?.flatten() {
            let name = entry.file_name();
            let Some(name) =
                name.to_str().and_then(|name| name.strip_prefix('.')?.strip_suffix(SUFFIX))
            else {
                continue;
            };
            let path = folder.join(name);
            // A manifest of a newer release is not ours to list or to prune.
            if path.exists()
                && let Ok(Some(manifest)) = Manifest::read(&entry.path())
            {
                slices.push(Self::new(path, manifest));
            }
        }
        slices.sort_by(|a, b| (b.age_seconds, &a.path).cmp(&(a.age_seconds, &b.path)));
        Ok(slices)
    }

    /// Refuses a slice that was edited, as overwriting it would.
    pub fn remove(&self, call: &Call) -> Result<()> {
        let place = Place::locate(&self.path, self.manifest.mode, false, call)?;
        let lock = place.lock()?;
        place.check(&lock).map_err(|error| {
            error.with_hint("remove it with rm if you no longer need the changes")
        })?;
        match place.mode {
            Mode::File => fs::remove_file(&place.path),
            Mode::Tree => fs::remove_dir_all(&place.path),
        }
        .cannot("remove", &self.path)?;
        let manifest = Manifest::path(&place.path, SUFFIX);
        fs::remove_file(&manifest).cannot("remove", &manifest)
    }

    /// Removes unnamed slices, and returns them. Named and edited ones always stay.
    pub fn prune(folder: &Path, retention: Retention, call: &Call) -> Result<Vec<Self>> {
        let mut slices = Self::list(folder)?;
        slices.retain(|slice| is_unnamed(&slice.path));
        let mut bytes: u64 = slices.iter().map(|slice| slice.manifest.bytes).sum();
        slices.retain(|slice| {
            let age = Duration::from_secs(slice.age_seconds);
            let removed = retention.is_due(age, bytes) && slice.remove(call).is_ok();
            bytes -= if removed { slice.manifest.bytes } else { 0 };
            removed
        });
        Ok(slices)
    }
}

/// Whether we chose this name, and not the caller.
pub fn is_unnamed(path: &Path) -> bool {
    let random = path.file_stem().and_then(|stem| stem.to_str()?.strip_prefix(UNNAMED_PREFIX));
    random.is_some_and(|random| {
        random.len() == 12 && random.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}
