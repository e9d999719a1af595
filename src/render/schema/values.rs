//! What a column holds: its values, their range or the ways in which they are written.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::catalog::{Column, TypeClass};
use crate::profile::{DateOrder, JsonField, Summary};
use crate::text::{count, literal, percent, shorten};

/// A list of up to this many values is always whole.
pub const HANDFUL: usize = 8;
const MAX_VALUE_BYTES: usize = 40;
/// Up to this many shapes are each given with their rows.
const MAX_FORMS: usize = 3;

/// `max` bounds each list. A list of values starts with `{`.
pub fn contents(column: &Column, summary: Option<&Summary>, max: usize) -> Option<String> {
    if let Some(labels) = &column.enum_labels.as_ref().filter(|_| column.class == TypeClass::Text) {
        return Some(enumeration(labels, summary, max));
    }
    let summary = summary?;
    let distinct = summary.distinct.unwrap_or(u64::MAX) as usize;
    let is_listed = match column.class {
        TypeClass::Number => {
            distinct <= HANDFUL && distinct == summary.values.len() || summary.range.is_none()
        }
        _ => distinct <= HANDFUL || summary.items.is_empty() && summary.text_dates.is_none(),
    };
    if !summary.json_fields.is_empty() {
        Some(json(summary, max))
    } else if is_listed && !summary.values.is_empty() {
        Some(list(summary, max))
    } else if !summary.items.is_empty() {
        Some(items(summary, max))
    } else if let Some(ends) = listed_ends(summary).filter(|_| column.class == TypeClass::Number) {
        Some(range(&ends, summary.exact, true))
    } else if let Some(ends) = &summary.range {
        Some(range(ends, summary.range_exact, max == usize::MAX))
    } else {
        let parts = [distinct_values(summary), text_dates(summary), forms(summary, max)];
        parts.into_iter().flatten().reduce(|one, next| format!("{one} {next}"))
    }
}

/// Where every number may be shown, its ends need no rounding.
fn listed_ends(summary: &Summary) -> Option<[String; 2]> {
    let are_all_listed = summary.distinct == Some(summary.values.len() as u64);
    let numbers = summary
        .values
        .iter()
        .filter(|_| are_all_listed)
        .filter_map(|it| Some((it.parse::<f64>().ok()?, it)));
    let by_size = |one: &(f64, _), other: &(f64, _)| one.0.total_cmp(&other.0);
    // Beyond 15 digits, floats tell no numbers apart.
    let are_short = summary.values.iter().all(|it| it.len() <= 15);
    are_short
        .then_some([numbers.clone().min_by(by_size)?.1.clone(), numbers.max_by(by_size)?.1.clone()])
}

/// `~` for an estimate.
pub fn mark(exact: bool) -> &'static str {
    if exact { "" } else { "~" }
}

/// Times are given by their days, unless `in_full` or they lie within one.
pub fn range([low, high]: &[String; 2], exact: bool, in_full: bool) -> String {
    let day = |time: &'_ str| {
        time.split_once(' ').filter(|_| !time.ends_with("BC")).map(|(day, _)| day.to_owned())
    };
    let [low, high] = match (day(low), day(high)) {
        (Some(first), Some(last)) if first != last && !in_full => [first, last],
        _ => [low, high].map(|end| shorten(end, MAX_VALUE_BYTES).into_owned()),
    };
    if low == high {
        format!("{}{low}", mark(exact))
    } else {
        format!("{}{low}..{high}", mark(exact))
    }
}

/// Said only where values recur. In a sample, only where they recur so often that few can be missing.
fn distinct_values(summary: &Summary) -> Option<String> {
    let (distinct, filled) = (summary.distinct?, summary.rows - summary.nulls);
    let is_telling = if summary.exact { distinct < filled } else { distinct * 2 <= filled };
    (distinct > 0 && is_telling)
        .then(|| format!("{}{}", mark(summary.exact), count(distinct, "value")))
}

fn text_dates(summary: &Summary) -> Option<String> {
    let dates = summary.text_dates.as_ref()?;
    let ends = dates.range.iter().map(|ends| format!(" {}", range(ends, summary.exact, true)));
    let order = dates.order.iter().map(|order| format!(" ({}{order})", mark(summary.exact)));
    Some(format!("dates{}", String::from_iter(ends.chain(order))))
}

/// `all like 'ORD-99' (12) or '99' (3)` where every shape is known, and otherwise examples.
fn forms(summary: &Summary, max: usize) -> Option<String> {
    let counted = |(shape, rows): &(String, u64)| format!("{} ({rows})", literal(shape));
    match &summary.forms[..] {
        [(shape, _)] if summary.exact => Some(format!("all like {}", literal(shape))),
        all if summary.exact && (2..=MAX_FORMS).contains(&all.len()) => {
            Some(format!("all like {}", Vec::from_iter(all.iter().map(counted)).join(" or ")))
        }
        _ => {
            // The shapes of prose say nothing after the first.
            let is_code = |shape: &&String| shape.contains('9') && !shape.ends_with('…');
            let (first, others) = summary.examples.split_first()?;
            let others = others.iter().filter(|shape| max > HANDFUL && is_code(shape));
            Some(format!(
                "like {}",
                Vec::from_iter([first].into_iter().chain(others).map(|it| literal(it)))
                    .join(" or ")
            ))
        }
    }
}

