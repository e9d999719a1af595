//! A file's bytes, which can be read any number of times.

use std::fs::{File, Metadata};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use tempfile::{SpooledData, SpooledTempFile};

use super::with::InputSource;
use crate::control::Call;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::table::slice::Digest;

const BUFFER_BYTES: usize = 128 * 1024;
/// A pipe that carries more waits in a temporary file.
const MAX_HELD_BYTES: usize = 32 * 1024 * 1024;
/// The coarsest filesystems keep a file's times in steps of two seconds.
const CLOCK_STEP: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Content {
    storage: Arc<Storage>,
    len: u64,
    digest: Arc<OnceLock<Digest>>,
    /// A regular file as it was when it was opened, and when that was.
    opened: Option<(Stamp, SystemTime)>,
}

enum Storage {
    Memory(Vec<u8>),
    File(File),
}

/// What changes whenever a file does. Unlike the time of modification, `changed` cannot be set back.
#[derive(Clone, Copy, Eq, PartialEq)]
struct Stamp {
    device: u64,
    inode: u64,
    len: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(file: &Metadata) -> Self {
        Self {
            device: file.dev(),
            inode: file.ino(),
            len: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

impl Content {
    /// Takes a regular file as it stands, and anything else up to a byte past `max_bytes`. It blocks.
    pub fn open(source: &InputSource, max_bytes: u64, call: &Call) -> Result<Self> {
        let path = match source {
            InputSource::File(path) => path,
            InputSource::Text(text) => {
                return Ok(Self::new(Storage::Memory(text.as_bytes().into()), text.len() as u64));
            }
            InputSource::Stdin => {
                return Self::drain(io::stdin(), Path::new("standard input"), max_bytes, call);
            }
        };
        let (now, file) = (SystemTime::now(), File::open(path).cannot("read", path)?);
        let found = file.metadata().cannot("read", path)?;
        if !found.is_file() {
            return Self::drain(file, path, max_bytes, call);
        }
        let opened = Some((Stamp::from(&found), now));
        Ok(Self { opened, ..Self::new(Storage::File(file), found.len()) })
    }

    fn new(storage: Storage, len: u64) -> Self {
        Self { storage: Arc::new(storage), len, digest: Arc::default(), opened: None }
    }

    fn drain(pipe: impl Read, name: &Path, max_bytes: u64, call: &Call) -> Result<Self> {
        let (mut pipe, mut spool) = (pipe.take(max_bytes.saturating_add(1)), Spool::default());
        let mut buffer = vec![0; BUFFER_BYTES];
        loop {
            call.check()?;
            match pipe.read(&mut buffer).cannot("read", name)? {
                0 => return Ok(spool.finish()),
                read => spool.append(&buffer[..read])?,
            }
        }
    }

    pub fn was_piped(&self) -> bool {
        self.opened.is_none()
    }

    pub fn size(&self) -> u64 {
        self.len
    }

    pub(super) fn reader(&self, position: u64) -> BufReader<Cursor> {
        BufReader::with_capacity(BUFFER_BYTES, self.cursor(position))
    }

    pub(super) fn cursor(&self, position: u64) -> Cursor {
        Cursor { content: self.clone(), position }
    }

    /// Up to `len` bytes from `position` on.
    pub(super) fn bytes(&self, position: u64, len: usize) -> io::Result<Vec<u8>> {
        let available = self.len.saturating_sub(position).min(len as u64);
        let mut bytes = vec![0; available as usize];
        self.cursor(position).read_exact(&mut bytes).map(|()| bytes)
    }

    pub fn digest(&self, call: &Call) -> io::Result<Digest> {
        if let Some(known) = self.digest.get() {
            return Ok(*known);
        }
        Digest::of(self.cursor(0), call).map(|digest| *self.digest.get_or_init(|| digest))
    }

    /// A text that no other state of the file has. As in git, a file has none just after a change,
    /// since a second change could then leave its times as they are.
    pub fn stamp(&self) -> Option<String> {
        let (Stamp { device, inode, len, modified, changed }, opened) = self.opened?;
        let changed_at = Duration::new(changed.0.try_into().ok()?, changed.1.try_into().ok()?);
        let is_settled = SystemTime::UNIX_EPOCH + changed_at + CLOCK_STEP < opened;
        is_settled.then(|| format!("{device} {inode} {len} {modified:?} {changed:?}"))
    }

    /// Fails if the file was written to since it was opened, so that two readings may disagree.
    pub(super) fn check_unchanged(&self, source: &InputSource) -> Result<()> {
        let (Storage::File(file), Some((before, _))) = (&*self.storage, self.opened) else {
            return Ok(());
        };
        // Not `changed`, which also moves when another file is renamed over this one.
        let is_same = |now: Stamp| (now.len, now.modified) == (before.len, before.modified);
        if file.metadata().is_ok_and(|now| is_same(Stamp::from(&now))) {
            return Ok(());
        }
        Err(Error::new(ErrorCode::Busy, format!("{source} changed while it was being read"))
            .with_hint("run it again when the file is whole, or give a copy of it"))
    }
}

/// Bytes on their way to become a [`Content`].
pub struct Spool {
    file: SpooledTempFile,
    len: u64,
}

impl Default for Spool {
    fn default() -> Self {
        Self { file: SpooledTempFile::new(MAX_HELD_BYTES), len: 0 }
    }
}

impl Spool {
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.len += bytes.len() as u64;
        self.file.write_all(bytes).or_else(|cause| {
            let failed = Err(cause).cannot("keep the rows in", &std::env::temp_dir());
            failed.map_err(|it| it.with_hint("free some space, or set TMPDIR to another disk"))
        })
    }

    pub fn finish(self) -> Content {
        let storage = match self.file.into_inner() {
            SpooledData::InMemory(bytes) => Storage::Memory(bytes.into_inner()),
            SpooledData::OnDisk(file) => Storage::File(file),
        };
        Content::new(storage, self.len)
    }
}

/// One reader's place in a [`Content`].
pub struct Cursor {
    content: Content,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = match &*self.content.storage {
            Storage::File(file) => file.read_at(buffer, self.position)?,
            Storage::Memory(bytes) => {
                bytes.get(self.position as usize..).unwrap_or_default().read(buffer)?
            }
        };
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.content.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
