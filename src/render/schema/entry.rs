//! The lines on one table, or on one family of tables, at each level of detail.

use std::collections::{HashMap, HashSet};

use super::column::{arrow, evidence, index, type_name};
use super::notes::note;
use super::values::{HANDFUL, contents, gaps, mark, value};
use crate::catalog::disclosure::without_private_parts;
use crate::catalog::{Column, Index, Relation, RelationKind, TypeClass};
use crate::profile::{ColumnProfile, Family, Join, Overview, TableProfile, Trap};
use crate::text::{count, fit, one_line, shorten, size};

const SEVERAL: usize = 40;
const MAX_LABELS_BYTES: usize = 1200;
const MAX_MEMBERS_BYTES: usize = 300;
const SIZE_WORTH_SAYING: u64 = 10_000_000;
/// In a smaller table no query needs an index.
const INDEXED_ROWS: u64 = 100_000;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Detail {
    /// So many columns are described briefly, and the others only named, with their joins.
    Columns { described: usize },
    /// Types, and a handful of values.
    Brief,
    /// More values, labels, whole comments, and the indexes of a large table.
    Full,
    /// Every known value, and all that the catalog says.
    Close,
}

/// A table, or a family with the tables of it that were profiled. The first stands for all.
pub struct Entry<'a> {
    pub tables: Vec<&'a TableProfile>,
    pub family: Option<&'a Family>,
}

impl Detail {
    pub const COLUMNS: Self = Self::Columns { described: 0 };

    fn max_values(self) -> usize {
        match self {
            Self::Columns { .. } | Self::Brief => HANDFUL,
            Self::Full => SEVERAL,
            Self::Close => usize::MAX,
        }
    }

    /// For a comment, a note or a view's source.
    fn max_text_bytes(self) -> usize {
        match self {
            Self::Columns { .. } | Self::Brief => 80,
            Self::Full => 4000,
            Self::Close => usize::MAX,
        }
    }
}

impl<'a> Entry<'a> {
    /// In the catalog's order.
    pub fn all(overview: &'a Overview) -> Vec<Self> {
        let numbered = overview.families.iter().enumerate();
        let families = numbered
            .flat_map(|(at, it)| it.members.iter().map(move |member| (member.relation.oid, at)));
        let families = HashMap::<_, _>::from_iter(families);
        let (mut entries, mut places) = (Vec::<Self>::new(), HashMap::new());
        for table in &overview.tables {
            let family = families.get(&table.table.relation.oid).copied();
            match family.map_or(entries.len(), |it| *places.entry(it).or_insert(entries.len())) {
                place if place < entries.len() => entries[place].tables.push(table),
                _ => entries.push(Self {
                    tables: vec![table],
                    family: family.map(|it| &overview.families[it]),
                }),
            }
        }
        entries
    }

