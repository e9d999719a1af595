//! PostgreSQL's COPY text format, byte for byte.

use super::bytes::any_byte;
use crate::db::wire::Cell;
use crate::table::Column;
use crate::text::count;

/// How many of a column's values differ from their text in the file.
#[derive(Clone, Copy, Default)]
pub struct Escapes {
    controls: u64,
    backslashes: u64,
}

impl Escapes {
    pub fn remark(self, column: &Column) -> Option<String> {
        let kinds =
            [(self.controls, r"\n, \t or the like escaped"), (self.backslashes, r"\ doubled")];
        let found = kinds.iter().filter(|(rows, _)| *rows > 0);
        let found: Vec<String> =
            found.map(|(rows, what)| format!("{what} in {}", count(*rows, "row"))).collect();
        (!found.is_empty()).then(|| format!("{}: {}", column.name, found.join(", ")))
    }
}

#[inline]
pub fn write_row(cells: &[Cell<'_>], escapes: &mut [Escapes], out: &mut Vec<u8>) {
    for (at, (cell, escapes)) in cells.iter().zip(escapes).enumerate() {
        if at > 0 {
            out.push(b'\t');
        }
        write_counted(*cell, escapes, out);
    }
    out.push(b'\n');
}

#[inline]
pub fn write_field(cell: Cell<'_>, out: &mut Vec<u8>) {
    write_counted(cell, &mut Escapes::default(), out);
}

#[inline]
fn write_counted(cell: Cell<'_>, escapes: &mut Escapes, out: &mut Vec<u8>) {
    match cell {
        None => out.extend_from_slice(br"\N"),
        Some(value) if any_byte(value, |byte| (8..=13).contains(&byte) | (byte == b'\\')) => {
            write_escaped(value, escapes, out)
        }
        Some(value) => out.extend_from_slice(value),
    }
}

fn write_escaped(value: &[u8], escapes: &mut Escapes, out: &mut Vec<u8>) {
    let (mut control, mut backslash) = (false, false);
    for &byte in value {
        match byte {
            8..=13 => {
                control = true;
                out.extend_from_slice(&[b'\\', b"btnvfr"[usize::from(byte - 8)]]);
            }
            b'\\' => {
                backslash = true;
                out.extend_from_slice(br"\\");
            }
            _ => out.push(byte),
        }
    }
    escapes.controls += u64::from(control);
    escapes.backslashes += u64::from(backslash);
}
