//! What gets a line of the text: a table, or a family of tables.

use std::collections::HashMap;

use super::column::{arrow, evidence};
use super::values::HANDFUL;
use crate::catalog::Column;
use crate::profile::{ColumnProfile, Family, Join, Overview, TableProfile};
use crate::text::shorten;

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

    /// How many of a column's values are listed, and how many bytes of a comment or a source.
    pub fn limits(self) -> (usize, usize) {
        match self {
            Self::Columns { .. } | Self::Brief => (HANDFUL, 80),
            Self::Full => (40, 4000),
            Self::Close => (usize::MAX, usize::MAX),
        }
    }
}

impl<'a> Entry<'a> {
    /// In the catalog's order.
    pub fn all(overview: &'a Overview) -> Vec<Self> {
        let members =
            |family: &'a Family| family.members.iter().map(move |it| (it.relation.oid, family));
        let families = HashMap::<_, _>::from_iter(overview.families.iter().flat_map(members));
        let (mut entries, mut places) = (Vec::<Self>::new(), HashMap::new());
        for table in &overview.tables {
            let oid = table.table.relation.oid;
            let family = families.get(&oid).copied();
            let first_oid = family.map_or(oid, |family| family.members[0].relation.oid);
            let place = *places.entry(first_oid).or_insert_with(|| {
                entries.push(Self { tables: Vec::new(), family });
                entries.len() - 1
            });
            entries[place].tables.push(table);
        }
        entries
    }

    pub fn first(&self) -> &'a TableProfile {
        self.tables[0]
    }

    /// The table, unless this is a family, of which one table's figures say nothing.
    pub fn single(&self) -> Option<&'a TableProfile> {
        self.family.is_none().then(|| self.first())
    }

    pub fn columns(&self) -> &'a [ColumnProfile] {
        self.family.map_or(&self.first().columns, |family| &family.columns)
    }

    /// Its rows, and whether they were counted.
    pub fn rows(&self) -> (Option<u64>, bool) {
        let Some(Family { members, .. }) = self.family else {
            return (self.first().table.relation.estimated_rows, self.first().rows_exact);
        };
        let rows = members.iter().map(|member| member.relation.estimated_rows).sum();
        (rows, members.iter().all(|member| member.rows_exact))
    }

    pub fn name(&self) -> String {
        let others = self.family.map(|it| format!(" and {} like it", it.members.len() - 1));
        self.first().table.relation.sql_name.clone() + &others.unwrap_or_default()
    }

    pub fn joins_from(&self, column: &Column) -> impl Iterator<Item = &'a Join> {
        let alone = std::slice::from_ref(&column.sql_name);
        self.first().joins.iter().filter(move |join| join.key.columns == alone)
    }

    pub fn join(&self, join: &Join, with_fan_out: bool) -> String {
        arrow(join) + &self.single().and(evidence(join, with_fan_out)).unwrap_or_default()
    }
}

/// On one line.
pub fn flat(text: &str, max_bytes: usize) -> String {
    shorten(&Vec::from_iter(text.split_whitespace()).join(" "), max_bytes).into_owned()
}

/// `orders 830`, `visits ~41.0M`.
pub fn with_rows(name: &str, rows: Option<u64>, exact: bool) -> String {
    match rows {
        Some(rows) if exact => format!("{name} {rows}"),
        Some(rows @ ..10_000) => format!("{name} ~{rows}"),
        Some(rows @ ..999_500) => format!("{name} ~{:.0}k", rows as f64 / 1e3),
        Some(rows @ ..999_950_000) => format!("{name} ~{:.1}M", rows as f64 / 1e6),
        Some(rows) => format!("{name} ~{:.1}B", rows as f64 / 1e9),
        None => name.to_owned(),
    }
}
