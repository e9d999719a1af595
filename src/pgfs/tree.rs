//! Every path and size, in memory. Paths are as stored, `Name/relative/path`, and the root is `""`.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use bashkit::{FileType, Metadata};
use rustix::io::Errno;

type Listing = BTreeMap<String, Metadata>;

pub struct Tree {
    root: Metadata,
    directories: HashMap<String, Listing>,
}

/// The stored form of an absolute path in the shell.
pub fn stored_path(path: &Path) -> String {
    bashkit::normalize_path(path).to_string_lossy().trim_start_matches('/').to_owned()
}

/// The parent directory and the name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn directory(modified: SystemTime) -> Metadata {
    Metadata {
        file_type: FileType::Directory,
        size: 4096,
        mode: 0o755,
        modified,
        created: modified,
    }
}

impl Tree {
    pub fn new() -> Self {
        Self {
            root: directory(SystemTime::now()),
            directories: HashMap::from([(String::new(), Listing::new())]),
        }
    }

    pub fn add_file(&mut self, path: &str, size: u64, modified: SystemTime) {
        let file_type = FileType::File;
        self.add(path, Metadata { file_type, size, mode: 0o644, modified, created: modified });
    }

    fn add(&mut self, path: &str, metadata: Metadata) {
        let (parent, name) = split(path);
        if !self.directories.contains_key(parent) {
            self.add(parent, directory(metadata.modified));
        }
        self.directories.entry(parent.to_owned()).or_default().insert(name.to_owned(), metadata);
    }

    pub fn stat(&self, path: &str) -> io::Result<&Metadata> {
        if path.is_empty() {
            return Ok(&self.root);
        }
        let (parent, name) = split(path);
        self.list(parent)?.get(name).ok_or_else(|| Errno::NOENT.into())
    }

    pub fn list(&self, path: &str) -> io::Result<&Listing> {
        if let Some(listing) = self.directories.get(path) {
            return Ok(listing);
        }
        let mut ancestors = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
        let blocker = ancestors.find(|ancestor| !self.directories.contains_key(*ancestor));
        let is_file = blocker.is_some_and(|blocker| self.stat(blocker).is_ok());
        Err(if is_file { Errno::NOTDIR } else { Errno::NOENT }.into())
    }

    /// Calls `visit` with the path and size of `path` if it is a file, or else of each file below it.
    pub fn walk(&self, path: &str, visit: &mut impl FnMut(&str, u64)) {
        if let Some(listing) = self.directories.get(path) {
            for name in listing.keys() {
                self.walk(format!("{path}/{name}").trim_start_matches('/'), visit);
            }
        } else if let Ok(file) = self.stat(path) {
            visit(path, file.size);
        }
    }
}
