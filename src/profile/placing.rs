//! Where each of the team's notes belongs in this database.

use std::collections::HashMap;

use serde::Serialize;
use tokio_postgres::types::Type;

use crate::catalog::Relation;
use crate::catalog::notes::Notes;
use crate::db::Context;
use crate::error::Result;

const COLUMN_NAMES: &str = include_str!("../../sql/schema/column_names.sql");

#[derive(Clone, Debug, Serialize)]
pub struct Note {
    pub heading: String,
    pub text: String,
    #[serde(skip)]
    pub rules: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Placed {
    pub general: Vec<Note>,
    /// By the table's oid.
    pub on_tables: HashMap<u32, Vec<Note>>,
    /// The headings that name a table or a column which is not there. Their text is general.
    pub stale: Vec<String>,
}

impl Context<'_> {
    /// The oid of its table and the name, for each column that `regex` matches in any case.
    pub async fn columns_matching(&self, regex: &str) -> Result<Vec<(u32, String)>> {
        self.read(COLUMN_NAMES, &[(&regex, Type::TEXT)]).await
    }
}

/// `text` as a regex of PostgreSQL's that matches it alone.
pub fn regex_literal(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_ascii_punctuation() { format!("\\{c}") } else { c.to_string() })
        .collect()
}

pub async fn place(context: Context<'_>, notes: &Notes, relations: &[Relation]) -> Result<Placed> {
    let last_parts =
        notes.sections.iter().flat_map(|section| &section.names).filter_map(|parts| parts.last());
    // A heading in prose names no column, and may hold what the database's encoding cannot.
    let wanted: Vec<_> = last_parts
        .filter(|name| name.len() < 64 && !name.contains(' ') || name.is_ascii())
        .map(|name| regex_literal(name))
        .collect();
    let mut columns = Vec::new();
    if !wanted.is_empty() {
        columns = context.columns_matching(&format!("^({})$", wanted.join("|"))).await?;
    }
    let tables_named = |parts: &[String]| -> Vec<u32> {
        let is_it =
            |it: &&Relation| [it.schema.to_lowercase(), it.name.to_lowercase()].ends_with(parts);
        relations.iter().filter(is_it).map(|relation| relation.oid).collect()
    };
    let having = |column: &str| {
        let found = columns.iter().filter(|(_, name)| name.to_lowercase() == column);
        Vec::from_iter(found.map(|(oid, _)| *oid).filter(|oid| {
            relations.iter().any(|it| it.oid == *oid && it.origin != crate::catalog::Origin::System)
        }))
    };

    let (mut placed, mut owners) = (Placed::default(), Vec::<Vec<u32>>::new());
    for section in &notes.sections {
        let above = section.parent.map_or(&[][..], |parent| &owners[parent]);
        let owners_of = |parts: &Vec<String>| match (tables_named(parts), parts.as_slice()) {
            (tables, _) if !tables.is_empty() => tables,
            (_, [column]) if !above.is_empty() => {
                having(column).into_iter().filter(|oid| above.contains(oid)).collect()
            }
            (_, [column]) if section.is_code => having(column),
            (_, [table @ .., column]) if !table.is_empty() => {
                tables_named(table).into_iter().filter(|oid| having(column).contains(oid)).collect()
            }
            _ => Vec::new(),
        };
        let found: Vec<_> = section.names.iter().map(owners_of).collect();
        let is_schema = |parts: &Vec<String>| {
            relations.iter().any(|it| [it.schema.to_lowercase()] == parts[..])
        };
        let gone =
            section.names.iter().zip(&found).filter(|(parts, tables)| {
                section.is_code && tables.is_empty() && !is_schema(parts)
            });
        placed.stale.extend(gone.map(|(parts, _)| parts.join(".")));
        let mut tables = found.concat();
        if tables.is_empty() {
            tables = above.to_vec();
        }
        let note = Note {
            heading: section.heading.clone(),
            text: section.text.clone(),
            rules: section.rules.clone(),
        };
        if tables.is_empty() && !note.text.is_empty() {
            placed.general.push(note);
        } else if !note.text.is_empty() {
            tables
                .iter()
                .for_each(|&oid| placed.on_tables.entry(oid).or_default().push(note.clone()));
        }
        owners.push(tables);
    }
    Ok(placed)
}
