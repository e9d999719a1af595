//! Finding the table among the titles, gaps and notes that people put around one.

use super::first_of;
use super::grid::{Grid, Heading, is_figure};
use super::header::{SAMPLE_ROWS, stands_out};
use super::reading::{Reading, cited};
use crate::error::{Error, ErrorCode, Result};
use crate::text::count;

const TOTALS: &[&str] = &[
    "total",
    "totals",
    "grand total",
    "sum",
    "summe",
    "gesamt",
    "totale",
    "totaal",
    "合计",
    "合計",
];
/// Details such as `Exported by, Ann` take no more rows than this.
const MAX_PREAMBLE_ROWS: usize = 12;

/// The rows of the table, with its header if it has one.
pub fn find(grid: &Grid, reading: &mut Reading<'_>) -> Result<Vec<u32>> {
    let mut rows: Vec<u32> = (grid.first_row..grid.lines.len() as u32).collect();
    let lines = reading.options.lines.as_ref();
    if let Some(lines) = lines {
        rows.retain(|&row| lines.contains(&grid.line(row)));
    }
    if !grid.is_loose {
        return Ok(rows);
    }
    rows.retain(|&row| grid.row(row).any(|text| !text.is_empty()));
    let may_have_title = grid.heading != Heading::Unusual && reading.options.header != Some(false);
    if lines.is_none()
        && may_have_title
        && rows.iter().take(SAMPLE_ROWS).any(|&row| grid.filled(row) > 1)
    {
        let (start, end) = (start(grid, &rows, reading)?, end(grid, &rows));
        for skipped in [&rows[..start], &rows[end..]] {
            if let (Some(&first), Some(&last)) = (skipped.first(), skipped.last()) {
                let span = reading.span(grid.line(first), grid.line(last));
                reading.note(format!("skipped {span} ({})", cited(first_text(grid, first))));
            }
        }
        rows.truncate(end);
        rows.drain(..start);
        refuse_several(grid, &rows, reading)?;
    }
    let gaps: u32 = rows.windows(2).map(|pair| pair[1] - pair[0] - 1).sum();
    if gaps > 0 {
        reading.note(format!("skipped {}", count(gaps.into(), "empty row")));
    }
    Ok(rows)
}

/// The runs of rows that no empty row divides.
fn blocks(rows: &[u32]) -> impl DoubleEndedIterator<Item = &[u32]> {
    rows.chunk_by(|above, below| above + 1 == *below)
}

fn first_text(grid: &Grid, row: u32) -> &str {
    grid.row(row).find(|text| !text.is_empty()).unwrap_or_default()
}

fn start(grid: &Grid, rows: &[u32], reading: &Reading<'_>) -> Result<usize> {
    let is_names = |row| grid.filled(row) > 2 && !grid.row(row).any(is_figure);
    let mut start = 0;
    // Pairs of a label and a value, and after a gap the header of something wider.
    for block in blocks(rows) {
        let is_table = block.len() > 2 && stands_out(grid, block);
        if start > 0 && is_names(block[0]) {
            return Ok(start);
        }
        start += block.len();
        if is_table || start > MAX_PREAMBLE_ROWS || block.iter().any(|&row| grid.filled(row) > 2) {
            break;
        }
    }
    let start = rows.iter().position(|&row| grid.filled(row) > 1).unwrap_or(0);
    let Some(&above) = rows[..start].last().filter(|&&above| above + 1 == rows[start]) else {
        return Ok(start);
    };
    // A header may leave the column of row labels unnamed.
    if grid.columns.len() == 2 && grid.row(above).next() == Some("") {
        return Ok(start - 1);
    }
    if rows.len() > 2 * start && (stands_out(grid, &rows[start..]) || is_names(rows[start])) {
        return Ok(start);
    }
    let (title, header) = (grid.line(above), grid.line(rows[start]));
    let message = format!(
        "{} ({}) has one field and the next has more, so it is a title or the header of one column",
        reading.span(title, title),
        cited(first_text(grid, above))
    );
    Err(reading.error(ErrorCode::Usage, message).with_hint(format!(
        "write {} to skip a title, or {} to keep each line whole",
        reading.text_with("lines", &format!("{header}-")),
        reading.text_with("delimiter", "tab")
    )))
}

