//! One column, in each of the lengths that it can be shown in.

use super::contents::{HANDFUL, contents, enumeration, is_category, value};
use crate::catalog::words::Name;
use crate::catalog::{Column, Family, Table};
use crate::profile::sample::{Join, MAX_CHAIN, Profile};
use crate::text::percent;

const SHORT_TYPES: &[(&str, &str)] = &[
    ("character varying", "varchar"),
    ("character", "char"),
    ("integer", "int"),
    ("boolean", "bool"),
    ("double precision", "float8"),
];

/// What a column is to someone who is about to write a query.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Role {
    Join,
    /// An id that joins nothing we know of, so that its form is the only clue.
    Loose,
    Time,
    Category,
    Json,
    Measure,
    Other,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Length {
    Name,
    /// With its type and joins.
    Typed,
    /// With its type and what it holds.
    Telling,
    /// With several values where it has more than a handful.
    Full,
    /// With every value that is known, type sizes and NOT NULL.
    Close,
}

pub fn role(table: &Table, column: &Column) -> Role {
    let profile = column.profile.as_ref();
    match column.family {
        _ if !arrows(table, column, false).is_empty() => Role::Join,
        Family::Time if profile.is_some_and(|it| it.range.is_some()) => Role::Time,
        Family::Json => Role::Json,
        _ if column.enum_labels.is_some()
            || profile.is_some_and(|it| is_category(table, column, it)) =>
        {
            Role::Category
        }
        _ if Name::of_column(&column.name).is_id() && !is_grain(table, column) => Role::Loose,
        Family::Number => Role::Measure,
        _ => Role::Other,
    }
}

/// Whether its values follow no form that a query would have to know.
pub fn is_prose(column: &Column) -> bool {
    let has_form =
        |it: &Profile| !it.forms.is_empty() || !it.items.is_empty() || it.text_dates.is_some();
    !column.profile.as_ref().is_some_and(has_form)
}

fn is_grain(table: &Table, column: &Column) -> bool {
    table.findings.grain.as_deref() == Some(std::slice::from_ref(&column.name))
}

/// Such a range helps to recognize the ids elsewhere, where one from 1 says nothing.
fn starts_late(profile: &Profile) -> bool {
    profile.exact && profile.range.as_ref().is_some_and(|[low, _]| low.len() > 2)
}

/// `has_rows` says that the table's rows are shown, and so its values.
pub fn text(table: &Table, column: &Column, length: Length, has_rows: bool) -> String {
    let mut text = column.sql_name.clone();
    let arrows = arrows(table, column, false);
    if length == Length::Name {
        return text + &String::from_iter(arrows.iter().map(|(arrow, _)| arrow.as_str()));
    }
    let is_bare = has_rows || length == Length::Typed;
    let profile = column.profile.as_ref();
    let is_key = is_grain(table, column);
    let contents = match profile {
        _ if is_bare && (length < Length::Close || column.enum_labels.is_none()) => None,
        Some(it)
            if !arrows.is_empty()
                && (column.family == Family::Number
                    || length < Length::Close
                        && !((1..=HANDFUL).contains(&it.values.len())
                            && it.values[0].len() < 16)) =>
        {
            None
        }
        Some(it)
            if is_key
                && column.family == Family::Number
                && length < Length::Close
                && !starts_late(it) =>
        {
            None
        }
        _ if let Some(labels) = &column.enum_labels => Some(enumeration(labels, profile, length)),
        Some(profile) => contents(table, column, profile, length),
        None => None,
    };
    // A list of words says that they are text.
    let is_list = contents.as_ref().is_some_and(|it| it.starts_with('{'));
    let is_plain_text = column.family == Family::Text
        && column.enum_labels.is_none()
        && profile.is_some_and(|it| it.values.iter().any(|value| value.parse::<f64>().is_err()));
    if length == Length::Close
        || !(is_list && is_plain_text) && (arrows.is_empty() || column.family != Family::Number)
    {
        text += &format!(" {}", type_name(column, length));
    }
    text.extend(contents.map(|it| if is_list { it } else { format!(" {it}") }));
    // The most rows for one key go without saying, where it is the grain or its values are shown.
    let arrows = self::arrows(table, column, !is_key && !is_list && !has_rows);
    text.extend(arrows.iter().map(|(arrow, evidence)| format!("{arrow}{evidence}")));
    let mut words = vec![text];
    let is_unique = table
        .unique_columns()
        .any(|key| key.len() == 1 && table.definition.columns[key[0]].name == column.name);
    words.extend((is_unique && !is_key).then(|| "unique".to_owned()));
    words.extend(
        (length == Length::Close && !column.nullable && !is_key).then(|| "not null".to_owned()),
    );
    let counted = profile.filter(|_| !is_bare);
    words.extend(counted.and_then(|profile| gaps(profile, is_list)));
    words.join(" ")
}

