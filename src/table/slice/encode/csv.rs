//! PostgreSQL's COPY CSV format, byte for byte.
//!
//! The csv crate picks quoting from a field's bytes alone, so it cannot keep NULL apart from `''`.

use super::bytes::any_byte;
use crate::db::wire::Cell;

/// Returns whether the row spans lines.
pub fn write_row(cells: &[Cell<'_>], out: &mut Vec<u8>) -> bool {
    let mut multiline = false;
    for (at, cell) in cells.iter().enumerate() {
        if at > 0 {
            out.push(b',');
        }
        let Some(value) = *cell else { continue };
        // `\.` alone on a line would end the data for COPY FROM.
        let needs_quotes = value.is_empty()
            || (cells.len() == 1 && value == br"\.")
            || any_byte(value, |byte| {
                (byte == b',') | (byte == b'"') | (byte == b'\n') | (byte == b'\r')
            });
        if !needs_quotes {
            out.extend_from_slice(value);
            continue;
        }
        multiline |= value.contains(&b'\n');
        out.push(b'"');
        for piece in value.split_inclusive(|&byte| byte == b'"') {
            out.extend_from_slice(piece);
            if piece.ends_with(b"\"") {
                out.push(b'"');
            }
        }
        out.push(b'"');
    }
    out.push(b'\n');
    multiline
}
