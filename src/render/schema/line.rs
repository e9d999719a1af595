//! The lines on one table, or on one family of tables, at each level of detail.

use std::collections::HashSet;

use super::column::{arrow, index, type_name};
use super::entry::{Detail, Entry, flat, with_rows};
use super::notes::note;
use super::values::{HANDFUL, contents, gaps, mark, value};
use crate::catalog::disclosure::without_private_parts;
use crate::catalog::{Column, Index, RelationKind, TypeClass};
use crate::profile::{ColumnProfile, Family, TableProfile, Trap};
use crate::text::{count, fit, listing, one_line, size};

const MAX_LABELS_BYTES: usize = 1200;
/// A note is a rule to follow, so it keeps more of its text than a comment.
const MIN_NOTE_BYTES: usize = 600;
const MAX_MEMBERS_BYTES: usize = 300;
const SIZE_WORTH_SAYING: u64 = 10_000_000;
/// In a smaller table no query needs an index.
const INDEXED_ROWS: u64 = 100_000;

/// `name_bytes` bounds the columns that are only named.
pub fn lines(entry: &Entry<'_>, detail: Detail, name_bytes: usize) -> String {
    let labels = labels(entry).filter(|_| detail >= Detail::Full);
    let mut parts = vec![column_list(entry, detail, name_bytes, labels.is_some())];
    parts.extend(across_columns(entry, detail));
    let first = format!("{}: {}", heading(entry, detail), parts.join("; "));

    let mut below = Vec::from_iter(labels.into_iter().chain(remarks(entry, detail)));
    if let Some(logic) = entry.first().logic.as_ref().filter(|_| detail >= Detail::Full) {
        let source = logic.source.iter().map(|source| format!("source: {source}"));
        let all = source.chain(logic.checks.iter().chain(&logic.triggers).cloned());
        below.extend(all.map(|text| flat(&text, detail.limits().1)));
    }
    let all = Vec::from_iter([&first].into_iter().chain(&below).map(|line| one_line(line)));
    all.join("\n  ")
}

pub fn heading(entry: &Entry<'_>, detail: Detail) -> String {
    let (table, (rows, exact)) = (&entry.first().table, entry.rows());
    let kind = match table.relation.kind {
        _ if entry.family.is_some() => ",",
        RelationKind::View => " view",
        RelationKind::MaterializedView => " materialized view",
        RelationKind::ForeignTable => " foreign table",
        RelationKind::Table | RelationKind::PartitionedTable => "",
    };
    let mut text = with_rows(&(entry.name() + kind), rows, exact);
    text.extend(rows.map(|rows| if exact && rows == 1 { " row" } else { " rows" }));
    if entry.family.is_some() {
        text.extend(rows.map(|_| " in all"));
    } else {
        let bytes = Some(table.relation.estimated_bytes).filter(|&it| it >= SIZE_WORTH_SAYING);
        text.extend(bytes.map(|bytes| format!(" {}", size(bytes).replace(' ', ""))));
        let partitions = table.relation.partitions.zip(table.definition.partition_key.as_ref());
        text.extend(partitions.map(|(n, key)| format!(" in {} by {key}", count(n, "partition"))));
    }
    text.extend(comment(table.definition.comment.as_deref(), detail));
    text + &grain(entry).unwrap_or_default()
}

fn grain(entry: &Entry<'_>) -> Option<String> {
    let first = entry.first();
    let Some(grain) = &first.grain else {
        let has_none = entry.single()?.rows_exact && entry.rows().0 > Some(1);
        return has_none.then(|| ", no key found".to_owned());
    };
    let column = |name: &String| first.table.columns().iter().find(|it| it.name == *name);
    let names = Vec::from_iter(grain.iter().filter_map(column).map(|it| it.sql_name.as_str()));
    let are_all_profiled = entry.family.is_none_or(|it| it.members.len() == entry.tables.len());
    let exact = are_all_profiled && entry.tables.iter().all(|table| table.grain_exact);
    let in_each = if entry.family.is_some() { " in each" } else { "" };
    let is_shared = entry.tables.iter().all(|table| table.grain == first.grain);
    is_shared.then(|| format!(", one per {}({}){in_each}", mark(exact), names.join(",")))
}

