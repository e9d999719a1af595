//! What the child process does.

use std::panic::catch_unwind;
use std::time::Duration;
use std::{process, thread};

use anydoc::{ConvertError, Format};
use pdf_inspector::PdfError;
use rustix::process::{Resource, getrlimit, setrlimit};

use super::draft::{Draft, Page, has_text};
use super::{Extracted, legacy, package, pdf};
use crate::corpus::skipped::{MAX_FILE_BYTES, Reason};
use crate::corpus::text::page_list;

const MAX_MEMORY_BYTES: u64 = 4 << 30;
const MAX_CPU_SECONDS: u64 = 120;
/// For a parser that waits for good, and so uses no CPU.
const MAX_TIME: Duration = Duration::from_secs(600);

/// Limits this process for the rest of its life, so that the limits also outlive its parent.
pub fn convert_within_limits(extension: &str, bytes: &[u8]) -> Result<Extracted, Reason> {
    for (resource, most) in
        [(Resource::As, MAX_MEMORY_BYTES), (Resource::Cpu, MAX_CPU_SECONDS), (Resource::Core, 0)]
    {
        let mut limit = getrlimit(resource);
        limit.current = Some(limit.current.map_or(most, |current| current.min(most)));
        // macOS refuses a limit on memory.
        let _ = setrlimit(resource, limit);
    }
    thread::spawn(|| {
        thread::sleep(MAX_TIME);
        process::abort()
    });
    let extracted = catch_unwind(|| convert(extension, bytes)).unwrap_or(Err(Reason::Damaged))?;
    if extracted.text.len() as u64 > MAX_FILE_BYTES {
        return Err(Reason::TooLarge);
    }
    Ok(extracted)
}

fn convert(extension: &str, bytes: &[u8]) -> Result<Extracted, Reason> {
    let format = Format::from_bytes(bytes).or(Format::from_extension(extension));
    let draft = match format.ok_or(Reason::Damaged)? {
        Format::Pdf => pdf::read(bytes)?,
        format if bytes.starts_with(b"PK") => package::read(bytes, format)?,
        format => legacy::read(bytes, format)?,
    };
    assemble(draft)
}

/// Each page opens with a line that names it, so that a pulled copy can be cited too.
fn assemble(Draft { pages, is_paged, mut gaps }: Draft) -> Result<Extracted, Reason> {
    let pictures = Vec::from_iter((1..).zip(&pages).filter(|it| it.1.is_picture).map(|it| it.0));
    if !pictures.is_empty() {
        let place = if is_paged { page_list(&pictures) } else { "the body".to_owned() };
        gaps.unread.insert(format!("{place}, only pictures"));
    }
    let texts = Vec::from_iter(pages.into_iter().map(Page::into_text));
    if !texts.iter().any(|text| has_text(text)) {
        return Err(Reason::NoText);
    }
    let mut whole = Extracted { gaps, ..Extracted::default() };
    if !is_paged {
        whole.text = format!("{}\n", texts.concat().trim_end());
        return Ok(whole);
    }
    let mut line = 1;
    for (number, text) in (1..).zip(&texts) {
        let page = if has_text(text) {
            format!("<!-- page {number} -->\n{}\n\n", text.trim_matches('\n'))
        } else {
            whole.textless_pages.push(number);
            format!("<!-- page {number}: no text -->\n\n")
        };
        whole.pages.push(line);
        line += page.lines().count() as i32;
        whole.text += &page;
    }
    Ok(whole)
}

impl From<ConvertError> for Reason {
    fn from(error: ConvertError) -> Self {
        match error {
            ConvertError::Encrypted => Self::Encrypted,
            ConvertError::ResourceLimit { .. } => Self::TooComplex,
            _ => Self::Damaged,
        }
    }
}

impl From<PdfError> for Reason {
    fn from(error: PdfError) -> Self {
        match error {
            PdfError::Encrypted => Self::Encrypted,
            _ => Self::Damaged,
        }
    }
}
