//! What the receipt says about the rows, gathered as they pass.

use crate::db::wire::Cell;
use crate::text::shorten;

const PREVIEW_ROWS: usize = 10;
const PREVIEW_CELL_BYTES: usize = 120;

#[derive(Debug)]
pub struct Tally {
    pub rows: u64,
    pub nulls: Vec<u64>,
    /// The first rows, each cell cut short.
    pub preview: Vec<Vec<Option<String>>>,
    binary: Vec<bool>,
}

impl Tally {
    pub fn new(width: usize, binary: Vec<bool>) -> Self {
        Self { rows: 0, nulls: vec![0; width], preview: Vec::new(), binary }
    }

    #[inline]
    pub fn add(&mut self, cells: &[Cell<'_>]) {
        self.rows += 1;
        for (nulls, cell) in self.nulls.iter_mut().zip(cells) {
            *nulls += u64::from(cell.is_none());
        }
        if self.preview.len() < PREVIEW_ROWS {
            let shown = |(at, cell): (usize, &Cell<'_>)| {
                let value = if self.binary.get(at) == Some(&true) {
                    cell.and(Some("…".as_bytes()))
                } else {
                    *cell
                }?;
                let start =
                    String::from_utf8_lossy(&value[..value.len().min(2 * PREVIEW_CELL_BYTES)]);
                Some(shorten(&start, PREVIEW_CELL_BYTES).into_owned())
            };
            let row = cells.iter().enumerate().map(shown).collect();
            self.preview.push(row);
        }
    }
}
