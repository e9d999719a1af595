//! One sheet of an xlsx workbook, read cell by cell.

mod formulas;
mod markup;

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::BufReader;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};

use self::formulas::Formulas;
use self::markup::Markup;
use super::slice::SliceFacts;
use crate::error::{Error, ErrorCode, Result};
use crate::table::input::content::{Content, Cursor};
use crate::table::input::grid::{Grid, Heading, RowSource, Visit};
use crate::table::input::reading::{Reading, cited};
use crate::table::input::row::{CellKind, MAX_COLUMNS, Row};
use crate::table::slice::sink::ABOUT_SHEET;
use crate::text::{count, listing, nearest};

type Workbook = Xlsx<BufReader<Cursor>>;

/// A spreadsheet shows 15 digits, and turns any more that are typed into zeros.
const FIRST_INEXACT: f64 = 1e15;
const MAX_ROWS: u32 = 1_048_576;
/// A sheet with this many holds data, and no explanation.
const ENOUGH_VALUES: usize = 10_000;

struct Sheet {
    workbook: RefCell<Workbook>,
    name: String,
    /// How many rows it has with its header, if we wrote it.
    own_rows: Option<u32>,
    formulas: Formulas,
}

pub fn grid(content: &Content, intact: Option<&SliceFacts>, reading: &Reading) -> Result<Grid> {
    reading.count_in("row");
    let failed = |cause| damaged(cause, reading);
    let mut workbook = Xlsx::new(content.reader(0)).map_err(failed)?;
    let name = choose_sheet(&mut workbook, reading)?;
    let is_only_sheet = workbook.sheet_names().iter().all(|it| *it == name || it == ABOUT_SHEET);
    let ours = intact.filter(|_| is_only_sheet);
    let mut formulas = Formulas::default();
    if ours.is_none() {
        let markup = Markup::read(content, &name, reading).map_err(|it| failed(it.into()))?;
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(failed)?;
        while let Some(cell) = cells.next_cell_with_formula().map_err(failed)? {
            reading.call.check()?;
            if reading.options().includes(cell.pos.0.saturating_add(1)) {
                formulas.add(&cell);
            }
        }
        if let Some(line) = formulas.first_uncalculated(markup.asks_for_calculation) {
            let error = reading.bad_line(line, "has a formula that was never calculated");
            return Err(error.with_hint("open the workbook in a spreadsheet and save it"));
        }
        drop(cells);
        note_what_is_not_seen(&mut workbook, &name, &markup, reading)?;
    }
    let own_rows = ours.map(|slice| slice.rows as u32 + 1);
    let sheet = Sheet { workbook: workbook.into(), name, own_rows, formulas };
    let mut grid = Grid::new(sheet, Heading::Usual);
    grid.is_loose = ours.is_none();
    Ok(grid)
}

/// Where the table differs from the sheet on a screen.
fn note_what_is_not_seen(
    workbook: &mut Workbook,
    sheet: &str,
    markup: &Markup,
    reading: &Reading,
) -> Result<()> {
    if let Some(first) = markup.first_hidden_row {
        let rows = count(markup.hidden_rows, "hidden or filtered row");
        reading.note(format!("includes {rows}, first {}", reading.place(first)));
    }
    let merged = workbook.merge_cells_by_sheet_name(sheet).map_err(|it| damaged(it, reading))?;
    if let Some(tall) = merged.iter().find(|range| range.start.0 < range.end.0) {
        let span = reading.span(tall.start.0 + 1, tall.end.0.saturating_add(1));
        reading.note(format!("merged cells are NULL below their first row, as in {span}"));
    }
    Ok(())
}

impl RowSource for Sheet {
    fn scan(&self, reading: &Reading, visit: &mut Visit<'_>) -> Result<()> {
        let failed = |cause| damaged(cause, reading);
        let mut workbook = self.workbook.borrow_mut();
        let mut cells = workbook.worksheet_cells_reader(&self.name).map_err(failed)?;
        // A format of zeros, as for postal codes, shows digits that the number lacks.
        let zeros = |style: &calamine::Style| {
            let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
            if code.bytes().all(|byte| byte == b'0') { code.len() } else { 0 }
        };
        let zeros: Vec<usize> = cells.styles().iter().map(zeros).collect();

        let mut row = Row::default();
        row.start(1);
        // Visits the rows above `line`, and returns whether more are wanted.
        let mut advance = |row: &mut Row, line: u32| {
            while row.line < line {
                row.sum_formulas = self.formulas.sums_in(row.line);
                if visit(row)?.is_break() {
                    return Result::<_>::Ok(false);
                }
                row.start(row.line + 1);
            }
            Ok(true)
        };
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(failed)? {
            let zeros = zeros.get(style).copied().unwrap_or(0);
            let Some((kind, text)) = self.value(cell.get_value(), zeros) else { continue };
            let (line, column) = (cell.get_position().0.saturating_add(1), cell.get_position().1);
            if (line, column as usize) < (row.line, row.width()) || line > MAX_ROWS {
                return Err(failed(XlsxError::Unexpected("its cells are out of order")));
            }
            if !advance(&mut row, line)? {
                return Ok(());
            }
            (row.width()..MAX_COLUMNS.min(column as usize)).for_each(|_| row.close(CellKind::Null));
            row.push(kind, &text);
        }
        // Rows that are all NULL leave no trace at the end of a sheet.
        let last = self.own_rows.unwrap_or(if row.width() > 0 { row.line } else { 0 });
        advance(&mut row, last + 1).map(drop)
    }
}

