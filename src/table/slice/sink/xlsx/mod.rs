//! Rows → a sheet. They wait in a temporary file, since the last row can change a column's type.

mod kind;
mod workbook;

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use self::kind::{Fit, Kind};
pub use self::workbook::{pack, sheet_names};
use super::output::Output;
use super::{Product, Sink, Written, check_size};
use crate::control::Call;
use crate::db::wire::Cell;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::table::Column;
use crate::table::slice::digest::Digest;
use crate::text::count;

/// A sheet's rows, less the header.
const MAX_ROWS: u32 = 1_048_575;
const MAX_CELL_CHARACTERS: usize = 32_767;
/// In place of a cell's length.
const NULL: u32 = u32::MAX;

pub struct Sheet {
    columns: Vec<SheetColumn>,
    /// Each cell as its length and its text.
    cells: BufWriter<File>,
    rows: u32,
    bytes: u64,
    empty_strings: u64,
}

struct SheetColumn {
    label: String,
    name: String,
    kind: Kind,
    rounded: u64,
    /// The first row whose value made the column text.
    lost_in: Option<u32>,
}

impl Sheet {
    fn remarks(&self) -> Vec<String> {
        let remark = |column: &SheetColumn| match (column.lost_in, column.rounded) {
            (Some(row), _) => {
                Some(format!("{}: all kept as text, for the value in row {row}", column.name))
            }
            (None, 0) => None,
            (None, values) => {
                Some(format!("{}: {} rounded to 15 digits", column.name, count(values, "value")))
            }
        };
        let empty = count(self.empty_strings, "empty string");
        let empty = (self.empty_strings > 0).then(|| format!("{empty} shaded grey, unlike NULL"));
        self.columns.iter().filter_map(remark).chain(empty).collect()
    }

    /// Visits each cell that is not NULL, with its row from 1, its column from 0 and its kind.
    fn replay(self, mut visit: impl FnMut(u32, u16, Kind, &str) -> Result<()>) -> Result<()> {
        let mut file = scratch(self.cells.into_inner().map_err(io::Error::from))?;
        scratch(file.rewind())?;
        let (mut cells, mut length, mut text) = (BufReader::new(file), [0; 4], Vec::new());
        for row in 1..=self.rows {
            for (column, at) in self.columns.iter().zip(0..) {
                scratch(cells.read_exact(&mut length))?;
                let length = u32::from_ne_bytes(length);
                if length != NULL {
                    text.resize(length as usize, 0);
                    scratch(cells.read_exact(&mut text))?;
                    visit(row, at, column.kind, &String::from_utf8_lossy(&text))?;
                }
            }
        }
        Ok(())
    }
}

fn scratch<T>(result: io::Result<T>) -> Result<T> {
    result.or_else(|cause| {
        let failed = Err(cause).cannot("keep the sheet's rows in", &std::env::temp_dir());
        failed.map_err(|error| error.with_hint("free some space, or set TMPDIR to another disk"))
    })
}

pub struct XlsxSink {
    sheet: Sheet,
    /// `None` for a sheet that will share its workbook.
    output: Option<Output>,
    max_bytes: u64,
    call: Call,
}

impl XlsxSink {
    pub fn new(
        output: Option<Output>,
        columns: &[Column],
        max_bytes: u64,
        call: &Call,
    ) -> Result<Self> {
        let column = |column: &Column| SheetColumn {
            label: column.label.clone(),
            name: column.name.clone(),
            kind: Kind::of(column.built_in.as_ref()),
            rounded: 0,
            lost_in: None,
        };
        let sheet = Sheet {
            columns: columns.iter().map(column).collect(),
            cells: BufWriter::new(scratch(tempfile::tempfile())?),
            rows: 0,
            bytes: 0,
            empty_strings: 0,
        };
        Ok(Self { sheet, output, max_bytes, call: call.clone() })
    }
}

impl Sink for XlsxSink {
    fn write_row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        let over = |message: String, hint: &str| {
            Err(Error::new(ErrorCode::Limit, message)
                .with_hint(format!("{hint}, or write .csv or .parquet")))
        };
        let sheet = &mut self.sheet;
        if sheet.rows == MAX_ROWS {
            return over(
                format!("a sheet holds {MAX_ROWS} rows, and the result has more"),
                "select fewer rows",
            );
        }
        sheet.rows += 1;
        for (column, cell) in sheet.columns.iter_mut().zip(cells) {
            let Some(value) = cell else {
                scratch(sheet.cells.write_all(&NULL.to_ne_bytes()))?;
                continue;
            };
            let text = String::from_utf8_lossy(value);
            if text.len() > MAX_CELL_CHARACTERS && text.chars().count() > MAX_CELL_CHARACTERS {
                let place = format!("{} in row {}", column.name, sheet.rows);
                let message =
                    format!("{place} is longer than a cell's {MAX_CELL_CHARACTERS} characters");
                return over(message, "shorten it with left()");
            }
            match column.kind.fit(&text) {
                Fit::Exact => {}
                Fit::Rounded => column.rounded += 1,
                Fit::Lost => (column.kind, column.lost_in) = (Kind::Text, Some(sheet.rows)),
            }
            sheet.empty_strings += u64::from(value.is_empty());
            sheet.bytes += value.len() as u64;
            scratch(sheet.cells.write_all(&(value.len() as u32).to_ne_bytes()))?;
            scratch(sheet.cells.write_all(value))?;
        }
        check_size(sheet.bytes, self.max_bytes)
    }

    fn finish(self: Box<Self>) -> Result<Written> {
        let remarks = self.sheet.remarks().into_iter().map(Into::into).collect();
        let written = match self.output {
            Some(output) => pack(vec![("Sheet1".to_owned(), self.sheet)], output, &self.call)?,
            None => Written {
                product: Product::Sheet(self.sheet),
                digest: Digest::default(),
                remarks: Vec::new(),
            },
        };
        Ok(Written { remarks, ..written })
    }
}
