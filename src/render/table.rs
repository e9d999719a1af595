//! Rows, laid out for a terminal. This decides the widths, and comfy-table wraps and draws.

use comfy_table::{
    CellAlignment, ColumnConstraint, ContentLineStyle, LineStyle, Table, TableStyle, Width,
};
use tokio_postgres::types::Type;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::table::Column;
use crate::text::one_line;

/// Stored text never shows this character as itself.
const NULL: &str = "∅";
/// The width of ` │ `.
const GAP: usize = 3;
/// Prose is hard to read in a narrower column.
const PROSE_WIDTH: usize = 20;
pub const RULE: LineStyle = LineStyle::none().fill('─').junction('┼');
const CELLS: ContentLineStyle = ContentLineStyle::none().junction('│');
pub const STYLE: TableStyle = TableStyle::new().header_lines(CELLS).content_lines(CELLS);

#[derive(Clone, Copy, Debug)]
pub struct Screen {
    pub width: usize,
    pub colour: bool,
    /// One field a line, even if a table would fit.
    pub expanded: bool,
}

pub fn render(columns: &[Column], rows: &[Vec<Option<String>>], screen: Screen) -> String {
    if columns.is_empty() {
        return String::new();
    }
    let width = screen.width.clamp(PROSE_WIDTH, u16::MAX.into());
    let names: Vec<String> = columns.iter().map(|column| shown(&column.label)).collect();
    let cell = |cell: &Option<String>| cell.as_deref().map_or(NULL.to_owned(), shown);
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(cell).collect()).collect();
    let name_width = widest(&names).clamp(1, width / 2);
    let value_width = width - name_width - GAP;

    let need = |at: usize| {
        let values = rows.iter().map(|row| &row[at]);
        Need::of(&columns[at], &names[at], values, value_width)
    };
    let text = match share((0..columns.len()).map(need).collect(), width) {
        Some(widths) if !screen.expanded => side_by_side(columns, &names, &rows, &widths),
        _ if rows.is_empty() => names.join("\n") + "\n",
        _ => one_field_a_line(&names, &rows, [name_width, value_width]),
    };
    if screen.colour { text.replace(NULL, &format!("\x1b[36m{NULL}\x1b[0m")) } else { text }
}

/// Keeps the line breaks, and spells out whatever could drive the terminal or pass for NULL.
fn shown(text: &str) -> String {
    let lines: Vec<_> = text.split('\n').map(one_line).collect();
    lines.join("\n").replace(NULL, &NULL.escape_unicode().to_string())
}

fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts.into_iter().flat_map(|text| text.lines()).map(str::width).max().unwrap_or(0)
}

/// The widths at which a column can be read, and at which nothing in it wraps.
struct Need {
    least: usize,
    most: usize,
}

impl Need {
    /// A word wider than `value_width` breaks in either layout, so it does not decide between them.
    fn of<'a>(
        column: &Column,
        name: &'a String,
        values: impl Iterator<Item = &'a String> + Clone,
        value_width: usize,
    ) -> Self {
        let most = widest(values.clone().chain([name])).max(1);
        let unwrapped = match column.built_in {
            Some(Type::TIMESTAMP | Type::TIMESTAMPTZ) => widest(values.clone()),
            _ => widest(values.clone()).min(PROSE_WIDTH),
        };
        // Chinese and Japanese break between any two characters.
        let breaks = |c: char| c == ' ' || c == '\n' || c.width() == Some(2);
        let words = values.chain([name]).flat_map(|text| text.split(breaks)).map(str::width);
        let word = words.filter(|&word| word <= value_width).max().unwrap_or(0);
        Self {
            least: word.max(unwrapped).max(name.width().min(PROSE_WIDTH / 2)).clamp(1, most),
            most,
        }
    }
}

/// Gives each column its least, and what is left to the narrowest that still wraps.
fn share(mut needs: Vec<Need>, width: usize) -> Option<Vec<usize>> {
    let taken = needs.iter().map(|need| need.least + GAP).sum::<usize>() - GAP;
    for _ in 0..width.checked_sub(taken)? {
        let wrapping = needs.iter_mut().filter(|need| need.least < need.most);
        let Some(narrowest) = wrapping.min_by_key(|need| need.least) else { break };
        narrowest.least += 1;
    }
    Some(needs.iter().map(|need| need.least).collect())
}

fn side_by_side(
    columns: &[Column],
    names: &[String],
    rows: &[Vec<String>],
    widths: &[usize],
) -> String {
    let is_tall = |(cell, &width): (&String, &usize)| cell.contains('\n') || cell.width() > width;
    let style = STYLE.header_separator(RULE);
    // Without rules, the second line of a row would read as another row.
    let has_tall_rows = rows.iter().any(|row| row.iter().zip(widths).any(is_tall));
    let mut table = Table::new();
    table.load_style(if has_tall_rows { style.row_separator(RULE) } else { style });
    table.set_header(names).add_rows(rows);
    for (drawn, _) in table.column_iter_mut().zip(columns).filter(|(_, column)| column.is_number())
    {
        drawn.set_cell_alignment(CellAlignment::Right);
    }
    draw(table, widths)
}

fn one_field_a_line(names: &[String], rows: &[Vec<String>], mut widths: [usize; 2]) -> String {
    widths[1] = widths[1].min(widest(rows.iter().flatten()).max(1));
    let record = |(row, number): (&Vec<String>, u64)| {
        let mut table = Table::new();
        table.load_style(STYLE).add_rows(names.iter().zip(row).map(|(name, value)| [name, value]));
        let (heading, width) = (format!("── row {number} "), widths[0] + GAP + widths[1]);
        format!("{heading:─<width$}\n{}", draw(table, &widths))
    };
    rows.iter().zip(1..).map(record).collect()
}

fn draw(mut table: Table, widths: &[usize]) -> String {
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((u16::from(at > 0), u16::from(at + 1 < widths.len())));
        let width = widths[at] as u16 + column.padding_width();
        column.set_constraint(ColumnConstraint::Absolute(Width::Fixed(width)));
    }
    table.trim_fmt() + "\n"
}
