//! What a column holds: its values, their range or the ways in which they are written.

use super::column::Length;
use crate::catalog::{Column, Family, Table};
use crate::profile::sample::{JsonField, Profile};
use crate::text::{count, literal, percent, shorten};

/// A column with up to this many values has them all shown at once.
pub const HANDFUL: usize = 8;
const SEVERAL: usize = 40;
/// A table this narrow is a list of names, which are worth showing though none recurs.
const LOOKUP_COLUMNS: usize = 4;
const MAX_VALUE_BYTES: usize = 40;

/// Whether the values are every integer of their range, which then says as much as a list.
fn is_run(profile: &Profile) -> bool {
    let ends = profile.range.iter().flatten().filter_map(|end| end.parse::<i128>().ok());
    matches!(Vec::from_iter(ends)[..], [low, high] if high.abs_diff(low) == profile.values.len() as u128 - 1)
}

pub fn is_category(table: &Table, column: &Column, profile: &Profile) -> bool {
    match column.family {
        _ if profile.values.is_empty() => false,
        Family::Number => {
            profile.repeats && profile.values.len() <= if is_run(profile) { 3 } else { HANDFUL }
        }
        // Sentences, of which examples say enough.
        _ if profile.values.len() > HANDFUL
            && profile.values.iter().map(String::len).sum::<usize>()
                > profile.values.len() * MAX_VALUE_BYTES * 3 / 4 =>
        {
            false
        }
        Family::Boolean => true,
        _ => {
            profile.repeats
                || profile.values.len() <= HANDFUL
                || profile.counts.as_ref().is_some_and(|it| it.len() <= SEVERAL / 2 && it[0] > 2)
                || table.definition.columns.len() <= LOOKUP_COLUMNS
        }
    }
}

pub fn contents(
    table: &Table,
    column: &Column,
    profile: &Profile,
    length: Length,
) -> Option<String> {
    let about = if profile.exact { "" } else { "~" };
    if column.family == Family::Json {
        return (!profile.json_fields.is_empty()).then(|| json(profile, length));
    }
    let is_handful = (1..=HANDFUL).contains(&profile.values.len());
    if !profile.items.is_empty() && !is_handful {
        return Some(items(profile, length));
    }
    if let Some(dates) = profile.text_dates.as_ref().filter(|_| !is_handful) {
        let range = dates.range.as_ref().map(|[first, last]| format!("{about}{first}..{last}"));
        let order = dates.order.map(|order| format!("({about}{order})"));
        let words = ["dates".to_owned()].into_iter().chain(range);
        return Some(Vec::from_iter(words.chain(forms(profile, length)).chain(order)).join(" "));
    }
    if is_category(table, column, profile)
        || length == Length::Close
            && (column.family != Family::Number || profile.values.len() <= HANDFUL)
            && profile.repeats
            && !profile.values.is_empty()
    {
        return Some(list(profile, length));
    }
    if let Some([low, high]) = &profile.range {
        let about = if profile.exact_range { "" } else { "~" };
        return Some(match (low.split_once(' '), high.split_once(' ')) {
            (Some((first, _)), Some((last, _)))
                if first != last && length < Length::Close && !low.ends_with("BC") =>
            {
                format!("{about}{first}..{last}")
            }
            _ if low == high => format!("{about}{}", shorten(low, MAX_VALUE_BYTES)),
            _ => format!(
                "{about}{}..{}",
                shorten(low, MAX_VALUE_BYTES),
                shorten(high, MAX_VALUE_BYTES)
            ),
        });
    }
    let is_each_own = table.findings.rows_exact
        && profile
            .seen
            .zip(table.relation.estimated_rows)
            .is_some_and(|(seen, rows)| seen + profile.nulls == rows);
    let distinct =
        profile.seen.filter(|&seen| seen > 0 && (profile.exact || profile.repeats) && !is_each_own);
    let mut words = Vec::from_iter(distinct.map(|seen| format!("{about}{}", count(seen, "value"))));
    words.extend(forms(profile, length));
    (!words.is_empty()).then(|| words.join(" "))
}

/// `all like 'ORD-1' (12) or '1' (3)` where every form is known, and otherwise examples.
fn forms(profile: &Profile, length: Length) -> Option<String> {
    match &profile.forms[..] {
        [(example, _)] if profile.exact => return Some(format!("all like {}", literal(example))),
        all @ [_, _, ..] if length > Length::Telling || all.len() <= 3 => {
            let total: u64 = all.iter().map(|(_, rows)| rows).sum();
            let form = |(example, rows): &(String, u64)| match profile.exact {
                true => format!("{} ({rows})", literal(example)),
                false => {
                    format!("{} (~{})", literal(example), percent(*rows as f64 / total as f64))
                }
            };
            let lead = if profile.exact { "all like" } else { "e.g." };
            return Some(format!("{lead} {}", Vec::from_iter(all.iter().map(form)).join(" or ")));
        }
        _ => {}
    }
    let is_hash = |text: &str| text.len() >= 12 && !text.contains(' ');
    let shown = match profile.examples.first()? {
        _ if length == Length::Close => 3,
        first if profile.masked || is_hash(first) => 1,
        _ => 2,
    };
    let examples = Vec::from_iter(profile.examples.iter().take(shown).map(|it| literal(it)));
    Some(format!("{} {}", if profile.masked { "like" } else { "e.g." }, examples.join(" ")))
}

