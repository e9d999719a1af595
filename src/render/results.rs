//! The results of several statements as one text.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::{Voice, receipt};
use crate::call::Results;
use crate::query::Delivery;
use crate::query::Outcome;
use crate::query::{Extent, Item};
use crate::table::slice::Format;
use crate::text::{count, elapsed, one_line};

/// Room for the line that says where the rest is.
const CUT_BYTES: usize = 400;

impl Results {
    /// Within their limit. `rows` gives an inline result another form, as for a terminal.
    pub fn text(&self, voice: Voice, rows: impl Fn(&Outcome) -> Option<String>) -> String {
        let sections = |previews: bool| -> Vec<String> {
            let numbered = self.items.iter().zip(1..);
            numbered.map(|(item, number)| section(item, number, voice, previews, &rows)).collect()
        };
        let whole = sections(true).concat();
        if whole.len() <= self.max_bytes {
            return whole;
        }
        let sections = sections(false);
        let whole = sections.concat();
        if whole.len() <= self.max_bytes {
            return whole;
        }
        let Ok(path) = self.save(&whole) else { return whole };
        let mut room = self.max_bytes.saturating_sub(CUT_BYTES + path.as_os_str().len());
        let fits = |section: &&String| {
            room.checked_sub(section.len()).inspect(|&left| room = left).is_some()
        };
        let shown: Vec<&str> = sections.iter().take_while(fits).map(String::as_str).collect();
        let failed = self.items[shown.len()..].iter().filter(|item| item.result.is_err()).count();
        format!(
            "{}## {} to {} do not fit here ({failed} failed); all the results are in {}\n",
            shown.concat(),
            shown.len() + 1,
            sections.len(),
            path.display()
        )
    }

    /// One line on the whole call.
    pub fn receipt(&self) -> String {
        let statements = count(self.items.len() as u64, "statement");
        let failed = match self.items.iter().filter(|item| item.result.is_err()).count() {
            0 => String::new(),
            failed => format!(", {failed} failed"),
        };
        format!(
            "{statements}{failed} · {} · db {}",
            elapsed(self.elapsed),
            one_line(&self.database)
        )
    }
}

fn section(
    item: &Item,
    number: usize,
    voice: Voice,
    previews: bool,
    rows: impl Fn(&Outcome) -> Option<String>,
) -> String {
    let label = item.label.as_ref().map_or(String::new(), |label| format!(" {label}"));
    let outcome = match &item.result {
        Ok(outcome) => outcome,
        Err(error) => return format!("## {number}{label}\n{}\n", error.report(voice)),
    };
    let total = receipt::total(outcome);
    let is_inline = outcome.inline().is_some();
    let (place, body) = match &outcome.result.delivery {
        Delivery::Inline { text, .. } => {
            let is_telling = outcome.row_count() == 0 || outcome.extent == Extent::Cut;
            (is_telling.then_some(total), rows(outcome).unwrap_or_else(|| header(outcome) + text))
        }
        Delivery::Sheet { name, path: Some(path) } => {
            (Some(format!("{total} in {}, sheet {name}", path.display())), String::new())
        }
        Delivery::Slice(path) => {
            let form = outcome
                .result
                .format
                .map_or("", |format| format.describe(outcome.result.options.header));
            (
                Some(format!("{total} in {} ({form})", path.display())),
                receipt::columns(outcome) + "\n",
            )
        }
        _ => {
            (Some(format!("{total}, not written because another statement failed")), String::new())
        }
    };
    let place = place.map_or(String::new(), |place| {
        format!("{} {place}", if label.is_empty() { "" } else { ":" })
    });
    let mut lines = receipt::additions(outcome, voice);
    if previews && !is_inline {
        lines.extend(receipt::preview(outcome, None));
    }
    format!(
        "## {number}{label}{place}\n{body}{}",
        String::from_iter(lines.into_iter().map(|line| line + "\n"))
    )
}

/// The names, unless the rows begin with them or carry them.
fn header(outcome: &Outcome) -> String {
    if outcome.result.format != Some(Format::Tsv) || outcome.result.options.header {
        return String::new();
    }
    let labels: Vec<_> =
        outcome.result.columns.iter().map(|column| one_line(&column.label)).collect();
    labels.join("\t") + "\n"
}

impl Serialize for Results {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("results", &self.items)?;
        object.end()
    }
}

impl Serialize for Item {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("label", &self.label)?;
        match &self.result {
            Ok(outcome) => outcome.serialize_entries(&mut object)?,
            Err(error) => object.serialize_entry("error", error)?,
        }
        object.end()
    }
}
