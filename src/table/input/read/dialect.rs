//! How delimited text is written: its delimiter, and whether it has quotes or escapes.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use super::copy_text::{self, CopyText, RawLines};
use super::csv::Csv;
use super::text::Text;
use crate::error::{ErrorCode, Result};
use crate::table::input::grid::{Grid, Heading, RowSource};
use crate::table::input::names::column_name;
use crate::table::input::reading::{Reading, cited};
use crate::table::slice::Format;

/// Of those that fit equally well, the earlier is less often part of a value.
const DELIMITERS: [u8; 4] = *b"\t;,|";
const SAMPLE_BYTES: usize = 32 * 1024;

pub fn grid(text: Text, format: Option<Format>, is_ours: bool, reading: &Reading) -> Result<Grid> {
    let (options, extension) = (reading.options(), reading.with.extension());
    let is_csv = format.map_or(extension == "csv", |format| format == Format::Csv);
    let is_named_tsv = format.is_none() && ["tsv", "tab"].contains(&&*extension);
    let mut heading = if is_csv || is_named_tsv { Heading::Usual } else { Heading::Unusual };
    match format {
        Some(Format::Raw) => return Ok(Grid::new(RawLines { text, is_ours }, heading)),
        Some(Format::Tsv) => return Ok(delimited(CopyText(text), heading)),
        _ if is_ours => {
            let csv = Csv { text, delimiter: b',', has_quotes: true, is_padded: false };
            return Ok(delimited(csv, heading));
        }
        _ => {}
    }
    let sample = text.start(SAMPLE_BYTES, reading)?;
    let delimiter = options.delimiter.unwrap_or_else(|| match sniff(&sample, is_csv) {
        // A line of a list may well hold commas.
        Some(found) if !is_csv && is_list(&sample, found, reading) => b'\t',
        Some(found) => found,
        None if is_csv => b',',
        None => b'\t',
    });
    if heading == Heading::Unusual && delimiter != b'\t' && options.delimiter.is_none() {
        heading = Heading::Unknown;
    }
    let is_padded = options.tidy != Some(false);
    let mut csv = Csv { text, delimiter, has_quotes: true, is_padded };
    // Only CSV promises that a quote at the start of a field is one of a pair.
    if !is_csv && delimiter == b'\t' {
        let marks = Marks::of(&csv.text, reading)?;
        if marks.is_copy_text(extension.is_empty(), reading)? {
            return Ok(delimited(CopyText(csv.text), heading));
        }
        csv.has_quotes = marks.has_leading_quote && quotes_pair_up(&csv, reading)?;
        if csv.has_quotes {
            reading.note("quotes around values removed (format=tsv keeps them)");
        }
    }
    let mut grid = delimited(csv, heading);
    (grid.is_loose, grid.has_semicolons) = (true, delimiter == b';');
    Ok(grid)
}

fn delimited(rows: impl RowSource + 'static, heading: Heading) -> Grid {
    let mut grid = Grid::new(rows, heading);
    grid.is_delimited = true;
    grid
}

/// Whether one column is stated, and the first line is no header that has it among others.
fn is_list(sample: &str, delimiter: u8, reading: &Reading) -> bool {
    let [only] = &reading.with.columns[..] else { return false };
    let first = sample.split(['\n', '\r']).next().unwrap_or_default();
    let mut names = first.split(char::from(delimiter));
    !names.any(|name| column_name(name.trim_matches('"')) == only.name)
}

/// The delimiter that most lines have outside quotes, and among equals the one that is most regular.
fn sniff(sample: &str, is_csv: bool) -> Option<u8> {
    let unquoted: String = sample.split('"').step_by(2).collect::<Vec<_>>().join("x");
    let lines: Vec<&str> = unquoted.split(['\n', '\r']).filter(|line| !line.is_empty()).collect();
    // Titles and notes may outnumber the rows of a small CSV file.
    let enough = lines.len().div_ceil(2).clamp(1, if is_csv { 2 } else { usize::MAX });
    let fit = |delimiter: u8| {
        let counts = lines.iter().map(|line| line.matches(char::from(delimiter)).count());
        let mut counts: Vec<usize> = counts.filter(|&count| count > 0).collect();
        counts.sort_unstable();
        let equally_wide = counts.chunk_by(usize::eq).map(<[usize]>::len).max();
        (counts.len() >= enough).then_some((Reverse((counts.len(), equally_wide)), delimiter))
    };
    DELIMITERS.into_iter().filter_map(fit).min_by_key(|&(fit, _)| fit).map(|(_, it)| it)
}

/// What the fields between tabs show of the program that wrote them.
#[derive(Default)]
struct Marks {
    has_tabs: bool,
    has_carriage_returns: bool,
    has_leading_quote: bool,
    has_null: bool,
    /// The first field with a backslash, and its line.
    escaped: Option<(u32, String)>,
    has_stray_backslash: bool,
}

impl Marks {
    fn of(text: &Text, reading: &Reading) -> Result<Self> {
        let (mut marks, mut lines, mut line) =
            (Self::default(), text.lines(reading), String::new());
        while lines.read(&mut line)? {
            marks.has_tabs |= line.contains('\t');
            marks.has_carriage_returns |= line.contains('\r');
            if memchr::memchr2(b'"', b'\\', line.as_bytes()).is_none() {
                continue;
            }
            reading.call.check()?;
            for field in lines.without_end(&line).split('\t') {
                marks.has_leading_quote |= field.trim_start().starts_with('"');
                if field.contains('\\') {
                    marks.has_null |= field == copy_text::NULL;
                    marks.has_stray_backslash |= !copy_text::has_only_escapes(field);
                    marks.escaped.get_or_insert_with(|| (lines.number, cited(field)));
                }
            }
        }
        Ok(marks)
    }

    fn is_copy_text(&self, is_pipe: bool, reading: &Reading) -> Result<bool> {
        // Rows in a pipe are most likely a query's, whose empty strings and quotes are data.
        let is_from_query = is_pipe && self.has_tabs && !self.has_carriage_returns;
        match &self.escaped {
            _ if self.has_stray_backslash => Ok(false),
            None => Ok(is_from_query),
            Some(_) if self.has_null || is_from_query => {
                reading.note(
                    r"\N read as NULL, and \n, \t and \\ as escapes (format=raw or csv keeps them)",
                );
                Ok(true)
            }
            // As in `CORP\tom`.
            Some((line, field)) => {
                let question = format!("{field} in {} may hold an escape", reading.place(*line));
                let keeping = if self.has_tabs { "csv" } else { "raw" };
                let answers = [
                    ("format", keeping, "to keep its backslashes"),
                    ("format", "tsv", r"if \t is a tab and \n a line break"),
                ];
                Err(reading.ask(question, &answers))
            }
        }
    }
}

/// Two stray quotes pair up too, as in `"big` and `pipe 3"`, but then they enclose whole rows.
fn quotes_pair_up(csv: &Csv, reading: &Reading) -> Result<bool> {
    let mut encloses_rows = false;
    let scanned = csv.scan(reading, &mut |row| {
        encloses_rows = (0..row.width()).map(|at| row.cell(at).1).any(|field| {
            let breaks = field.matches('\n').count();
            breaks > 0 && field.matches('\t').count() == breaks * (row.width() - 1)
        });
        Ok(if encloses_rows { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    });
    match scanned {
        Err(error) if error.code() == ErrorCode::BadData => Ok(false),
        scanned => scanned.map(|()| !encloses_rows),
    }
}