/// The joins from this column alone, each with its evidence.
fn arrows(table: &Table, column: &Column, says_most: bool) -> Vec<(String, String)> {
    let is_alone = |columns: &[String]| columns == std::slice::from_ref(&column.sql_name);
    let place = table.definition.columns.iter().position(|it| it.name == column.name);
    let most = place
        .and_then(|at| table.findings.most_per_value.get(at))
        .filter(|&&most| says_most && most > 0);
    let declared = table.definition.foreign_keys.iter().filter(|key| is_alone(&key.columns));
    let declared = declared.map(|key| {
        let parts = most.map(|most| format!("≤{most} each")).into_iter();
        (super::line::arrow(key), in_brackets(parts.chain(chain(table, &key.columns)).collect()))
    });
    let inferred = table.findings.inferred_joins.iter().filter(|join| is_alone(&join.columns));
    let inferred = inferred.map(|join| {
        (
            format!("⇢{}.{}", join.references, join.referenced_columns[0]),
            evidence(join, table, says_most),
        )
    });
    declared.chain(inferred).collect()
}

pub fn evidence(join: &Join, table: &Table, says_most: bool) -> String {
    let mut parts =
        Vec::from_iter(join.most_per_key.filter(|_| says_most).map(|most| format!("≤{most} each")));
    match join.unmatched_share {
        None => parts.push("unchecked".to_owned()),
        Some(0.0) => {}
        Some(share) => {
            let is_exact = table.findings.rows_exact;
            let shown = join.unmatched.iter().map(|(it, rows)| {
                if is_exact && *rows > 1 { format!("{} {rows}", value(it)) } else { value(it) }
            });
            let mut shown: Vec<_> = shown.collect();
            if !shown.is_empty()
                && join.unmatched.iter().map(|(_, rows)| rows).sum::<u64>() < join.unmatched_rows
            {
                shown.push("…".into());
            }
            let amount = if is_exact {
                join.unmatched_rows.to_string()
            } else {
                format!("~{}", percent(share))
            };
            parts.push(format!(
                "{amount} unmatched{}{}",
                if shown.is_empty() { "" } else { ": " },
                shown.join(", ")
            ));
        }
    }
    parts.extend(chain(table, &join.columns));
    in_brackets(parts)
}

/// Whether one step along a join to the same table reaches the end.
fn chain(table: &Table, columns: &[String]) -> Option<String> {
    let [column] = columns else { return None };
    Some(match *table.findings.chains.get(column)? {
        1 => "no chains".to_owned(),
        steps @ ..=MAX_CHAIN => format!("chains of up to {steps}"),
        _ => "long chains or loops".to_owned(),
    })
}

fn in_brackets(parts: Vec<String>) -> String {
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join("; ")) }
}

/// NULL, and `''` unless it is listed among the values.
fn gaps(profile: &Profile, is_list: bool) -> Option<String> {
    let about = if profile.exact { "" } else { "~" };
    let nulls = match profile.null_share {
        0.0 => None,
        1.0 if profile.exact => Some("all null".to_owned()),
        _ if profile.exact => Some(format!("{} null", profile.nulls)),
        share => Some(format!("~{} null", percent(share))),
    };
    let empties = (profile.empty_share > 0.0 && !is_list)
        .then(|| format!("{about}{} ''", percent(profile.empty_share)));
    let gaps = Vec::from_iter(nulls.into_iter().chain(empties));
    (!gaps.is_empty()).then(|| format!("[{}]", gaps.join(", ")))
}

fn type_name(column: &Column, length: Length) -> String {
    let short = |full: &str| {
        if full.contains('"') {
            return full.to_owned();
        }
        let element = full.trim_end_matches("[]");
        let (name, modifier, rest) = match element.split_once('(').zip(element.split_once(')')) {
            Some(((name, _), (through, rest))) => {
                (name, &element[name.len()..=through.len()], rest)
            }
            None => (element, "", ""),
        };
        let name = format!("{name}{rest}")
            .replace(" without time zone", "")
            .replace(" with time zone", "tz");
        let name =
            SHORT_TYPES.iter().find(|(long, _)| *long == name).map_or(&*name, |(_, short)| short);
        format!(
            "{name}{}{}",
            if length == Length::Close { modifier } else { "" },
            &full[element.len()..]
        )
    };
    match &column.base_type {
        Some(base) if length == Length::Close => {
            format!("{} (a domain over {})", column.type_name, short(base))
        }
        Some(base) => short(base),
        None => short(&column.type_name),
    }
}
