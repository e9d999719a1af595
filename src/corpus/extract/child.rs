//! What the child process does.

use std::panic::catch_unwind;
use std::time::Duration;
use std::{process, thread};

use anydoc::{ConvertError, Format};
use rustix::process::{Resource, getrlimit, setrlimit};

use super::{Extracted, deck, pdf};
use crate::corpus::skipped::{MAX_FILE_BYTES, Reason};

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
    if format == Some(Format::Pdf) {
        return paged(pdf::pages(bytes)?);
    }
    if let Some(slides) = format.and_then(|format| deck::slides(bytes, format)) {
        return paged(slides);
    }
    let text = anydoc::to_markdown_bytes(bytes, format).map_err(|error| match error {
        ConvertError::Encrypted => Reason::Encrypted,
        ConvertError::ResourceLimit { .. } => Reason::TooComplex,
        _ => Reason::Damaged,
    })?;
    if !has_text(&text) {
        return Err(Reason::NoText);
    }
    Ok(Extracted { text: text.replace('\0', ""), ..Extracted::default() })
}

/// Each page opens with a line that names it, so that a pulled copy can be cited too.
fn paged(pages: Vec<String>) -> Result<Extracted, Reason> {
    let (mut whole, mut line) = (Extracted::default(), 1);
    for (number, text) in (1..).zip(&pages) {
        let page = if has_text(text) {
            format!("<!-- page {number} -->\n{}\n\n", text.replace('\0', "").trim())
        } else {
            whole.textless_pages.push(number);
            format!("<!-- page {number}: no text -->\n\n")
        };
        whole.pages.push(line);
        line += page.lines().count() as i32;
        whole.text += &page;
    }
    if whole.textless_pages.len() == pages.len() { Err(Reason::NoText) } else { Ok(whole) }
}

fn has_text(markdown: &str) -> bool {
    markdown.contains(char::is_alphanumeric)
}
