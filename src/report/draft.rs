//! A script → the report that it starts, with no results yet.

use std::collections::BTreeMap;
use std::path::Path;

use super::file::relative_path;
use super::front_matter::FrontMatter;
use crate::error::Result;
use crate::sql::Outline;
use crate::table::input::With;
use crate::table::slice::markdown;

/// For a report that will lie in `folder`. Labels become headings.
pub fn draft(
    outline: &Outline<'_>,
    variables: &[(String, String)],
    files: &[With],
    folder: &Path,
) -> Result<String> {
    let table = |file: &With| Ok((file.head(), relative_path(file, folder)?));
    let front_matter = FrontMatter {
        // The last of a name counts.
        variables: BTreeMap::from_iter(variables.iter().cloned()).into_iter().collect(),
        with: files.iter().map(table).collect::<Result<_>>()?,
        end: 0,
    };
    let mut parts = Vec::new();
    if !outline.preamble.text.is_empty() {
        parts.push(fenced(outline.preamble.text.trim_end()));
    }
    for statement in &outline.statements {
        parts.extend(statement.label.iter().map(|label| format!("## {}\n", markdown::text(label))));
        let is_label = |comment: &&str| statement.label.as_deref() == Some(*comment);
        let remarks = statement.comments.iter().filter(|comment| !is_label(comment));
        let remarks = String::from_iter(remarks.map(|comment| format!("-- {comment}\n")));
        parts.push(fenced(&(remarks + &outline.source[statement.span.clone()])));
    }
    Ok(front_matter.to_yaml() + &parts.join("\n"))
}

/// The fence is longer than any run of backticks in `sql`, which could else close it.
fn fenced(sql: &str) -> String {
    let longest = sql.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}sql\n{}\n{fence}\n", sql.replace("\r\n", "\n"))
}
