//! One value → the text of its type. PostgreSQL would round, cut or reinterpret much of what is
//! refused here, and could not say on which line.

use std::borrow::Cow;
use std::fmt::LowerExp;
use std::str::FromStr;

use jiff::civil::Time;
use serde::de::IgnoredAny;
use tokio_postgres::types::Type;

use super::date::{self, Order};
use super::names::MAX_NAME_BYTES;
use super::number::{self, Mark};
use super::row::{CellKind, is_uuid};
use super::sql_type::SqlType;

const MONEY_DECIMALS: usize = 2;

/// How a column writes its numbers and dates.
#[derive(Clone, Copy)]
pub struct Spelling {
    pub mark: Mark,
    pub order: Order,
    /// The earliest year that two digits stand for.
    pub first_year: i16,
}

/// `None` if the value does not fit. A type that is not known here is left for the server to judge.
pub fn convert<'a>(
    text: &'a str,
    kind: CellKind,
    sql_type: &SqlType,
    spelling: Spelling,
) -> Option<Cow<'a, str>> {
    let is_any = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let kept = |fits: bool| fits.then_some(Cow::Borrowed(text));
    let Some(known) = sql_type.scalar() else { return kept(true) };
    let plain = || match kind {
        CellKind::Number => Some(Cow::Borrowed(text)),
        _ => number::parse(text.trim(), spelling.mark).map(|number| number.plain),
    };
    match *known {
        Type::INT2 => integer::<i16>(plain()?),
        Type::INT4 => integer::<i32>(plain()?),
        Type::INT8 => integer::<i64>(plain()?),
        Type::NUMERIC | Type::FLOAT4 | Type::FLOAT8
            if is_any(&["NaN", "Infinity", "-Infinity"]) =>
        {
            kept(true)
        }
        Type::FLOAT4 => plain().filter(|plain| keeps_its_digits::<f32>(plain)),
        Type::FLOAT8 => plain().filter(|plain| keeps_its_digits::<f64>(plain)),
        Type::MONEY => plain().filter(|plain| number::digits(plain).1 <= MONEY_DECIMALS),
        Type::NUMERIC => plain().filter(|plain| {
            let Some(&precision) = sql_type.size.first() else { return true };
            let (scale, (whole, fraction)) =
                (*sql_type.size.get(1).unwrap_or(&0), number::digits(plain));
            fraction <= scale && whole.saturating_add(scale) <= precision.max(scale)
        }),
        Type::DATE | Type::TIMESTAMP | Type::TIMESTAMPTZ if is_any(&["infinity", "-infinity"]) => {
            kept(true)
        }
        Type::DATE | Type::TIMESTAMP | Type::TIMESTAMPTZ => {
            let moment = date::parse(text.trim()).or_else(|| date::from_number(text))?;
            let loses_zone = moment.zone.is_some() && *known != Type::TIMESTAMPTZ;
            let has_time = moment.time.is_some_and(|time| time != Time::midnight());
            let loses_time = has_time && *known == Type::DATE;
            let iso = moment.iso(spelling.order, spelling.first_year);
            iso.filter(|_| !loses_zone && !loses_time).map(Cow::Owned)
        }
        Type::BOOL => {
            kept(is_any(&["true", "false", "t", "f", "yes", "no", "y", "n", "on", "off", "1", "0"]))
        }
        Type::UUID => {
            let digits = text.trim_matches(['{', '}']);
            kept(
                is_uuid(digits)
                    || (digits.len() == 32 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())),
            )
        }
        Type::JSON | Type::JSONB => kept(serde_json::from_str::<IgnoredAny>(text).is_ok()),
        Type::VARCHAR | Type::BPCHAR => {
            kept(sql_type.size.iter().all(|&length| text.chars().count() <= length))
        }
        Type::NAME => kept(text.len() <= MAX_NAME_BYTES),
        Type::CHAR => kept(text.len() <= 1),
        // The server would drop the date or the zone.
        Type::TIME => kept(!text.contains(['+', '-', '/', 'Z'])),
        _ => kept(true),
    }
}

/// Whether the nearest float shows the same digits again, at the length that `plain` has.
fn keeps_its_digits<Float: FromStr + LowerExp>(plain: &str) -> bool {
    let Ok(float) = plain.parse::<Float>() else { return false };
    let significant = |number: &str| {
        let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    let written = significant(plain);
    let at_that_length = format!("{float:.*e}", written.len().saturating_sub(1));
    [format!("{float:e}"), at_that_length].iter().any(|shown| significant(shown) == written)
}

/// A spreadsheet may write 12 as `12.0`.
fn integer<T: FromStr>(plain: Cow<'_, str>) -> Option<Cow<'_, str>> {
    match plain.split_once('.') {
        None => plain.parse::<T>().is_ok().then_some(plain),
        Some((whole, fraction)) => {
            let fits = fraction.bytes().all(|digit| digit == b'0') && whole.parse::<T>().is_ok();
            fits.then(|| whole.to_owned().into())
        }
    }
}
