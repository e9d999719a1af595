//! One table, with as much of it as is worth more than a given bar.
//!
//! Each further column of a kind is worth less than the one before. So when room is short every
//! table keeps its first joins, dates and categories, and none keeps its tenth.

use std::collections::HashMap;

use super::column::{self, Length, Role};
use super::contents::{lists_all, value};
use crate::catalog::{ForeignKey, Index, Kind, Table};
use crate::profile::Focus;
use crate::profile::placing::Note;
use crate::profile::sample::Trap;
use crate::text::{count, literal, one_line, shorten, size};

/// A table's own line, with its traps and notes.
pub const TABLE: f64 = 100.0;
/// Below this come the things that only a close view shows.
pub const USUAL: f64 = 1.0;
const CLOSE: f64 = 0.9;
const COMMENT: f64 = 40.0;
const LONG_TEXT: f64 = 8.0;
const ROWS: f64 = 10.0;
const INDEXES: f64 = 4.0;

/// So few names cost less than the call that would ask for them.
const FEW_COLUMNS: usize = 3;
const ROWS_BYTES: usize = 1200;
/// For a table that a question is unlikely to look anything up in.
const NEAR_ROWS_BYTES: usize = 400;
const SHORT_TEXT_BYTES: usize = 240;
const LONG_TEXT_BYTES: usize = 4000;
const SIZE_WORTH_SAYING: u64 = 10_000_000;
/// In a smaller table no query needs an index.
const INDEXED_ROWS: u64 = 100_000;

/// What it is worth to show a column's name, what it holds, and more of its values.
fn worth(role: Role, nth: usize, place: usize) -> [f64; 3] {
    let fading = |worth: f64, half: f64, nth: usize| worth / (1.0 + nth as f64 / half);
    let name = fading(30.0, 16.0, place);
    let telling = match role {
        Role::Join => fading(45.0, 4.0, nth),
        Role::Time => fading(55.0, 1.0, nth),
        Role::Category => fading(55.0, 2.0, nth),
        Role::Json => fading(45.0, 1.0, nth),
        Role::Loose => fading(45.0, 2.0, nth),
        Role::Measure => fading(32.0, 3.0, nth),
        Role::Other => fading(24.0, 4.0, nth),
    };
    let name = if role == Role::Join { fading(80.0, 8.0, nth) } else { name };
    [name.max(telling), telling, telling / 4.0].map(|worth| worth.max(USUAL))
}

