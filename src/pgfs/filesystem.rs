//! The filesystem that scripts see: the corpus, `/dev/null` and, in the open mode, `/tmp`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use bashkit::{DirEntry, FileSystem, FileSystemExt, FsLimits, InMemoryFs, Metadata, Result};
use rustix::io::Errno;

use super::search::Prefetch;
use super::store::Store;
use super::tree::stored_path;
use super::{Mode, limits};

pub const SCRATCH: &str = "tmp";

#[derive(Clone)]
pub struct Filesystem {
    store: Arc<Store>,
    mode: Mode,
    /// Holds `/dev/null` and `/tmp`.
    memory: Arc<dyn FileSystem>,
    prefetch: Option<Arc<Prefetch>>,
}

impl Filesystem {
    pub fn new(store: Arc<Store>, mode: Mode) -> Self {
        let memory = Arc::new(InMemoryFs::with_limits(limits::scratch()));
        Self { store, mode, memory, prefetch: None }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The view of one search.
    pub fn for_search(&self, prefetch: Prefetch) -> Self {
        Self { prefetch: Some(Arc::new(prefetch)), ..self.clone() }
    }

    fn is_in_memory(&self, path: &Path) -> bool {
        let path = bashkit::normalize_path(path);
        path == Path::new("/dev/null") || (self.mode == Mode::Open && path.starts_with("/tmp"))
    }

    fn writable(&self, path: &Path) -> Result<&dyn FileSystem> {
        if self.is_in_memory(path) {
            return Ok(&*self.memory);
        }
        Err(described(Errno::ROFS.into()))
    }
}

/// Builtins print an error's text as it is, so it must be what the C library would say.
fn described(error: io::Error) -> bashkit::Error {
    match error.to_string().split_once(" (os error ") {
        Some((text, _)) => io::Error::new(error.kind(), text).into(),
        None => error.into(),
    }
}

#[async_trait]
impl FileSystem for Filesystem {
    async fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        if self.is_in_memory(path) {
            return self.memory.read_file(path).await;
        }
        let path = stored_path(path);
        match &self.prefetch {
            Some(prefetch) => prefetch.read(&self.store, &path).await,
            None => self.store.read(&path).await,
        }
        .map_err(described)
    }

    async fn stat(&self, path: &Path) -> Result<Metadata> {
        if self.is_in_memory(path) {
            return self.memory.stat(path).await;
        }
        self.store.tree().stat(&stored_path(path)).cloned().map_err(described)
    }

    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        if self.is_in_memory(path) {
            return self.memory.read_dir(path).await;
        }
        let path = stored_path(path);
        let listing = self.store.tree().list(&path).map_err(described)?.clone();
        let mut entries: Vec<_> =
            listing.into_iter().map(|(name, metadata)| DirEntry { name, metadata }).collect();
        if path.is_empty() && self.mode == Mode::Open {
            let metadata = self.memory.stat(Path::new("/tmp")).await?;
            entries.push(DirEntry { name: SCRATCH.to_owned(), metadata });
        }
        Ok(entries)
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        Ok(self.stat(path).await.is_ok())
    }

    async fn read_link(&self, path: &Path) -> Result<PathBuf> {
        if self.is_in_memory(path) {
            return self.memory.read_link(path).await;
        }
        self.stat(path).await?;
        Err(described(Errno::INVAL.into()))
    }

    async fn write_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        self.writable(path)?.write_file(path, content).await
    }

    async fn append_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        self.writable(path)?.append_file(path, content).await
    }

    async fn mkdir(&self, path: &Path, recursive: bool) -> Result<()> {
        self.writable(path)?.mkdir(path, recursive).await
    }

    async fn remove(&self, path: &Path, recursive: bool) -> Result<()> {
        if stored_path(path) == SCRATCH {
            // Its entry belongs to the root.
            return Err(described(Errno::ROFS.into()));
        }
        self.writable(path)?.remove(path, recursive).await
    }

    async fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        self.writable(from)?;
        self.writable(to)?.rename(from, to).await
    }

    async fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        let destination = self.writable(to)?;
        destination.write_file(to, &self.read_file(from).await?).await
    }

    async fn symlink(&self, target: &Path, link: &Path) -> Result<()> {
        self.writable(link)?.symlink(target, link).await
    }

    async fn chmod(&self, path: &Path, mode: u32) -> Result<()> {
        self.writable(path)?.chmod(path, mode).await
    }

    async fn set_modified_time(&self, path: &Path, time: SystemTime) -> Result<()> {
        self.writable(path)?.set_modified_time(path, time).await
    }
}

#[async_trait]
impl FileSystemExt for Filesystem {
    async fn mkfifo(&self, path: &Path, mode: u32) -> Result<()> {
        self.writable(path)?.mkfifo(path, mode).await
    }

    fn limits(&self) -> FsLimits {
        self.memory.limits()
    }
}