/// `lists of {a 12, b 3} parted by ','`.
fn items(profile: &Profile, length: Length) -> String {
    let shown = if length > Length::Telling { SEVERAL } else { HANDFUL };
    let item = |(text, rows): &(String, u64)| match profile.exact {
        true => format!("{} {rows}", value(text)),
        false => value(text),
    };
    let more = (profile.items.len() > shown || !profile.exact).then(|| "…".to_owned());
    let items = Vec::from_iter(profile.items.iter().take(shown).map(item).chain(more)).join(", ");
    match Vec::from_iter(profile.separators.iter().map(|it| literal(it))).join(" or ") {
        separators if separators.is_empty() => format!("lists of {{{items}}}"),
        separators => format!("lists of {{{items}}} parted by {separators}"),
    }
}

/// Whether every value of a category is shown at this length.
pub fn lists_all(column: &Column, length: Length) -> bool {
    let most = match length {
        Length::Name | Length::Typed => return false,
        Length::Telling => HANDFUL,
        Length::Full | Length::Close => SEVERAL,
    };
    let is_short = |it: &Profile| it.values.iter().all(|value| value.len() < MAX_VALUE_BYTES / 2);
    column.profile.as_ref().is_some_and(|it| {
        (1..=most).contains(&it.values.len()) && it.items.is_empty() && is_short(it)
    })
}

/// `{a 12, b 3}`, with counts where values recur.
fn list(profile: &Profile, length: Length) -> String {
    let total = (profile.distinct.unwrap_or(0) as usize).max(profile.values.len());
    let shown = match length {
        _ if total <= HANDFUL => HANDFUL,
        Length::Name | Length::Typed | Length::Telling => HANDFUL / 2,
        Length::Full if total > SEVERAL => HANDFUL,
        Length::Full | Length::Close => usize::MAX,
    };
    let item = |(at, text): (usize, &String)| match &profile.counts {
        _ if profile.counts.as_ref().is_some_and(|counts| counts[0] == 1) => value(text),
        Some(counts) => format!("{} {}", value(text), counts[at]),
        None if profile.shares[at] > 0.0 => {
            format!("{} ~{}", value(text), percent(profile.shares[at]))
        }
        None => value(text),
    };
    let mut items: Vec<_> = profile.values.iter().enumerate().take(shown).map(item).collect();
    if items.len() < total {
        items.push(format!("… {}{total} in all", if profile.exact { "" } else { "~" }));
    }
    format!("{{{}}}", items.join(", "))
}

/// The labels that rows have, and then those that none was seen to have.
pub fn enumeration(labels: &[String], profile: Option<&Profile>, length: Length) -> String {
    let shown = if length == Length::Telling { 2 * HANDFUL } else { usize::MAX };
    let counted = profile.filter(|it| {
        it.repeats && !it.values.is_empty() && it.values.iter().all(|value| labels.contains(value))
    });
    let Some(profile) = counted else {
        let more = (labels.len() > shown).then(|| "…".to_owned());
        return format!(
            "{{{}}}",
            Vec::from_iter(labels.iter().take(shown).map(|it| value(it)).chain(more)).join(",")
        );
    };
    let unused = labels.iter().filter(|label| !profile.values.contains(label)).take(shown);
    let unused = String::from_iter(
        unused.map(|label| format!(", {} {}0", value(label), if profile.exact { "" } else { "~" })),
    );
    format!("{}{unused}}}", list(profile, length).trim_end_matches('}'))
}

/// `{region=eu|us, retry 75%}`.
fn json(profile: &Profile, length: Length) -> String {
    let shown = match length {
        Length::Name | Length::Typed | Length::Telling => HANDFUL,
        Length::Full => SEVERAL / 2,
        Length::Close => usize::MAX,
    };
    let field = |field: &JsonField| {
        let mut text = value(&field.path);
        if !field.values.is_empty() {
            text +=
                &format!("={}", Vec::from_iter(field.values.iter().map(|it| value(it))).join("|"));
        } else if field.kinds != ["string"] {
            text += &format!(":{}", field.kinds.join("|"));
        }
        if field.share < 1.0 {
            text += &format!(" {}{}", if profile.exact { "" } else { "~" }, percent(field.share));
        }
        text
    };
    let more = (profile.json_fields.len() > shown).then(|| "…".to_owned());
    format!(
        "{{{}}}",
        Vec::from_iter(profile.json_fields.iter().take(shown).map(field).chain(more)).join(", ")
    )
}

/// Quoted where it would otherwise be misread, as one with a comma or a trailing space would.
pub fn value(text: &str) -> String {
    let text = shorten(text, MAX_VALUE_BYTES);
    if text.is_empty()
        || text.trim() != text
        || text.contains([',', '{', '}', '\'', '|'])
        || text.contains("  ")
    {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        text.into_owned()
    }
}
