//! A number in several units, as where one source sends cents and the rest euros.

use std::collections::BTreeMap;

use super::print::Print;
use super::read::Sample;
use super::traps::Trap;
use super::values::Values;
use crate::catalog::privacy::Privacy;
use crate::catalog::words::{Name, words};
use crate::catalog::{Family, Table};
use crate::text::{literal, percent, thousands};

/// The size of a number, in steps of a tenth of a power of ten.
pub type Scale = i8;
pub const NO_SCALE: Scale = Scale::MIN;

/// Any other ratio is more likely a real difference.
const FACTORS: &[u64] = &[100, 1000, 1_000_000];
const TIME_FACTORS: &[u64] = &[60, 1000, 3600, 1_000_000];
const TIMES: &[&str] =
    &["duration", "elapsed", "time", "minutes", "mins", "seconds", "secs", "hours"];
/// Laptops cost more than cables, so where such a column explains the sizes, they are real.
const SORTS: &[&str] = &["category", "class", "family", "tier", "plan", "size", "species"];
const TOLERANCE: i32 = 2;
/// A factor of about thirty.
const MIN_GAP: i32 = 15;
const MAX_ROWS: usize = 4000;
const MIN_GROUP_ROWS: usize = 12;
const MAX_GROUPS: u64 = 12;
const MAX_COLUMNS: usize = 8;

pub fn scale(number: f64) -> Scale {
    if number == 0.0 || !number.is_finite() {
        NO_SCALE
    } else {
        (number.abs().log10() * 10.0).round().max(-127.0) as Scale
    }
}

/// It must run before the values' texts are let go.
pub fn mixed(table: &Table, sample: &Sample) -> Vec<Trap> {
    let columns = || {
        let all = table.definition.columns.iter().zip(&sample.columns);
        all.filter(|(_, values)| values.privacy == Privacy::Open)
    };
    let measures = columns().filter(|(column, values)| {
        !values.scales.is_empty() && !Name::of_column(&column.name).is_id()
    });
    let kinds = columns().filter(|(column, values)| {
        (column.family == Family::Text
            || column.family == Family::Number && Name::of_column(&column.name).is_id())
            && !values.prints.is_empty()
            && values.distinct.is_some_and(|it| (2..=MAX_GROUPS).contains(&it))
    });
    let kinds: Vec<_> = kinds.take(MAX_COLUMNS).collect();
    let traps = measures.take(MAX_COLUMNS).filter_map(|(measure, numbers)| {
        let is_time = words(&measure.name).iter().any(|word| TIMES.contains(&word.as_str()));
        let factors = if is_time { TIME_FACTORS } else { FACTORS };
        let by_kind = kinds.iter().find_map(|(kind, values)| {
            let (factor, larger) = outliers(numbers, values, factors)?;
            if words(&kind.name).iter().any(|word| SORTS.contains(&word.as_str())) {
                return Some(None);
            }
            let shown = larger
                .iter()
                .map(|print| Some(literal(&Privacy::Open.show(&values.counted.get(print)?.0))));
            Some(Some(format!(
                "it is typically {} times as large where {} is {}",
                thousands(factor),
                kind.sql_name,
                shown.collect::<Option<Vec<_>>>()?.join(" or ")
            )))
        });
        let evidence = by_kind.unwrap_or_else(|| two_sizes(numbers, factors))?;
        let message = format!("{} may mix units: {evidence}", measure.sql_name);
        Some(Trap { code: "mixed_units", message })
    });
    traps.collect()
}

/// Two groups with nothing between them, as seconds beside milliseconds are.
fn two_sizes(numbers: &Values, factors: &[u64]) -> Option<String> {
    let rows = numbers.scales.iter().step_by((numbers.scales.len() / MAX_ROWS) | 1);
    let mut scales = Vec::from_iter(rows.filter(|&&it| it != NO_SCALE).map(|&it| i32::from(it)));
    scales.sort_unstable();
    let mut groups = scales.chunk_by(|one, next| next - one < MIN_GAP);
    let (low, high, None) = (groups.next()?, groups.next()?, groups.next()) else { return None };
    let factor = thousands(factor_of(high[high.len() / 2] - low[low.len() / 2], factors)?);
    // A few fixed amounts, such as two sizes of a plan, differ by design.
    let is_varied = numbers.has_more || numbers.counted.len() as u64 > MAX_GROUPS;
    (is_varied && low.len().min(high.len()) >= MIN_GROUP_ROWS).then(|| {
        let share = percent(high.len() as f64 / scales.len() as f64);
        format!("~{share} of its values are {factor} times the rest, with none between")
    })
}

fn factor_of(gap: i32, factors: &[u64]) -> Option<u64> {
    factors.iter().copied().find(|&it| (gap - i32::from(scale(it as f64))).abs() <= TOLERANCE)
}

/// The factor by which the numbers of some groups exceed all others, and those groups.
fn outliers(numbers: &Values, kinds: &Values, factors: &[u64]) -> Option<(u64, Vec<Print>)> {
    let mut groups = BTreeMap::<Print, Vec<i32>>::new();
    let rows =
        numbers.scales.iter().zip(&kinds.prints).step_by((kinds.prints.len() / MAX_ROWS) | 1);
    for (&scale, &kind) in rows.filter(|(scale, _)| **scale != NO_SCALE) {
        groups.entry(kind).or_default().push(scale.into());
    }
    groups.retain(|_, scales| scales.len() >= MIN_GROUP_ROWS);
    groups.values_mut().for_each(|scales| scales.sort_unstable());
    let quartile = |scales: &[i32], nth: usize| scales[scales.len() * nth / 4];
    let least = groups.values().map(|scales| quartile(scales, 2)).min()?;
    let (larger, usual): (Vec<_>, Vec<_>) =
        groups.iter().partition(|(_, it)| quartile(it, 2) - least > 10);
    let [high, low] = [&larger, &usual].map(|groups| {
        let mut all = Vec::from_iter(groups.iter().flat_map(|(_, scales)| scales.iter().copied()));
        all.sort_unstable();
        all
    });
    if high.is_empty() || quartile(&high, 1) <= quartile(&low, 3) {
        return None;
    }
    let factor = factor_of(quartile(&high, 2) - quartile(&low, 2), factors)?;
    Some((factor, larger.into_iter().map(|(print, _)| *print).collect()))
}
