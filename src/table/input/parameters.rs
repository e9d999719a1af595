//! Files as parameters of a statement: one array a column, which needs no right to write.

use std::sync::Arc;

use super::array::Array;
use super::content::Content;
use super::file_table::{FileTable, ValueSink};
use super::with::{With, check_together};
use crate::control::Call;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::sql::{LocalColumn, LocalTable};
use crate::text::{one_line, size};

const MAX_FILE_BYTES: u64 = 500_000_000;
const MAX_ROWS: usize = 10_000_000;
const MAX_CELLS: usize = 100_000_000;
/// For all the files of a call. The server drops the connection over a message of a gibibyte.
const MAX_SENT_BYTES: usize = 1_000_000_000;

/// Reads every file. It blocks.
pub fn load(files: &[With], call: &Call) -> Result<Vec<Arc<LocalTable>>> {
    check_together(files)?;
    let (mut tables, mut room) = (Vec::new(), MAX_SENT_BYTES);
    for with in files {
        let content = Content::open(&with.source, MAX_FILE_BYTES, call)?;
        if content.size() > MAX_FILE_BYTES {
            return Err(over_limit(with, &size(MAX_FILE_BYTES)));
        }
        let table = FileTable::open(with, &content, call)?;
        let columns = table.columns().map(|_| Array::default()).collect();
        let mut arrays = Arrays { with, columns, rows: 0, room };
        let rows = table.write_to(&mut arrays)?;
        room = room.saturating_sub(arrays.bytes());
        let columns = table.columns().zip(arrays.columns);
        let columns = columns.map(|((name, sql_type), array)| LocalColumn {
            name: name.to_owned(),
            sql_type: sql_type.sql(),
            built_in: sql_type.scalar().cloned(),
            is_sent_as_text: sql_type.is_sent_as_text(),
            values: array.finish().into(),
        });
        let (name, summary) = (with.name.clone(), with.summary(rows, &table.details()));
        tables.push(Arc::new(LocalTable { name, columns: columns.collect(), summary }));
    }
    Ok(tables)
}

struct Arrays<'a> {
    with: &'a With,
    columns: Vec<Array>,
    rows: usize,
    room: usize,
}

impl Arrays<'_> {
    fn bytes(&self) -> usize {
        self.columns.iter().map(Array::bytes).sum()
    }
}

impl ValueSink for Arrays<'_> {
    fn value(&mut self, column: usize, value: Option<&str>) {
        self.columns[column].push(value);
    }

    fn end_row(&mut self) -> Result<()> {
        self.rows += 1;
        let limit = if self.rows > MAX_ROWS {
            format!("{MAX_ROWS} rows")
        } else if self.rows * self.columns.len() > MAX_CELLS {
            format!("{MAX_CELLS} cells")
        } else if self.bytes() > self.room {
            format!("{} for all the files of a call", size(MAX_SENT_BYTES as u64))
        } else {
            return Ok(());
        };
        Err(over_limit(self.with, &limit))
    }
}

fn over_limit(with: &With, limit: &str) -> Error {
    let message = format!("{}: it is over the limit of {limit}", with.source);
    Error::new(ErrorCode::Limit, one_line(&message)).with_hint(Hint::LoadLocally)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_row_within_the_limit_is_taken_and_the_next_is_not() {
        let with: With = "k=k.txt".parse().unwrap();
        let columns = vec![Array::default()];
        let mut arrays = Arrays { with: &with, columns, rows: 9_999_999, room: MAX_SENT_BYTES };
        assert!(arrays.end_row().is_ok());
        assert_eq!(arrays.end_row().unwrap_err().code(), ErrorCode::Limit);
    }
}
