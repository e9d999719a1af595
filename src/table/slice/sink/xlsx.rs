//! Rows → a sheet, and a workbook if it is the only one.

use super::contract::{Product, Sink, Written, check_size};
use super::output::Output;
use super::sheet::Sheet;
use super::workbook::pack;
use crate::control::Call;
use crate::db::wire::Cell;
use crate::error::Result;
use crate::table::Column;
use crate::table::slice::digest::Digest;

pub struct XlsxSink {
    sheet: Sheet,
    /// `None` for a sheet that will share its workbook.
    output: Option<Output>,
    max_bytes: u64,
    call: Call,
}

impl XlsxSink {
    pub fn new(
        output: Option<Output>,
        columns: &[Column],
        max_bytes: u64,
        call: &Call,
    ) -> Result<Self> {
        let sheet = Sheet::new(columns)?;
        Ok(Self { sheet, output, max_bytes, call: call.clone() })
    }
}

impl Sink for XlsxSink {
    fn write_row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        self.sheet.add_row(cells)?;
        check_size(self.sheet.bytes, self.max_bytes)
    }

    fn finish(self: Box<Self>) -> Result<Written> {
        let remarks = self.sheet.remarks().into_iter().map(Into::into).collect();
        let written = match self.output {
            Some(output) => pack(vec![("Sheet1".to_owned(), self.sheet)], output, &self.call)?,
            None => Written {
                product: Product::Sheet(self.sheet),
                digest: Digest::default(),
                remarks: Vec::new(),
            },
        };
        Ok(Written { remarks, ..written })
    }
}
