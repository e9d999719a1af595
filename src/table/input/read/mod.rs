//! A file's bytes → a grid, by its format.

mod delimited;
mod json;
mod markdown;
mod parquet;
mod slice;
mod workbook;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use self::slice::Slice;
use super::grid::{Grid, MAX_BYTES, too_large};
use super::reading::Reading;
use super::with::Source;
use crate::error::{ErrorCode, IoContext, Result};
use crate::table::slice::Format;
use crate::text::decode;
use crate::text::size;

const CHUNK_BYTES: u64 = 1 << 20;

pub fn grid(reading: &mut Reading<'_>) -> Result<Grid> {
    let bytes = bytes(reading)?;
    let slice = Slice::at(reading)?;
    let intact = slice.as_ref().filter(|slice| slice.is_intact);
    let format = match reading.options.format.or(intact.map(|slice| slice.format)) {
        None => by_content(&bytes, reading)?.or(slice.as_ref().map(|slice| slice.format)),
        given => given,
    };
    if reading.options.sheet.is_some() && format != Some(Format::Xlsx) {
        let error = reading.error(ErrorCode::Usage, "it is no xlsx workbook, so it has no sheets");
        return Err(error.with_hint("leave out sheet="));
    }
    let mut grid = match format {
        Some(Format::Xlsx) => workbook::read(&bytes, intact, reading)?,
        Some(Format::Parquet) => parquet::read(bytes, intact, reading)?,
        _ => {
            let text = text(&bytes, intact.is_some(), reading)?;
            match (format, &*extension(reading)) {
                (Some(Format::Jsonl), _) | (None, "jsonl" | "ndjson" | "json") => {
                    json::read(&text, slice.as_ref(), reading)?
                }
                (Some(Format::Markdown), _) | (None, "md" | "markdown") => {
                    markdown::read(&text, reading)?
                }
                (None, other) if other != "csv" && json::starts(&text, reading) => {
                    json::read(&text, None, reading)?
                }
                (_, extension) => {
                    delimited::read(&text, format, extension, intact.is_some(), reading)?
                }
            }
        }
    };
    if let Some(slice) = slice {
        slice.describe(&mut grid, reading)?;
    }
    grid.is_loose &= reading.options.tidy != Some(false);
    Ok(grid)
}

fn extension(reading: &Reading<'_>) -> String {
    let Source::File(path) = &reading.with.source else { return String::new() };
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn bytes(reading: &Reading<'_>) -> Result<Vec<u8>> {
    let (mut source, path, length): (Box<dyn Read>, _, _) = match &reading.with.source {
        Source::Stdin => (Box::new(io::stdin()), Path::new("standard input"), 0),
        Source::File(path) => {
            let file = File::open(path).cannot("read", path)?;
            let length = file.metadata().cannot("read", path)?.len();
            (Box::new(file), path, length)
        }
    };
    let mut bytes = Vec::new();
    while length.max(bytes.len() as u64) <= MAX_BYTES as u64 {
        reading.call.check()?;
        if source.by_ref().take(CHUNK_BYTES).read_to_end(&mut bytes).cannot("read", path)? == 0 {
            return Ok(bytes);
        }
    }
    Err(too_large(&size(MAX_BYTES as u64), reading))
}

/// `None` for text.
fn by_content(bytes: &[u8], reading: &Reading<'_>) -> Result<Option<Format>> {
    let refuse = |what, hint| Err(reading.error(ErrorCode::BadData, what).with_hint(hint));
    match bytes {
        [b'P', b'K', 3, 4, ..] => Ok(Some(Format::Xlsx)),
        [b'P', b'A', b'R', b'1', 0x15 | 0x19, ..] => Ok(Some(Format::Parquet)),
        [0x1f, 0x8b, ..] => refuse("it is compressed", "pipe it through zcat"),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => refuse(
            "it is an old or password-protected workbook",
            "save it as xlsx with no password",
        ),
        _ => Ok(match &*extension(reading) {
            "xlsx" | "xlsm" => Some(Format::Xlsx),
            "parquet" => Some(Format::Parquet),
            _ => None,
        }),
    }
}

fn text<'a>(bytes: &'a [u8], is_ours: bool, reading: &mut Reading<'_>) -> Result<Cow<'a, str>> {
    let stated = reading.options.encoding;
    // In a slice, a first character that looks like a byte order mark is data.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).filter(|_| !is_ours).unwrap_or(bytes);
    let (text, encoding) = decode(bytes, stated);
    if encoding != UTF_8 && stated.is_none() && Encoding::for_bom(bytes).is_none() {
        reading.note(format!("encoding guessed as {}", encoding.name()));
    }
    text.ok_or_else(|| {
        let hint = format!(
            "save it as UTF-8, or state its encoding: {}",
            reading.text_with("encoding", "windows-1252")
        );
        reading
            .error(ErrorCode::BadData, format_args!("it is not {} text", encoding.name()))
            .with_hint(hint)
    })
}

/// The lines of `text` with their numbers, however they end.
fn numbered_lines(text: &str) -> impl Iterator<Item = (&str, u32)> {
    let lines = text.split_terminator(line_end(text));
    lines.map(|line| line.strip_suffix('\r').unwrap_or(line)).zip(1..)
}

fn line_end(text: &str) -> char {
    if text.contains('\n') { '\n' } else { '\r' }
}
