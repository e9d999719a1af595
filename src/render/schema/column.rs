//! The pieces of a column's description: its type, its joins and its indexes.

use super::values::{mark, value};
use crate::catalog::{Column, Index};
use crate::profile::Join;
use crate::text::{percent, shorten};

const SHORT_TYPES: &[(&str, &str)] = &[
    ("character varying", "varchar"),
    ("character", "char"),
    ("integer", "int"),
    ("boolean", "bool"),
    ("double precision", "float8"),
];
const MAX_PREDICATE_BYTES: usize = 80;

/// `in_full` adds its size, and names a domain.
pub fn type_name(column: &Column, in_full: bool) -> String {
    let stored = short_type(column.stored_type(), in_full);
    match column.base_type {
        Some(_) if in_full => format!("{} (a domain over {stored})", column.type_name),
        _ => stored,
    }
}

/// `timestamp(3) with time zone[]` is `timestamptz(3)[]`.
fn short_type(full: &str, with_size: bool) -> String {
    if full.contains('"') {
        return full.to_owned();
    }
    let element = full.trim_end_matches("[]");
    let size =
        element.find('(').zip(element.find(')')).map_or("", |(from, to)| &element[from..=to]);
    let name = element
        .replace(size, "")
        .replace(" without time zone", "")
        .replace(" with time zone", "tz");
    let name =
        SHORT_TYPES.iter().find(|(long, _)| *long == name).map_or(&*name, |(_, short)| short);
    format!("{name}{}{}", if with_size { size } else { "" }, &full[element.len()..])
}

/// `→customer` for a foreign key, and `⇢sites.code` for an inferred join.
pub fn arrow(Join { key, is_inferred, .. }: &Join) -> String {
    let arrow = if *is_inferred { '⇢' } else { '→' };
    match &key.referenced_columns[..] {
        [_] if key.to_primary_key => format!("{arrow}{}", key.references),
        [column] => format!("{arrow}{}.{column}", key.references),
        columns => format!("{arrow}{}({})", key.references, columns.join(",")),
    }
}

/// What the rows say of a join, in brackets. `with_fan_out` adds the most rows that share a key.
pub fn evidence(join: &Join, with_fan_out: bool) -> Option<String> {
    let most = join.most_per_key.filter(|&most| with_fan_out && most > 0);
    let unmatched = match join.unmatched_share {
        _ if join.key.validated => None,
        None => Some("unchecked".to_owned()),
        Some(share) => (share > 0.0).then(|| unmatched(join, share)),
    };
    let parts = most.map(|most| format!("≤{most} each")).into_iter().chain(unmatched);
    parts.reduce(|most, unmatched| format!("{most}; {unmatched}")).map(|it| format!(" ({it})"))
}

fn unmatched(join: &Join, share: f64) -> String {
    let amount = if join.exact { join.unmatched_rows.to_string() } else { percent(share) };
    let counted = |(text, rows): &(String, u64)| {
        if join.exact { format!("{} {rows}", value(text)) } else { value(text) }
    };
    let mut shown = Vec::from_iter(join.unmatched.iter().map(counted));
    let has_others = join.unmatched.iter().map(|(_, rows)| rows).sum::<u64>() < join.unmatched_rows;
    shown.extend((has_others && !shown.is_empty()).then(|| "…".to_owned()));
    let colon = if shown.is_empty() { "" } else { ": " };
    format!("{}{amount} unmatched{colon}{}", mark(join.exact), shown.join(", "))
}

pub fn index(index: &Index) -> String {
    let mut text = match &index.columns[..] {
        [column] => column.clone(),
        columns => format!("({})", columns.join(",")),
    };
    if index.method != "btree" {
        text += &format!(" using {}", index.method);
    }
    if index.unique {
        text += " unique";
    }
    if let Some(predicate) = &index.predicate {
        text += &format!(" where {}", shorten(predicate, MAX_PREDICATE_BYTES));
    }
    text
}
