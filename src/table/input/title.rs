//! The title and the details that people put above a table.

use super::grid::{Grid, Heading};
use super::header::stands_out;
use super::reading::{Reading, cited};
use super::row::Row;
use crate::error::Result;

/// Details such as `Exported by, Ann` take no more rows than this.
const MAX_PREAMBLE_ROWS: usize = 12;

/// Whether the table is yet to be found among titles and notes. A list has none, and `lines` or a
/// first row of data says where the table is.
pub fn may_have_margins(grid: &Grid, head: &[Row], reading: &Reading) -> bool {
    let options = reading.options();
    let has_title = matches!(head, [first, second, ..] if first.filled() == 1 && second.gap > 0);
    let is_placed = options.lines.is_some() || (options.header == Some(false) && !has_title);
    let is_list = grid.heading == Heading::Unusual || head.iter().all(|row| row.filled() <= 1);
    grid.is_loose && !is_placed && !is_list
}

/// Takes what stands above the table out of `head`, and returns it.
pub fn take(head: &mut Vec<Row>, reading: &Reading) -> Result<Vec<Row>> {
    let start = match after_details(head) {
        Some(start) => start,
        None => after_lone_cells(head, reading)?,
    };
    let title: Vec<Row> = head.drain(..start).collect();
    if let (Some(first), Some(last)) = (title.first(), title.last()) {
        let span = reading.span(first.line, last.line);
        reading.note(format!("skipped {span} ({})", cited(first.first_text())));
    }
    Ok(title)
}

/// Wider than a label with its value, and all words.
fn is_names(row: &Row) -> bool {
    row.filled() > 2 && !row.has_figures()
}

/// Pairs of a label and a value, and after a gap the header of something wider.
fn after_details(head: &[Row]) -> Option<usize> {
    let mut start = 0;
    for block in head.chunk_by(|_, below| below.gap == 0) {
        if start > 0 && is_names(&block[0]) {
            return Some(start);
        }
        start += block.len();
        let is_table = block.len() > 2 && stands_out(block);
        let is_wide = block.iter().any(|row| row.filled() > 2);
        if is_table || is_wide || start > MAX_PREAMBLE_ROWS {
            break;
        }
    }
    None
}

/// Rows of one cell each. The last of them could also be the header of one column.
fn after_lone_cells(head: &[Row], reading: &Reading) -> Result<usize> {
    let start = head.iter().position(|row| row.filled() > 1).unwrap_or(0);
    if start == 0 || head[start].gap > 0 {
        return Ok(start);
    }
    let (above, first) = (&head[start - 1], &head[start]);
    let leaves_labels_unnamed = head.iter().all(|row| row.width() <= 2) && above.text(0).is_empty();
    if leaves_labels_unnamed {
        return Ok(start - 1);
    }
    // The names of groups may stand between a title and the names of the columns.
    let is_header = |at: usize| head.get(at).is_some_and(is_names) || stands_out(&head[at..]);
    let has_header = is_header(start) || (!first.has_figures() && is_header(start + 1));
    let is_mostly_table = head.len() > 2 * start;
    if has_header && is_mostly_table {
        return Ok(start);
    }
    let question = format!(
        "{} ({}) has one field and the next has more, so it is a title or the header of one column",
        reading.place(above.line),
        cited(above.first_text())
    );
    let (below, here) = (format!("{}-", first.line), format!("{}-", above.line));
    let as_title = ("lines", &*below, "to skip a title");
    let as_header = match above.width() {
        1 if reading.with.extension() != "xlsx" => ("delimiter", "tab", "to keep each line whole"),
        _ => ("lines", &*here, "if it is the header"),
    };
    // In a sentence, or in `Lee, A`, a space follows the comma.
    let is_punctuation = first.cell(1).1.starts_with(' ');
    let is_likely_header = is_punctuation || first.has_figures();
    let answers = if is_likely_header { [as_header, as_title] } else { [as_title, as_header] };
    Err(reading.ask(question, &answers))
}
