//! Parquet, whose schema gives the names and the types.

use bytes::Bytes;
use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, date};
use parquet::basic::{ConvertedType, LogicalType, Repetition, Type as Physical};
use parquet::data_type::Decimal;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::Type as Node;
use tokio_postgres::types::Type;

use super::slice::Slice;
use crate::error::{Error, ErrorCode, Result};
use crate::table::input::array::Array;
use crate::table::input::grid::{Cell, Grid, Heading, MAX_ROWS, too_large};
use crate::table::input::header;
use crate::table::input::reading::Reading;
use crate::table::input::sql_type::SqlType;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const EPOCH_JULIAN_DAY: i128 = 2_440_588;
const NANOS_A_DAY: i128 = 86_400_000_000_000;

pub fn read(bytes: Vec<u8>, intact: Option<&Slice>, reading: &mut Reading<'_>) -> Result<Grid> {
    reading.unit = "row";
    let file =
        SerializedFileReader::new(Bytes::from(bytes)).map_err(|cause| damaged(cause, reading))?;
    let metadata = file.metadata().file_metadata();
    if metadata.num_rows() > MAX_ROWS as i64 {
        return Err(too_large(&format!("{MAX_ROWS} rows"), reading));
    }
    for leaf in metadata.schema_descr().columns() {
        let is_wide = leaf.converted_type() == ConvertedType::DECIMAL && leaf.type_precision() > 38;
        if is_wide || leaf.converted_type() == ConvertedType::INTERVAL {
            let message = format!("{} is an interval or a decimal of over 38 digits", leaf.path());
            return Err(reading
                .error(ErrorCode::BadData, message)
                .with_hint("write that column as text"));
        } else if leaf.physical_type() == Physical::INT96 {
            reading.note_column("times cut to milliseconds", leaf.name());
        }
    }
    let nodes = metadata.schema().get_fields();
    let types: Vec<SqlType> = nodes.iter().map(|node| sql_type(node)).collect();
    let mut grid = Grid::default();
    let failed = |cause| damaged(cause, reading);
    for (row, number) in file.get_row_iter(None).map_err(failed)?.zip(1..) {
        for (at, (_, field)) in row.map_err(failed)?.get_column_iter().enumerate() {
            let kind = &types[at];
            let value = match field {
                Field::Null => continue,
                Field::ListInternal(list) if kind.is_array => {
                    let mut array = Array::of(
                        intact
                            .and_then(|slice| slice.columns.get(at))
                            .map_or(kind, |(_, kind)| kind),
                    );
                    list.elements().iter().for_each(|item| array.push(text(item, kind).as_deref()));
                    array.finish()
                }
                _ => text(field, kind).unwrap_or_default(),
            };
            let is_number = matches!(
                kind.scalar(),
                Some(
                    &(Type::INT2
                        | Type::INT4
                        | Type::INT8
                        | Type::FLOAT4
                        | Type::FLOAT8
                        | Type::NUMERIC)
                )
            );
            grid.put(at, if is_number { Cell::Number } else { Cell::Text }, &value);
        }
        grid.end_row(number, reading)?;
    }
    grid.heading = Heading::Known(nodes.iter().map(|node| header::name(node.name())).collect());
    (grid.types, grid.is_trusted) = (types.into_iter().map(Some).collect(), true);
    Ok(grid)
}

/// A list of plain values is an array, and anything else that nests is `jsonb`.
fn sql_type(node: &Node) -> SqlType {
    let is_repeated = |node: &Node| node.get_basic_info().repetition() == Repetition::REPEATED;
    let element = match node {
        _ if node.is_primitive() && !is_repeated(node) => return scalar_type(node).into(),
        _ if node.is_primitive() => Some(node),
        _ if node.get_basic_info().converted_type() == ConvertedType::LIST => {
            match node.get_fields() {
                [list] if list.is_group() && list.get_fields().len() == 1 => {
                    Some(&*list.get_fields()[0])
                }
                _ => None,
            }
        }
        _ => None,
    };
    let Some(element) = element.filter(|element| element.is_primitive()) else {
        return Type::JSONB.into();
    };
    let mut kind = SqlType::from(scalar_type(element));
    kind.is_array = true;
    kind
}

