//! The pieces of a column's description: its type, its joins and its indexes.

use super::values::{mark, value};
use crate::catalog::{Column, Index};
use crate::profile::{Basis, Chain, Join};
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
pub fn arrow(join: &Join) -> String {
    let arrow = if join.basis == Basis::Inferred { '⇢' } else { '→' };
    match &join.referenced_columns[..] {
        [_] if join.to_primary_key => format!("{arrow}{}", join.references),
        [column] => format!("{arrow}{}.{column}", join.references),
        columns => format!("{arrow}{}({})", join.references, columns.join(",")),
    }
}

/// What the rows say of a join, in brackets. `with_fan_out` adds the most rows that share a key.
pub fn evidence(join: &Join, with_fan_out: bool) -> String {
    let most = join.most_per_key.filter(|&most| with_fan_out && most > 0);
    let unmatched = match join.unmatched_share {
        None if join.basis == Basis::Enforced => None,
        None => Some("unchecked".to_owned()),
        Some(0.0) => None,
        Some(share) => Some(unmatched(join, share)),
    };
    let chain = join.chain.map(|chain| match chain {
        Chain::Steps(1) => "no chains".to_owned(),
        Chain::Steps(steps) => format!("chains of up to {steps}"),
        Chain::LongOrLooped => "long chains or loops".to_owned(),
    });
    let parts = Vec::from_iter(
        [most.map(|most| format!("≤{most} each")), unmatched, chain].into_iter().flatten(),
    );
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join("; ")) }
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