    pub fn first(&self) -> &'a TableProfile {
        self.tables[0]
    }

    pub fn columns(&self) -> &'a [ColumnProfile] {
        self.family.map_or(&self.first().columns, |family| &family.columns)
    }

    /// Its rows, and whether they were counted.
    pub fn rows(&self) -> (Option<u64>, bool) {
        match self.family {
            None => (self.first().table.relation.estimated_rows, self.first().rows_exact),
            Some(Family { members, .. }) => (
                members.iter().map(|member| member.relation.estimated_rows).sum(),
                members.iter().all(|member| member.rows_exact),
            ),
        }
    }

    pub fn name(&self) -> String {
        let name = &self.first().table.relation.sql_name;
        match self.family {
            None => name.clone(),
            Some(family) => format!("{name} and {} like it", family.members.len() - 1),
        }
    }

    /// `name_bytes` bounds the columns that are only named.
    pub fn text(&self, detail: Detail, name_bytes: usize) -> String {
        let labels = self.labels().filter(|_| detail >= Detail::Full);
        let mut parts = vec![self.column_list(detail, name_bytes, labels.is_some())];
        parts.extend(self.across_columns(detail));
        let first = format!("{}: {}", self.heading(detail), parts.join("; "));
        let logic = self.logic(detail).into_iter();
        let below = labels.into_iter().chain(self.remarks(detail)).chain(logic);
        let lines = [first].into_iter().chain(below.map(|line| format!("  {line}")));
        Vec::from_iter(lines.map(|line| one_line(&line).into_owned())).join("\n")
    }

    pub fn heading(&self, detail: Detail) -> String {
        let TableProfile { table, .. } = self.first();
        let (relation, (rows, rows_exact)) = (&table.relation, self.rows());
        let kind = match relation.kind {
            RelationKind::View => Some("view"),
            RelationKind::MaterializedView => Some("materialized view"),
            RelationKind::ForeignTable => Some("foreign table"),
            RelationKind::Table | RelationKind::PartitionedTable => None,
        };
        let in_all = if self.family.is_some() { " in all" } else { "" };
        let is_large = self.family.is_none() && relation.estimated_bytes >= SIZE_WORTH_SAYING;
        let partitions = relation.partitions.zip(table.definition.partition_key.as_ref());
        let words = [
            Some(self.name() + if self.family.is_some() { "," } else { "" }),
            kind.map(str::to_owned),
            rows.map(|rows| match rows_exact {
                true => format!("{}{in_all}", count(rows, "row")),
                false => format!("~{} rows{in_all}", magnitude(rows)),
            }),
            is_large.then(|| size(relation.estimated_bytes).replace(' ', "")),
            partitions
                .filter(|_| self.family.is_none())
                .map(|(n, key)| format!("in {} by {key}", count(n, "partition"))),
            comment(table.definition.comment.as_deref(), detail),
        ];
        Vec::from_iter(words.into_iter().flatten()).join(" ") + &self.grain().unwrap_or_default()
    }

    fn grain(&self) -> Option<String> {
        let first = self.first();
        let Some(grain) = &first.grain else {
            let has_none = self.family.is_none() && first.rows_exact && self.rows().0 > Some(1);
            return has_none.then(|| ", no key found".to_owned());
        };
        let column = |name: &String| first.table.columns().iter().find(|it| it.name == *name);
        let names = Vec::from_iter(grain.iter().filter_map(column).map(|it| it.sql_name.as_str()));
        let are_all_profiled =
            self.family.is_none_or(|family| family.members.len() == self.tables.len());
        let exact = are_all_profiled && self.tables.iter().all(|table| table.grain_exact);
        let in_each = if self.family.is_some() { " in each" } else { "" };
        let is_shared = self.tables.iter().all(|table| table.grain == first.grain);
        is_shared.then(|| format!(", one per {}({}){in_each}", mark(exact), names.join(",")))
    }

    /// Where not all can be named, those that were asked for, the key and the joins come first.
    fn column_list(&self, detail: Detail, name_bytes: usize, has_labels_below: bool) -> String {
        let (first, columns) = (self.first(), self.columns());
        let described =
            if let Detail::Columns { described } = detail { described } else { columns.len() };
        let is_in_key =
            |column: &Column| first.grain.iter().flatten().any(|name| *name == column.name);
        let is_link =
            |column: &Column| is_in_key(column) || self.joins_from(column).next().is_some();
        let is_asked = |column: &Column| {
            first.standing.asked_columns.contains(&column.name) && !is_link(column)
        };
        let is_described = |at: usize| at < described || is_asked(&columns[at].column);
        let text = |at: usize| match is_described(at) {
            true => self.column(&columns[at], detail, has_labels_below),
            false => {
                columns[at].column.sql_name.clone()
                    + &String::from_iter(self.joins_from(&columns[at].column).map(arrow))
            }
        };
        let mut texts = Vec::from_iter((0..columns.len()).map(|at| (at, text(at))));
        texts.sort_by_key(|&(at, _)| !is_link(&columns[at].column));
        let mut bytes = 0;
        texts.retain(|(at, text)| {
            bytes += if is_described(*at) { 0 } else { text.len() + 2 };
            is_described(*at) || bytes <= name_bytes
        });
        texts.sort();
        let more =
            (texts.len() < columns.len()).then(|| format!("+{} more", columns.len() - texts.len()));
        Vec::from_iter(texts.into_iter().map(|(_, text)| text).chain(more)).join(", ")
    }

    pub fn joins_from(&self, column: &Column) -> impl Iterator<Item = &'a Join> {
        self.first()
            .joins
            .iter()
            .filter(|join| join.columns == std::slice::from_ref(&column.sql_name))
    }

    /// The figures of one table's join say nothing of its family.
    pub fn join(&self, join: &Join, with_fan_out: bool) -> String {
        arrow(join)
            + &if self.family.is_some() { String::new() } else { evidence(join, with_fan_out) }
    }

    fn column(
        &self,
        ColumnProfile { column, profile }: &ColumnProfile,
        detail: Detail,
        has_labels_below: bool,
    ) -> String {
        let (first, is_close) = (self.first(), detail == Detail::Close);
        let is_key = first.grain.as_deref() == Some(std::slice::from_ref(&column.name));
        let is_joined = self.joins_from(column).next().is_some();
        let is_label =
            has_labels_below && first.labels.iter().any(|it| it.columns.contains(&column.name));
        // Serial numbers say nothing, unless they start high enough to be recognized elsewhere.
        let starts_high =
            profile.as_ref().and_then(|it| it.range.as_ref()).is_some_and(|[low, _]| low.len() > 2);
        let is_serial =
            column.class == TypeClass::Number && (is_joined || is_key && !is_close && !starts_high);
        let max_values = if is_joined && !is_close { HANDFUL } else { detail.max_values() };
        let contents =
            contents(column, profile.as_ref(), max_values).filter(|_| !is_serial && !is_label);
        let is_list = contents.as_ref().is_some_and(|it| it.starts_with('{'));

        // A list of words says that they are text, and a join of numbers that they are ids.
        let has_words =
            profile.iter().flat_map(|it| &it.values).any(|it| it.parse::<f64>().is_err());
        let is_plain_text = column.class == TypeClass::Text && column.enum_labels.is_none();
        let is_type_evident =
            is_list && is_plain_text && has_words || is_joined && column.class == TypeClass::Number;
        let mut text = column.sql_name.clone();
        text.extend(
            (is_close || !is_type_evident).then(|| format!(" {}", type_name(column, is_close))),
        );
        text.extend(contents.map(|it| if is_list { it } else { format!(" {it}") }));
        text.extend(self.joins_from(column).map(|join| self.join(join, !is_key && !is_list)));

        let is_unique = first
            .table
            .keys()
            .any(|key| matches!(key[..], [at] if first.table.columns()[at].name == column.name));
        let default = first.logic.as_ref().and_then(|logic| logic.defaults.get(&column.name));
        let words = [
            Some(text),
            (is_unique && !is_key && self.family.is_none()).then(|| "unique".to_owned()),
            (is_close && !column.nullable && !is_key).then(|| "not null".to_owned()),
            default
                .filter(|_| is_close && !is_key)
                .map(|it| format!("default {}", without_private_parts(it))),
            profile.as_ref().and_then(gaps).map(|gaps| format!("[{gaps}]")),
            comment(column.comment.as_deref(), detail.max(Detail::Brief)),
        ];
        Vec::from_iter(words.into_iter().flatten()).join(" ")
    }

    /// Keys and joins of several columns, indexes, and what points here.
    fn across_columns(&self, detail: Detail) -> Vec<String> {
        let TableProfile { table, joins, grain, .. } = self.first();
        let compound = joins.iter().filter(|join| join.columns.len() > 1);
        let join = |it| if detail >= Detail::Brief { self.join(it, true) } else { arrow(it) };
        let mut parts =
            Vec::from_iter(compound.map(|it| format!("({}){}", it.columns.join(","), join(it))));
        if detail < Detail::Brief {
            return parts;
        }
        let names =
            |key: &[usize]| Vec::from_iter(key.iter().map(|&at| table.columns()[at].name.clone()));
        let other_keys = table.keys().filter(|key| key.len() > 1 && Some(names(key)) != *grain);
        parts.extend(other_keys.filter(|_| self.family.is_none()).map(|key| {
            format!(
                "unique ({})",
                Vec::from_iter(key.iter().map(|&at| &*table.columns()[at].sql_name)).join(",")
            )
        }));
        // A key is marked on its columns, unless it is on an expression.
        let is_marked = |it: &&Index| it.is_key() && table.positions(&it.columns).is_some();
        let indexes =
            Vec::from_iter(table.definition.indexes.iter().filter(|it| !is_marked(it)).map(index));
        let needs_indexes =
            detail == Detail::Full && table.relation.estimated_rows >= Some(INDEXED_ROWS);
        if (needs_indexes || detail == Detail::Close) && !indexes.is_empty() {
            parts.push(format!("indexed on {}", indexes.join(", ")));
        }
        let referrers = table
            .definition
            .referenced_by
            .iter()
            .map(|key| format!("{}({})", key.table, key.columns.join(",")));
        let referrers = Vec::from_iter(referrers.filter(|_| detail == Detail::Close));
        parts.extend(
            (!referrers.is_empty()).then(|| format!("referenced by {}", referrers.join(", "))),
        );
        parts
    }

    /// A lookup table says most as its rows, since they tell which key has which name.
    pub fn labels(&self) -> Option<String> {
        let labels = self
            .first()
            .labels
            .as_ref()
            .filter(|it| it.columns.len() > 1 && self.family.is_none())?;
        let row = |row: &Vec<String>| Vec::from_iter(row.iter().map(|it| value(it))).join("|");
        let rows = Vec::from_iter(labels.rows.iter().map(row)).join("; ");
        (rows.len() <= MAX_LABELS_BYTES)
            .then(|| format!("rows ({}): {rows}", labels.columns.join("|")))
    }

    /// The tables that it stands for, its traps and the team's notes.
    pub fn remarks(&self, detail: Detail) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(Family { members, cautions, .. }) = self.family {
            let all = members.iter().map(|it| with_rows(&it.relation, it.rows_exact));
            let max_bytes =
                if detail == Detail::Close { SEVERAL * SEVERAL } else { MAX_MEMBERS_BYTES };
            let unread = members.len() - self.tables.len();
            let unread = if unread > 0 {
                format!(", of which {unread} were not read")
            } else {
                String::new()
            };
            lines.push(format!(
                "one family of {} tables with the same columns{unread}: {}",
                members.len(),
                fit(all, members.len(), ", ", max_bytes)
            ));
            lines.extend(cautions.iter().map(|trap| format!("! {trap}")));
        }
        let children = &self.first().standing.children;
        if !children.is_empty() {
            let names = fit(
                children.iter().map(|it| &it.sql_name),
                children.len(),
                ", ",
                MAX_MEMBERS_BYTES,
            );
            lines.push(format!(
                "its rows include those of {} inheriting from it: {names}",
                count(children.len() as u64, "table")
            ));
        }
        let is_said_of_family = |trap: &Trap| {
            self.family.is_some()
                && matches!(trap, Trap::Spellings { .. } | Trap::PlaceholderDates { .. })
        };
        let traps = self.tables.iter().flat_map(|table| {
            let place = if self.family.is_some() {
                format!("in {}, ", table.table.relation.sql_name)
            } else {
                String::new()
            };
            table
                .cautions
                .iter()
                .filter(|trap| !is_said_of_family(trap))
                .map(move |trap| format!("! {place}{trap}"))
        });
        let traps = Vec::from_iter(traps);
        let max_traps =
            if self.family.is_some() && detail < Detail::Close { HANDFUL / 2 } else { usize::MAX };
        lines.extend(traps.iter().take(max_traps).cloned());
        lines.extend(
            (traps.len() > max_traps)
                .then(|| format!("! and {} more in this family", traps.len() - max_traps)),
        );
        let mut seen = HashSet::new();
        let notes = self
            .tables
            .iter()
            .flat_map(|table| &table.team_notes)
            .filter(|it| seen.insert((&it.heading, &it.text)));
        lines.extend(notes.map(|it| note(it, detail.max_text_bytes().max(MAX_MEMBERS_BYTES * 2))));
        lines
    }

    fn logic(&self, detail: Detail) -> Vec<String> {
        let logic = self.first().logic.iter().filter(|_| detail >= Detail::Full);
        let all = logic.flat_map(|logic| {
            let source = logic.source.iter().map(|source| format!("source: {source}"));
            source.chain(logic.checks.iter().chain(&logic.triggers).cloned())
        });
        all.map(|text| flat(&text, detail.max_text_bytes())).collect()
    }
}

fn comment(comment: Option<&str>, detail: Detail) -> Option<String> {
    Some(format!(
        "/* {} */",
        flat(comment.filter(|_| detail >= Detail::Brief)?, detail.max_text_bytes())
    ))
}

/// On one line.
pub fn flat(text: &str, max_bytes: usize) -> String {
    shorten(&Vec::from_iter(text.split_whitespace()).join(" "), max_bytes).into_owned()
}

/// `orders 830`, `visits ~41.0M`.
pub fn with_rows(relation: &Relation, rows_exact: bool) -> String {
    match relation.estimated_rows {
        Some(rows) if rows_exact => format!("{} {rows}", relation.sql_name),
        Some(rows) => format!("{} ~{}", relation.sql_name, magnitude(rows)),
        None => relation.sql_name.clone(),
    }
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