/// The lines, unless they would say nothing but its name, and whether they leave something out with no `…` to show it.
pub fn table(table: &Table, bar: f64, focus: Option<&Focus>) -> (Option<String>, bool) {
    let (definition, mut seen) = (&table.definition, HashMap::new());
    // What a copy holds is said of its original.
    let is_copy = bar >= USUAL && table.findings.is_stopped_copy();
    let (mut lengths, mut is_partial) = (Vec::new(), bar > COMMENT);
    let is_chief = focus.is_some_and(Focus::has_values);
    let shows_rows = if focus.is_some() { ROWS >= bar } else { CLOSE >= bar };
    let room =
        if matches!(focus, None | Some(Focus::Chiefly(_))) { ROWS_BYTES } else { NEAR_ROWS_BYTES };
    let rows = shows_rows.then(|| rows(table)).flatten().filter(|it| it.len() <= room);
    for (place, column) in definition.columns.iter().enumerate() {
        let role = column::role(table, column);
        let nth = seen.entry(role).and_modify(|nth| *nth += 1).or_insert(0);
        let [name, telling, full] = worth(role, *nth, place);
        is_partial |= telling < bar && !is_copy;
        let usual = match () {
            () if is_copy && name >= bar => Some(Length::Name),
            () if CLOSE >= bar => Some(Length::Close),
            () if full >= bar => Some(Length::Full),
            () if telling >= bar => Some(Length::Telling),
            () => {
                (name >= bar || column.comment.is_some() && COMMENT >= bar).then_some(Length::Name)
            }
        };
        lengths.push(match focus {
            Some(_) if rows.is_some() => Some(Length::Typed),
            Some(Focus::Only(meant) | Focus::Briefly(meant) | Focus::Chiefly(meant))
                if meant.contains(&column.name) =>
            {
                usual.max(Some(if LONG_TEXT >= bar { Length::Full } else { Length::Telling }))
            }
            Some(Focus::Only(_)) => (name >= bar).then_some(Length::Name),
            Some(_) if role == Role::Other && column::is_prose(column) => {
                usual.min(Some(Length::Typed))
            }
            Some(_) => usual.min(Some(Length::Telling)),
            None => usual,
        });
    }
    let are_few_left = lengths.iter().filter(|length| length.is_none()).count() <= FEW_COLUMNS;
    let mut columns = Vec::new();
    for (column, length) in definition.columns.iter().zip(&lengths) {
        let Some(length) = length.or(are_few_left.then_some(Length::Name)) else { continue };
        let words = [column::text(table, column, length, rows.is_some())]
            .into_iter()
            .chain(comment(column.comment.as_deref(), bar));
        columns.push(Vec::from_iter(words).join(" "));
    }
    let has_remarks = !table.findings.cautions.is_empty() || !table.team_notes.is_empty();
    if columns.is_empty() && !definition.columns.is_empty() && !has_remarks {
        return (None, true);
    }
    if let more @ 1.. = definition.columns.len() - columns.len() {
        columns.push(format!("+{more} more"));
    }
    let mut parts = vec![format!("{}: {}", heading(table, bar), columns.join(", "))];
    parts.extend(across_columns(table, bar));

    let mut lines = Vec::from_iter([parts.join("; ")].into_iter().chain(rows.clone()));
    let has_no_values = is_copy || bar >= USUAL && matches!(focus, Some(Focus::Only(_)));
    // A question's profile is read closely, so a whole list of values says how they are spelled.
    let is_listed = |trap: &Trap| {
        definition.columns.iter().zip(&lengths).any(|(column, length)| {
            trap.is_spelling_of(column) && length.is_some_and(|it| lists_all(column, it))
        })
    };
    let traps = table.findings.cautions.iter().filter(|trap| {
        !(has_no_values && trap.is_about_values()
            || rows.is_some() && trap.code == "placeholder_date"
            || is_chief && is_listed(trap))
    });
    lines.extend(traps.map(|trap| format!("  ! {}", trap.message)));
    lines.extend(table.team_notes.iter().map(|it| format!("  {}", note(it, text_bytes(bar) * 2))));
    if let Some(logic) =
        table.logic.as_ref().filter(|_| !matches!(focus, Some(Focus::Only(_))) && LONG_TEXT >= bar)
    {
        let source = logic.source.iter().map(|source| format!("source: {source}"));
        let all = source.chain(logic.checks.iter().chain(&logic.triggers).cloned());
        lines.extend(all.map(|text| {
            format!("  {}", flat(&text, if CLOSE >= bar { usize::MAX } else { LONG_TEXT_BYTES }))
        }));
    }
    is_partial |= bar > INDEXES && table.relation.estimated_rows >= Some(INDEXED_ROWS);
    (Some(Vec::from_iter(lines.iter().map(|line| one_line(line))).join("\n")), is_partial)
}

/// A tiny table says most as its rows, since they tell which values go together.
fn rows(table: &Table) -> Option<String> {
    let cell = |cell: &Option<String>| match cell.as_deref() {
        None => "NULL".to_owned(),
        Some(text) if text == "NULL" || text.contains(';') => literal(text),
        Some(text) => value(text),
    };
    let row = |row: &Vec<Option<String>>| Vec::from_iter(row.iter().map(cell)).join("|");
    let rows = Vec::from_iter(table.findings.rows.iter().map(row));
    (rows.len() > 1).then(|| format!("  rows: {}", rows.join("; ")))
}

fn heading(table: &Table, bar: f64) -> String {
    let Table { relation, definition, findings, .. } = table;
    let mut words = vec![relation.sql_name.clone()];
    match relation.kind {
        Kind::View => words.push("view".into()),
        Kind::MaterializedView => words.push("materialized view".into()),
        Kind::ForeignTable => words.push("foreign table".into()),
        Kind::Table | Kind::PartitionedTable => {}
    }
    words.extend(relation.estimated_rows.map(|rows| match findings.rows_exact {
        true => count(rows, "row"),
        false => format!("~{} rows", magnitude(rows)),
    }));
    if relation.estimated_bytes >= SIZE_WORTH_SAYING {
        words.push(size(relation.estimated_bytes).replace(' ', ""));
    }
    if let (Some(partitions), Some(key)) = (relation.partitions, &definition.partition_key) {
        words.push(format!("in {} by {key}", count(partitions, "partition")));
    }
    words.extend(comment(definition.comment.as_deref(), bar));
    let mut heading = words.join(" ");
    match &findings.grain {
        Some(grain) => {
            let names = grain
                .iter()
                .filter_map(|name| definition.columns.iter().find(|it| it.name == *name));
            let names = Vec::from_iter(names.map(|column| column.sql_name.as_str())).join(",");
            heading +=
                &format!(", one per {}({names})", if findings.grain_exact { "" } else { "~" });
        }
        None if findings.rows_exact && relation.estimated_rows > Some(1) => {
            heading += ", no key found"
        }
        None => {}
    }
    heading
}

