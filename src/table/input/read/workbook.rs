//! One sheet of an xlsx workbook, read cell by cell.

use std::borrow::Cow;
use std::io::Cursor;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::slice::Slice;
use crate::error::{Error, ErrorCode, Result};
use crate::table::input::first_of;
use crate::table::input::grid::{Cell, Grid};
use crate::table::input::reading::{Reading, cited};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// A spreadsheet shows 15 digits, and turns any more that are typed into zeros.
const FIRST_INEXACT: f64 = 1e15;

pub fn read(bytes: &[u8], intact: Option<&Slice>, reading: &mut Reading<'_>) -> Result<Grid> {
    reading.unit = "row";
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|cause| damaged(cause, reading))?;
    let sheet = choose_sheet(&mut workbook, reading)?;
    let ours = intact.filter(|_| workbook.sheet_names().len() == 1);
    let failed = |cause| damaged(cause, reading);
    let mut cells = workbook.worksheet_cells_reader(&sheet).map_err(failed)?;
    // A format of zeros, as for postal codes, shows digits that the number lacks.
    let zeros = |style: &calamine::Style| {
        let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
        if code.bytes().all(|byte| byte == b'0') { code.len() } else { 0 }
    };
    let zeros: Vec<usize> = cells.styles().iter().map(zeros).collect();

    let (mut grid, mut has_blanks) = (Grid::default(), false);
    let mut last = None;
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(failed)? {
        let (row, column) = cell.get_position();
        let (kind, text): (_, Cow<'_, str>) = match cell.get_value() {
            // We write `''` as a shaded cell with no value.
            DataRef::Empty if ours.is_some() => (Cell::Written, "".into()),
            DataRef::Empty => {
                has_blanks = true;
                continue;
            }
            DataRef::Float(number) if ours.is_some() => (Cell::Number, number.to_string().into()),
            DataRef::Float(number) => shown(*number, zeros.get(style).copied().unwrap_or(0)),
            DataRef::Int(number) => (Cell::Number, number.to_string().into()),
            DataRef::Bool(value) => (Cell::Written, value.to_string().into()),
            DataRef::DateTime(moment) => (Cell::Written, iso(moment).into()),
            DataRef::Error(error) => (Cell::Written, error.to_string().into()),
            DataRef::SharedString(text) => (Cell::Written, (*text).into()),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                (Cell::Written, text.into())
            }
        };
        if last.replace((row, column)) >= Some((row, column)) {
            return Err(failed(XlsxError::Unexpected("its cells are out of order")));
        }
        end_rows(&mut grid, row, reading)?;
        grid.put(column as usize, kind, &text);
    }
    let rows = last.map_or(0, |(row, _)| row + 1);
    // Rows that are all NULL leave no trace at the end of a sheet.
    end_rows(&mut grid, ours.map_or(rows, |slice| slice.rows as u32 + 1), reading)?;
    grid.is_loose = ours.is_none();
    drop(cells);
    if has_blanks {
        refuse_uncalculated(&mut workbook, &sheet, reading)?;
    }
    if ours.is_none() {
        let merged = workbook.merge_cells_by_sheet_name(&sheet).map_err(failed)?;
        if let Some(tall) = merged.iter().find(|range| range.start.0 < range.end.0) {
            let span = reading.span(tall.start.0 + 1, tall.end.0.saturating_add(1));
            reading.note(format!("merged cells are NULL below their first row, as in {span}"));
        }
    }
    Ok(grid)
}

fn end_rows(grid: &mut Grid, rows: u32, reading: &Reading<'_>) -> Result<()> {
    (grid.lines.len() as u32..rows).try_for_each(|row| grid.end_row(row + 1, reading))
}

/// Hidden and empty sheets are read only by name.
fn choose_sheet(workbook: &mut Workbook<'_>, reading: &mut Reading<'_>) -> Result<String> {
    let all = workbook.sheets_metadata().to_vec();
    let mut names = Vec::new();
    for sheet in all.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let is_candidate = reading.options.sheet.is_some()
            || (sheet.visible == SheetVisible::Visible
                && (all.len() == 1
                    || has_values(workbook, &sheet.name)
                        .map_err(|cause| damaged(cause, reading))?));
        names.extend(is_candidate.then_some(&sheet.name));
    }
    let listed = first_of(&names.iter().map(|name| cited(name)).collect::<Vec<_>>(), ", ", 300);
    let message = match (&reading.options.sheet, &names[..]) {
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
        (Some(wanted), _) => match names
            .iter()
            .find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase())
        {
            Some(name) => return Ok((*name).clone()),
            None => format!("it has no sheet {}, only {listed}", cited(wanted)),
        },
    };
    Err(reading.ambiguous(message, "sheet", &[(names[0], "for the first")]))
}

fn has_values(workbook: &mut Workbook<'_>, sheet: &str) -> Result<bool, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = cells.next_cell()? {
        if *cell.get_value() != DataRef::Empty {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A library that writes a formula leaves out its result, which would read as NULL.
fn refuse_uncalculated(
    workbook: &mut Workbook<'_>,
    sheet: &str,
    reading: &Reading<'_>,
) -> Result<()> {
    let failed = |cause| damaged(cause, reading);
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(failed)?;
    while let Some(cell) = cells.next_cell_with_formula().map_err(failed)? {
        reading.call.check()?;
        let line = cell.pos.0.saturating_add(1);
        let is_read = reading.options.lines.as_ref().is_none_or(|lines| lines.contains(&line));
        if is_read && cell.value == DataRef::Empty && cell.formula.is_some() {
            let error = reading.bad_line(line, "has a formula that was never calculated");
            return Err(error.with_hint("open the workbook in a spreadsheet and save it"));
        }
    }
    Ok(())
}

/// The number as a spreadsheet shows it, so that 0.1 + 0.2 is 0.3.
fn shown(number: f64, zeros: usize) -> (Cell, Cow<'static, str>) {
    let rounded: f64 = format!("{number:.14e}").parse().unwrap_or(number);
    match rounded {
        // The exponent shows that the last digits are not known.
        _ if number.abs() >= FIRST_INEXACT => (Cell::Number, format!("{number:e}").into()),
        _ if zeros > 1 && rounded.fract() == 0.0 => {
            (Cell::Written, format!("{rounded:0zeros$}").into())
        }
        _ => (Cell::Number, rounded.to_string().into()),
    }
}

fn iso(moment: &ExcelDateTime) -> String {
    if moment.is_duration() || moment.as_f64() < 1.0 {
        let total = (moment.as_f64().abs() * 86_400_000.0).round() as u64;
        let (seconds, sign) = (total / 1000, if moment.as_f64() < 0.0 { "-" } else { "" });
        let clock =
            format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        return if total.is_multiple_of(1000) {
            clock
        } else {
            format!("{clock}.{:03}", total % 1000)
        };
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match (hour, minute, second, milli) {
        (0, 0, 0, 0) => date,
        _ => format!("{date} {hour:02}:{minute:02}:{second:02}.{milli:03}"),
    }
}

fn damaged(cause: XlsxError, reading: &Reading<'_>) -> Error {
    reading
        .error(ErrorCode::BadData, format_args!("it cannot be read as an xlsx workbook: {cause}"))
        .with_hint("save it again from a spreadsheet, as xlsx or CSV")
}
