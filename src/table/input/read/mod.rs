//! A file's bytes → a grid, by its format.

mod copy_text;
mod csv;
mod dialect;
mod json;
mod markdown;
mod parquet;
mod slice;
mod text;
mod xlsx;

use std::path::Path;

pub use self::slice::SliceFacts;
use self::text::Text;
use super::content::Content;
use super::grid::Grid;
use super::reading::Reading;
use crate::error::{ErrorCode, Result};
use crate::hint::Hint;
use crate::table::slice::{Format, is_unnamed};

/// Holds any format's signature, and any path.
const START_BYTES: usize = 4096;

pub fn grid(content: &Content, reading: &Reading) -> Result<(Grid, Option<SliceFacts>)> {
    let start = content.bytes(0, START_BYTES).map_err(|cause| reading.unreadable(cause))?;
    let slice = SliceFacts::of(content, reading)?;
    let intact = slice.as_ref().filter(|slice| slice.is_intact);
    let (options, extension) = (reading.options(), reading.with.extension());
    let format = match options.format.or(intact.map(|slice| slice.format)) {
        None => binary_format(&start, &extension, reading)?.or(slice.as_ref().map(|it| it.format)),
        given => given,
    };
    if options.format.is_none() && intact.is_none() {
        refuse_path_for_rows(&start, reading)?;
    }
    if options.sheet.is_some() && format != Some(Format::Xlsx) {
        let error = reading.error(ErrorCode::Usage, "it is no xlsx workbook, so it has no sheets");
        return Err(error.with_hint("leave out sheet="));
    }
    let mut grid = match format {
        Some(Format::Xlsx) => xlsx::grid(content, intact, reading)?,
        Some(Format::Parquet) => parquet::grid(content, intact, reading)?,
        _ => {
            let text = Text::decode(content, intact.is_some(), reading)?;
            match (format, &*extension) {
                (Some(Format::Jsonl), _) | (None, "jsonl" | "ndjson" | "json") => {
                    json::grid(text, slice.as_ref(), reading)?
                }
                (Some(Format::Markdown), _) | (None, "md" | "markdown") => {
                    markdown::grid(&text, reading)?
                }
                (None, other) if other != "csv" && json::is_json(&text, reading)? => {
                    json::grid(text, None, reading)?
                }
                _ => dialect::grid(text, format, intact.is_some(), reading)?,
            }
        }
    };
    let slice = slice.map(|slice| slice.describe(&mut grid, reading)).transpose()?.flatten();
    grid.is_loose &= options.tidy != Some(false);
    Ok((grid, slice))
}

/// `None` for text.
fn binary_format(start: &[u8], extension: &str, reading: &Reading) -> Result<Option<Format>> {
    let refuse = |what, hint| Err(reading.error(ErrorCode::BadData, what).with_hint(hint));
    match start {
        [b'P', b'K', 3, 4, ..] => Ok(Some(Format::Xlsx)),
        [b'P', b'A', b'R', b'1', 0x15 | 0x19, ..] => Ok(Some(Format::Parquet)),
        [0x1f, 0x8b, ..] => refuse("it is compressed", "pipe it through zcat"),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => refuse(
            "it is an old or password-protected workbook",
            "save it as xlsx with no password",
        ),
        _ => Ok(match extension {
            "xlsx" | "xlsm" => Some(Format::Xlsx),
            "parquet" => Some(Format::Parquet),
            _ => None,
        }),
    }
}

/// A query that cannot tell that its output is piped prints a path, which would match no row.
fn refuse_path_for_rows(start: &[u8], reading: &Reading) -> Result<()> {
    let line = str::from_utf8(start).unwrap_or_default().trim_end();
    if line.starts_with('/') && !line.contains('\n') && is_unnamed(Path::new(line)) {
        let message = format!("it holds the path of a result, {line}, and not its rows");
        return Err(reading.error(ErrorCode::BadData, message).with_hint(Hint::RowsForPath));
    }
    Ok(())
}
