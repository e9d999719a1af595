//! The text formats, behind one encoder.

use super::json::JsonRow;
use super::tsv::Escapes;
use super::{csv, markdown, tsv};
use crate::db::wire::Cell;
use crate::error::{Error, Result};
use crate::hint::Hint;
use crate::table::Column;
use crate::table::slice::format::Format;
use crate::text::count;

pub enum Lines {
    Tsv(Vec<Escapes>),
    Csv { multiline_rows: u64 },
    Jsonl(JsonRow),
    Markdown,
    Raw { multiline_rows: u64 },
}

impl Lines {
    /// Starts `out` with the header, if there is to be one.
    pub fn new(
        format: Format,
        columns: &[Column],
        header: bool,
        out: &mut Vec<u8>,
    ) -> Result<Self> {
        let labels: Vec<Cell<'_>> =
            columns.iter().map(|column| Some(column.label.as_bytes())).collect();
        let no_escapes = || vec![Escapes::default(); columns.len()];
        Ok(match format {
            Format::Tsv => {
                if header {
                    tsv::write_row(&labels, &mut no_escapes(), out);
                }
                Self::Tsv(no_escapes())
            }
            Format::Csv => {
                csv::write_row(&labels, out);
                Self::Csv { multiline_rows: 0 }
            }
            Format::Jsonl => Self::Jsonl(JsonRow::new(columns)),
            Format::Markdown => {
                markdown::write_row(&labels, out);
                markdown::write_rule(columns, out);
                Self::Markdown
            }
            Format::Parquet | Format::Xlsx => unreachable!("these have sinks of their own"),
            Format::Raw if columns.len() == 1 => Self::Raw { multiline_rows: 0 },
            Format::Raw => {
                return Err(Error::usage(format!(
                    "raw output is one column, and the query has {}",
                    columns.len()
                ))
                .with_hint(Hint::OneRawColumn));
            }
        })
    }

    #[inline]
    pub fn write_row(&mut self, cells: &[Cell<'_>], out: &mut Vec<u8>) {
        match self {
            Self::Tsv(escapes) => tsv::write_row(cells, escapes, out),
            Self::Csv { multiline_rows } => {
                *multiline_rows += u64::from(csv::write_row(cells, out))
            }
            Self::Jsonl(row) => {
                row.write(cells, out);
                out.push(b'\n');
            }
            Self::Markdown => markdown::write_row(cells, out),
            Self::Raw { multiline_rows } => {
                let value = cells[0].unwrap_or_default();
                *multiline_rows += u64::from(value.contains(&b'\n'));
                out.extend_from_slice(value);
                out.push(b'\n');
            }
        }
    }

    /// Where a line tool would go silently wrong on what was written.
    pub fn remarks(&self, columns: &[Column]) -> Vec<String> {
        match self {
            Self::Tsv(escapes) => columns
                .iter()
                .zip(escapes)
                .filter_map(|(column, escapes)| escapes.remark(column))
                .collect(),
            Self::Csv { multiline_rows: rows @ 1.. } | Self::Raw { multiline_rows: rows @ 1.. } => {
                vec![format!("line breaks inside {}, so lines are not rows", count(*rows, "row"))]
            }
            _ => Vec::new(),
        }
    }
}
