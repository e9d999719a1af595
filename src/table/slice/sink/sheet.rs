//! A sheet's rows. They wait in a temporary file, since the last row can change a column's type.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use super::cell_type::{CellType, Fit};
use crate::db::wire::Cell;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::table::Column;
use crate::text::count;

/// A sheet's rows, less the header.
const MAX_ROWS: u32 = 1_048_575;
pub const MAX_CELL_CHARACTERS: usize = 32_767;
/// In place of a cell's length.
const NULL: u32 = u32::MAX;

pub struct Sheet {
    pub columns: Vec<SheetColumn>,
    /// Each cell as its length and its text.
    cells: BufWriter<File>,
    pub rows: u32,
    pub bytes: u64,
    empty_strings: u64,
}

pub struct SheetColumn {
    pub label: String,
    name: String,
    pub cell_type: CellType,
    rounded: u64,
    /// The first row whose value made the column text.
    lost_in: Option<u32>,
}

impl Sheet {
    pub fn new(columns: &[Column]) -> Result<Self> {
        let column = |column: &Column| SheetColumn {
            label: column.label.clone(),
            name: column.name.clone(),
            cell_type: CellType::of(column.built_in.as_ref()),
            rounded: 0,
            lost_in: None,
        };
        Ok(Self {
            columns: columns.iter().map(column).collect(),
            cells: BufWriter::new(spooling(tempfile::tempfile())?),
            rows: 0,
            bytes: 0,
            empty_strings: 0,
        })
    }

    pub fn add_row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        let over = |message: String, hint: &str| {
            Err(Error::new(ErrorCode::Limit, message)
                .with_hint(format!("{hint}, or write .csv or .parquet")))
        };
        if self.rows == MAX_ROWS {
            return over(
                format!("a sheet holds {MAX_ROWS} rows, and the result has more"),
                "select fewer rows",
            );
        }
        self.rows += 1;
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            let Some(value) = cell else {
                spooling(self.cells.write_all(&NULL.to_ne_bytes()))?;
                continue;
            };
            let text = String::from_utf8_lossy(value);
            if text.len() > MAX_CELL_CHARACTERS && text.chars().count() > MAX_CELL_CHARACTERS {
                let place = format!("{} in row {}", column.name, self.rows);
                let message =
                    format!("{place} is longer than a cell's {MAX_CELL_CHARACTERS} characters");
                return over(message, "shorten it with left()");
            }
            match column.cell_type.fit(&text) {
                Fit::Exact => {}
                Fit::Rounded => column.rounded += 1,
                Fit::Lost => (column.cell_type, column.lost_in) = (CellType::Text, Some(self.rows)),
            }
            self.empty_strings += u64::from(value.is_empty());
            self.bytes += value.len() as u64;
            spooling(self.cells.write_all(&(value.len() as u32).to_ne_bytes()))?;
            spooling(self.cells.write_all(value))?;
        }
        Ok(())
    }

    pub fn remarks(&self) -> Vec<String> {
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

    /// Visits each cell that is not NULL, with its row from 1, its column from 0 and its type.
    pub fn replay(
        self,
        mut visit: impl FnMut(u32, u16, CellType, &str) -> Result<()>,
    ) -> Result<()> {
        let mut file = spooling(self.cells.into_inner().map_err(io::Error::from))?;
        spooling(file.rewind())?;
        let (mut cells, mut length, mut text) = (BufReader::new(file), [0; 4], Vec::new());
        for row in 1..=self.rows {
            for (column, at) in self.columns.iter().zip(0..) {
                spooling(cells.read_exact(&mut length))?;
                let length = u32::from_ne_bytes(length);
                if length != NULL {
                    text.resize(length as usize, 0);
                    spooling(cells.read_exact(&mut text))?;
                    visit(row, at, column.cell_type, &String::from_utf8_lossy(&text))?;
                }
            }
        }
        Ok(())
    }
}

pub fn spooling<T>(result: io::Result<T>) -> Result<T> {
    result.or_else(|cause| {
        let failed = Err(cause).cannot("keep the sheet's rows in", &std::env::temp_dir());
        failed.map_err(|error| error.with_hint("free some space, or set TMPDIR to another disk"))
    })
}
