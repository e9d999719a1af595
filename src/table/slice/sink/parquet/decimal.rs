//! A `numeric` of no declared size, as the server's text → the decimal that holds every value.

use parquet::column::reader::{ColumnReader, get_typed_column_reader};
use parquet::column::writer::ColumnWriterImpl;
use parquet::data_type::{ByteArray, ByteArrayType, FixedLenByteArray, FixedLenByteArrayType};
use parquet::errors::Result;

/// The most that DuckDB, Spark and Polars read as a decimal.
pub const PRECISION: i32 = 38;
const BATCH_ROWS: usize = 8192;

/// The most digits that any value of a column has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Digits {
    whole: usize,
    fraction: usize,
    /// Of the fraction, without the zeros at its end.
    needed: usize,
    not_finite: bool,
}

impl Digits {
    pub fn add(&mut self, number: &[u8]) {
        // NaN and the infinities end in a letter.
        self.not_finite |= !number.last().is_some_and(u8::is_ascii_digit);
        let (whole, fraction) = split(number);
        let needed = fraction.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1);
        self.whole = self.whole.max(if whole == b"0" { 0 } else { whole.len() });
        self.fraction = self.fraction.max(fraction.len());
        self.needed = self.needed.max(needed);
    }

    /// Keeps the server's zeros where there is room, so that the sums of a column get the same
    /// scale in every export.
    pub fn scale(self) -> Option<i32> {
        let room = (PRECISION as usize).checked_sub(self.whole)?;
        (!self.not_finite && self.needed <= room).then_some(self.fraction.min(room) as i32)
    }
}

/// Copies one row group's column of text, which [`Digits`] has found `scale` to hold.
pub fn copy(
    from: ColumnReader,
    to: &mut ColumnWriterImpl<'_, FixedLenByteArrayType>,
    scale: i32,
) -> Result<()> {
    let mut from = get_typed_column_reader::<ByteArrayType>(from);
    let is_list = to.get_descriptor().max_rep_level() > 0;
    loop {
        let (mut definitions, mut repetitions, mut texts) = (Vec::new(), Vec::new(), Vec::new());
        from.read_records(BATCH_ROWS, Some(&mut definitions), Some(&mut repetitions), &mut texts)?;
        if definitions.is_empty() {
            return Ok(());
        }
        let decimal = |text: &ByteArray| unscaled(text.data(), scale).to_be_bytes().to_vec().into();
        let decimals: Vec<FixedLenByteArray> = texts.iter().map(decimal).collect();
        to.write_batch(&decimals, Some(&definitions), is_list.then_some(&repetitions))?;
    }
}

fn unscaled(number: &[u8], scale: i32) -> i128 {
    let (whole, fraction) = split(number);
    let fraction = fraction.iter().chain(std::iter::repeat(&b'0')).take(scale as usize);
    let size =
        whole.iter().chain(fraction).fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
    if number.starts_with(b"-") { -size } else { size }
}

/// The digits before and after the point.
fn split(number: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = number.strip_prefix(b"-").unwrap_or(number).split(|&byte| byte == b'.');
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}
