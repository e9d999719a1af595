//! One column's values, gathered for the next row group.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::column::writer::{ColumnWriter, ColumnWriterImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::Result;
use parquet::schema::types::Type;
use postgres_protocol::types::array_from_sql;
use tokio_postgres::fallible_iterator::FallibleIterator;
use tokio_postgres::types::Type as PgType;

use super::decimal::Digits;
use super::value::{MALFORMED, ParquetType, Unfit};
use crate::db::wire::Cell;
use crate::sql::array::{self, Part};
use crate::table::Column;

/// Parquet's definition levels for a list that may be NULL and may hold NULLs.
const EMPTY_LIST: i16 = 1;
const NULL_ELEMENT: i16 = 2;
const ELEMENT: i16 = 3;

const NESTED: Unfit = "an array of several dimensions";
const SHIFTED: Unfit = "an array that does not start at 1";

pub struct ColumnBuffer {
    column: Column,
    parquet_type: ParquetType,
    /// Set for a `numeric` whose type does not say which decimal holds it.
    digits: Option<Digits>,
    /// The values that are not NULL, end to end.
    values: Vec<u8>,
    /// Where each of them ends, if they differ in length.
    ends: Vec<usize>,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

impl ColumnBuffer {
    pub fn new(column: &Column) -> Self {
        let parquet_type = ParquetType::of(column.scalar_type(), column.type_modifier);
        let unsized_number =
            parquet_type == ParquetType::Text && column.scalar_type() == Some(&PgType::NUMERIC);
        Self {
            column: column.clone(),
            parquet_type,
            digits: unsized_number.then(Digits::default),
            values: Vec::new(),
            ends: Vec::new(),
            definitions: Vec::new(),
            repetitions: Vec::new(),
        }
    }

    pub fn name(&self) -> &str {
        &self.column.name
    }

    pub fn is_binary(&self) -> bool {
        self.parquet_type != ParquetType::Text
    }

    pub fn digits(&self) -> Option<Digits> {
        self.digits
    }

    /// Counts what [`ColumnBuffer::drain_into`] will allocate as well.
    pub fn memory(&self) -> usize {
        self.values.len()
            + self.ends.len() * (8 + size_of::<ByteArray>())
            + 2 * (self.definitions.len() + self.repetitions.len())
    }

    /// `instead` replaces the parquet_type that the column's type gives.
    pub fn field(&self, instead: Option<ParquetType>) -> Result<Type> {
        let parquet_type = instead.unwrap_or(self.parquet_type);
        let scalar = |name| {
            let (precision, scale) = match parquet_type {
                ParquetType::Decimal { precision, scale } => (precision, scale),
                _ => (-1, -1),
            };
            Type::primitive_type_builder(name, parquet_type.physical())
                .with_logical_type(parquet_type.logical())
                .with_length(if parquet_type.physical() == Physical::FIXED_LEN_BYTE_ARRAY {
                    16
                } else {
                    -1
                })
                .with_precision(precision)
                .with_scale(scale)
                .build()
        };
        if self.column.element.is_none() {
            return scalar(self.name());
        }
        let group = |name, repetition, inner| {
            Type::group_type_builder(name)
                .with_repetition(repetition)
                .with_fields(vec![Arc::new(inner)])
        };
        let list = group("list", Repetition::REPEATED, scalar("element")?).build()?;
        group(self.name(), Repetition::OPTIONAL, list)
            .with_logical_type(Some(LogicalType::List))
            .build()
    }

    #[inline]
    pub fn push(&mut self, cell: Cell<'_>) -> Result<(), Unfit> {
        let Some(element) = &self.column.element else {
            self.definitions.push(cell.is_some().into());
            return cell.map_or(Ok(()), |value| self.push_value(value));
        };
        let (delimiter, start) = (element.delimiter, self.definitions.len());
        match cell {
            None => self.definitions.push(0),
            Some(array) if self.is_binary() => self.push_binary_array(array)?,
            Some(array) => self.push_text_array(array, delimiter)?,
        }
        if self.definitions.len() == start {
            self.definitions.push(EMPTY_LIST);
        }
        self.repetitions.push(0);
        self.repetitions.resize(self.definitions.len(), 1);
        Ok(())
    }

