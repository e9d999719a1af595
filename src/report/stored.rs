//! A result as a report stores it: a table and a quote, between two markers.
//!
//! Every stored value is escaped, so none can start a line, a fence or a comment.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;
use pulldown_cmark::{Event, Tag, TagEnd};
use serde::{Deserialize, Serialize};

use super::markdown::{Element, end_of_line, line_of, malformed};
use crate::error::{Error, ErrorCode, Result};
use crate::query::{Extent, Outcome};
use crate::table::Column;
use crate::table::slice::{Excerpt, RowsHash, TextRow, markdown};
use crate::text::{count, literal};

const VERSION: u32 = 1;
pub const START: &str = "<!-- ctxd-skill result";
pub const END: &str = "<!-- ctxd-skill end -->";
/// What a reader will still scroll through.
const MAX_SHOWN_ROWS: usize = 100;
const MAX_SHOWN_BYTES: usize = 100_000;

/// The JSON in the first marker.
#[derive(Deserialize, Serialize)]
pub struct Marker {
    version: u32,
    pub rows: u64,
    /// Only for a result that is not shown whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hashes: Option<Hashes>,
    /// The values that the run was given in place of the front matter's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub given: BTreeMap<String, String>,
}

#[derive(Deserialize, Serialize)]
pub struct Hashes {
    pub all: String,
    /// Tells whether the table was edited.
    pub shown: String,
}

/// A result that was read from a report.
pub struct Stored {
    /// From the start of one marker to the end of the other.
    pub span: Range<usize>,
    pub marker: Marker,
    pub labels: TextRow,
    pub rows: Vec<TextRow>,
}

impl Stored {
    /// Takes the elements after `start`, down to the closing marker.
    pub(super) fn read<'a>(
        text: &str,
        start: &Element<'_>,
        rest: &mut impl Iterator<Item = Element<'a>>,
    ) -> Result<Self> {
        let marker = Marker::read(text, start)?;
        let mut rest = rest.peekable();
        let table = rest.next_if(|it| matches!(it.events[0], Event::Start(Tag::Table(_))));
        rest.next_if(|it| matches!(it.events[0], Event::Start(Tag::BlockQuote(_))));
        let end = match rest.next() {
            Some(end) if text[end.span.clone()].trim() == END => end_of_line(text, &end),
            // It may be someone's prose, which the next run would overwrite.
            other => {
                let first = line_of(text, start.span.start);
                let fault = format!("is where the result from line {first} should end");
                return Err(malformed(text, other.map_or(text.len(), |it| it.span.start), &fault)
                    .with_hint(format!(
                        "end the result with {END}, and keep your own text below that"
                    )));
            }
        };
        let mut rows = table.into_iter().flat_map(|table| rows_of(&table.events));
        let labels = rows.next().unwrap_or_default();
        Ok(Self { span: start.span.start..end, marker, labels, rows: rows.collect() })
    }
}

impl Marker {
    fn read(text: &str, element: &Element<'_>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let json =
            text[element.span.clone()].trim().trim_start_matches(START).trim_end_matches("-->");
        if let Ok(Versioned { version }) = serde_json::from_str(json)
            && version > VERSION
        {
            let message = format!("the report has format {version}; this release reads {VERSION}");
            return Err(Error::new(ErrorCode::NewerFormat, message).with_hint("upgrade ctxd-skill"));
        }
        serde_json::from_str(json).map_err(|cause| {
            malformed(text, element.span.start, "holds a damaged marker")
                .caused_by(cause)
                .with_hint(format!("delete that result down to {END}, and run the report again"))
        })
    }
}

fn rows_of(table: &[Event<'_>]) -> Vec<TextRow> {
    let (mut rows, mut row) = (Vec::new(), Vec::new());
    let (mut cell, mut has_italics) = (String::new(), false);
    for event in table {
        match event {
            Event::Start(Tag::TableCell) => has_italics = false,
            Event::Start(Tag::Emphasis) => has_italics = true,
            Event::InlineHtml(tag) if &**tag == "<br>" => cell.push('\n'),
            Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => cell += text,
            Event::End(TagEnd::TableCell) => {
                let text = std::mem::take(&mut cell);
                row.push(Some(text).filter(|text| !(has_italics && text == "NULL")));
            }
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => rows.push(std::mem::take(&mut row)),
            _ => {}
        }
    }
    rows
}

/// A result that was just read from the database.
pub struct Fresh<'a> {
    /// Its index in the report.
    pub block: usize,
    pub outcome: &'a Outcome,
    pub excerpt: &'a Excerpt,
    /// The variables that its block uses.
    pub variables: Vec<&'a (String, String)>,
}

impl Fresh<'_> {
    pub fn columns(&self) -> &[Column] {
        &self.outcome.result.columns
    }

    pub fn labels(&self) -> TextRow {
        self.columns().iter().map(|column| Some(column.label.clone())).collect()
    }

    /// The first rows, as many as a report shows.
    pub fn shown(&self) -> &[TextRow] {
        let mut bytes = 0;
        let fits = |row: &&TextRow| {
            bytes += row.iter().flatten().map(String::len).sum::<usize>();
            bytes <= MAX_SHOWN_BYTES
        };
        // A table cannot hold a row of no columns.
        let most = if self.columns().is_empty() { 0 } else { MAX_SHOWN_ROWS };
        &self.excerpt.rows[..self.excerpt.rows.iter().take(most).take_while(fits).count()]
    }

    /// From one marker to the other.
    pub fn to_markdown(&self, time: Timestamp, given: &BTreeMap<String, String>) -> String {
        let (rows, shown) = (self.outcome.row_count(), self.shown());
        let hashes = (rows > shown.len() as u64).then(|| Hashes {
            all: self.excerpt.hash.hex(),
            shown: RowsHash::of(shown, self.columns()).hex(),
        });
        let marker = Marker { version: VERSION, rows, hashes, given: given.clone() };
        let json = serde_json::to_string(&marker).expect("a marker has only text for keys");
        // A value could close the comment.
        let json = json.replace('<', r"\u003c").replace('>', r"\u003e");

        let cautions = self.outcome.findings.to_string();
        let lines =
            [self.summary(&marker, time)].into_iter().chain(cautions.lines().map(Into::into));
        let quote = Vec::from_iter(lines.map(|line| format!("> {}", markdown::text(&line))));
        let table = markdown::table(self.columns(), shown);
        format!("{START} {json} -->\n\n{table}\n{}\n\n{END}", quote.join("\n>\n"))
    }

    fn summary(&self, marker: &Marker, time: Timestamp) -> String {
        let rows = count(marker.rows, "row");
        let mut parts = vec![match &marker.hashes {
            Some(hashes) => format!("first {} of {rows} · hash {}", self.shown().len(), hashes.all),
            None => rows,
        }];
        if self.outcome.extent == Extent::Cut {
            parts.push("equal to the query's LIMIT: more may match".into());
        }
        parts.extend(
            self.variables.iter().map(|(name, value)| format!("{name} = {}", literal(value))),
        );
        parts.extend([
            format!("db {}", self.outcome.result.database),
            time.strftime("%F %T UTC").to_string(),
        ]);
        parts.join(" · ")
    }
}
