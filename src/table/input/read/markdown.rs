//! The one table in a Markdown file.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::text::{MAX_ROW_BYTES, Text};
use crate::error::{ErrorCode, Result};
use crate::table::input::grid::{Grid, Heading, RowSource, Visit};
use crate::table::input::reading::Reading;
use crate::table::input::row::{CellKind, Row};
use crate::text::size;

/// The parser needs the whole text.
struct Markdown(String);

pub fn grid(text: &Text, reading: &Reading) -> Result<Grid> {
    reading.count_in("row");
    let markdown = Markdown(text.start(MAX_ROW_BYTES + "😀".len(), reading)?);
    if markdown.0.len() > MAX_ROW_BYTES {
        return Err(reading.over_limit(&format!("{} for Markdown", size(MAX_ROW_BYTES as u64))));
    }
    match markdown.events().filter(|event| matches!(event, Event::Start(Tag::Table(_)))).count() {
        1 => Ok(Grid::new(markdown, Heading::Present)),
        tables => {
            let error = reading.error(ErrorCode::BadData, format_args!("it has {tables} tables"));
            Err(error.with_hint("give a file with exactly one"))
        }
    }
}

impl Markdown {
    fn events(&self) -> Parser<'_> {
        Parser::new_ext(&self.0, Options::ENABLE_TABLES)
    }
}

impl RowSource for Markdown {
    fn scan(&self, _: &Reading, visit: &mut Visit<'_>) -> Result<()> {
        let (mut row, mut cell, mut has_italics) = (Row::default(), String::new(), false);
        for event in self.events() {
            match event {
                Event::Start(Tag::TableHead | Tag::TableRow) => row.start(row.line + 1),
                Event::Start(Tag::TableCell) => (cell, has_italics) = (String::new(), false),
                Event::Start(Tag::Emphasis) => has_italics = true,
                Event::InlineHtml(tag) if &*tag == "<br>" => cell.push('\n'),
                Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => {
                    cell.push_str(&text)
                }
                Event::End(TagEnd::TableCell) if has_italics && cell == "NULL" => {
                    row.push(CellKind::Null, "");
                }
                Event::End(TagEnd::TableCell) => row.push(CellKind::Written, &cell),
                Event::End(TagEnd::TableHead | TagEnd::TableRow) if visit(&mut row)?.is_break() => {
                    break;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
