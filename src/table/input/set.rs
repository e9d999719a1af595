//! The files of one call.

use std::sync::Arc;

use super::{Source, With, spelled};
use crate::control::Call;
use crate::error::{Error, ErrorCode, Result};
use crate::sql::LocalTable;
use crate::text::size;

/// PostgreSQL takes no larger message.
const MAX_BYTES: usize = 1_000_000_000;

/// Reads every file. It blocks.
pub fn load(files: &[With], call: &Call) -> Result<Vec<Arc<LocalTable>>> {
    for (at, file) in files.iter().enumerate() {
        if files[..at].iter().any(|earlier| earlier.name == file.name) {
            let message = format!("two files are both named {}", spelled(&file.name));
            return Err(Error::usage(message).with_hint("give each file its own name"));
        }
    }
    if files.iter().filter(|file| file.source == Source::Stdin).count() > 1 {
        return Err(Error::usage("standard input can hold only one table")
            .with_hint("give the others as files, or as <(command)"));
    }
    let (mut tables, mut bytes) = (Vec::new(), 0);
    for file in files {
        let table = file.load(call)?;
        bytes += table.columns.iter().map(|column| column.values.len()).sum::<usize>();
        if bytes > MAX_BYTES {
            let message = format!("the files take more than {} together", size(MAX_BYTES as u64));
            return Err(Error::new(ErrorCode::Limit, message).with_hint(
                "keep only the columns that the query needs, or run it on a part at a time",
            ));
        }
        tables.push(Arc::new(table));
    }
    Ok(tables)
}