/// Where not all columns can be named, the key and the joins come first.
fn column_list(entry: &Entry<'_>, detail: Detail, name_bytes: usize, has_labels: bool) -> String {
    let (first, columns) = (entry.first(), entry.columns());
    let is_link = |column: &Column| {
        let is_in_key = first.grain.iter().flatten().any(|name| *name == column.name);
        is_in_key || entry.joins_from(column).next().is_some()
    };
    let mut order = Vec::from_iter(columns.iter().enumerate());
    order.sort_by_key(|(_, it)| !is_link(&it.column));
    let (mut texts, mut bytes) = (vec![None; columns.len()], 0);
    for (at, profile @ ColumnProfile { column, .. }) in order {
        let is_asked = first.standing.asked_columns.contains(&column.name) && !is_link(column);
        if is_asked || detail > (Detail::Columns { described: at }) {
            texts[at] = Some(described(entry, profile, detail, has_labels));
        } else {
            let name =
                column.sql_name.clone() + &String::from_iter(entry.joins_from(column).map(arrow));
            bytes += name.len() + ", ".len();
            texts[at] = (bytes <= name_bytes).then_some(name);
        }
    }
    let mut shown = Vec::from_iter(texts.into_iter().flatten());
    shown.extend(
        (shown.len() < columns.len()).then(|| format!("+{} more", columns.len() - shown.len())),
    );
    shown.join(", ")
}

/// `has_labels` says that the table's labels follow on a line of their own.
fn described(
    entry: &Entry<'_>,
    profiled: &ColumnProfile,
    detail: Detail,
    has_labels: bool,
) -> String {
    let (first, column, profile) = (entry.first(), &profiled.column, profiled.profile.as_ref());
    let (is_close, is_number) = (detail == Detail::Close, column.class == TypeClass::Number);
    let is_key = first.grain.as_deref() == Some(std::slice::from_ref(&column.name));
    let is_joined = entry.joins_from(column).next().is_some();
    let is_label = has_labels && first.labels.iter().any(|it| it.columns.contains(&column.name));
    // Serial numbers say nothing, unless they start high enough to be recognized elsewhere.
    let starts_high =
        profile.and_then(|it| it.range.as_ref()).is_some_and(|[low, _]| low.len() > 2);
    let is_serial = is_number && (is_joined || is_key && !is_close && !starts_high);
    let max_values = if is_joined && !is_close { HANDFUL } else { detail.limits().0 };
    let contents = contents(column, profile, max_values).filter(|_| !is_serial && !is_label);
    let is_list = contents.as_ref().is_some_and(|it| it.starts_with('{'));

    // A list of words says that they are text, and a join of numbers that they are ids.
    let has_words = profile.iter().flat_map(|it| &it.values).any(|it| it.parse::<f64>().is_err());
    let is_plain_text = column.class == TypeClass::Text && column.enum_labels.is_none();
    let is_type_evident = is_list && is_plain_text && has_words || is_joined && is_number;
    let is_alone = |key: Vec<usize>| first.table.sql_names(&key) == [column.sql_name.as_str()];
    let is_unique = !is_key && entry.single().is_some_and(|it| it.table.keys().any(is_alone));

    let mut text = column.sql_name.clone();
    text.extend(
        (is_close || !is_type_evident).then(|| format!(" {}", type_name(column, is_close))),
    );
    text.extend(contents.map(|it| if is_list { it } else { format!(" {it}") }));
    text.extend(entry.joins_from(column).map(|join| entry.join(join, !is_key && !is_list)));
    text.extend(is_unique.then_some(" unique"));
    if is_close && !is_key {
        let default = first.logic.as_ref().and_then(|logic| logic.defaults.get(&column.name));
        text.extend((!column.nullable).then_some(" not null"));
        text.extend(default.map(|it| format!(" default {}", without_private_parts(it))));
    }
    text.extend(profile.and_then(gaps).map(|gaps| format!(" [{gaps}]")));
    text.extend(comment(column.comment.as_deref(), detail.max(Detail::Brief)));
    text
}

