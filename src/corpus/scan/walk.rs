//! Lists a folder's files without reading any.

use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};
use twox_hash::XxHash3_64;

use super::Scope;
use super::document::stamp;
use super::report::ScanReport;
use crate::corpus::folders::Folder;
use crate::corpus::path::MAX_PATH_BYTES;
use crate::corpus::rules::{Filter, IgnoreMatch, Visit};
use crate::corpus::skipped::Reason;
use crate::error::{IoContext, Result};

const MAX_DEPTH: usize = 64;
/// How many names a read may look at to show that a copy is current: some 20 ms of work.
pub const CHECKED_ENTRIES: usize = 1500;

/// Paths here are relative to the root.
#[derive(Debug, Default)]
pub struct Inventory {
    /// Each with its stamp.
    pub files: Vec<(String, i64)>,
    /// What could not be looked at, and why. Whatever is stored under it must stay.
    pub unreadable: Vec<(String, String)>,
    /// Directories on another device than their parent.
    pub mounts: Vec<String>,
    /// Directories that the rules skip.
    pub left_out: Vec<String>,
    pub root_identity: String,
    pub report: ScanReport,
    /// How many names were looked at.
    pub entries: usize,
}

pub struct Walk {
    pub root: PathBuf,
    /// What the folder's name and its slash add to each path.
    pub name_bytes: usize,
    pub filter: Filter,
    pub scope: Scope,
    /// Our own state, which must be neither copied nor watched if it lies inside the root.
    pub home: PathBuf,
    /// The walk gives up, as if the rest were unreadable, after this many names.
    pub max_entries: usize,
}

struct Directory {
    relative: String,
    visit: Visit,
    device: u64,
}

/// What a scan of `folder` would record now, if finding out takes at most `entries_left` names.
pub fn fingerprint_on_disk(folder: &Folder, entries_left: &mut usize) -> Option<i64> {
    let walk = Walk::of(folder, Scope::Everything, PathBuf::new()).ok()?;
    let found = Walk { max_entries: *entries_left, ..walk }.run().ok()?;
    *entries_left = entries_left.saturating_sub(found.entries);
    found.fingerprint()
}

impl Walk {
    pub fn of(folder: &Folder, scope: Scope, home: PathBuf) -> Result<Self> {
        let (root, name_bytes) = (folder.root.clone().into(), folder.name.len() + 1);
        Ok(Self {
            root,
            name_bytes,
            filter: folder.rules.compile()?,
            scope,
            home,
            max_entries: usize::MAX,
        })
    }

    pub fn run(&self) -> Result<Inventory> {
        let root = fs::metadata(&self.root).cannot("open", &self.root)?;
        let mut found = Inventory { root_identity: identity(&root), ..Inventory::default() };
        let mut ignores = WalkBuilder::new(&self.root);
        ignores.hidden(false).add_custom_ignore_filename(".rgignore").current_dir(&self.root);
        let mut ignores = ignores.build_matchers().swap_remove(0);

        let top = Directory { relative: String::new(), visit: Visit::Ordinary, device: root.dev() };
        let mut pending = vec![top];
        while let Some(directory) = pending.pop() {
            match self.list(&directory, &mut ignores, &mut pending, &mut found) {
                Ok(()) => found.report.directories.push(directory.relative),
                Err(cause) if directory.relative.is_empty() => {
                    return Err(cause).cannot("list", &self.root);
                }
                Err(cause) => found.fail(&directory.relative, &cause),
            }
        }
        self.check_root(&found.root_identity)?;
        found.files.sort_unstable();
        Ok(found)
    }

    /// Files that vanished along with the root were not deleted.
    pub fn check_root(&self, expected: &str) -> Result<()> {
        if identity(&fs::metadata(&self.root).cannot("open", &self.root)?) == expected {
            return Ok(());
        }
        Err(io::Error::other("it was replaced during the scan")).cannot("scan", &self.root)
    }