/// `{a 12, b 3, … 9 in all}`.
fn list(summary: &Summary, max: usize) -> String {
    let total = summary.distinct.map(|distinct| distinct as usize);
    // A part of a long list only shows how its values are written.
    let shown = if summary.values.len() <= max { max } else { max.min(2 * HANDFUL) / 2 };
    let mut all = Vec::from_iter(counted_values(summary).take(shown));
    match total {
        Some(total) if total <= all.len() => {}
        Some(total) => all.push(format!("… {}{total} in all", mark(summary.exact))),
        None => all.push("…".to_owned()),
    }
    format!("{{{}}}", all.join(", "))
}

fn counted_values(summary: &Summary) -> impl Iterator<Item = String> {
    summary.values.iter().enumerate().map(|(at, text)| match &summary.counts {
        Some(counts) if counts[0] == 1 => value(text),
        Some(counts) => format!("{} {}", value(text), counts[at]),
        None => format!("{} ~{}", value(text), percent(summary.shares[at])),
    })
}

/// The labels that many rows have, with their rows, and then the type's other labels.
fn enumeration(labels: &[String], summary: Option<&Summary>, max: usize) -> String {
    let listed = summary.map_or(&[][..], |summary| &summary.values);
    let are_others_unused =
        summary.is_some_and(|it| it.exact && it.distinct == Some(listed.len() as u64));
    let others = labels.iter().filter(|label| !listed.contains(label));
    let others = others.map(|label| value(label) + if are_others_unused { " 0" } else { "" });
    let all = summary.into_iter().flat_map(counted_values).chain(others);
    braced(all, labels.len(), max.saturating_mul(2))
}

/// `lists of {a 12, b 3} parted by ','`.
fn items(summary: &Summary, max: usize) -> String {
    let item = |(text, rows): &(String, u64)| match summary.exact {
        true => format!("{} {rows}", value(text)),
        false => value(text),
    };
    let total = summary.items.len() + usize::from(summary.has_more_items || !summary.exact);
    let items = braced(summary.items.iter().map(item), total, max);
    match Vec::from_iter(summary.separators.iter().map(|it| literal(it))).join(" or ") {
        separators if separators.is_empty() => format!("lists of {items}"),
        separators => format!("lists of {items} parted by {separators}"),
    }
}

/// `{region=eu|us, retry:number 75%}`.
fn json(summary: &Summary, max: usize) -> String {
    let field = |field: &JsonField| {
        let mut text = value(&field.path);
        if !field.values.is_empty() {
            let values =
                field.values.iter().map(|it| value(it)).chain(field.has_more.then(|| "…".into()));
            text += &format!("={}", Vec::from_iter(values).join("|"));
        } else if field.kinds != ["string"] {
            text += &format!(":{}", field.kinds.join("|"));
        }
        if field.share < 1.0 {
            text += &format!(" {}{}", mark(summary.exact), percent(field.share));
        }
        text
    };
    let total = summary.json_fields.len() + usize::from(summary.has_more_items);
    braced(summary.json_fields.iter().map(field), total, max)
}

/// Up to `max` of `total` items.
fn braced(items: impl Iterator<Item = String>, total: usize, max: usize) -> String {
    let mut shown = Vec::from_iter(items.take(max));
    shown.extend((shown.len() < total).then(|| "…".to_owned()));
    format!("{{{}}}", shown.join(", "))
}

/// NULL, and `''` unless it is listed among the values.
pub fn gaps(summary: &Summary) -> Option<String> {
    let nulls = match summary.null_share {
        0.0 => None,
        1.0 if summary.exact => Some("all null".to_owned()),
        _ if summary.exact => Some(format!("{} null", summary.nulls)),
        share => Some(format!("~{} null", percent(share))),
    };
    let has_unlisted_empties =
        summary.empty_share > 0.0 && !summary.values.iter().any(String::is_empty);
    let empties = has_unlisted_empties
        .then(|| format!("{}{} ''", mark(summary.exact), percent(summary.empty_share)));
    nulls.into_iter().chain(empties).reduce(|nulls, empties| format!("{nulls}, {empties}"))
}

/// Quoted where it would otherwise be misread, as one with a comma or a trailing space would.
pub fn value(text: &str) -> String {
    let text = shorten(text, MAX_VALUE_BYTES);
    let is_spaced_oddly = text.is_empty() || text.trim() != text || text.contains("  ");
    match is_spaced_oddly || text.contains([',', ';', '{', '}', '\'', '|']) {
        true => literal(&text),
        false => text.into_owned(),
    }
}

impl fmt::Display for DateOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DayFirst => "day first",
            Self::MonthFirst => "month first",
            Self::Either => "day or month first",
            Self::Mixed => "some day first and some month first",
        })
    }
}

impl Serialize for DateOrder {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
