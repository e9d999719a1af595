//! SQL from a file or a pipe.

use std::io::Read;
use std::path::Path;

use super::script::{MAX_SQL_BYTES, too_long};
use crate::error::{Error, IoContext, Result};

/// Reads UTF-8, or UTF-16 with a byte order mark. It stops at the limit, however much there is.
pub fn read_sql(source: impl Read, name: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_SQL_BYTES as u64 + 1).read_to_end(&mut bytes).cannot("read", name)?;
    if bytes.len() > MAX_SQL_BYTES {
        return Err(too_long());
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (sql, _, false) => Ok(sql.into_owned()),
        // A guess at the encoding could change a literal, and the query would quietly match nothing.
        (_, _, true) => Err(Error::usage(format!("{} is not UTF-8 text", name.display()))
            .with_hint("convert it, e.g. with iconv -f WINDOWS-1252 -t UTF-8")),
    }
}
