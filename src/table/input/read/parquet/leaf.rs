//! One stored column: its values in PostgreSQL's text form, and their levels.

use std::collections::VecDeque;

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, date};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::RowGroupReader;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};
use serde::de::IgnoredAny;
use tokio_postgres::types::Type;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const EPOCH_JULIAN_DAY: i128 = 2_440_588;
const SECONDS_A_DAY: i128 = 86_400;
const NANOS_A_DAY: i128 = SECONDS_A_DAY * 1_000_000_000;
/// As many as 128 bits hold.
const MAX_DECIMAL_DIGITS: i32 = 38;
const BATCH_ROWS: usize = 256;

pub enum Value {
    Null,
    Number(String),
    Text(String),
    /// Text that stands in JSON as it is.
    Json(String),
    List(Vec<Value>),
    Object(Vec<(String, Value)>),
}

impl Value {
    /// `None` for NULL and for what nests.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Number(text) | Self::Text(text) | Self::Json(text) => Some(text),
            Self::Null | Self::List(_) | Self::Object(_) => None,
        }
    }

    pub fn to_json(&self) -> String {
        let string = |text: &str| serde_json::Value::from(text).to_string();
        let member = |(key, value): &(String, Self)| format!("{}:{}", string(key), value.to_json());
        match self {
            Self::Null => "null".to_owned(),
            // JSON has no NaN.
            Self::Number(text) | Self::Json(text)
                if serde_json::from_str::<IgnoredAny>(text).is_ok() =>
            {
                text.clone()
            }
            Self::Number(text) | Self::Json(text) | Self::Text(text) => string(text),
            Self::List(items) => {
                format!("[{}]", Vec::from_iter(items.iter().map(Self::to_json)).join(","))
            }
            Self::Object(members) => {
                format!("{{{}}}", Vec::from_iter(members.iter().map(member)).join(","))
            }
        }
    }
}

pub fn is_too_wide(column: &ColumnDescriptor) -> bool {
    column.converted_type() == ConvertedType::DECIMAL
        && column.type_precision() > MAX_DECIMAL_DIGITS
}

pub fn sql_type(column: &ColumnDescriptor) -> Type {
    use ConvertedType as Converted;
    match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
        (Some(LogicalType::Timestamp(time)), ..) if !time.is_adjusted_to_u_t_c => Type::TIMESTAMP,
        (Some(LogicalType::Timestamp(_)), ..)
        | (_, Converted::TIMESTAMP_MILLIS | Converted::TIMESTAMP_MICROS, _)
        // Spark and Hive write an instant so.
        | (.., Physical::INT96) => Type::TIMESTAMPTZ,
        (Some(LogicalType::Time(_)), ..)
        | (_, Converted::TIME_MILLIS | Converted::TIME_MICROS, _) => Type::TIME,
        (Some(LogicalType::Uuid), ..) => Type::UUID,
        (Some(LogicalType::Float16), ..) | (.., Physical::FLOAT) => Type::FLOAT4,
        (_, Converted::DECIMAL | Converted::UINT_64, _) => Type::NUMERIC,
        (_, Converted::DATE, _) => Type::DATE,
        (_, Converted::INTERVAL, _) => Type::INTERVAL,
        (_, Converted::JSON, _) => Type::JSONB,
        (_, Converted::UTF8 | Converted::ENUM, _) => Type::TEXT,
        (_, Converted::INT_8 | Converted::INT_16, _) => Type::INT2,
        (_, Converted::UINT_32, _) | (.., Physical::INT64) => Type::INT8,
        (.., Physical::BOOLEAN) => Type::BOOL,
        (.., Physical::INT32) => Type::INT4,
        (.., Physical::DOUBLE) => Type::FLOAT8,
        (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Type::BYTEA,
    }
}

pub struct Leaf {
    reader: ColumnReader,
    meaning: Meaning,
    batch: Batch,
    /// Whether some time was finer than PostgreSQL keeps.
    pub has_nanoseconds: bool,
}

