//! Rows → a sheet, which waits for the rest of its workbook.

use super::contract::{Product, Sink, Written, check_size};
use super::sheet::Sheet;
use crate::db::wire::Cell;
use crate::error::Result;
use crate::table::Column;
use crate::table::slice::digest::Digest;

pub struct XlsxSink {
    sheet: Sheet,
    max_bytes: u64,
}

impl XlsxSink {
    pub fn new(columns: &[Column], max_bytes: u64) -> Result<Self> {
        Ok(Self { sheet: Sheet::new(columns)?, max_bytes })
    }
}

impl Sink for XlsxSink {
    fn write_row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        self.sheet.add_row(cells)?;
        check_size(self.sheet.bytes, self.max_bytes)
    }

    fn finish(self: Box<Self>) -> Result<Written> {
        let remarks = self.sheet.remarks().into_iter().map(Into::into).collect();
        Ok(Written { product: Product::Sheet(self.sheet), digest: Digest::default(), remarks })
    }
}
