//! CSV, TSV and lists.

use std::borrow::Cow;

use csv_nose::Sniffer;
use regex::Regex;

use super::{line_end, numbered_lines};
use crate::error::Result;
use crate::table::input::grid::{Cell, Grid, Heading};
use crate::table::input::header;
use crate::table::input::reading::Reading;
use crate::table::slice::Format;

const DELIMITERS: [u8; 4] = *b"\t;,|";
const SAMPLE_BYTES: usize = 32 * 1024;

pub fn read(
    text: &str,
    format: Option<Format>,
    extension: &str,
    is_intact: bool,
    reading: &mut Reading<'_>,
) -> Result<Grid> {
    let is_csv = format.map_or(extension == "csv", |format| format == Format::Csv);
    let is_bare = !is_csv && (format.is_some() || !["tsv", "tab"].contains(&extension));
    let mut grid = Grid::default();
    grid.heading = if is_bare { Heading::Unusual } else { Heading::Usual };
    match format {
        Some(Format::Raw) => return raw(text, is_intact, grid, reading),
        Some(Format::Tsv) => return copy_text(text, grid, reading),
        _ if is_intact => return quoted_fields(text, b',', true, grid, reading),
        _ => {}
    }
    let delimiter = reading.options.delimiter.unwrap_or_else(|| match sniff(text, is_csv) {
        // A line of a list may well hold commas.
        Some(found) if !is_csv && found != b'\t' && is_list(text, found, reading) => b'\t',
        Some(found) => found,
        None if is_csv => b',',
        None => b'\t',
    });
    if is_bare && delimiter != b'\t' && reading.options.delimiter.is_none() {
        grid.heading = Heading::Unknown;
    }
    if !is_csv && delimiter == b'\t' && has_only_copy_escapes(text) {
        let has_escapes = text.contains('\\');
        // Rows in a pipe are most likely a query's, whose empty strings and quotes are data.
        if has_escapes || (extension.is_empty() && text.contains('\t') && !text.contains('\r')) {
            if has_escapes {
                reading.note(
                    r"\N read as NULL, and \n, \t and \\ as escapes (format=raw or csv keeps them)",
                );
            }
            return copy_text(text, grid, reading);
        }
    }
    (grid.is_loose, grid.has_semicolons) = (true, delimiter == b';');
    let is_exact = reading.options.tidy == Some(false);
    let text = if is_exact { text.into() } else { close_up_quotes(text, delimiter) };
    // Only CSV promises that a quote at the start of a field is one of a pair.
    let quoting = is_csv || delimiter != b'\t' || quotes_pair_up(&text);
    if quoting && !is_csv && delimiter == b'\t' && text.contains('"') {
        reading.note("quotes around values removed (format=tsv keeps them)");
    }
    quoted_fields(&text, delimiter, quoting, grid, reading)
}

/// Whether one column is stated, and the first line is no header that has it among others.
fn is_list(text: &str, delimiter: u8, reading: &Reading<'_>) -> bool {
    let [only] = &reading.with.columns[..] else { return false };
    let first = numbered_lines(text).next().map_or("", |(line, _)| line);
    !first
        .split(char::from(delimiter))
        .any(|name| header::name(name.trim_matches('"')) == only.name)
}

/// The delimiter that most lines have outside quotes. csv-nose chooses among equals.
fn sniff(text: &str, is_csv: bool) -> Option<u8> {
    let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
    let unquoted: String = sample.split('"').step_by(2).collect::<Vec<_>>().join("x");
    let lines: Vec<&str> = unquoted.split(['\n', '\r']).filter(|line| !line.is_empty()).collect();
    let lines_with =
        |delimiter: u8| lines.iter().filter(|line| line.contains(char::from(delimiter))).count();
    // Titles and notes may outnumber the rows of a small CSV file.
    let enough = lines.len().div_ceil(2).clamp(1, if is_csv { 2 } else { usize::MAX });
    let most = DELIMITERS.map(lines_with).into_iter().max().filter(|&most| most >= enough)?;
    let equals: Vec<u8> =
        DELIMITERS.into_iter().filter(|&delimiter| lines_with(delimiter) == most).collect();
    if equals.len() == 1 || equals[0] == b'\t' {
        return Some(equals[0]);
    }
    let found = Sniffer::new().sniff_bytes(sample.as_bytes()).map(|found| found.dialect.delimiter);
    found.ok().filter(|found| equals.contains(found)).or(Some(equals[0]))
}

/// `a, "b, c"` → `a,"b, c"`, since the csv crate sees a quote only at the very start of a field.
fn close_up_quotes(text: &str, delimiter: u8) -> Cow<'_, str> {
    let delimiter = char::from(delimiter);
    if delimiter == ' ' || !text.contains(&format!("{delimiter} \"")) {
        return text.into();
    }
    let pattern =
        format!(r#"(?mR)(^|{}) *("(?:[^"]|"")*") *"#, regex::escape(&delimiter.to_string()));
    Regex::new(&pattern).expect("the delimiter is escaped").replace_all(text, "$1$2")
}

