//! The receipt: what a caller needs for its next step, in about a kilobyte.

use tokio_postgres::types::Type;

use super::{Screen, Voice, table};
use crate::query::Delivery;
use crate::query::Extent;
use crate::query::Outcome;
use crate::query::caution::Code;
use crate::table::Column;
use crate::table::slice::{Destination, Format};
use crate::text::{count, elapsed, fit, one_line, shorten, size};

const COLUMNS_BYTES: usize = 260;
const REMARKS_BYTES: usize = 200;
const PREVIEW_ROWS: usize = 3;
const PREVIEW_CELL_BYTES: usize = 60;
const PREVIEW_SCREEN_LINES: usize = 24;
const PREVIEW_LINE_BYTES: usize = 110;

pub fn render(outcome: &Outcome, voice: Voice, screen: Option<Screen>) -> String {
    let inline = matches!(outcome.result.delivery, Delivery::Inline { .. });
    let mut lines = Vec::new();
    if outcome.path().is_some() && outcome.result.options.destination == Destination::BySize {
        lines.push(format!(
            "the output is the path of a file, not rows: the result does not fit inline ({})",
            match voice {
                Voice::Flags => "-o - streams rows",
                Voice::Tools => "page through it with read_slice, or aggregate in SQL",
                Voice::Library => "read the file, or aggregate in SQL",
            }
        ));
    }
    lines.push(summary(outcome, inline));
    if !inline && outcome.result.format.is_some() {
        lines.push(columns(outcome));
    }
    lines.extend(additions(outcome, voice));
    lines.extend(preview(outcome, screen));
    lines.join("\n")
}

/// What is wrong with the result, what its format changed, and what else there is to know.
pub fn additions(outcome: &Outcome, voice: Voice) -> Vec<String> {
    let cautions = outcome.findings.lines(voice).into_iter();
    let remarks = remarks(outcome, outcome.inline().is_some(), voice);
    cautions.chain(remarks).chain(outcome.notes.iter().map(|note| note.text(voice))).collect()
}

/// The count, and whether it may fall short of the rows that match.
pub fn total(outcome: &Outcome) -> String {
    let rows =
        count(outcome.row_count(), if outcome.result.format.is_some() { "row" } else { "file" });
    if outcome.extent == Extent::Cut {
        format!("{rows}, equal to the query's LIMIT: more may match")
    } else {
        rows
    }
}

fn summary(outcome: &Outcome, inline: bool) -> String {
    let is_limited = outcome.extent != Extent::All
        || outcome.findings.cautions.iter().any(|it| it.code() == Code::RowSecurity);
    let mut parts = vec![total(outcome) + if inline || is_limited { "" } else { ", complete" }];
    parts.extend((!inline).then(|| size(outcome.result.bytes)));
    parts.push(elapsed(outcome.elapsed));
    parts.push(format!("db {}", one_line(&outcome.result.database)));
    match outcome.result.format {
        Some(_) if inline && outcome.result.columns.len() > 1 => parts.push(columns(outcome)),
        Some(format) if !inline => {
            parts.push(format.describe(outcome.result.options.header).to_owned())
        }
        _ => {}
    }
    parts.join(" · ")
}

/// Numbered as `cut` and `awk` count them.
pub fn columns(outcome: &Outcome) -> String {
    let named = outcome.result.columns.iter().zip(1..).map(|(column, number)| {
        let nested =
            if is_nested(column) { format!("({})", column.type_name) } else { String::new() };
        format!("{number}:{}{nested}", column.name)
    });
    format!("columns: {}", one_line(&fit(named, outcome.result.columns.len(), " ", COLUMNS_BYTES)))
}

fn is_nested(column: &Column) -> bool {
    column.element.is_some() || matches!(column.built_in, Some(Type::JSON | Type::JSONB))
}

fn remarks(outcome: &Outcome, inline: bool, voice: Voice) -> Option<String> {
    let spelling = match outcome.result.format {
        Some(Format::Tsv) if !inline => Some(r"\N"),
        Some(Format::Csv) if !inline => Some("empty"),
        Some(Format::Raw) => Some("an empty line"),
        _ => None,
    };
    let mut remarks =
        Vec::from_iter(outcome.result.remarks.iter().map(|remark| remark.text(voice)));
    if let Some(spelling) = spelling {
        let nulls = outcome
            .result
            .columns
            .iter()
            .zip(&outcome.result.tally.nulls)
            .filter(|(_, nulls)| **nulls > 0);
        remarks.extend(
            nulls.map(|(column, nulls)| format!("{}: {nulls} NULL ({spelling})", column.name)),
        );
    }
    let altered = !outcome.result.remarks.is_empty()
        || (!inline && outcome.result.columns.iter().any(is_nested));
    let advice = match voice {
        _ if !altered || outcome.result.format != Some(Format::Tsv) => "",
        Voice::Flags if inline => "; --raw or --format jsonl gives exact text",
        Voice::Flags => "; for jq or exact text use -o FILE.jsonl",
        Voice::Tools => r#"; for exact text use save_as "jsonl""#,
        Voice::Library => "; a .jsonl file holds the exact text",
    };
    (!remarks.is_empty()).then(|| {
        format!("{}{advice}", one_line(&fit(&remarks, remarks.len(), " · ", REMARKS_BYTES)))
    })
}

pub fn preview(outcome: &Outcome, screen: Option<Screen>) -> Vec<String> {
    let rows = &outcome.result.tally.preview;
    if rows.is_empty()
        || !matches!(outcome.result.delivery, Delivery::Slice(_))
        || outcome.result.format == Some(Format::Parquet)
    {
        return Vec::new();
    }
    let heading = |rows: usize| format!("first {rows} of {}:", outcome.row_count());
    if let Some(screen) = screen.filter(|_| outcome.result.format.is_some()) {
        let draw = |rows| {
            table::render(&outcome.result.columns, &outcome.result.tally.preview[..rows], screen)
        };
        let fits = |&rows: &usize| draw(rows).lines().count() <= PREVIEW_SCREEN_LINES;
        let rows = (2..=rows.len()).rev().find(fits).unwrap_or(1);
        return vec![heading(rows), draw(rows).trim_end().to_owned()];
    }
    let cell = |cell: &Option<String>| {
        shorten(&one_line(cell.as_deref().unwrap_or(r"\N")), PREVIEW_CELL_BYTES).into_owned()
    };
    let rows = rows.iter().take(PREVIEW_ROWS).map(|row| Vec::from_iter(row.iter().map(cell)));
    let rows: Vec<_> = rows.collect();
    let heading = heading(rows.len());
    let path = outcome.result.columns.iter().position(|column| column.label == "path");
    match (outcome.result.format, path) {
        (None, Some(path)) => {
            let paths: Vec<&str> = rows.iter().map(|row| row[path].as_str()).collect();
            vec![format!("{heading} {}", paths.join(", "))]
        }
        _ => {
            let lines = rows
                .iter()
                .map(|row| format!("  {}", shorten(&row.join(" | "), PREVIEW_LINE_BYTES)));
            [heading].into_iter().chain(lines).collect()
        }
    }
}