    fn list(
        &self,
        directory: &Directory,
        ignores: &mut IncrementalIgnore,
        pending: &mut Vec<Directory>,
        found: &mut Inventory,
    ) -> io::Result<()> {
        for entry in fs::read_dir(self.root.join(&directory.relative))? {
            let entry = entry?;
            found.entries += 1;
            if found.entries > self.max_entries {
                return Err(io::Error::other("it holds too much to check"));
            }
            let name = entry.file_name();
            let relative = match directory.relative.as_str() {
                "" => name.to_string_lossy().into_owned(),
                parent => format!("{parent}/{}", name.display()),
            };
            if !self.scope.touches(&relative) {
                continue;
            }
            let is_plain_text = name.to_str().is_some_and(|name| !name.contains(char::is_control));
            let is_too_long = self.name_bytes + relative.len() > MAX_PATH_BYTES;
            let is_too_deep = relative.split('/').count() > MAX_DEPTH;
            if !is_plain_text || is_too_long || is_too_deep {
                found.report.skip(Reason::BadPath, &relative);
                continue;
            }
            match self.examine(&entry, &relative, directory.visit, ignores) {
                Ok(Examined::File(stamp)) => found.files.push((relative, stamp)),
                Ok(Examined::Directory { visit, device }) => {
                    if device != directory.device {
                        found.mounts.push(relative.clone());
                    }
                    pending.push(Directory { relative, visit, device });
                }
                Ok(Examined::Skip(reason)) => {
                    found.report.skip(reason, &relative);
                    if entry.file_type()?.is_dir() {
                        found.left_out.push(relative);
                    }
                }
                Err(cause) => found.fail(&relative, &cause),
            }
        }
        Ok(())
    }

    fn examine(
        &self,
        entry: &DirEntry,
        relative: &str,
        parent: Visit,
        ignores: &mut IncrementalIgnore,
    ) -> io::Result<Examined> {
        let kind = entry.file_type()?;
        let ignored = match ignores.matched(relative, kind.is_dir()) {
            matched if matched.is_ignore() => IgnoreMatch::Ignored,
            matched if matched.is_whitelist() => IgnoreMatch::Whitelisted,
            _ => IgnoreMatch::None,
        };
        // In a worktree or a submodule it is a file. A tree refuses both, so `pull` would fail.
        if entry.file_name().eq_ignore_ascii_case(".git") {
            return Ok(Examined::Skip(Reason::Hidden));
        }
        if kind.is_dir() {
            let location = entry.path();
            if location == self.home {
                return Ok(Examined::Skip(Reason::Hidden));
            }
            return Ok(match self.filter.directory(relative, &location, parent, ignored) {
                Ok(visit) => Examined::Directory { visit, device: entry.metadata()?.dev() },
                Err(reason) => Examined::Skip(reason),
            });
        }
        Ok(match self.filter.file(relative, parent, ignored) {
            Err(reason) => Examined::Skip(reason),
            Ok(()) if kind.is_symlink() => Examined::Skip(self.link_kind(&entry.path())),
            Ok(()) if !kind.is_file() => Examined::Skip(Reason::Special),
            Ok(()) => Examined::File(stamp(&entry.metadata()?, self.filter.reading(relative))),
        })
    }

    /// No link is followed. One that stays inside leads to something that is judged by its own name.
    fn link_kind(&self, link: &Path) -> Reason {
        match fs::canonicalize(link) {
            Ok(target) if target.starts_with(&self.root) => Reason::Link,
            _ => Reason::OutsideLink,
        }
    }
}

enum Examined {
    File(i64),
    Directory { visit: Visit, device: u64 },
    Skip(Reason),
}

impl Inventory {
    /// Changes whenever a file comes, goes or changes. `None` where a read could not check it.
    pub fn fingerprint(&self) -> Option<i64> {
        let of =
            |text: &str, seed: i64| XxHash3_64::oneshot_with_seed(seed as u64, text.as_bytes());
        let files = self.files.iter().map(|(path, stamp)| of(path, *stamp));
        (self.entries <= CHECKED_ENTRIES && self.unreadable.is_empty())
            .then(|| files.fold(of(&self.root_identity, 0), u64::wrapping_add) as i64)
    }

    pub fn fail(&mut self, relative: &str, cause: &io::Error) {
        // It was deleted after it was listed.
        if !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
            self.report.skip(Reason::Unreadable, relative);
            self.unreadable.push((relative.to_owned(), cause.to_string()));
        }
    }
}

/// The time of birth tells a new directory from the old one whose inode it reuses.
fn identity(directory: &Metadata) -> String {
    let born =
        directory.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    format!("{}:{}:{}", directory.dev(), directory.ino(), born.unwrap_or_default().as_nanos())
}
