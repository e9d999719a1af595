//! The one table in a Markdown file.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::error::{ErrorCode, Result};
use crate::table::input::grid::{Cell, Grid, Heading};
use crate::table::input::reading::Reading;

pub fn read(text: &str, reading: &mut Reading<'_>) -> Result<Grid> {
    reading.unit = "row";
    let mut grid = Grid::default();
    grid.heading = Heading::Present;
    let (mut tables, mut column, mut cell, mut has_italics) = (0, 0, String::new(), false);
    for event in Parser::new_ext(text, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Table(_)) => tables += 1,
            Event::Start(Tag::TableCell) => (cell, has_italics) = (String::new(), false),
            Event::Start(Tag::Emphasis) => has_italics = true,
            Event::InlineHtml(tag) if &*tag == "<br>" => cell.push('\n'),
            Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => cell.push_str(&text),
            Event::End(TagEnd::TableCell) => {
                let is_null = has_italics && cell == "NULL";
                grid.put(column, if is_null { Cell::Null } else { Cell::Written }, &cell);
                column += 1;
            }
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                grid.end_row(grid.lines.len() as u32 + 1, reading)?;
                column = 0;
            }
            _ => {}
        }
    }
    if tables == 1 {
        return Ok(grid);
    }
    let error = reading.error(ErrorCode::BadData, format_args!("it has {tables} tables"));
    Err(error.with_hint("give a file with exactly one"))
}
