//! Fingerprints that tell a slice from an edited copy. They guard against accidents, not forgery.

use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use twox_hash::XxHash3_64;

use crate::control::Call;

/// The size and XXH3 of a file. For a tree, the sums over its files, each seeded with its path, so
/// that the order of writing does not matter.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Digest {
    pub bytes: u64,
    pub hash: u64,
}

impl Digest {
    pub fn of(content: impl Read, call: &Call) -> io::Result<Self> {
        Self::read(content, XxHash3_64::new(), &mut vec![0; 128 * 1024], call)
    }

    pub fn add_tree_file(&mut self, path: &[u8], content: &[u8]) {
        let hash = XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(path), content);
        self.add(Self { bytes: content.len() as u64, hash });
    }

    /// `None` if the tree holds what we never write: a link, a device or an empty folder.
    pub fn of_tree(root: &Path, call: &Call) -> io::Result<Option<Self>> {
        let (mut sum, mut buffer) = (Self::default(), vec![0; 128 * 1024]);
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            let mut entries = fs::read_dir(root.join(&folder))?.peekable();
            if entries.peek().is_none() && folder != Path::new("") {
                return Ok(None);
            }
            for entry in entries {
                let entry = entry?;
                let (kind, path) = (entry.file_type()?, folder.join(entry.file_name()));
                if kind.is_dir() {
                    folders.push(path);
                } else if kind.is_file() {
                    let seed = XxHash3_64::oneshot(path.as_os_str().as_encoded_bytes());
                    sum.add(Self::read(
                        File::open(entry.path())?,
                        XxHash3_64::with_seed(seed),
                        &mut buffer,
                        call,
                    )?);
                } else {
                    return Ok(None);
                }
            }
        }
        Ok(Some(sum))
    }

    fn add(&mut self, file: Self) {
        self.bytes += file.bytes;
        self.hash = self.hash.wrapping_add(file.hash);
    }

    fn read(
        mut content: impl Read,
        mut hasher: XxHash3_64,
        buffer: &mut [u8],
        call: &Call,
    ) -> io::Result<Self> {
        let mut bytes = 0;
        loop {
            call.check().map_err(io::Error::other)?;
            match content.read(buffer)? {
                0 => return Ok(Self { bytes, hash: hasher.finish() }),
                read => {
                    hasher.write(&buffer[..read]);
                    bytes += read as u64;
                }
            }
        }
    }

    pub fn hex(self) -> String {
        format!("{:016x}", self.hash)
    }
}
