//! Where each of the team's notes belongs in this database.

use std::collections::{HashMap, HashSet};

use super::notes::{Note, Notes};
use super::relation::Relation;
use crate::db::Context;
use crate::error::Result;

#[derive(Debug, Default)]
pub struct Placed {
    pub general: Vec<Note>,
    /// By the table's oid.
    pub on_tables: HashMap<u32, Vec<Note>>,
    /// The headings that name a table or a column which is not there. Their text is general.
    pub stale: Vec<String>,
}

/// The oids of the tables that each name leads to. Names are in lower case, and split at their dots.
#[derive(Default)]
struct Names {
    schemas: HashSet<Vec<String>>,
    tables: HashMap<Vec<String>, Vec<u32>>,
    columns: HashMap<String, HashSet<u32>>,
}

pub async fn place(context: Context<'_>, notes: &Notes, relations: &[Relation]) -> Result<Placed> {
    let has_headings = notes.sections.iter().any(|section| !section.names.is_empty());
    let columns = if has_headings { context.column_names(relations).await? } else { Vec::new() };
    let names = Names::new(relations, columns);

    let (mut placed, mut owners) = (Placed::default(), Vec::<Vec<u32>>::new());
    for section in &notes.sections {
        let above = section.parent.map_or(&[][..], |parent| &owners[parent]);
        let mut tables = Vec::new();
        for name in &section.names {
            let found = names.owners(name, above, section.is_code);
            if found.is_empty() && section.is_code && !names.schemas.contains(name) {
                placed.stale.push(name.join("."));
            }
            tables.extend(found);
        }
        if tables.is_empty() {
            tables = above.to_vec();
        }
        if !section.note.text.is_empty() {
            placed.general.extend(tables.is_empty().then(|| section.note.clone()));
            for &oid in &tables {
                placed.on_tables.entry(oid).or_default().push(section.note.clone());
            }
        }
        owners.push(tables);
    }
    Ok(placed)
}

impl Names {
    fn new(relations: &[Relation], columns: Vec<(u32, String)>) -> Self {
        let mut names = Self::default();
        for relation in relations {
            let (schema, table) = (relation.schema.to_lowercase(), relation.name.to_lowercase());
            for name in [vec![table.clone()], vec![schema.clone(), table]] {
                names.tables.entry(name).or_default().push(relation.oid);
            }
            names.schemas.insert(vec![schema]);
        }
        for (oid, column) in columns {
            names.columns.entry(column.to_lowercase()).or_default().insert(oid);
        }
        names
    }

    /// The tables that `name` means, or whose column it means. `above` are those of the heading above.
    fn owners(&self, name: &[String], above: &[u32], is_code: bool) -> Vec<u32> {
        if let Some(tables) = self.tables.get(name) {
            return tables.clone();
        }
        let Some((column, table)) = name.split_last() else { return Vec::new() };
        let Some(having) = self.columns.get(column) else { return Vec::new() };
        let candidates = match table {
            [] if above.is_empty() && is_code => return having.iter().copied().collect(),
            [] => above,
            table => self.tables.get(table).map_or(&[][..], Vec::as_slice),
        };
        candidates.iter().copied().filter(|oid| having.contains(oid)).collect()
    }
}