/// Notes come after a gap, and each is a phrase alone in its row.
fn end(grid: &Grid, rows: &[u32]) -> usize {
    let is_note = |&row: &u32| {
        let text = first_text(grid, row);
        grid.filled(row) == 1 && text.contains(' ') && !is_figure(text)
    };
    let notes = blocks(rows).rev().take_while(|block| block.iter().all(is_note));
    rows.len() - notes.map(<[u32]>::len).sum::<usize>()
}

/// After a gap the table goes on only with a row like those above it.
fn refuse_several(grid: &Grid, rows: &[u32], reading: &Reading<'_>) -> Result<()> {
    #[derive(Clone, Copy, Default)]
    struct Seen {
        filled: usize,
        figures: usize,
    }
    let (Some(&header), Some(&last)) = (rows.first(), rows.last()) else { return Ok(()) };
    if (last - header) as usize + 1 == rows.len() {
        return Ok(());
    }
    let mut columns = vec![Seen::default(); grid.columns.len()];
    for (above, pair) in rows.windows(2).enumerate() {
        let differs = |((text, name), seen): ((&str, &str), &Seen)| match text {
            "" => above > 2 && seen.filled == above,
            _ if seen.filled == 0 => above > 0 && name.is_empty(),
            _ => seen.figures == seen.filled && !is_figure(text),
        };
        let (row, names) = (grid.row(pair[1]), grid.row(header));
        let is_after_gap = pair[0] + 1 < pair[1];
        if is_after_gap
            && (row.clone().eq(names.clone())
                || stands_out(grid, &rows[above + 1..])
                || row.clone().zip(names).zip(&columns).any(differs))
        {
            return Err(several(grid, rows, reading));
        }
        for (text, seen) in row.zip(&mut columns) {
            seen.filled += usize::from(!text.is_empty());
            seen.figures += usize::from(is_figure(text));
        }
    }
    Ok(())
}

fn several(grid: &Grid, rows: &[u32], reading: &Reading<'_>) -> Error {
    let range =
        |rows: &[u32]| format!("{}-{}", grid.line(rows[0]), grid.line(rows[rows.len() - 1]));
    let tables = blocks(rows).filter_map(|block| {
        let table = &block[block.iter().position(|&row| grid.filled(row) > 1)?..];
        (table.len() > 1).then(|| range(table))
    });
    let mut tables: Vec<String> = tables.collect();
    if tables.is_empty() {
        tables = blocks(rows).map(range).collect();
    }
    let message = format!(
        "empty rows divide it into what look like several tables, at {}s {}",
        reading.unit,
        first_of(&tables, ", ", 100)
    );
    let choices = [(&*tables[0], "for the first"), (&range(rows), "if they are one")];
    reading.ambiguous(message, "lines", &choices)
}

/// A row of totals would double every sum.
pub fn check_end(grid: &Grid, rows: &[u32], reading: &Reading<'_>) -> Result<()> {
    let &[first, .., last] = rows else { return Ok(()) };
    let label = first_text(grid, last);
    let is_total = TOTALS.contains(&label.to_lowercase().trim_end_matches(':'));
    if !grid.is_loose
        || reading.options.lines.is_some()
        || !is_total
        || !grid.row(last).any(is_figure)
    {
        return Ok(());
    }
    let header = (0..first).rev().find(|&row| grid.filled(row) > 0).unwrap_or(first);
    let (start, line) = (grid.line(header), grid.line(last));
    let message =
        format!("{} ({}) looks like a row of totals", reading.span(line, line), cited(label));
    let (without, with) = (format!("{start}-{}", line - 1), format!("{start}-"));
    Err(reading.ambiguous(
        message,
        "lines",
        &[(&without, "to leave it out"), (&with, "to keep it")],
    ))
}
