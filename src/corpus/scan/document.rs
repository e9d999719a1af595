//! One file, read and made ready to store.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::OFlags;
use sha2::{Digest, Sha256};
use twox_hash::XxHash3_64;

use super::content::{Content, is_binary};
use crate::corpus::extract::{EDITION, Extractor, format_of};
use crate::corpus::index::signature;
use crate::corpus::rules::Reading;
use crate::corpus::skipped::Reason;
use crate::corpus::text::{self, Description};

/// How much is read of a file that is too large, to tell text from a disk image.
const HEAD_BYTES: u64 = 8192;
/// A block ends with the line that reaches this size.
const BLOCK_BYTES: usize = 32 * 1024;
/// File times come from a clock that ticks this coarsely, at worst: usually, and where they are whole seconds.
const TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);
const READ_ATTEMPTS: usize = 5;
/// Equals no file's stamp, so the next scan reads the file again.
pub const UNSETTLED: i64 = 0;
/// The end of the year 9999.
const LATEST_TIME: Duration = Duration::from_secs(253_402_300_799);

#[derive(Debug)]
pub struct Loaded {
    pub path: String,
    pub stamp: i64,
    pub document: Result<Document, Refusal>,
}

#[derive(Debug)]
pub struct Refusal {
    pub reason: Reason,
    /// Whether a person could read text in the file, which a search then misses.
    pub has_text: bool,
}

#[derive(Debug)]
pub struct Document {
    pub description: Description,
    pub size_bytes: i64,
    pub line_count: i32,
    pub modified_at: SystemTime,
    pub content_hash: String,
    pub content: Content,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub struct Block {
    pub first_line: i32,
    pub span: Range<usize>,
    pub signature: Vec<u8>,
    pub digest: i64,
}

/// Changes whenever the file does. The change time catches an edit that restores the modification time.
/// So does `reading`, under which the same bytes may be refused or be other text.
pub fn stamp(file: &Metadata, reading: Reading) -> i64 {
    let (size, inode) = (file.len() as i64, file.ino() as i64);
    let facts = [size, inode, file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
    let facts = facts.map(i64::to_le_bytes);
    let stated = reading.encoding.map_or(0, |it| XxHash3_64::oneshot(it.name().as_bytes()) << 1);
    let edition = reading.format.map_or(0, |_| EDITION << 1);
    let seed = (stated | u64::from(reading.allow_secret)) ^ edition;
    // The low bit keeps it from being `UNSETTLED`.
    XxHash3_64::oneshot_with_seed(seed, facts.as_flattened()) as i64 | 1
}

/// Reads the file at `location`, to be stored as `path`.
pub fn load(
    location: &Path,
    path: String,
    reading: Reading,
    extractor: &Extractor,
) -> io::Result<Loaded> {
    // Since the walk it may have become a link, or a FIFO that would block.
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK;
    let mut file =
        OpenOptions::new().read(true).custom_flags(flags.bits().cast_signed()).open(location)?;
    let (bytes, metadata, stamp) = read_at_rest(&mut file, reading)?;
    let content = if metadata.len().max(bytes.len() as u64) > reading.max_bytes() {
        Err(Reason::TooLarge)
    } else {
        Content::of(&bytes, reading, extractor)?
    };
    let document = content.map(|content| Document::new(&path, &bytes, &metadata, content));
    let document = document.map_err(|reason| {
        let is_document = format_of(&path).is_some() || bytes.starts_with(b"%PDF-");
        let is_text = reason != Reason::Secret && !is_binary(&bytes);
        Refusal { reason, has_text: is_document || is_text }
    });
    Ok(Loaded { path, stamp, document })
}

/// Reads while nobody writes, so that the bytes are never part old and part new.
fn read_at_rest(file: &mut File, reading: Reading) -> io::Result<(Vec<u8>, Metadata, i64)> {
    let stamp = |file: &Metadata| stamp(file, reading);
    let is_recent = |file: &Metadata, tick| {
        let changed = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        UNIX_EPOCH.elapsed().is_ok_and(|now| now.abs_diff(changed) < tick)
    };
    let mut bytes = Vec::new();
    for attempt in 1..=READ_ATTEMPTS {
        let before = file.metadata()?;
        if !before.is_file() {
            return Err(io::Error::other("it is no longer a regular file"));
        }
        // A second write within the same tick would leave the stamp as it is. A log may never rest.
        let recent = is_recent(&before, TICK);
        if recent && attempt < READ_ATTEMPTS {
            sleep(TICK);
            continue;
        }
        let has_coarse_clock = before.ctime_nsec() == 0;
        let unsettled = recent || (has_coarse_clock && is_recent(&before, COARSE_TICK));
        let is_too_large = before.len() > reading.max_bytes();
        let most = if is_too_large { HEAD_BYTES } else { reading.max_bytes() };
        bytes.clear();
        bytes.reserve_exact(before.len().min(most) as usize + 1);
        file.rewind()?;
        file.take(most + 1).read_to_end(&mut bytes)?;
        if stamp(&file.metadata()?) == stamp(&before) {
            let stamp = if unsettled { UNSETTLED } else { stamp(&before) };
            return Ok((bytes, before, stamp));
        }
    }
    Err(io::Error::other("it changed each time that it was read"))
}

impl Document {
    fn new(path: &str, bytes: &[u8], file: &Metadata, content: Content) -> Self {
        let mut description =
            Description::of(path, &content.text, content.extracted_from.is_some());
        if content.extracted_from.is_some() {
            description.meta = serde_json::json!(content.gaps).as_object().cloned();
        }
        let modified_at = file.modified().unwrap_or(UNIX_EPOCH);
        Self {
            size_bytes: bytes.len() as i64,
            line_count: text::lines(&content.text).count() as i32,
            modified_at: modified_at.clamp(UNIX_EPOCH, UNIX_EPOCH + LATEST_TIME),
            content_hash: hex::encode(Sha256::digest(bytes)),
            blocks: blocks(&content.text, &description.title),
            description,
            content,
        }
    }
}

fn blocks(text: &str, title: &str) -> Vec<Block> {
    let bytes = text.as_bytes();
    let mut blocks = Vec::new();
    let (mut start, mut first_line) = (0, 1);
    while start < bytes.len() {
        let full = bytes.len().min(start + BLOCK_BYTES);
        let end = memchr::memchr(b'\n', &bytes[full..]).map_or(bytes.len(), |at| full + at + 1);
        // The title is indexed with the first block, so a new title makes that a new block.
        let seed = if start == 0 { XxHash3_64::oneshot(title.as_bytes()) } else { 0 };
        blocks.push(Block {
            first_line,
            span: start..end,
            signature: signature(&text[start..end]),
            digest: XxHash3_64::oneshot_with_seed(seed, &bytes[start..end]) as i64,
        });
        first_line += memchr::memchr_iter(b'\n', &bytes[start..end]).count() as i32;
        start = end;
    }
    blocks
}