fn quotes_pair_up(text: &str) -> bool {
    let field = r#"(?:"(?:[^"]|"")*"|(?:[^"\t\r\n][^\t\r\n]*)?)"#;
    let all = || Regex::new(&format!(r"\A{field}(?:[\t\r\n]{field})*\z")).expect("a fixed pattern");
    text.split(['\t', '\n']).any(|field| field.starts_with('"')) && all().is_match(text)
}

/// The csv crate splits the fields. It does not tell `""` from nothing, report an open quote or
/// return an empty line, so the text is followed alongside it.
fn quoted_fields(
    text: &str,
    delimiter: u8,
    quoting: bool,
    mut grid: Grid,
    reading: &Reading<'_>,
) -> Result<Grid> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).quoting(quoting).has_headers(false).flexible(true);
    // The crate would drop a byte order mark that is data, were it first.
    let mut reader = builder.from_reader(std::io::Read::chain(&b"\n"[..], text.as_bytes()));
    let (mut record, end) = (csv::StringRecord::new(), line_end(text));
    let (mut rest, mut line) = (text, 1);
    loop {
        while let Some(after) = after_line_end(rest) {
            end_row(&mut grid, line, 1, reading)?;
            (rest, line) = (after, line + 1);
        }
        if !reader.read_record(&mut record).expect("text in memory is read without fail") {
            return Ok(grid);
        }
        let first_line = line;
        for (at, field) in record.iter().enumerate() {
            let is_quoted = quoting && rest.starts_with('"');
            let length = field.len() + if is_quoted { 2 + field.matches('"').count() } else { 0 };
            let is_closed = |(raw, after): &(&str, &str)| {
                !is_quoted
                    || (raw.ends_with('"')
                        && after
                            .bytes()
                            .next()
                            .is_none_or(|next| [delimiter, b'\r', b'\n'].contains(&next)))
            };
            let Some((_, after)) = rest.split_at_checked(length).filter(is_closed) else {
                let error = reading
                    .bad_line(line, "has a quote that does not close at the end of its field");
                return Err(error.with_hint(r#"close it, and write a quote inside quotes as """#));
            };
            grid.put(
                at,
                if field.is_empty() && !is_quoted { Cell::Null } else { Cell::Written },
                field,
            );
            line += if is_quoted { field.matches(end).count() as u32 } else { 0 };
            rest = if at + 1 < record.len() { after.get(1..) } else { after_line_end(after) }
                .unwrap_or_default();
        }
        end_row(&mut grid, first_line, record.len(), reading)?;
        line += 1;
    }
}

fn after_line_end(text: &str) -> Option<&str> {
    text.strip_prefix("\r\n").or_else(|| text.strip_prefix(['\n', '\r']))
}

fn end_row(grid: &mut Grid, line: u32, width: usize, reading: &Reading<'_>) -> Result<()> {
    grid.widths.push(width as u16);
    grid.end_row(line, reading)
}

/// Whether each backslash is one that `COPY` could have written.
fn has_only_copy_escapes(text: &str) -> bool {
    let is_escaped = |field: &str| {
        let mut pieces = field.split(r"\\").flat_map(|piece| piece.split('\\').skip(1));
        field == r"\N" || pieces.all(|piece| piece.starts_with(['b', 't', 'n', 'v', 'f', 'r']))
    };
    !text.contains('\\') || text.split(['\t', '\n', '\r']).all(is_escaped)
}

fn copy_text(text: &str, mut grid: Grid, reading: &Reading<'_>) -> Result<Grid> {
    for (line, number) in numbered_lines(text) {
        let mut width = 0;
        for field in line.split('\t') {
            grid.put(
                width,
                if field == r"\N" { Cell::Null } else { Cell::Written },
                &unescape(field),
            );
            width += 1;
        }
        end_row(&mut grid, number, width, reading)?;
    }
    Ok(grid)
}

fn unescape(field: &str) -> Cow<'_, str> {
    if !field.contains('\\') {
        return field.into();
    }
    let (mut text, mut chars) = (String::with_capacity(field.len()), field.chars());
    while let Some(c) = chars.next() {
        let escaped = if c == '\\' { chars.next() } else { None };
        let control =
            escaped.and_then(|letter| "btnvfr".find(letter)).map(|at| char::from(8 + at as u8));
        text.push(control.or(escaped).unwrap_or(c));
    }
    text.into()
}

/// Each line is a value as it stands, and an empty one is NULL.
fn raw(text: &str, is_intact: bool, mut grid: Grid, reading: &Reading<'_>) -> Result<Grid> {
    let exact = text.split_terminator('\n').zip(1..);
    let lines: Box<dyn Iterator<Item = _>> =
        if is_intact { Box::new(exact) } else { Box::new(numbered_lines(text)) };
    for (line, number) in lines {
        grid.put(0, if line.is_empty() { Cell::Null } else { Cell::Written }, line);
        grid.end_row(number, reading)?;
    }
    Ok(grid)
}
