//! Three places where PostgreSQL reads a time otherwise than people do.
//!
//! - `AT TIME ZONE '+05:30'` and `SET TIME ZONE 'UTC+9'` follow POSIX, in which `+` lies west.
//! - The last days of December may be in week 1, so `extract(year …)` beside `extract(week …)` splits it.
//! - `extract(hour FROM interval '1 day 3 hours')` is 3, and not 27.

use sqlparser::ast::Expr;

use crate::query::caution::{Code, OtherReading, Sense};
use crate::query::checks::comparison;
use crate::query::checks::probe::{Check, Probe};
use crate::query::checks::rewrite::{Rewrite, Witness};
use crate::query::checks::spot::Spot;
use crate::query::checks::subject::Subject;
use crate::query::transaction::TextRows;
use crate::sql::parsed::{Block, Class};
use crate::sql::syntax::{arguments, call_of, operand, quoted};

/// Each field of an interval with its length in seconds, the smallest first.
const FIELDS: [(&str, u32); 6] = [
    ("second", 1),
    ("minute", 60),
    ("hour", 3600),
    ("day", 86_400),
    ("month", 2_629_800),
    ("year", 31_557_600),
];

pub fn spots(block: Block<'_>) -> Vec<Spot<'_>> {
    let extracted = block.find(|expr| field_of(block, expr));
    block.find(|expr| {
        offset(block, expr)
            .or_else(|| year_of_week(block, expr, &extracted))
            .or_else(|| week_format(block, expr))
    })
}

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    let extracted = block.find(|expr| field_of(block, expr));
    block.find(|expr| part_of_interval(subject, block, expr, &extracted))
}

/// For a leading `SET TIME ZONE`.
pub fn check_setting<'a>(subject: &'a Subject<'a>) -> Option<Check<'a>> {
    // There, and only there, a bare number of hours lies east already.
    let zone = subject.time_zone.filter(|zone| zone.parse::<f64>().is_err())?;
    let setting = format!("TIME ZONE {}", quoted(&eastward(zone)?));
    let reading = OtherReading { sense: Sense::OffsetEast, sql: format!("SET {setting}") };
    Some(comparison::probe_under(subject, reading, format!("SET LOCAL {setting}")).into())
}

/// `zone` with the other sign, if it is an offset such as `+05:30` or `UTC-8`.
fn eastward(zone: &str) -> Option<String> {
    let (name, offset) = zone.split_at(zone.find(['+', '-'])?);
    let is_offset = ["", "utc", "gmt"].contains(&name.trim().to_lowercase().as_str())
        && offset[1..].chars().all(|c| c.is_ascii_digit() || c == ':');
    let sign = if offset.starts_with('+') { '-' } else { '+' };
    is_offset.then(|| format!("{name}{sign}{}", &offset[1..]))
}

fn offset<'a>(block: Block<'a>, expr: &Expr) -> Option<Spot<'a>> {
    let (time, zone) = match expr {
        Expr::AtTimeZone { timestamp, time_zone } => (&**timestamp, &**time_zone),
        _ => match arguments(call_of(expr, &["timezone"])?)[..] {
            [zone, time] => (time, zone),
            _ => return None,
        },
    };
    // An offset that is given as an interval lies east.
    let zone = block.constant(zone).filter(|_| block.class(zone) != Some(Class::Interval))?;
    let other = format!("{} AT TIME ZONE {}", operand(time), quoted(&eastward(&zone)?));
    Some(
        Spot::new(block, expr, other, Sense::OffsetEast)
            .at_risk(format!("{} IS NOT NULL", operand(time))),
    )
}

/// The field that `expr` extracts, and from what.
fn field_of(block: Block<'_>, expr: &Expr) -> Option<(String, Expr)> {
    let (field, source) = match expr {
        Expr::Extract { field, expr, .. } => (field.to_string(), &**expr),
        _ => match arguments(call_of(expr, &["date_part"])?)[..] {
            [field, source] => (block.constant(field)?, source),
            _ => return None,
        },
    };
    Some((field.trim_matches('\'').to_lowercase().trim_end_matches('s').to_owned(), source.clone()))
}

fn year_of_week<'a>(
    block: Block<'a>,
    expr: &Expr,
    extracted: &[(String, Expr)],
) -> Option<Spot<'a>> {
    let (_, time) = field_of(block, expr).filter(|(field, _)| field == "year")?;
    let other = format!("extract(isoyear FROM {time})");
    extracted.contains(&("week".to_owned(), time)).then(|| in_iso_year(block, expr, other))
}

fn in_iso_year<'a>(block: Block<'a>, expr: &Expr, other: String) -> Spot<'a> {
    let differs = format!("{expr} <> {other}");
    Spot::new(block, expr, other, Sense::IsoYear).at_risk(differs)
}

/// The same mistake as `to_char(time, 'YYYY-IW')`.
fn week_format<'a>(block: Block<'a>, expr: &Expr) -> Option<Spot<'a>> {
    let [time, format] = arguments(call_of(expr, &["to_char"])?)[..] else { return None };
    let format = block.constant(format).filter(|it| it.contains("YYYY") && it.contains("IW"))?;
    let other = format!("to_char({time}, {})", quoted(&format.replace("YYYY", "IYYY")));
    Some(in_iso_year(block, expr, other))
}

fn part_of_interval<'a>(
    subject: &'a Subject<'a>,
    block: Block<'a>,
    expr: &Expr,
    extracted: &[(String, Expr)],
) -> Option<Check<'a>> {
    let (field, interval) =
        field_of(block, expr).filter(|(_, it)| block.class(it) == Some(Class::Interval))?;
    let place = FIELDS.iter().position(|(name, _)| *name == field)?;
    let (larger, _) = FIELDS.get(place + 1)?;
    if extracted.contains(&((*larger).to_owned(), interval.clone())) {
        return None;
    }
    let other = format!("extract(epoch FROM {interval}) / {}", FIELDS[place].1);
    // The whole length has a fraction too. That alone is no mistake, so a larger field must be in use.
    let overflows = format!("date_trunc('{larger}', {interval}) <> interval '0'");
    let mut rewrite =
        Spot::new(block, expr, other, Sense::WholeInterval).at_risk(overflows).alone(subject);
    let (Witness::Row(sql) | Witness::Group(sql)) =
        std::mem::replace(&mut rewrite.witness, Witness::Seen)
    else {
        return Some(Rewrite { witness: Witness::None, ..rewrite }.check(subject));
    };
    let then = move |rows: &TextRows| (!rows.is_empty()).then(|| rewrite.check(subject));
    Some(Probe::new(Code::TimeReading, sql, subject.one_pass(), then).may_end_early().into())
}
