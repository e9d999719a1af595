//! PostgreSQL's binary values → Parquet's, exactly or not at all.

use bytes::Buf;
use parquet::basic::{LogicalType, TimeUnit, Type as Physical};
use tokio_postgres::types::Type;

/// Completes the sentence "the value is …".
pub type Unfit = &'static str;

pub const MALFORMED: Unfit = "malformed";

/// PostgreSQL counts from 2000, and Parquet from 1970.
const EPOCH_DAYS: i32 = 10_957;
const EPOCH_MICROSECONDS: i64 = EPOCH_DAYS as i64 * 86_400_000_000;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ParquetType {
    Boolean,
    Int16,
    Int32,
    Int64,
    Float,
    Double,
    Decimal {
        precision: i32,
        scale: i32,
    },
    Date,
    Timestamp {
        utc: bool,
    },
    Uuid,
    Bytes,
    /// The server's text, for every type that Parquet has no exact match for.
    Text,
}

impl ParquetType {
    pub fn of(built_in: Option<&Type>, modifier: i32) -> Self {
        match built_in.cloned() {
            Some(Type::BOOL) => Self::Boolean,
            Some(Type::INT2) => Self::Int16,
            Some(Type::INT4) => Self::Int32,
            Some(Type::INT8) => Self::Int64,
            Some(Type::FLOAT4) => Self::Float,
            Some(Type::FLOAT8) => Self::Double,
            // A negative scale reads as a large one here, and so stays text.
            Some(Type::NUMERIC) => match ((modifier - 4) >> 16, (modifier - 4) & 0xffff) {
                (precision @ 1..=38, scale) if scale <= precision => {
                    Self::Decimal { precision, scale }
                }
                _ => Self::Text,
            },
            Some(Type::DATE) => Self::Date,
            Some(Type::TIMESTAMP) => Self::Timestamp { utc: false },
            Some(Type::TIMESTAMPTZ) => Self::Timestamp { utc: true },
            Some(Type::UUID) => Self::Uuid,
            Some(Type::BYTEA) => Self::Bytes,
            _ => Self::Text,
        }
    }

    pub fn physical(self) -> Physical {
        match self {
            Self::Boolean => Physical::BOOLEAN,
            Self::Int16 | Self::Int32 | Self::Date => Physical::INT32,
            Self::Int64 | Self::Timestamp { .. } | Self::Decimal { precision: ..=18, .. } => {
                Physical::INT64
            }
            Self::Float => Physical::FLOAT,
            Self::Double => Physical::DOUBLE,
            Self::Decimal { .. } | Self::Uuid => Physical::FIXED_LEN_BYTE_ARRAY,
            Self::Bytes | Self::Text => Physical::BYTE_ARRAY,
        }
    }

    pub fn logical(self) -> Option<LogicalType> {
        match self {
            Self::Int16 => Some(LogicalType::integer(16, true)),
            Self::Decimal { precision, scale } => Some(LogicalType::decimal(scale, precision)),
            Self::Date => Some(LogicalType::Date),
            Self::Timestamp { utc } => Some(LogicalType::timestamp(utc, TimeUnit::MICROS)),
            Self::Uuid => Some(LogicalType::Uuid),
            Self::Text => Some(LogicalType::String),
            Self::Boolean
            | Self::Int32
            | Self::Int64
            | Self::Float
            | Self::Double
            | Self::Bytes => None,
        }
    }

    /// Appends the value's big-endian form in [`ParquetType::physical`].
    #[inline]
    pub fn convert(self, value: &[u8], out: &mut Vec<u8>) -> Result<(), Unfit> {
        match self {
            Self::Int16 => out.extend(i32::from(i16::from_be_bytes(fixed(value)?)).to_be_bytes()),
            Self::Decimal { precision: ..=18, scale } => {
                out.extend(
                    i64::try_from(unscaled(value, scale)?).map_err(|_| "too large")?.to_be_bytes(),
                );
            }
            Self::Decimal { scale, .. } => out.extend(unscaled(value, scale)?.to_be_bytes()),
            Self::Date => match i32::from_be_bytes(fixed(value)?) {
                i32::MIN | i32::MAX => return Err("infinite"),
                days => out.extend(days.checked_add(EPOCH_DAYS).ok_or("too late")?.to_be_bytes()),
            },
            Self::Timestamp { .. } => match i64::from_be_bytes(fixed(value)?) {
                i64::MIN | i64::MAX => return Err("infinite"),
                time => out
                    .extend(time.checked_add(EPOCH_MICROSECONDS).ok_or("too late")?.to_be_bytes()),
            },
            _ => out.extend_from_slice(value),
        }
        Ok(())
    }
}

fn fixed<const N: usize>(value: &[u8]) -> Result<[u8; N], Unfit> {
    value.try_into().map_err(|_| MALFORMED)
}

/// The number times ten to the `scale`. A numeric is a header, then digits in base 10,000.
fn unscaled(value: &[u8], scale: i32) -> Result<i128, Unfit> {
    let (mut header, digits) = value.split_at_checked(8).ok_or(MALFORMED)?;
    let (_count, weight, sign) = (header.get_u16(), i32::from(header.get_i16()), header.get_u16());
    let sign = match sign {
        0x0000 => 1,
        0x4000 => -1,
        _ => return Err("NaN or infinite"),
    };
    let mut sum: i128 = 0;
    for (digit, at) in digits.as_chunks().0.iter().zip(0..) {
        let digit = u16::from_be_bytes(*digit);
        let exponent = 4 * (weight - at) + scale;
        let term = match exponent.unsigned_abs() {
            places if exponent >= 0 => {
                10_i128.checked_pow(places).and_then(|power| power.checked_mul(digit.into()))
            }
            places @ ..=4 if digit % 10_u16.pow(places) == 0 => {
                Some((digit / 10_u16.pow(places)).into())
            }
            _ => return Err("too precise"),
        };
        sum = term.and_then(|term| sum.checked_add(term)).ok_or("too large")?;
    }
    Ok(sign * sum)
}