/// What a column's stored numbers and bytes stand for.
struct Meaning {
    column: ColumnDescPtr,
    sql_type: Type,
}

/// Whole rows. A column that cannot be absent or repeat has no levels of that kind.
#[derive(Default)]
struct Batch {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    values: VecDeque<Value>,
    entries: usize,
    taken: usize,
}

impl Leaf {
    pub fn open(group: &dyn RowGroupReader, at: usize) -> Result<Self> {
        let column = group.metadata().column(at).column_descr_ptr();
        let meaning = Meaning { sql_type: sql_type(&column), column };
        let reader = group.get_column_reader(at)?;
        Ok(Self { reader, meaning, batch: Batch::default(), has_nanoseconds: false })
    }

    pub fn name(&self) -> &str {
        self.meaning.column.name()
    }

    /// The next entry's definition level.
    pub fn definition(&mut self) -> Result<i16> {
        if self.batch.taken == self.batch.entries {
            self.refill()?;
        }
        Ok(self.batch.definitions.get(self.batch.taken).copied().unwrap_or(0))
    }

    /// The next entry's repetition level, which is 0 at the start of a row.
    pub fn repetition(&self) -> i16 {
        self.batch.repetitions.get(self.batch.taken).copied().unwrap_or(0)
    }

    pub fn take(&mut self) -> Result<Value> {
        let is_present = self.definition()? == self.meaning.column.max_def_level();
        self.batch.taken += 1;
        if is_present { self.batch.values.pop_front().ok_or_else(too_few) } else { Ok(Value::Null) }
    }

