//! Parquet, whose schema gives the names and the types.
//!
//! The crate's own rows lose the types of nested values and cut old timestamps to milliseconds, so
//! `leaf` reads its columns and `nesting` puts the rows together.

mod leaf;
mod nesting;

use std::io::BufReader;

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use tokio_postgres::types::Type;

use self::leaf::Leaf;
use self::nesting::{Node, Value};
use super::slice::SliceFacts;
use crate::error::{Error, ErrorCode, Result};
use crate::table::input::array::Array;
use crate::table::input::content::{Content, Cursor};
use crate::table::input::grid::{Grid, Heading, RowSource, Visit};
use crate::table::input::names::column_name;
use crate::table::input::reading::Reading;
use crate::table::input::row::{CellKind, Row};
use crate::table::input::sql_type::SqlType;

struct Parquet {
    file: SerializedFileReader<Content>,
    columns: Vec<(Node, SqlType)>,
}

pub fn grid(content: &Content, intact: Option<&SliceFacts>, reading: &Reading) -> Result<Grid> {
    reading.count_in("row");
    let file = SerializedFileReader::new(content.clone()).map_err(|it| damaged(it, reading))?;
    let schema = file.metadata().file_metadata().schema_descr();
    if let Some(wide) = schema.columns().iter().find(|column| leaf::is_too_wide(column)) {
        let message = format!("{} is a decimal of over 38 digits", wide.path());
        let error = reading.error(ErrorCode::BadData, message);
        return Err(error.with_hint("write that column as text"));
    }
    let (mut names, mut types, mut columns) = (Vec::new(), Vec::new(), Vec::new());
    for (at, (name, node)) in nesting::columns(schema.root_schema()).into_iter().enumerate() {
        // A list of plain values is an array, and anything else that nests is `jsonb`.
        let flat =
            node.as_flat().map(|(leaf, is_list)| (leaf::sql_type(&schema.column(leaf)), is_list));
        let (element, is_array) = flat.unwrap_or((Type::JSONB, false));
        let mut sql_type = SqlType::from(element);
        sql_type.is_array = is_array;
        let recorded = intact.and_then(|slice| slice.columns.get(at)).filter(|_| is_array);
        columns.push((node, recorded.map_or(&sql_type, |(_, recorded)| recorded).clone()));
        names.push(column_name(&name));
        types.push(Some(sql_type));
    }
    let mut grid = Grid::new(Parquet { file, columns }, Heading::Known(names));
    (grid.types, grid.is_trusted) = (types, true);
    Ok(grid)
}

impl RowSource for Parquet {
    fn scan(&self, reading: &Reading, visit: &mut Visit<'_>) -> Result<()> {
        let failed = |cause| damaged(cause, reading);
        let mut row = Row::default();
        for group in 0..self.file.num_row_groups() {
            let group = self.file.get_row_group(group).map_err(failed)?;
            let leaves = (0..group.num_columns()).map(|at| Leaf::open(&*group, at));
            let mut leaves = leaves.collect::<Result<Vec<_>, _>>().map_err(failed)?;
            for _ in 0..group.metadata().num_rows() {
                let line = row.line.checked_add(1);
                row.start(line.ok_or_else(|| reading.over_limit("4 billion rows"))?);
                for (node, sql_type) in &self.columns {
                    push(node.read(&mut leaves).map_err(failed)?, sql_type, &mut row);
                }
                if visit(&mut row)?.is_break() {
                    return Ok(());
                }
            }
            for leaf in leaves.iter().filter(|leaf| leaf.has_nanoseconds) {
                reading.note_column("times rounded to microseconds", leaf.name());
            }
        }
        Ok(())
    }
}

fn push(value: Value, sql_type: &SqlType, row: &mut Row) {
    match value {
        Value::Null => row.push(CellKind::Null, ""),
        Value::Number(text) => row.push(CellKind::Number, &text),
        Value::Text(text) | Value::Json(text) => row.push(CellKind::Text, &text),
        Value::List(items) if sql_type.is_array => {
            let mut array = Array::of(sql_type);
            items.iter().for_each(|item| array.push(item.as_text()));
            row.push(CellKind::Text, &array.finish());
        }
        nested => row.push(CellKind::Text, &nested.to_json()),
    }
}

impl Length for Content {
    fn len(&self) -> u64 {
        self.size()
    }
}

impl ChunkReader for Content {
    type T = BufReader<Cursor>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(self.cursor(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        match self.bytes(start, length)? {
            bytes if bytes.len() == length => Ok(bytes.into()),
            _ => Err(ParquetError::EOF("the file ends too soon".into())),
        }
    }
}

fn damaged(cause: ParquetError, reading: &Reading) -> Error {
    reading
        .error(ErrorCode::BadData, format_args!("it cannot be read as Parquet: {cause}"))
        .with_hint("check that the file is whole, or write it again")
}