impl Sheet {
    fn value<'a>(&self, data: &'a DataRef<'_>, zeros: usize) -> Option<(CellKind, Cow<'a, str>)> {
        let is_ours = self.own_rows.is_some();
        Some(match data {
            // We write `''` as a shaded cell with no value.
            DataRef::Empty if is_ours => (CellKind::Written, "".into()),
            DataRef::Empty => return None,
            DataRef::Float(number) if is_ours => (CellKind::Number, number.to_string().into()),
            DataRef::Float(number) => shown(*number, zeros),
            DataRef::Int(number) => (CellKind::Number, number.to_string().into()),
            DataRef::Bool(value) => (CellKind::Written, value.to_string().into()),
            DataRef::DateTime(moment) => (CellKind::Written, iso(moment).into()),
            DataRef::Error(error) => (CellKind::Written, error.to_string().into()),
            DataRef::SharedString(text) => (CellKind::Written, (*text).into()),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                (CellKind::Written, text.into())
            }
        })
    }
}

/// Hidden and empty sheets, and our own last one, are read only by name.
fn choose_sheet(workbook: &mut Workbook, reading: &Reading) -> Result<String> {
    let (mut all, wanted) = (workbook.sheets_metadata().to_vec(), &reading.options().sheet);
    all.retain(|sheet| wanted.is_some() || sheet.name != ABOUT_SHEET);
    let mut sheets = Vec::new();
    for sheet in all.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let values = match all.len() {
            1 => 1,
            _ => count_values(workbook, &sheet.name).map_err(|cause| damaged(cause, reading))?,
        };
        if wanted.is_some() || (sheet.visible == SheetVisible::Visible && values > 0) {
            sheets.push((&sheet.name, values));
        }
    }
    let names: Vec<&String> = sheets.iter().map(|&(name, _)| name).collect();
    let listed = listing(names.iter().map(|name| cited(name)), names.len());
    let plain = |name: &str| name.trim().to_lowercase();
    let question = match (wanted, &names[..]) {
        (_, []) => {
            let error = reading.error(ErrorCode::BadData, "it has no sheet with values");
            return Err(error.with_hint("check the file, or name a hidden sheet with sheet="));
        }
        (None, [only]) => {
            if all.len() > 1 {
                reading.note(format!("sheet {listed}, since the rest are empty or hidden"));
            }
            return Ok((*only).clone());
        }
        (None, _) => format!("it has several sheets: {listed}"),
        (Some(wanted), _) => match names.iter().find(|name| plain(name) == plain(wanted)) {
            Some(name) => return Ok((*name).clone()),
            None => format!("it has no sheet {}, only {listed}", cited(wanted)),
        },
    };
    // The first is often a page of explanations.
    let fullest = sheets.iter().rev().max_by_key(|(_, values)| *values).map_or(names[0], |it| it.0);
    let near = wanted.iter().flat_map(|wanted| nearest(wanted, &names, |name| name, 1));
    let near = near.map(|name| ("sheet", name.as_str(), "for the nearest name"));
    let answers = Vec::from_iter(near.chain([("sheet", fullest.as_str(), "for the fullest")]));
    Err(reading.ask(question, &answers))
}

/// Up to [`ENOUGH_VALUES`].
fn count_values(workbook: &mut Workbook, sheet: &str) -> Result<usize, XlsxError> {
    let (mut cells, mut values) = (workbook.worksheet_cells_reader(sheet)?, 0);
    while let Some(cell) = cells.next_cell()?.filter(|_| values < ENOUGH_VALUES) {
        values += usize::from(*cell.get_value() != DataRef::Empty);
    }
    Ok(values)
}

/// The number as a spreadsheet shows it, so that 0.1 + 0.2 is 0.3.
fn shown(number: f64, zeros: usize) -> (CellKind, Cow<'static, str>) {
    let rounded: f64 = format!("{number:.14e}").parse().unwrap_or(number);
    match rounded {
        // The exponent shows that the last digits are not known.
        _ if number.abs() >= FIRST_INEXACT => (CellKind::Number, format!("{number:e}").into()),
        _ if zeros > 1 && rounded.fract() == 0.0 => {
            (CellKind::Written, format!("{rounded:0zeros$}").into())
        }
        _ => (CellKind::Number, rounded.to_string().into()),
    }
}

fn iso(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let length = SignedDuration::from_millis((days.abs() * 86_400_000.0).round() as i64);
        let past_the_hour = Time::midnight().wrapping_add(length).strftime("%M:%S%.f");
        let sign = if days < 0.0 { "-" } else { "" };
        return format!("{sign}{:02}:{past_the_hour}", length.as_hours());
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(|it| it as i8);
    let nanos = i32::from(milli) * 1_000_000;
    match DateTime::new(year as i16, month, day, hour, minute, second, nanos) {
        Ok(moment) if moment.time() == Time::midnight() => moment.date().to_string(),
        Ok(moment) => format!("{} {}", moment.date(), moment.time()),
        // Spreadsheets have a 29 February 1900.
        Err(_) => format!("{year:04}-{month:02}-{day:02}"),
    }
}

fn damaged(cause: XlsxError, reading: &Reading) -> Error {
    reading
        .error(ErrorCode::BadData, format_args!("it cannot be read as an xlsx workbook: {cause}"))
        .with_hint("save it again from a spreadsheet, as xlsx or CSV")
}
