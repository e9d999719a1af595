//! Rows → Parquet, one row group at a time.
//!
//! A file states each decimal's scale before its first row, and a computed `numeric` shows its scale
//! only with its last. A result that has one is drafted with that column as text, and then copied.

mod column;
mod decimal;
mod value;

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use self::column::ColumnBuffer;
use self::value::ParquetType;
use super::contract::{Sink, Written, check_size};
use super::output::Output;
use crate::control::Call;
use crate::db::wire::Cell;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::table::Column;

/// The memory that the values of one row group may take before it is written.
const GROUP_BYTES: usize = 24 * 1024 * 1024;
/// A column with more distinct values than fit here gains little, and pays for hashing each one.
const DICTIONARY_BYTES: usize = 128 * 1024;

/// Writes to memory, which is handed on after each row group.
type Writer = SerializedFileWriter<Vec<u8>>;

pub struct ParquetSink {
    file: Writer,
    /// Takes the bytes in place of `output`, until the scales are known.
    draft: Option<File>,
    output: Output,
    columns: Vec<ColumnBuffer>,
    rows: u64,
    written_rows: u64,
    max_bytes: u64,
    call: Call,
}

impl ParquetSink {
    pub fn new(output: Output, columns: &[Column], max_bytes: u64, call: &Call) -> Result<Self> {
        if columns.is_empty() {
            return Err(Error::usage("Parquet needs at least one column").with_hint("select one"));
        }
        let columns: Vec<ColumnBuffer> = columns.iter().map(ColumnBuffer::new).collect();
        let file = writer(columns.iter().map(|column| column.field(None)))?;
        let needs_draft = columns.iter().any(|column| column.digits().is_some());
        let draft = needs_draft.then(|| drafting(tempfile::tempfile())).transpose()?;
        let call = call.clone();
        Ok(Self { file, draft, output, columns, rows: 0, written_rows: 0, max_bytes, call })
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for column in &mut self.columns {
            let mut writer = group.next_column()?.expect("the schema has a leaf for each column");
            column.drain_into(writer.untyped())?;
            writer.close()?;
        }
        group.close()?;
        self.written_rows = self.rows;
        self.hand_on()
    }

    fn hand_on(&mut self) -> Result<()> {
        let bytes = std::mem::take(self.file.inner_mut());
        let Some(draft) = &mut self.draft else { return self.output.append(&bytes) };
        check_size(self.file.bytes_written() as u64, self.max_bytes)?;
        drafting(draft.write_all(&bytes))
    }

    /// Encodes again only the columns that become decimals. The rest are copied as they are.
    fn copy_draft(&mut self, draft: &File) -> Result<()> {
        let scales: Vec<Option<i32>> =
            self.columns.iter().map(|column| column.digits()?.scale()).collect();
        let decimal = |scale| ParquetType::Decimal { precision: decimal::PRECISION, scale };
        let fields = self.columns.iter().zip(&scales);
        self.file = writer(fields.map(|(column, scale)| column.field(scale.map(decimal))))?;
        let reader = SerializedFileReader::new(drafting(draft.try_clone())?)?;
        for at in 0..reader.num_row_groups() {
            self.call.check()?;
            let (drafted, mut group) = (reader.get_row_group(at)?, self.file.next_row_group()?);
            let rows = drafted.metadata().num_rows();
            for (at, chunk) in drafted.metadata().columns().iter().enumerate() {
                if let Some(scale) = scales[at] {
                    let mut column =
                        group.next_column()?.expect("the schemas have the same leaves");
                    decimal::copy(drafted.get_column_reader(at)?, column.typed(), scale)?;
                    column.close()?;
                } else {
                    let closed = ColumnCloseResult {
                        bytes_written: chunk.compressed_size() as u64,
                        rows_written: rows as u64,
                        metadata: chunk.clone(),
                        bloom_filter: None,
                        column_index: None,
                        offset_index: None,
                    };
                    group.append_column(draft, closed)?;
                }
            }
            group.close()?;
            self.hand_on()?;
        }
        self.file.finish()?;
        self.hand_on()
    }

    fn remarks(&self) -> Vec<String> {
        let (mut decimals, mut texts) = (Vec::new(), Vec::new());
        for column in &self.columns {
            match column.digits().map(|digits| digits.scale()) {
                Some(Some(scale)) => {
                    decimals.push(format!("{} ({},{scale})", column.name(), decimal::PRECISION));
                }
                Some(None) => texts.push(column.name()),
                None => {}
            }
        }
        let as_text = format!(
            "written as text, since no decimal of 38 digits holds every value: {} (round() it, \
             and leave out NaN and infinities)",
            texts.join(", ")
        );
        let as_decimals = format!("exact decimals, sized to these rows: {}", decimals.join(", "));
        let remarks = [(!texts.is_empty(), as_text), (!decimals.is_empty(), as_decimals)];
        remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark)).collect()
    }
}

fn writer(fields: impl Iterator<Item = Result<Type, ParquetError>>) -> Result<Writer> {
    let fields = fields.map(|field| field.map(Arc::new)).collect::<Result<_, _>>()?;
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_page_size_limit(DICTIONARY_BYTES)
        .build();
    Ok(Writer::new(Vec::new(), Arc::new(schema), Arc::new(properties))?)
}

fn drafting<T>(result: std::io::Result<T>) -> Result<T> {
    result.cannot("keep the rows in", &std::env::temp_dir()).map_err(|error| {
        error.with_hint(
            "set TMPDIR to a disk with room, or cast each numeric, as in ::numeric(18,4)",
        )
    })
}

impl Sink for ParquetSink {
    fn binary_columns(&self) -> Vec<bool> {
        self.columns.iter().map(ColumnBuffer::is_binary).collect()
    }

    fn write_row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        self.rows += 1;
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            column.push(*cell).map_err(|what| {
                let message = format!(
                    "{} in row {} is {what}, which its Parquet type cannot hold",
                    column.name(),
                    self.rows
                );
                Error::new(ErrorCode::BadData, message)
                    .with_hint(format!("select it as text: {}::text", column.name()))
            })?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if self.columns.iter().map(ColumnBuffer::memory).sum::<usize>() < GROUP_BYTES {
            return Ok(());
        }
        self.write_group()
    }

    fn finish(mut self: Box<Self>) -> Result<Written> {
        if self.rows > self.written_rows {
            self.write_group()?;
        }
        self.file.finish()?;
        self.hand_on()?;
        if let Some(draft) = self.draft.take() {
            self.copy_draft(&draft)?;
        }
        let remarks = self.remarks();
        Ok(self.output.finish(remarks))
    }
}

impl From<ParquetError> for Error {
    fn from(cause: ParquetError) -> Self {
        Self::new(ErrorCode::Failed, format!("cannot write Parquet: {cause}")).caused_by(cause)
    }
}
