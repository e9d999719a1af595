//! The team's notes, as lines.

use std::collections::HashSet;

use crate::catalog::notes::{Note, Notes};
use crate::query::definitions::Described;
use crate::text::{fit, one_line, shorten, spelled};

/// A receipt only reminds its reader of the notes. The profile shows more of them.
const BRIEF_BYTES: usize = 300;
const MAX_BRIEF: usize = 4;

pub fn note(note: &Note, max_bytes: usize) -> String {
    let on = if note.heading.is_empty() { String::new() } else { format!(" on {}", note.heading) };
    format!("note{on}: {}", shorten(&note.text, max_bytes))
}

impl Notes {
    /// A line for each of the first notes that [`Notes::on`] gives.
    pub fn brief(&self, tables: &[Vec<String>], words: &HashSet<String>) -> Vec<String> {
        let found = self.on(tables, words);
        let more = (found.len() > MAX_BRIEF).then(|| {
            format!("and {} more notes, shown with each table's schema", found.len() - MAX_BRIEF)
        });
        let lines = found.iter().take(MAX_BRIEF).map(|it| note(it, BRIEF_BYTES));
        lines.chain(more).chain(self.problem.clone()).collect()
    }
}

/// One of the team's definitions, in about `max_bytes`.
pub fn definition(Described { name, columns, error }: &Described, max_bytes: usize) -> String {
    let typed =
        columns.iter().map(|column| format!("{} {}", spelled(&column.name), column.type_name));
    let line = match error {
        None => {
            format!("definition {}: {}", spelled(name), fit(typed, columns.len(), ", ", max_bytes))
        }
        Some(error) => format!("! definition {} does not run: {error}", spelled(name)),
    };
    one_line(&line).into_owned()
}
