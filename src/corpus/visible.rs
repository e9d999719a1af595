//! Which folders exist for a reader.

use std::sync::Arc;

use postgres_protocol::escape::escape_literal;

use super::path::FolderName;

/// Each placeholder that a statement may hold, its table, and the column that names the folder.
/// Blocks and terms are only ever reached through a document.
const TABLES: [(&str, &str, &str); 3] = [
    ("{folders}", "ctxd.folders", "name"),
    ("{documents}", "ctxd.documents", "folder"),
    ("{refusals}", "ctxd.refusals", "folder"),
];

/// The only folders that may be seen, or by default all.
#[derive(Clone, Debug, Default)]
pub struct Visible(pub Option<Arc<[FolderName]>>);

impl Visible {
    /// `relation` with only the rows whose `column` names a visible folder.
    pub fn confine(&self, relation: &str, column: &str) -> Option<String> {
        let names = self.0.as_ref()?.iter().map(|name| escape_literal(name.as_str()));
        let names = Vec::from_iter(names).join(", ");
        Some(format!("(SELECT * FROM {relation} t WHERE {column} IN ({names}))"))
    }

    /// Replaces the placeholders in `statement`.
    pub fn fill_in(&self, statement: &str) -> String {
        assert!(
            self.0.is_none() || TABLES.iter().all(|(_, table, _)| !statement.contains(table)),
            "a statement reads past the placeholders, and would show hidden folders"
        );
        // In one pass, since a folder's name may look like a placeholder.
        let fill = |piece: &str| {
            for (placeholder, table, column) in TABLES {
                if let Some(before) = piece.strip_suffix(placeholder) {
                    return [before, self.confine(table, column).as_deref().unwrap_or(table)]
                        .concat();
                }
            }
            piece.to_owned()
        };
        statement.split_inclusive('}').map(fill).collect()
    }
}
