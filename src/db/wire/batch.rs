//! Rows as they arrived, read in place: postgres-protocol would split off a buffer for each.

use std::io;

use bytes::{Buf, Bytes};

use crate::db::server_error::connection_lost;
use crate::error::{Error, Result};

/// A tag byte and a length that counts itself.
pub(super) const HEADER_BYTES: usize = 5;

/// One value of a row; `None` is NULL.
pub type Cell<'a> = Option<&'a [u8]>;

/// A run of whole DataRow messages.
#[derive(Clone, Default)]
pub struct Batch(Bytes);

impl Batch {
    pub(super) fn new(messages: Bytes) -> Self {
        Self(messages)
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// Takes the first row out.
    pub fn pop_row(&mut self) -> Result<Option<Vec<Option<Bytes>>>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let (mut rest, mut cells) = (&self.0[..], Vec::new());
        read_row(&mut rest, &mut cells).ok_or_else(malformed)?;
        let row = cells.iter().map(|cell| cell.map(|value| self.0.slice_ref(value))).collect();
        self.0.advance(self.0.len() - rest.len());
        Ok(Some(row))
    }

    /// Visits each row, which must have `width` cells.
    pub fn for_each_row<'a>(
        &'a self,
        width: usize,
        mut visit: impl FnMut(&[Cell<'a>]) -> Result<()>,
    ) -> Result<()> {
        let mut rest = &self.0[..];
        let mut cells = Vec::with_capacity(width);
        while !rest.is_empty() {
            cells.clear();
            read_row(&mut rest, &mut cells)
                .filter(|()| cells.len() == width)
                .ok_or_else(malformed)?;
            visit(&cells)?;
        }
        Ok(())
    }
}

#[inline]
fn read_row<'a>(rest: &mut &'a [u8], cells: &mut Vec<Cell<'a>>) -> Option<()> {
    let mut length = &rest.split_off(..HEADER_BYTES)?[1..];
    // Held to its own length, a damaged row cannot borrow from the next or leave one behind.
    let mut row = rest.split_off(..(length.get_u32() as usize).checked_sub(4)?)?;
    for _ in 0..row.try_get_u16().ok()? {
        cells.push(match usize::try_from(row.try_get_i32().ok()?) {
            Ok(length) => Some(row.split_off(..length)?),
            Err(_) => None,
        });
    }
    row.is_empty().then_some(())
}

fn malformed() -> Error {
    connection_lost(io::Error::other("the server sent a malformed message"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROW: &[u8] = b"D\0\0\0\x0b\0\x01\0\0\0\x01a";

    fn rows(bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut rows = Vec::new();
        Batch::new(bytes.to_vec().into()).for_each_row(1, |cells| {
            rows.extend(cells[0].map(<[u8]>::to_vec));
            Ok(())
        })?;
        Ok(rows)
    }

    #[test]
    fn a_row_that_disagrees_with_its_length_is_refused() {
        assert_eq!(rows(&ROW.repeat(2)).unwrap(), [b"a", b"a"]);
        let holds_another = [b"D\0\0\0\x17", &ROW[5..], ROW].concat();
        let takes_the_next = [b"D\0\0\0\x0a\0\x01\0\0\0\x0c", ROW].concat();
        assert!(rows(&holds_another).is_err() && rows(&takes_the_next).is_err());
    }
}
