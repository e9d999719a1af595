//! Where rows go. A sink blocks, so it runs on a thread of its own.

mod cell_type;
mod contract;
mod lines;
mod output;
mod parquet;
mod sheet;
mod tree;
mod workbook;
mod xlsx;

pub use self::contract::{Product, Sink, Written};
use self::lines::LineSink;
pub use self::output::Output;
use self::parquet::ParquetSink;
pub use self::sheet::Sheet;
use self::tree::TreeSink;
pub use self::workbook::{pack, sheet_names};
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
