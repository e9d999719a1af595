//! Sheets → a workbook.

use std::io::{self, Read, Seek};

use rust_xlsxwriter::{
    Color, ExcelDateTime, Format as Style, FormatAlign, Workbook, Worksheet, XlsxError,
};

use super::cell_type::CellType;
use super::contract::Written;
use super::output::Output;
use super::sheet::{MAX_CELL_CHARACTERS, Sheet, spooling};
use crate::control::Call;
use crate::error::{Error, Result};

/// The last sheet, which holds no data. `--with` knows it by this name.
pub const ABOUT_SHEET: &str = "About (ctxd-skill)";
const MAX_NAME_CHARACTERS: usize = 31;
/// Covers what the crate has buffered and not yet written.
const UNFLUSHED_BYTES: u64 = 1_000_000;

/// A name for each sheet, from its label where it has one, that a spreadsheet accepts.
pub fn sheet_names<'a>(labels: impl Iterator<Item = Option<&'a str>>) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for (label, number) in labels.zip(1..) {
        let plain = label.unwrap_or_default().replace(['[', ']', ':', '*', '?', '/', '\\'], " ");
        let name = |suffix: String| {
            let mut room = MAX_NAME_CHARACTERS - suffix.len();
            let kept = plain.chars().take_while(|c| {
                room.checked_sub(c.len_utf16()).inspect(|&left| room = left).is_some()
            });
            match String::from_iter(kept).trim_matches([' ', '\'']) {
                "" => format!("Sheet{number}{suffix}"),
                stem => format!("{stem}{suffix}"),
            }
        };
        let is_free = |name: &String| {
            // Excel keeps "History" for itself.
            let mut taken = names.iter().map(String::as_str).chain(["History", ABOUT_SHEET]);
            !taken.any(|taken| taken.to_lowercase() == name.to_lowercase())
        };
        let suffixes = [String::new()].into_iter().chain((2..).map(|n| format!(" {n}")));
        let free = suffixes.map(name).find(is_free);
        names.extend(free);
    }
    names
}

pub fn pack(
    sheets: Vec<(String, Sheet)>,
    about: &[[String; 3]],
    mut output: Output,
    call: &Call,
) -> Result<Written> {
    let mut workbook = Workbook::new();
    workbook.set_tempdir(std::env::temp_dir())?;
    // The larger form of ZIP is needed from 4 GB of XML on, and some readers dislike it.
    workbook.use_zip_large_file(sheets.iter().any(|(_, sheet)| sheet.bytes > 200_000_000));
    let (styles, mut room) = (Styles::new(), 0);
    for (name, sheet) in sheets {
        let page = workbook.add_worksheet_with_constant_memory()?.set_name(name)?;
        for (column, at) in sheet.columns.iter().zip(0..) {
            page.set_column_width(at, 20)?.write_string_with_format(
                0,
                at,
                &column.label,
                &styles.header,
            )?;
        }
        page.set_freeze_panes(1, 0)?;
        sheet.replay(|row, column, cell_type, text| {
            if column == 0 {
                call.check()?;
            }
            // A cell's tags, and the longest escape for each of its bytes.
            reserve(&mut room, 100 + 7 * text.len() as u64)?;
            Ok(styles.write(page, row, column, cell_type, text)?)
        })?;
    }
    write_about(&mut workbook, about, &styles)?;
    let mut packed = spooling(tempfile::tempfile())?;
    workbook.save_to_writer(&mut packed)?;
    spooling(packed.rewind())?;
    let mut buffer = vec![0; 128 * 1024];
    while let read @ 1.. = spooling(packed.read(&mut buffer))? {
        output.append(&buffer[..read])?;
    }
    Ok(output.finish(Vec::new()))
}

fn write_about(workbook: &mut Workbook, about: &[[String; 3]], styles: &Styles) -> Result<()> {
    let page = workbook.add_worksheet().set_name(ABOUT_SHEET)?;
    page.set_column_width(0, 30)?.set_column_width(1, 12)?.set_column_width(2, 100)?;
    page.write_row_with_format(0, 0, ["Sheet", "Item", "Text"], &styles.header)?;
    let style = styles.text.clone().set_text_wrap().set_align(FormatAlign::Top);
    let mut row = 0;
    for [sheet, item, text] in about {
        // What one cell cannot hold goes on in the next row.
        let mut rest = text.as_str();
        loop {
            let (part, after) = rest.split_at(rest.floor_char_boundary(MAX_CELL_CHARACTERS));
            (row, rest) = (row + 1, after);
            page.write_row_with_format(row, 0, [sheet, item, part], &style)?;
            if rest.is_empty() {
                break;
            }
        }
    }
    Ok(())
}

/// The crate panics if its temporary file cannot grow, so make sure first that it can. `room` is
/// how much more is known to fit.
fn reserve(room: &mut u64, bytes: u64) -> Result<()> {
    if *room < bytes {
        let disk = spooling(rustix::fs::statvfs(std::env::temp_dir()).map_err(Into::into))?;
        let free = disk.f_bavail.saturating_mul(disk.f_frsize).saturating_sub(UNFLUSHED_BYTES);
        if free < bytes {
            return spooling(Err(io::ErrorKind::StorageFull.into()));
        }
        *room = free.min(bytes + UNFLUSHED_BYTES);
    }
    *room -= bytes;
    Ok(())
}

struct Styles {
    header: Style,
    text: Style,
    empty: Style,
    integer: Style,
    date: Style,
    timestamp: Style,
}

impl Styles {
    fn new() -> Self {
        let styled = |format: &str| Style::new().set_num_format(format);
        Self {
            header: Style::new().set_bold(),
            // Keeps a cell text even after someone edits it.
            text: Style::new().set_quote_prefix(),
            empty: Style::new().set_quote_prefix().set_background_color(Color::RGB(0xEE_EEEE)),
            integer: styled("0"),
            date: styled("yyyy-mm-dd"),
            timestamp: styled("yyyy-mm-dd hh:mm:ss"),
        }
    }

    fn write(
        &self,
        page: &mut Worksheet,
        row: u32,
        column: u16,
        cell_type: CellType,
        text: &str,
    ) -> Result<(), XlsxError> {
        match cell_type {
            CellType::Boolean => page.write_boolean(row, column, text == "t"),
            CellType::Decimal | CellType::Float if let Ok(number) = text.parse::<f64>() => {
                match cell_type {
                    CellType::Float => page.write_number(row, column, number),
                    _ if !text.contains('.') => {
                        page.write_number_with_format(row, column, number, &self.integer)
                    }
                    _ => page.write_number(
                        row,
                        column,
                        format!("{number:.14e}").parse().unwrap_or(number),
                    ),
                }
            }
            CellType::Date | CellType::Timestamp => {
                let style = if cell_type == CellType::Date { &self.date } else { &self.timestamp };
                page.write_datetime_with_format(
                    row,
                    column,
                    ExcelDateTime::parse_from_str(text)?,
                    style,
                )
            }
            _ if text.is_empty() => page.write_blank(row, column, &self.empty),
            _ => page.write_string_with_format(row, column, text, &self.text),
        }
        .map(drop)
    }
}

impl From<XlsxError> for Error {
    fn from(cause: XlsxError) -> Self {
        match cause {
            XlsxError::IoError(cause) => Self::io("write the spreadsheet", cause),
            other => Self::io("write the spreadsheet", io::Error::other(other.to_string())),
        }
    }
}