    fn push_binary_array(&mut self, array: &[u8]) -> Result<(), Unfit> {
        let array = array_from_sql(array).map_err(|_| MALFORMED)?;
        let mut dimensions = array.dimensions().iterator();
        match (dimensions.next(), dimensions.next()) {
            (_, Some(_)) => return Err(NESTED),
            (Some(Ok(only)), _) if only.lower_bound != 1 => return Err(SHIFTED),
            _ => {}
        }
        array
            .values()
            .iterator()
            .try_for_each(|value| self.push_element(value.map_err(|_| MALFORMED)?))
    }

    fn push_text_array(&mut self, array: &[u8], delimiter: u8) -> Result<(), Unfit> {
        array::parts(array, delimiter).ok_or(SHIFTED)?.skip(1).try_for_each(|part| match part {
            Part::Open => Err(NESTED),
            Part::Null => self.push_element(None),
            Part::Value(value) => self.push_element(Some(&value)),
            Part::Separator | Part::Close => Ok(()),
        })
    }

    fn push_element(&mut self, element: Cell<'_>) -> Result<(), Unfit> {
        self.definitions.push(if element.is_some() { ELEMENT } else { NULL_ELEMENT });
        element.map_or(Ok(()), |value| self.push_value(value))
    }

    #[inline]
    fn push_value(&mut self, value: &[u8]) -> Result<(), Unfit> {
        self.parquet_type.convert(value, &mut self.values)?;
        if matches!(self.parquet_type, ParquetType::Text | ParquetType::Bytes) {
            self.ends.push(self.values.len());
            if let Some(digits) = &mut self.digits {
                digits.add(value);
            }
        }
        Ok(())
    }

    pub fn drain_into(&mut self, writer: &mut ColumnWriter<'_>) -> Result<()> {
        let values = Bytes::from(std::mem::take(&mut self.values));
        let slice = |start, end| ByteArray::from(values.slice(start..end));
        match writer {
            ColumnWriter::BoolColumnWriter(writer) => {
                self.write(writer, each(&values, |[byte]| byte != 0))
            }
            ColumnWriter::Int32ColumnWriter(writer) => {
                self.write(writer, each(&values, i32::from_be_bytes))
            }
            ColumnWriter::Int64ColumnWriter(writer) => {
                self.write(writer, each(&values, i64::from_be_bytes))
            }
            ColumnWriter::FloatColumnWriter(writer) => {
                self.write(writer, each(&values, f32::from_be_bytes))
            }
            ColumnWriter::DoubleColumnWriter(writer) => {
                self.write(writer, each(&values, f64::from_be_bytes))
            }
            ColumnWriter::FixedLenByteArrayColumnWriter(writer) => self.write(
                writer,
                (0..values.len() / 16).map(|at| slice(16 * at, 16 * at + 16).into()).collect(),
            ),
            ColumnWriter::ByteArrayColumnWriter(writer) => {
                let starts = [0].into_iter().chain(self.ends.iter().copied());
                self.write(
                    writer,
                    starts.zip(&self.ends).map(|(start, &end)| slice(start, end)).collect(),
                )
            }
            ColumnWriter::Int96ColumnWriter(_) => {
                unreachable!("no parquet_type is stored as INT96")
            }
        }?;
        self.ends.clear();
        self.definitions.clear();
        self.repetitions.clear();
        Ok(())
    }

    fn write<T: DataType>(
        &self,
        writer: &mut ColumnWriterImpl<'_, T>,
        values: Vec<T::T>,
    ) -> Result<()> {
        let repetitions = self.column.element.is_some().then_some(&self.repetitions[..]);
        writer.write_batch(&values, Some(&self.definitions), repetitions).map(drop)
    }
}

fn each<const N: usize, T>(values: &[u8], read: impl Fn([u8; N]) -> T) -> Vec<T> {
    values.as_chunks().0.iter().copied().map(read).collect()
}
