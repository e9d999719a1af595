//! Related rows, a section for each table.

use std::collections::BTreeMap;
use std::fmt;

use humantime::format_duration;
use serde::ser::{Error as _, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::RawValue;

use super::{Screen, table};
use crate::profile::related::{MAX_BYTES, MAX_ROWS, Obstacle, RelatedRows, RelatedTable, Via};
use crate::table::slice::write_copy_field;
use crate::text::{count, listing, one_line, size, thousands};

impl RelatedRows {
    /// What was not followed is part of it, so that nobody takes the rows for all there are.
    pub(crate) fn text(&self, screen: Option<Screen>) -> String {
        let sections = self.items.iter().map(|item| {
            let rows = match screen {
                _ if item.path.is_some() => String::new(),
                Some(screen) => table::render(&item.columns, &item.rows, screen),
                None => item.tsv(),
            };
            format!("## {}\n{rows}", one_line(&item.heading(self.shows_values)))
        });
        let mut by_obstacle = BTreeMap::<_, Vec<_>>::new();
        for (table, obstacle) in &self.unfollowed {
            by_obstacle.entry(obstacle).or_default().push(table);
        }
        let unfollowed = by_obstacle.into_iter().map(|(obstacle, tables)| {
            let line = format!("{}: {obstacle}", listing(&tables, tables.len()));
            format!("## unfollowed {}\n", one_line(&line))
        });
        sections.chain(unfollowed).collect()
    }

    pub(crate) fn remarks(&self) -> Vec<String> {
        let rows = count(self.items.iter().map(|item| item.rows.len() as u64).sum(), "row");
        let tables = count(self.items.len() as u64, "table");
        let state = if self.unfollowed.is_empty() { "" } else { ", incomplete" };
        let total = format!("{rows} in {tables}{state} · db {}", self.database);
        let cautions = self.cautions.iter().map(|stale| stale.caution());
        let all = cautions.chain([total]).chain(self.notes());
        all.map(|line| one_line(&line).into_owned()).collect()
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.unmatched.is_empty() {
            let keys = listing(&self.unmatched, self.unmatched.len());
            notes.push(format!("no row of {} matches {keys}", self.root));
        } else if self.items.is_empty() {
            notes.push(format!("no row of {} matches the condition", self.root));
        }
        notes.extend(self.row_security.iter().map(ToString::to_string));
        if !self.shows_values {
            notes.push("values are withheld, so joins were inferred from names alone".to_owned());
        }
        if self.items.iter().any(|item| !item.masked.is_empty()) {
            notes.push(
                "a masked value is a shape, with a for a letter and 9 for a digit".to_owned(),
            );
        }
        notes
    }
}

impl RelatedTable {
    fn heading(&self, shows_values: bool) -> String {
        let mut text = format!("{}: {}", self.table, count(self.rows.len() as u64, "row"));
        text.extend(self.path.iter().map(|path| format!(" in {}", path.display())));
        if !self.via.is_empty() {
            text += &format!(" · via {}", listing(self.via.iter().map(Via::text), self.via.len()));
        }
        match &self.masked[..] {
            [] => {}
            _ if !shows_values => text += " · all masked",
            masked => text += &format!(" · masked: {}", masked.join(", ")),
        }
        text
    }

    fn tsv(&self) -> String {
        let header = Vec::from_iter(self.columns.iter().map(|column| Some(column.name.clone())));
        let mut text = Vec::new();
        for row in [&header].into_iter().chain(&self.rows) {
            for (cell, number) in row.iter().zip(1..) {
                write_copy_field(cell.as_deref().map(str::as_bytes), &mut text);
                text.push(if number == row.len() { b'\n' } else { b'\t' });
            }
        }
        String::from_utf8_lossy(&text).into_owned()
    }
}

impl Via {
    fn text(&self) -> String {
        let columns = match &self.columns[..] {
            [column] => column.clone(),
            columns => format!("({})", columns.join(", ")),
        };
        let mark = if self.inferred { " (inferred)" } else { "" };
        format!("{}.{columns} → {}{mark}", self.table, self.references)
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unindexed { columns, rows, needs } => write!(
                f,
                "no index on {}, and about {} rows; a budget of {} lets it be scanned",
                columns.join(", "),
                thousands(*rows),
                format_duration(*needs)
            ),
            Self::TooManyRows => write!(
                f,
                "over the limit of {} rows for a join, or of {} in all",
                thousands(MAX_ROWS),
                size(MAX_BYTES)
            ),
            Self::GaveWay => f.write_str("the call gave way to a session that waited for its lock"),
            Self::Unread(cause) => cause.fmt(f),
            Self::Unsampled(cause) => {
                write!(f, "not sampled for undeclared joins ({cause})")
            }
        }
    }
}

impl Serialize for RelatedRows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let unfollowed = self.unfollowed.iter();
        let unfollowed =
            unfollowed.map(|(table, cause)| json!({ "table": table, "reason": cause.to_string() }));
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("items", &self.items)?;
        object.serialize_entry("complete", &self.unfollowed.is_empty())?;
        object.serialize_entry("unfollowed", &Vec::from_iter(unfollowed))?;
        object.serialize_entry("notes", &self.notes())?;
        object.serialize_entry("cautions", &self.cautions)?;
        object.serialize_entry("database", &self.database)?;
        object.end()
    }
}

impl Serialize for RelatedTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("table", &self.table)?;
        object.serialize_entry("via", &self.via)?;
        object.serialize_entry("row_count", &self.rows.len())?;
        object.serialize_entry("masked", &self.masked)?;
        if let Some(path) = &self.path {
            object.serialize_entry("path", &path.to_string_lossy())?;
        } else {
            let rows: serde_json::Result<Vec<Box<RawValue>>> =
                self.objects().map(|row| serde_json::from_slice(&row)).collect();
            object.serialize_entry("rows", &rows.map_err(S::Error::custom)?)?;
        }
        object.end()
    }
}
