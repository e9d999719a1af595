//! Whether the first row is a header, and what each column is called.

use std::collections::HashSet;

use super::folded;
use super::grid::{Grid, Heading, composed, is_figure};
use super::reading::{Reading, cited};
use super::sql_type::SqlType;
use super::with::{MAX_NAME_BYTES, Stated};
use crate::error::{ErrorCode, Result};
use crate::text::count;

/// Enough rows to show what a column holds.
pub const SAMPLE_ROWS: usize = 100;

/// A column of the table.
pub struct Field {
    /// Its place in the grid.
    pub at: usize,
    pub name: String,
    pub stated: Option<SqlType>,
}

/// Takes the header out of `rows`, and checks that the rest are as wide.
pub fn take(grid: &Grid, rows: &mut Vec<u32>, reading: &mut Reading<'_>) -> Result<Vec<Field>> {
    let stated = &reading.with.columns;
    let header = has_header(grid, rows, reading)?.then(|| rows.remove(0));
    check_widths(grid, header, rows, reading)?;
    if let Some(header) = header.filter(|_| grid.is_loose) {
        refuse_two_headers(grid, header, rows, reading)?;
        let before = rows.len();
        if grid.filled(header) > 1 {
            rows.retain(|&row| grid.row(row).ne(grid.row(header)));
        }
        if let repeats @ 1.. = before - rows.len() {
            reading.note(format!("skipped {} of the header", count(repeats as u64, "repeat")));
        }
    }
    let names: Vec<String> = match (&grid.heading, header) {
        (Heading::Known(names), _) => names.clone(),
        (_, Some(header)) => grid.row(header).map(name).collect(),
        _ if rows.is_empty() => vec![String::new(); stated.len()],
        _ => vec![String::new(); grid.columns.len()],
    };
    // A delimiter at the end of each line, or a margin in a sheet, makes no column.
    let is_padding = |at: usize| {
        let is_stated = header.is_none() && names.len() == stated.len();
        let is_empty = |&row: &u32| grid.columns[at].get(row).1.trim().is_empty();
        grid.is_loose && !is_stated && names[at].is_empty() && rows.iter().all(is_empty)
    };
    let places: Vec<usize> = (0..names.len()).filter(|&at| !is_padding(at)).collect();
    if places.is_empty() {
        let hint =
            format!("check the file, or name its columns: {}(id bigint)=…", reading.with.name);
        return Err(reading.error(ErrorCode::BadData, "it is empty").with_hint(hint));
    }
    let names = unique(places.iter().map(|&at| names[at].as_str()).collect());
    let fields = places.into_iter().zip(names).map(|(at, name)| Field { at, name, stated: None });
    apply(stated, fields.collect(), reading)
}

/// The list picks columns by name if the file has them all, and otherwise renames them in order.
fn apply(stated: &[Stated], mut fields: Vec<Field>, reading: &Reading<'_>) -> Result<Vec<Field>> {
    let place = |column: &Stated| fields.iter().position(|field| same(&field.name, &column.name));
    let places: Vec<Option<usize>> = stated.iter().map(place).collect();
    let by_name = places.iter().all(Option::is_some);
    let is_moved = |(at, place): (usize, &Option<usize>)| place.is_some_and(|place| place != at);
    if !by_name && (stated.len() != fields.len() || places.iter().enumerate().any(is_moved)) {
        let names: Vec<String> = fields.iter().map(|field| super::spelled(&field.name)).collect();
        let message = format!(
            "it has {} ({}), which the {} in parentheses do not match",
            count(fields.len() as u64, "column"),
            super::first_of(&names, ", ", 200),
            count(stated.len() as u64, "name")
        );
        let hint = "list some of its own names, or a new name for every column in order";
        return Err(reading.error(ErrorCode::Usage, message).with_hint(hint));
    }
    for (at, (column, place)) in stated.iter().zip(places).enumerate() {
        let field = &mut fields[place.unwrap_or(at)];
        (field.name, field.stated) = (column.name.clone(), column.kind.clone());
    }
    Ok(fields)
}

fn same(found: &str, stated: &str) -> bool {
    found == stated || folded(stated).as_deref() == Some(found)
}

/// A header's text as a name: folded if SQL could write it without quotes, so that it needs none.
pub fn name(text: &str) -> String {
    let name = composed(text).split_whitespace().collect::<Vec<_>>().join(" ");
    folded(&name).unwrap_or(name)
}

/// A repeat becomes `a_2`, and never takes a name that another column has.
fn unique(names: Vec<&str>) -> Vec<String> {
    let cut = |name: &str, room: usize| name[..name.floor_char_boundary(room)].to_owned();
    let (given, mut taken) = (HashSet::<&str>::from_iter(names.clone()), HashSet::new());
    let name = |(name, number): (&&str, usize)| {
        let name = if name.is_empty() { format!("column{number}") } else { name.replace('\0', "") };
        let mut candidate = cut(&name, MAX_NAME_BYTES);
        for repeat in 2.. {
            if (repeat == 2 || !given.contains(&*candidate)) && taken.insert(candidate.clone()) {
                break;
            }
            candidate = format!("{}_{repeat}", cut(&name, MAX_NAME_BYTES - "_1600".len()));
        }
        candidate
    };
    names.iter().zip(1..).map(name).collect()
}

/// Whether the first row has a word above a column of numbers or dates.
pub fn stands_out(grid: &Grid, rows: &[u32]) -> bool {
    grid.columns.iter().any(|cells| {
        let mut texts = rows.iter().take(SAMPLE_ROWS).map(|&row| cells.get(row).1.trim());
        let top = texts.next().unwrap_or_default();
        let mut below = texts.filter(|text| !text.is_empty()).peekable();
        !top.is_empty() && !is_figure(top) && below.peek().is_some() && below.all(is_figure)
    })
}

