//! Where rows go. A sink blocks, so it runs on a thread of its own.

mod cell_type;
mod contract;
mod excerpt;
mod lines;
mod output;
mod parquet;
mod sheet;
mod tree;
mod workbook;
mod xlsx;

pub use self::contract::{Product, Sink, Written};
use self::excerpt::ExcerptSink;
use self::lines::LineSink;
pub use self::output::Output;
use self::parquet::ParquetSink;
pub use self::sheet::Sheet;
use self::tree::TreeSink;
pub use self::workbook::{ABOUT_SHEET, pack, sheet_names};
use self::xlsx::XlsxSink;
use super::destination::Target;
use super::format::Format;
use super::options::Options;
use crate::control::Call;
use crate::error::Result;
use crate::table::Column;

pub fn create(
    target: Target,
    options: &Options,
    columns: &[Column],
    call: &Call,
) -> Result<Box<dyn Sink>> {
    Ok(match target {
        Target::File { format: format @ Format::Parquet, outlet } => {
            let output = Output::open(outlet, format, options, call)?;
            Box::new(ParquetSink::new(output, columns, options.max_bytes, call)?)
        }
        Target::Sheet(_) => Box::new(XlsxSink::new(columns, options.max_bytes)?),
        Target::Excerpt => Box::new(ExcerptSink::new(columns, options.max_bytes)),
        Target::File { format, outlet } => {
            Box::new(LineSink::new(format, outlet, options, columns, call)?)
        }
        Target::Tree(place) => Box::new(TreeSink::new(place, columns, options.max_bytes)?),
    })
}
