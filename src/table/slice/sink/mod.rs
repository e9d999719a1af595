//! Where rows go. A sink blocks, so it runs on a thread of its own.

mod lines;
mod output;
mod parquet;
mod tree;
mod xlsx;

use self::lines::LineSink;
pub use self::output::Output;
use self::parquet::ParquetSink;
use self::tree::TreeSink;
use self::xlsx::XlsxSink;
pub use self::xlsx::{Sheet, pack, sheet_names};
use super::destination::Target;
use super::digest::Digest;
use super::format::Format;
use super::options::Options;
use super::staging::Staging;
use crate::control::Call;
use crate::db::wire::Cell;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::table::Column;
use crate::text::size;

pub trait Sink: Send {
    /// The columns that it wants in PostgreSQL's binary form. Empty means none.
    fn binary_columns(&self) -> Vec<bool> {
        Vec::new()
    }

    fn write_row(&mut self, cells: &[Cell<'_>]) -> Result<()>;

    /// Called when no more rows are at hand for now.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Written>;
}

pub struct Written {
    pub product: Product,
    pub digest: Digest,
    /// What could mislead a reader of the result.
    pub remarks: Vec<Hint>,
}

pub enum Product {
    Inline {
        text: String,
        rows: Vec<Vec<Option<String>>>,
    },
    Streamed,
    Staged(Staging),
    /// Waits for the other sheets of its workbook.
    Sheet(Sheet),
}

pub fn create(
    target: Target,
    options: &Options,
    columns: &[Column],
    call: &Call,
) -> Result<Box<dyn Sink>> {
    let open = |outlet, format| Output::open(outlet, format, options, call);
    Ok(match target {
        Target::File { format: format @ Format::Parquet, outlet } => {
            Box::new(ParquetSink::new(open(outlet, format)?, columns, options.max_bytes, call)?)
        }
        Target::File { format: format @ Format::Xlsx, outlet } => {
            Box::new(XlsxSink::new(Some(open(outlet, format)?), columns, options.max_bytes, call)?)
        }
        Target::Sheet(_) => Box::new(XlsxSink::new(None, columns, options.max_bytes, call)?),
        Target::File { format, outlet } => {
            Box::new(LineSink::new(format, outlet, options, columns, call)?)
        }
        Target::Tree(place) => Box::new(TreeSink::new(place, columns, options.max_bytes)?),
    })
}

fn check_size(bytes: u64, max_bytes: u64) -> Result<()> {
    if max_bytes == 0 || bytes <= max_bytes {
        return Ok(());
    }
    Err(Error::new(ErrorCode::Limit, format!("the result is larger than {}", size(max_bytes)))
        .with_hint(Hint::OverSizeLimit))
}