/// A value in the first row that is no name: a figure, an address, or a code like those below it.
fn first_value<'a>(grid: &'a Grid, rows: &[u32]) -> Option<&'a str> {
    grid.columns.iter().find_map(|cells| {
        let top = cells.get(rows[0]).1.trim();
        let is_alike = |&row: &u32| {
            let text = cells.get(row).1.trim();
            text.len() == top.len() && text.contains(char::is_numeric)
        };
        let is_code = rows.len() > 2 && rows.iter().take(SAMPLE_ROWS).all(is_alike);
        (is_figure(top) || is_code || (top.contains('@') && top.contains('.'))).then_some(top)
    })
}

fn has_header(grid: &Grid, rows: &[u32], reading: &mut Reading<'_>) -> Result<bool> {
    let (stated, Some(&first)) = (&reading.with.columns, rows.first()) else { return Ok(false) };
    match (&grid.heading, reading.options.header) {
        (Heading::Known(_), _) => return Ok(false),
        (_, Some(given)) => return Ok(given),
        (Heading::Present, _) => return Ok(true),
        _ => {}
    }
    let line = reading.span(grid.line(first), grid.line(first));
    let is_named = |column: &Stated| grid.row(first).any(|text| same(&name(text), &column.name));
    let (value, stands_out) = (first_value(grid, rows), stands_out(grid, rows));
    let is_usual = grid.heading == Heading::Usual;
    let is_header = match (stated.is_empty(), value) {
        (false, _) if stated.iter().all(is_named) => true,
        (_, None) if stands_out && grid.columns.len() > 1 => true,
        (true, _) if grid.heading == Heading::Unknown => {
            let message = format!("{line} may be a header, a row of several columns or one value");
            let choices = [("yes", "for a header"), ("no", "for a row")];
            let error = reading.ambiguous(message, "header", &choices);
            let list =
                format!("for one value a line, name the column: {}(id)=…", reading.with.name);
            return Err(error.with_detail(list));
        }
        _ if !is_usual => false,
        _ if stands_out => true,
        (false, Some(_)) => false,
        (true, None) => true,
        (true, Some(_)) | (false, None) => {
            let message = match value {
                Some(value) => {
                    format!("{line} has {}, so it may be data and no header", cited(value))
                }
                None => format!("{line} has other names than those given, so it may be data"),
            };
            let choices = [("yes", "if it is the header"), ("no", "if it is data")];
            return Err(reading.ambiguous(message, "header", &choices));
        }
    };
    if is_header && (!is_usual || !stated.is_empty() || !stands_out || value.is_some()) {
        reading.note(format!("{line} taken as the header"));
    }
    Ok(is_header)
}

/// The names of groups, above those of the columns, leave some columns unnamed.
fn refuse_two_headers(grid: &Grid, header: u32, rows: &[u32], reading: &Reading<'_>) -> Result<()> {
    let Some(&next) = rows.first().filter(|_| reading.options.lines.is_none()) else {
        return Ok(());
    };
    let pairs = grid.row(header).zip(grid.row(next));
    // Labels of rows often go without a name.
    let labels = if stands_out(grid, rows) { 0 } else { 1 };
    let mut pairs = pairs.skip_while(|pair| *pair == ("", "")).skip(labels);
    if !pairs.any(|(above, below)| above.is_empty() && !below.is_empty())
        || grid.row(next).any(is_figure)
    {
        return Ok(());
    }
    let (upper, lower) = (grid.line(header), grid.line(next));
    let message = format!("{} both look like a header", reading.span(upper, lower));
    let (upper, lower) = (format!("{upper}-"), format!("{lower}-"));
    Err(reading.ambiguous(
        message,
        "lines",
        &[(&lower, "for the lower"), (&upper, "for the upper")],
    ))
}

fn check_widths(
    grid: &Grid,
    header: Option<u32>,
    rows: &[u32],
    reading: &Reading<'_>,
) -> Result<()> {
    let Some(&first) = rows.first().filter(|_| !grid.widths.is_empty()) else { return Ok(()) };
    let width = |row: u32| usize::from(grid.widths[row as usize]);
    let (expected, model) = match &grid.heading {
        Heading::Known(names) => (names.len(), "the slice was written with".to_owned()),
        _ => {
            let model = header.unwrap_or(first);
            (width(model), format!("{} {} has", reading.unit, grid.line(model)))
        }
    };
    let Some(&odd) = rows.iter().find(|&&row| width(row) != expected) else { return Ok(()) };
    // Some programs end the header, or else every row, with a delimiter.
    let shared = expected.min(width(odd));
    let is_padded = |row: u32| grid.row(row).skip(shared).all(str::is_empty);
    if header.is_some_and(is_padded)
        && rows.iter().all(|&row| width(row) == width(odd) && is_padded(row))
    {
        return Ok(());
    }
    let message = format!("has {}, and {model} {expected}", count(width(odd) as u64, "field"));
    let start = grid.line(header.unwrap_or(first));
    let lines = match grid.line(odd) {
        line if odd == first => format!("{line}-"),
        line => format!("{start}-{}", line - 1),
    };
    Err(reading.bad_line(grid.line(odd), message).with_hint(format!(
        "put quotes around a value that holds the delimiter, or choose the table's lines: {}",
        reading.text_with("lines", &lines)
    )))
}