/// Keys and joins of several columns, indexes, and what points here.
fn across_columns(table: &Table, bar: f64) -> Vec<String> {
    let definition = &table.definition;
    let keys = definition.indexes.iter().filter(|index| index.is_key() && index.columns.len() > 1);
    let is_grain = |key: &&Index| {
        table.findings.grain.as_ref().is_some_and(|grain| {
            key.primary
                || grain.len() == key.columns.len()
                    && !definition.indexes.iter().any(|it| it.primary)
        })
    };
    let mut parts = Vec::from_iter(
        keys.filter(|key| !is_grain(key)).map(|key| format!("unique ({})", key.columns.join(","))),
    );
    let composite = definition.foreign_keys.iter().filter(|key| key.columns.len() > 1);
    parts.extend(composite.map(|key| format!("({}){}", key.columns.join(","), arrow(key))));
    parts.extend(table.findings.inferred_joins.iter().filter(|join| join.columns.len() > 1).map(
        |join| {
            format!(
                "({})⇢{}({}){}",
                join.columns.join(","),
                join.references,
                join.referenced_columns.join(","),
                column::evidence(join, table, true)
            )
        },
    ));
    // A key is marked on its columns, unless it is on an expression.
    let is_marked = |index: &Index| {
        index.is_key()
            && (index.columns.len() > 1
                || definition.columns.iter().any(|it| it.sql_name == index.columns[0]))
    };
    let indexes: Vec<_> =
        definition.indexes.iter().filter(|it| !is_marked(it)).map(index).collect();
    let worth = if table.relation.estimated_rows >= Some(INDEXED_ROWS) { INDEXES } else { CLOSE };
    if worth >= bar && !indexes.is_empty() {
        parts.push(format!("indexed on {}", indexes.join(", ")));
    }
    if CLOSE >= bar && !definition.referenced_by.is_empty() {
        let source = |key: &ForeignKey| format!("{}({})", key.table, key.columns.join(","));
        parts.push(format!(
            "referenced by {}",
            Vec::from_iter(definition.referenced_by.iter().map(source)).join(", ")
        ));
    }
    parts
}

fn text_bytes(bar: f64) -> usize {
    if LONG_TEXT >= bar { LONG_TEXT_BYTES } else { SHORT_TEXT_BYTES }
}

fn comment(comment: Option<&str>, bar: f64) -> Option<String> {
    Some(format!("/* {} */", flat(comment.filter(|_| COMMENT >= bar)?, text_bytes(bar))))
}

pub fn note(note: &Note, max_bytes: usize) -> String {
    let on = if note.heading.is_empty() { String::new() } else { format!(" on {}", note.heading) };
    format!("note{on}: {}", shorten(&note.text, max_bytes))
}

/// On one line.
pub fn flat(text: &str, max_bytes: usize) -> String {
    shorten(&Vec::from_iter(text.split_whitespace()).join(" "), max_bytes).into_owned()
}

pub fn arrow(key: &ForeignKey) -> String {
    match key.referenced_columns.as_slice() {
        [_] if key.to_primary_key => format!("→{}", key.references),
        columns => format!("→{}({})", key.references, columns.join(",")),
    }
}

fn index(index: &Index) -> String {
    let mut text = match index.columns.as_slice() {
        [column] => column.clone(),
        columns => format!("({})", columns.join(",")),
    };
    if index.method != "btree" {
        text = format!("{text} using {}", index.method);
    }
    if index.unique {
        text += " unique";
    }
    if let Some(predicate) = &index.predicate {
        text = format!("{text} where {}", shorten(predicate, 80));
    }
    text
}

/// `412`, `35k`, `5.0M`.
pub fn magnitude(n: u64) -> String {
    match n {
        ..10_000 => n.to_string(),
        10_000..999_500 => format!("{:.0}k", n as f64 / 1e3),
        999_500..999_950_000 => format!("{:.1}M", n as f64 / 1e6),
        _ => format!("{:.1}B", n as f64 / 1e9),
    }
}
