//! One value → the text of its type. PostgreSQL would round, cut or reinterpret much of what is
//! refused here, and could not say on which line.

use std::borrow::Cow;

use jiff::civil::Time;
use serde::de::IgnoredAny;
use tokio_postgres::types::Type;

use super::date::{self, Order};
use super::grid::Cell;
use super::number::{self, Mark};
use super::sql_type::SqlType;

/// How a column writes its numbers and dates.
#[derive(Clone, Copy)]
pub struct Spelling {
    pub mark: Mark,
    pub order: Order,
}

/// `None` if the value does not fit. A type that is not known here is left for the server to judge.
pub fn convert<'a>(
    text: &'a str,
    cell: Cell,
    kind: &SqlType,
    spelling: Spelling,
) -> Option<Cow<'a, str>> {
    let is_any = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let kept = |fits: bool| fits.then_some(Cow::Borrowed(text));
    let Some(known) = kind.scalar() else { return kept(true) };
    let plain = || match cell {
        Cell::Number => Some(Cow::Borrowed(text)),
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
        Type::FLOAT4 => plain().filter(|plain| plain.parse().is_ok_and(f32::is_finite)),
        Type::FLOAT8 => plain().filter(|plain| plain.parse().is_ok_and(f64::is_finite)),
        Type::NUMERIC => plain().filter(|plain| {
            let Some(&precision) = kind.size.first() else { return true };
            let (scale, (whole, fraction)) =
                (*kind.size.get(1).unwrap_or(&0), number::digits(plain));
            fraction <= scale && whole.saturating_add(scale) <= precision.max(scale)
        }),
        Type::DATE | Type::TIMESTAMP | Type::TIMESTAMPTZ if is_any(&["infinity", "-infinity"]) => {
            kept(true)
        }
        Type::DATE | Type::TIMESTAMP | Type::TIMESTAMPTZ => {
            let moment = date::parse(text.trim()).or_else(|| date::from_number(text))?;
            let fits = (moment.zone.is_none() || *known == Type::TIMESTAMPTZ)
                && (*known != Type::DATE
                    || moment.time.is_none_or(|time| time == Time::midnight()));
            moment.iso(spelling.order).filter(|_| fits).map(Cow::Owned)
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
            kept(kind.size.iter().all(|&length| text.chars().count() <= length))
        }
        _ => kept(true),
    }
}

/// A spreadsheet may write 12 as `12.0`.
fn integer<T: std::str::FromStr>(plain: Cow<'_, str>) -> Option<Cow<'_, str>> {
    match plain.split_once('.') {
        None => plain.parse::<T>().is_ok().then_some(plain),
        Some((whole, fraction)) => {
            let fits = fraction.bytes().all(|digit| digit == b'0') && whole.parse::<T>().is_ok();
            fits.then(|| whole.to_owned().into())
        }
    }
}

pub fn is_uuid(text: &str) -> bool {
    let fits = |(at, byte): (usize, u8)| {
        if [8, 13, 18, 23].contains(&at) { byte == b'-' } else { byte.is_ascii_hexdigit() }
    };
    text.len() == 36 && text.bytes().enumerate().all(fits)
}
