//! One reply's worth of a long text.

use std::io::{self, BufRead, Read};

use crate::control::Call;

pub const PAGE_BYTES: usize = 32_000;

/// A place in a text. A row is a line, except that in CSV a quoted value may hold line ends.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Cursor {
    pub rows: u64,
    /// Into the row after those, where that is longer than a page.
    pub bytes: u64,
}

#[derive(Debug, Default)]
pub struct Page {
    pub text: String,
    /// Where the rest begins, if there is more.
    pub next: Option<Cursor>,
    /// How many rows end here or before.
    pub rows: u64,
}

pub struct Rows<'a, R> {
    pub source: R,
    pub is_csv: bool,
    pub call: &'a Call,
}

impl<R: BufRead> Rows<'_, R> {
    /// At most `limit` rows from `start`, in at most `room` bytes. Only a first row is ever cut.
    pub fn page(&mut self, start: Cursor, limit: u64, room: usize) -> io::Result<Page> {
        let mut rows = 0;
        while rows < start.rows && self.row(0, 0, &mut Vec::new())? > 0 {
            rows += 1;
        }
        let (mut text, mut skip) = (Vec::new(), start.bytes);
        let next = loop {
            if self.source.fill_buf()?.is_empty() {
                break None;
            } else if rows - start.rows == limit {
                break Some(Cursor { rows, bytes: 0 });
            }
            let before = text.len();
            let wanted = self.row(skip, room - before, &mut text)?.saturating_sub(skip);
            if wanted > (room - before) as u64 {
                // The page may end inside a character.
                let whole = str::from_utf8(&text).err().filter(|it| it.error_len().is_none());
                let end = whole.map_or(text.len(), |it| it.valid_up_to());
                text.truncate(if before > 0 { before } else { end });
                break Some(Cursor { rows, bytes: if before > 0 { 0 } else { skip + end as u64 } });
            }
            (rows, skip) = (rows + 1, 0);
        };
        Ok(Page { text: String::from_utf8_lossy(&text).into_owned(), next, rows })
    }

    /// Passes one row, keeps up to `room` of its bytes after the first `skip`, and returns its length.
    fn row(&mut self, skip: u64, room: usize, kept: &mut Vec<u8>) -> io::Result<u64> {
        let (end, mut length, mut is_quoted) = (kept.len() + room, 0, false);
        let mut piece = Vec::new();
        loop {
            self.call.check().map_err(io::Error::other)?;
            piece.clear();
            (&mut self.source).take(PAGE_BYTES as u64).read_until(b'\n', &mut piece)?;
            let from = skip.saturating_sub(length).min(piece.len() as u64) as usize;
            kept.extend(piece[from..].iter().take(end - kept.len()));
            length += piece.len() as u64;
            is_quoted ^= self.is_csv && memchr::memchr_iter(b'"', &piece).count() % 2 == 1;
            let ends_row = piece.ends_with(b"\n") && !is_quoted;
            if ends_row || piece.is_empty() {
                return Ok(length);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn pages_add_up_to_the_text(
            text in "[aé語\"\n]{0,80}", is_csv: bool, limit in 1..5u64, room in 3..20usize,
        ) {
            let (mut read, mut next) = (String::new(), Some(Cursor::default()));
            while let Some(start) = next {
                let mut rows = Rows { source: text.as_bytes(), is_csv, call: &Call::default() };
                let page = rows.page(start, limit, room).unwrap();
                assert!(page.text.len() <= room && page.next != next);
                (read, next) = (read + &page.text, page.next);
            }
            assert_eq!(read, text);
        }
    }
}