    fn refill(&mut self) -> Result<()> {
        let Self { reader, meaning, batch, has_nanoseconds } = self;
        let mut time = |nanos: i128| {
            *has_nanoseconds |= nanos % 1000 != 0;
            meaning.time(nanos)
        };
        let mut integer = |number: i64| match meaning.nanos_a_unit() {
            Some(unit) => time(i128::from(number) * unit),
            None => meaning.integer(number),
        };
        match reader {
            ColumnReader::BoolColumnReader(it) => {
                batch.read(it, |yes| Ok(Value::Json(yes.to_string())))
            }
            ColumnReader::Int32ColumnReader(it) => batch.read(it, |n| Ok(integer(n.into()))),
            ColumnReader::Int64ColumnReader(it) => batch.read(it, |n| Ok(integer(n))),
            ColumnReader::Int96ColumnReader(it) => batch.read(it, |moment| {
                let within_a_microsecond =
                    moment.data()[0] as i128 + ((moment.data()[1] as i128) << 32);
                Ok(time(i128::from(moment.to_micros()) * 1000 + within_a_microsecond % 1000))
            }),
            ColumnReader::FloatColumnReader(it) => batch.read(it, |number| Ok(float(number))),
            ColumnReader::DoubleColumnReader(it) => batch.read(it, |number| Ok(float(number))),
            ColumnReader::ByteArrayColumnReader(it) => {
                batch.read(it, |it| meaning.bytes(it.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                batch.read(it, |it| meaning.bytes(it.data()))
            }
        }
    }
}

impl Batch {
    fn read<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        convert: impl FnMut(T::T) -> Result<Value>,
    ) -> Result<()> {
        let (mut definitions, mut repetitions, mut values) = Default::default();
        let (.., entries) = reader.read_records(
            BATCH_ROWS,
            Some(&mut definitions),
            Some(&mut repetitions),
            &mut values,
        )?;
        let values = values.into_iter().map(convert).collect::<Result<_>>()?;
        *self = Self { definitions, repetitions, values, entries, taken: 0 };
        if entries == 0 { Err(too_few()) } else { Ok(()) }
    }
}

fn too_few() -> ParquetError {
    ParquetError::General("a column has too few values".into())
}

impl Meaning {
    /// `None` unless the column counts time.
    fn nanos_a_unit(&self) -> Option<i128> {
        let unit = match (self.column.logical_type_ref(), self.column.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) => time.unit,
            (Some(LogicalType::Time(time)), _) => time.unit,
            (_, ConvertedType::TIMESTAMP_MILLIS | ConvertedType::TIME_MILLIS) => TimeUnit::MILLIS,
            (_, ConvertedType::TIMESTAMP_MICROS | ConvertedType::TIME_MICROS) => TimeUnit::MICROS,
            (_, ConvertedType::DATE) => return Some(NANOS_A_DAY),
            _ => return None,
        };
        Some(match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        })
    }

    fn time(&self, nanos: i128) -> Value {
        Value::Text(match self.sql_type {
            Type::DATE => day(nanos),
            Type::TIME if nanos == NANOS_A_DAY => "24:00:00".to_owned(),
            Type::TIME => clock(nanos).to_string(),
            Type::TIMESTAMPTZ => format!("{} {}+00", day(nanos), clock(nanos)),
            _ => format!("{} {}", day(nanos), clock(nanos)),
        })
    }

    fn integer(&self, number: i64) -> Value {
        Value::Number(match self.column.converted_type() {
            ConvertedType::DECIMAL => self.decimal(number.into()),
            ConvertedType::UINT_64 => (number as u64).to_string(),
            ConvertedType::UINT_32 => (number as u32).to_string(),
            _ => number.to_string(),
        })
    }

    fn bytes(&self, bytes: &[u8]) -> Result<Value> {
        Ok(match (&self.sql_type, bytes.as_chunks::<4>().0) {
            (&Type::TEXT, _) => Value::Text(str::from_utf8(bytes)?.to_owned()),
            (&Type::JSONB, _) => Value::Json(str::from_utf8(bytes)?.to_owned()),
            (&Type::NUMERIC, _) => {
                let sign = -i128::from(bytes.first().is_some_and(|first| first >> 7 == 1));
                let unscaled = bytes.iter().fold(sign, |sum, &byte| sum << 8 | i128::from(byte));
                Value::Number(self.decimal(unscaled))
            }
            (&Type::UUID, [a, b, c, d]) => {
                let groups = [&a[..], &b[..2], &b[2..], &c[..2], &[&c[2..], d].concat()];
                Value::Text(groups.map(hex::encode).join("-"))
            }
            (&Type::INTERVAL, &[months, days, millis]) => {
                let [months, days, millis] = [months, days, millis].map(u32::from_le_bytes);
                Value::Text(format!("{months} months {days} days {millis} milliseconds"))
            }
            (&Type::FLOAT4, _) if let &[low, high] = bytes => {
                float(half::f16::from_le_bytes([low, high]).to_f32())
            }
            _ => Value::Text(format!(r"\x{}", hex::encode(bytes))),
        })
    }

    fn decimal(&self, unscaled: i128) -> String {
        let scale = self.column.type_scale().max(0) as usize;
        let digits = format!("{:01$}", unscaled.unsigned_abs(), scale + 1);
        let (whole, fraction) = digits.split_at(digits.len() - scale);
        let (sign, point) = (if unscaled < 0 { "-" } else { "" }, if scale > 0 { "." } else { "" });
        [sign, whole, point, fraction].concat()
    }
}

fn float(number: impl ToString) -> Value {
    Value::Number(number.to_string().replace("inf", "Infinity"))
}

/// PostgreSQL reads a Julian day too, which covers the years that ISO 8601 does not.
fn day(nanos: i128) -> String {
    let days = nanos.div_euclid(NANOS_A_DAY);
    let seconds = i64::try_from(days * SECONDS_A_DAY).map(SignedDuration::from_secs);
    match seconds.ok().and_then(|seconds| EPOCH.checked_add(seconds).ok()) {
        Some(start) if start.year() > 0 => start.date().to_string(),
        _ => format!("J{}", days + EPOCH_JULIAN_DAY),
    }
}

fn clock(nanos: i128) -> Time {
    Time::midnight().wrapping_add(SignedDuration::from_nanos(nanos.rem_euclid(NANOS_A_DAY) as i64))
}