fn scalar_type(node: &Node) -> Type {
    use ConvertedType as Converted;
    let info = node.get_basic_info();
    match (info.logical_type_ref(), info.converted_type(), node.get_physical_type()) {
        (Some(LogicalType::Timestamp(time)), ..) if !time.is_adjusted_to_u_t_c => Type::TIMESTAMP,
        (Some(LogicalType::Timestamp(_)), ..)
        | (_, Converted::TIMESTAMP_MILLIS | Converted::TIMESTAMP_MICROS, _) => Type::TIMESTAMPTZ,
        (Some(LogicalType::Time(_)), ..)
        | (_, Converted::TIME_MILLIS | Converted::TIME_MICROS, _) => Type::TIME,
        (Some(LogicalType::Uuid), ..) => Type::UUID,
        (Some(LogicalType::Float16), ..) | (.., Physical::FLOAT) => Type::FLOAT4,
        (_, Converted::DECIMAL | Converted::UINT_64, _) => Type::NUMERIC,
        (_, Converted::DATE, _) => Type::DATE,
        (_, Converted::JSON, _) => Type::JSONB,
        (_, Converted::UTF8 | Converted::ENUM, _) => Type::TEXT,
        (_, Converted::INT_8 | Converted::INT_16, _) => Type::INT2,
        (_, Converted::UINT_32, _) | (.., Physical::INT64) => Type::INT8,
        (.., Physical::BOOLEAN) => Type::BOOL,
        (.., Physical::INT32) => Type::INT4,
        (.., Physical::INT96) => Type::TIMESTAMP,
        (.., Physical::DOUBLE) => Type::FLOAT8,
        (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Type::BYTEA,
    }
}

fn text(field: &Field, kind: &SqlType) -> Option<String> {
    let moment = |nanos: i128| match kind.element() {
        Some(&Type::TIMESTAMPTZ) => format!("{} {}+00", day(nanos), clock(nanos)),
        _ => format!("{} {}", day(nanos), clock(nanos)),
    };
    let float = |number: String| number.replace("inf", "Infinity");
    Some(match (field, kind.element()) {
        (Field::Null, _) => return None,
        (Field::Str(text), _) => text.clone(),
        (Field::Bytes(bytes), Some(&Type::UUID)) => hex::encode(bytes.data()),
        (Field::Bytes(bytes), _) => format!(r"\x{}", hex::encode(bytes.data())),
        (Field::Decimal(number), _) => decimal(number),
        (Field::Float(number), _) => float(number.to_string()),
        (Field::Double(number), _) => float(number.to_string()),
        (Field::Date(days), _) => day(i128::from(*days) * NANOS_A_DAY),
        // The crate gives nanoseconds as a bare number.
        (Field::Long(nanos), Some(&(Type::TIMESTAMP | Type::TIMESTAMPTZ))) => {
            moment((*nanos).into())
        }
        (Field::Long(nanos), Some(&Type::TIME)) => clock((*nanos).into()),
        (Field::TimestampMillis(time), _) => moment(i128::from(*time) * 1_000_000),
        (Field::TimestampMicros(time), _) => moment(i128::from(*time) * 1_000),
        (Field::TimeMillis(time), _) => clock(i128::from(*time) * 1_000_000),
        (Field::TimeMicros(time), _) => clock(i128::from(*time) * 1_000),
        (Field::Group(_) | Field::ListInternal(_) | Field::MapInternal(_), _) => json(field, kind),
        (plain, _) => plain.to_string(),
    })
}

fn json(field: &Field, kind: &SqlType) -> String {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    let member = |key: &str, value| format!("{}:{}", string(key), json(value, kind));
    let object = |members: Vec<String>| format!("{{{}}}", members.join(","));
    match field {
        Field::Group(row) => {
            object(row.get_column_iter().map(|(key, value)| member(key, value)).collect())
        }
        Field::MapInternal(map) => {
            let entry = |(key, value): &'_ (Field, Field)| {
                format!("{}:{}", string(&text(key, kind).unwrap_or_default()), json(value, kind))
            };
            object(map.entries().iter().map(entry).collect())
        }
        Field::ListInternal(list) => {
            let items: Vec<String> = list.elements().iter().map(|item| json(item, kind)).collect();
            format!("[{}]", items.join(","))
        }
        Field::Str(text) => string(text),
        _ => match text(field, kind) {
            Some(text) if serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok() => text,
            Some(text) => string(&text),
            None => "null".to_owned(),
        },
    }
}

fn decimal(number: &Decimal) -> String {
    let sign = -i128::from(number.data().first().is_some_and(|first| first >> 7 == 1));
    let unscaled = number.data().iter().fold(sign, |sum, &byte| sum << 8 | i128::from(byte));
    let scale = number.scale().max(0) as usize;
    let digits = format!("{:01$}", unscaled.unsigned_abs(), scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    [if unscaled < 0 { "-" } else { "" }, whole, if scale > 0 { "." } else { "" }, fraction]
        .concat()
}

/// PostgreSQL reads a Julian day too, which covers the years that ISO 8601 does not.
fn day(nanos: i128) -> String {
    let days = nanos.div_euclid(NANOS_A_DAY);
    let start = i64::try_from(days * 86_400)
        .ok()
        .and_then(|seconds| EPOCH.checked_add(SignedDuration::from_secs(seconds)).ok());
    match start.filter(|start| start.year() > 0) {
        Some(start) => start.date().to_string(),
        None => format!("J{}", days + EPOCH_JULIAN_DAY),
    }
}

fn clock(nanos: i128) -> String {
    Time::midnight()
        .wrapping_add(SignedDuration::from_nanos(nanos.rem_euclid(NANOS_A_DAY) as i64))
        .to_string()
}

fn damaged(cause: ParquetError, reading: &Reading<'_>) -> Error {
    reading
        .error(ErrorCode::BadData, format_args!("it cannot be read as Parquet: {cause}"))
        .with_hint("write it again, with Snappy or Zstandard compression")
}
