//! What running or checking a report tells.

use serde::{Serialize, Serializer};
use serde_json::json;

use super::{Voice, receipt};
use crate::call::ReportOutcome;
use crate::report::Difference;
use crate::table::slice::TextRow;
use crate::text::{count, elapsed, one_line, shorten};

/// For each side of a result. JSON has the rest.
const MAX_ROWS: usize = 20;
const MAX_VALUE_BYTES: usize = 200;

impl ReportOutcome {
    /// The path that was written, or what a check found.
    pub fn text(&self) -> String {
        match &self.differences {
            Some(all) => Vec::from_iter(all.iter().flat_map(difference)).join("\n"),
            None => self.path.display().to_string(),
        }
    }

    /// One line on the whole call, and then each result's cautions and notes.
    pub fn receipt(&self) -> String {
        let verdict = match self.differences.as_ref().map(Vec::len) {
            None => String::new(),
            Some(0) => ", as in the report".to_owned(),
            Some(different) => format!(", {different} not as in the report"),
        };
        let database = self.results.first().map_or("", |(_, outcome)| &outcome.result.database);
        let results = count(self.results.len() as u64, "result");
        let mut lines = vec![format!(
            "{results}{verdict} · {} · db {}",
            elapsed(self.elapsed),
            one_line(database)
        )];
        for (line, outcome) in &self.results {
            let additions = receipt::additions(outcome, Voice::Flags);
            lines.extend(additions.iter().map(|text| format!("line {line}: {text}")));
        }
        lines.join("\n")
    }
}

fn difference(difference: &Difference) -> Vec<String> {
    let Difference { line, columns, removed, added, complete, .. } = difference;
    let counts = match (difference.stored_row_count, difference.row_count) {
        (Some(stored), Some(now)) => format!("{} in the report, {now} now", count(stored, "row")),
        (None, _) => {
            return vec![format!("line {line}: the report holds no result for a statement")];
        }
        (_, None) => {
            return vec![format!("line {line}: the report holds a result that no statement gives")];
        }
    };
    if let Some([stored, now]) = columns {
        return vec![format!("line {line}: the columns differ"), row('-', stored), row('+', now)];
    }
    let scope = match (complete, removed.is_empty() && added.is_empty()) {
        (true, _) => "",
        (false, true) => "; they differ after the rows that it shows",
        (false, false) => "; among the first rows:",
    };
    let mut lines = vec![format!("line {line}: {counts}{scope}")];
    for (sign, rows) in [('-', removed), ('+', added)] {
        lines.extend(rows.iter().take(MAX_ROWS).map(|values| row(sign, values)));
        lines.extend(
            (rows.len() > MAX_ROWS).then(|| format!("{sign} and {} more", rows.len() - MAX_ROWS)),
        );
    }
    lines
}

fn row(sign: char, values: &TextRow) -> String {
    let shown = |value: &Option<String>| {
        one_line(&shorten(value.as_deref().unwrap_or(r"\N"), MAX_VALUE_BYTES)).into_owned()
    };
    format!("{sign} {}", Vec::from_iter(values.iter().map(shown)).join("\t"))
}

impl Serialize for ReportOutcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let results = self.results.iter().map(|(line, outcome)| {
            json!({
                "line": line,
                "row_count": outcome.row_count(),
                "cautions": outcome.findings.cautions,
                "unchecked": outcome.findings.unchecked,
            })
        });
        json!({
            "path": self.path.to_string_lossy(),
            "results": Vec::from_iter(results),
            "differences": self.differences,
            "database": self.results.first().map(|(_, outcome)| &outcome.result.database),
            "elapsed_ms": self.elapsed.as_millis() as u64,
        })
        .serialize(serializer)
    }
}