/// Joins and keys of several columns, indexes, and what points here.
fn across_columns(entry: &Entry<'_>, detail: Detail) -> Vec<String> {
    let TableProfile { table, joins, grain, .. } = entry.first();
    let compound = joins.iter().filter(|join| join.key.columns.len() > 1);
    let join = |it| if detail >= Detail::Brief { entry.join(it, true) } else { arrow(it) };
    let mut parts =
        Vec::from_iter(compound.map(|it| format!("({}){}", it.key.columns.join(","), join(it))));
    if detail >= Detail::Brief && entry.family.is_none() {
        let is_grain = |key: &[usize]| {
            key.iter().map(|&at| &table.columns()[at].name).eq(grain.iter().flatten())
        };
        let others = table.keys().filter(|key| key.len() > 1 && !is_grain(key));
        parts.extend(others.map(|key| format!("unique ({})", table.sql_names(&key).join(","))));
    }
    // A key is marked on its columns, unless it is on an expression.
    let is_marked = |it: &&Index| it.is_key() && table.positions(&it.columns).is_some();
    let indexes =
        Vec::from_iter(table.definition.indexes.iter().filter(|it| !is_marked(it)).map(index));
    let is_large = table.relation.estimated_rows >= Some(INDEXED_ROWS);
    if !indexes.is_empty() && detail >= if is_large { Detail::Full } else { Detail::Close } {
        parts.push(format!("indexed on {}", indexes.join(", ")));
    }
    let referrers = &table.definition.referenced_by;
    if !referrers.is_empty() && detail == Detail::Close {
        let all = referrers.iter().map(|key| format!("{}({})", key.table, key.columns.join(",")));
        parts.push(format!("referenced by {}", Vec::from_iter(all).join(", ")));
    }
    parts
}

/// A lookup table says most as its rows, since they tell which key has which name.
pub fn labels(entry: &Entry<'_>) -> Option<String> {
    let labels = entry.single()?.labels.as_ref().filter(|labels| labels.columns.len() > 1)?;
    let row = |row: &Vec<String>| Vec::from_iter(row.iter().map(|it| value(it))).join("|");
    let rows = Vec::from_iter(labels.rows.iter().map(row)).join("; ");
    (rows.len() <= MAX_LABELS_BYTES).then(|| format!("rows ({}): {rows}", labels.columns.join("|")))
}

/// The tables that it stands for, its traps and the team's notes.
pub fn remarks(entry: &Entry<'_>, detail: Detail) -> Vec<String> {
    let mut lines = match entry.family {
        Some(family) => of_family(family, &entry.tables),
        None => entry.first().cautions.iter().map(|trap| format!("! {trap}")).collect(),
    };
    let children = &entry.first().standing.children;
    if !children.is_empty() {
        let (tables, names) =
            (count(children.len() as u64, "table"), listing(children, children.len()));
        lines.push(format!("its rows include those of {tables} inheriting from it: {names}"));
    }
    let (notes, mut seen) = (entry.tables.iter().flat_map(|it| &it.team_notes), HashSet::new());
    let notes = notes.map(|it| note(it, detail.limits().1.max(MIN_NOTE_BYTES)));
    lines.extend(notes.filter(|line| seen.insert(line.clone())));
    lines
}

fn of_family(Family { members, cautions, .. }: &Family, profiled: &[&TableProfile]) -> Vec<String> {
    let names = members
        .iter()
        .map(|it| with_rows(&it.relation.sql_name, it.relation.estimated_rows, it.rows_exact));
    let names = fit(names, members.len(), ", ", MAX_MEMBERS_BYTES);
    let unread = match members.len() - profiled.len() {
        0 => String::new(),
        unread => format!(", of which {unread} were not read"),
    };
    let mut lines = vec![format!(
        "one family of {} tables with the same columns{unread}: {names}",
        members.len()
    )];
    lines.extend(cautions.iter().map(|trap| format!("! {trap}")));

    let is_own =
        |trap: &&Trap| !matches!(trap, Trap::Spellings { .. } | Trap::PlaceholderDates { .. });
    let own = Vec::from_iter(profiled.iter().flat_map(|it| {
        it.cautions
            .iter()
            .filter(is_own)
            .map(|trap| format!("in {}, {trap}", it.table.relation.sql_name))
    }));
    lines.extend(
        (!own.is_empty()).then(|| format!("! {}", fit(&own, own.len(), " · ", MAX_MEMBERS_BYTES))),
    );
    lines
}

fn comment(comment: Option<&str>, detail: Detail) -> Option<String> {
    let shown = comment.filter(|_| detail >= Detail::Brief)?;
    Some(format!(" /* {} */", flat(shown, detail.limits().1)))
}
