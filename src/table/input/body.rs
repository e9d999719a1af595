//! The rows of the table itself: not the notes below it, repeats of its header or its totals.

use std::ops::{ControlFlow, RangeInclusive};

use super::grid::{Grid, Heading};
use super::header::stands_out;
use super::reading::{Reading, cited};
use super::row::{Row, is_figure};
use super::shapes::Shapes;
use super::totals::Totals;
use crate::error::{Error, Result};
use crate::text::{count, fit};

/// No message lists more tables, and no more notes are kept.
const MAX_REMEMBERED: usize = 30;
const TABLES_BYTES: usize = 100;

pub struct Body {
    pub header: Option<Row>,
    /// For each column, whether any row has text in it. Empty where the names are known.
    pub is_filled: Vec<bool>,
    /// The notes below the table.
    pub notes: Vec<Row>,
    lines: RangeInclusive<u32>,
    /// In order.
    total_lines: Vec<u32>,
    width: Option<Width>,
}

/// How many fields a delimited row must have.
struct Width {
    fields: usize,
    /// Those past this many must be empty.
    named: usize,
    /// The row that shows it. `None` if a manifest does.
    model_line: Option<u32>,
}

impl Body {
    /// `head` holds the first rows below the header. With `may_have_notes` its end is looked for.
    pub fn find(
        grid: &Grid,
        header: Option<Row>,
        head: &[Row],
        may_have_notes: bool,
        reading: &Reading,
    ) -> Result<Self> {
        let width = head.first().filter(|_| grid.is_delimited);
        let mut body = Self {
            width: width.map(|first| Width::of(grid, header.as_ref(), first)),
            lines: head.first().map_or(u32::MAX, |first| first.line)..=u32::MAX,
            header,
            is_filled: Vec::new(),
            notes: Vec::new(),
            total_lines: Vec::new(),
        };
        if matches!(grid.heading, Heading::Known(_)) {
            return Ok(body);
        }
        let mut search = Search::new(grid, &body, may_have_notes, reading);
        grid.scan(reading, |row| {
            if body.lines.contains(&row.line) {
                search.add(row);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        let Found { is_filled, notes, total_lines } = search.finish()?;
        if let Some(first) = notes.first() {
            body.lines = *body.lines.start()..=first.line - 1;
        }
        Ok(Self { is_filled, notes, total_lines, ..body })
    }

    pub fn for_each_row(
        &self,
        grid: &Grid,
        reading: &Reading,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        grid.scan(reading, |row| {
            let is_data = self.lines.contains(&row.line)
                && !self.is_repeated_header(grid, row)
                && self.total_lines.binary_search(&row.line).is_err();
            if is_data {
                self.misfit(row, reading).map_or_else(|| visit(row), Err)?;
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    fn is_repeated_header(&self, grid: &Grid, row: &Row) -> bool {
        let is_repeat = |header: &Row| row.has_same_texts(header) && header.filled() > 1;
        grid.is_loose && self.header.as_ref().is_some_and(is_repeat)
    }

    fn first_line(&self) -> u32 {
        self.header.as_ref().map_or(*self.lines.start(), |header| header.line)
    }

    /// The error for a row with too many or too few fields.
    fn misfit(&self, row: &Row, reading: &Reading) -> Option<Error> {
        let Width { fields, named, model_line } = *self.width.as_ref()?;
        if row.width() == fields && (named..fields).all(|at| row.text(at).is_empty()) {
            return None;
        }
        let model = match model_line {
            Some(line) => format!("{} has", reading.place(line)),
            None => "the slice was written with".to_owned(),
        };
        let message = format!("has {}, and {model} {named}", count(row.width() as u64, "field"));
        let (from_here, this) = (format!("{}-", row.line), row.line.to_string());
        let answer = match row.line == *self.lines.start() {
            true => ("lines", &*from_here, "if the table starts there"),
            false => ("skip", &*this, "to leave it out"),
        };
        let advice = "put quotes around a value that holds the delimiter, or ";
        Some(reading.bad_line(row.line, message).with_hint(reading.suggest(advice, &[answer])))
    }
}

impl Width {
    fn of(grid: &Grid, header: Option<&Row>, first: &Row) -> Self {
        if let Heading::Known(names) = &grid.heading {
            return Self { fields: names.len(), named: names.len(), model_line: None };
        }
        let model = header.unwrap_or(first);
        // Some programs end the header, or else every row, with a delimiter.
        let shared = model.width().min(first.width());
        let is_padded = |row: &Row| row.texts().skip(shared).all(str::is_empty);
        let fields = if is_padded(model) && is_padded(first) { first } else { model }.width();
        Self { fields, named: model.width(), model_line: Some(model.line) }
    }
}

struct Found {
    is_filled: Vec<bool>,
    notes: Vec<Row>,
    total_lines: Vec<u32>,
}

/// Rows of one cell each, which are notes if no more of the table follows.
struct Notes {
    rows: Vec<Row>,
    last_line: u32,
    /// Whether the first could not be a row of the table whose other values are missing.
    is_certain: bool,
}

/// One pass over the rows below the header.
struct Search<'a> {
    grid: &'a Grid,
    body: &'a Body,
    reading: &'a Reading,
    may_have_notes: bool,
    shapes: Shapes,
    totals: Totals,
    is_filled: Vec<bool>,
    notes: Option<Notes>,
    /// The runs of rows that no empty row divides, each from its first row of several cells.
    blocks: Vec<RangeInclusive<u32>>,
    /// The first row after a gap that is unlike those above it, and the first that is too wide or narrow.
    new_table: Option<u32>,
    misfit: Option<(u32, Error)>,
    /// The row just above, if it came after a gap and could be a header.
    possible_header: Option<Row>,
    empty_rows: u64,
    repeated_headers: u64,
    last_line: u32,
}

impl<'a> Search<'a> {
    fn new(grid: &'a Grid, body: &'a Body, may_have_notes: bool, reading: &'a Reading) -> Self {
        Self {
            grid,
            body,
            reading,
            may_have_notes,
            shapes: Shapes::default(),
            totals: Totals::new(grid.has_semicolons),
            is_filled: Vec::new(),
            notes: None,
            blocks: vec![body.first_line()..=body.first_line()],
            new_table: None,
            misfit: None,
            possible_header: None,
            empty_rows: 0,
            repeated_headers: 0,
            last_line: 0,
        }
    }

    fn add(&mut self, row: &Row) {
        if self.misfit.is_none() {
            self.misfit = self.body.misfit(row, self.reading).map(|error| (row.line, error));
        }
        if self.may_have_notes && self.add_note(row) {
            return;
        }
        // The table goes on, so those were rows of it.
        for earlier in self.notes.take().into_iter().flat_map(|notes| notes.rows) {
            self.add_to_table(&earlier);
        }
        self.add_to_table(row);
    }

    /// Returns whether `row` may be a note.
    fn add_note(&mut self, row: &Row) -> bool {
        let mut filled = (0..row.width()).filter(|&at| !row.text(at).is_empty());
        let (Some(at), None) = (filled.next(), filled.next()) else { return false };
        let text = row.text(at);
        if let Some(notes) = self.notes.as_mut().filter(|_| !is_figure(text)) {
            notes.last_line = row.line;
            notes.rows.extend((notes.rows.len() < MAX_REMEMBERED).then(|| row.clone()));
            return true;
        }
        let is_phrase = (text.contains(' ') || text.ends_with(':')) && !is_figure(text);
        let is_remark = self.shapes.is_remark(row, at);
        let is_ragged = self.body.misfit(row, self.reading).is_some();
        let is_misplaced = self.shapes.has_word_among_figures(row, at);
        let is_certain = row.gap > 0 || is_misplaced || (is_remark && is_ragged);
        let is_note = is_phrase && (is_certain || is_remark);
        if is_note {
            self.notes = Some(Notes { rows: vec![row.clone()], last_line: row.line, is_certain });
        }
        is_note
    }

    fn add_to_table(&mut self, row: &Row) {
        self.is_filled.resize(self.is_filled.len().max(row.width()), false);
        for (at, is_filled) in self.is_filled.iter_mut().enumerate() {
            *is_filled = *is_filled || !row.text(at).is_empty();
        }
        if !self.grid.is_loose {
            return;
        }
        self.add_to_blocks(row);
        self.empty_rows += u64::from(row.gap);
        let is_repeat = self.body.is_repeated_header(self.grid, row);
        self.repeated_headers += u64::from(is_repeat);
        if !is_repeat && self.totals.add(row, &self.shapes) {
            return;
        }
        if row.gap > 0 && (is_repeat || self.is_unlike_those_above(row)) {
            self.new_table.get_or_insert(row.line);
        }
        if let Some(header) = self.possible_header.take()
            && row.gap == 0
            && stands_out(&[header.clone(), row.clone()])
        {
            self.new_table.get_or_insert(header.line);
        }
        self.possible_header = (row.gap > 0 && !row.has_figures()).then(|| row.clone());
        if !is_repeat {
            self.shapes.add(row);
        }
    }

    fn add_to_blocks(&mut self, row: &Row) {
        let previous = std::mem::replace(&mut self.last_line, row.line);
        let is_full = self.blocks.len() == MAX_REMEMBERED;
        let Some(block) = self.blocks.last_mut() else { return };
        let is_adjacent = row.gap == 0 && (previous == 0 || *block.end() == previous);
        if is_adjacent {
            *block = *block.start()..=row.line;
        } else if row.filled() > 1 && !is_full {
            self.blocks.push(row.line..=row.line);
        }
    }

    /// After a gap the table goes on only with a row like those above it.
    fn is_unlike_those_above(&self, row: &Row) -> bool {
        let is_named = |at| self.body.header.as_ref().is_none_or(|it| !it.text(at).is_empty());
        let is_misplaced = |at| {
            let is_outside = self.shapes.is_unused(at) && !is_named(at) && !row.text(at).is_empty();
            is_outside || self.shapes.has_word_among_figures(row, at)
        };
        let has_hole = self.shapes.rows > 2 && self.shapes.has_hole(row);
        has_hole || (0..row.width()).any(is_misplaced)
    }

    fn finish(self) -> Result<Found> {
        let reading = self.reading;
        let end = self.notes.as_ref().map_or(u32::MAX, |notes| notes.rows[0].line);
        if self.new_table.is_some() && self.may_have_notes {
            return Err(self.several_tables());
        }
        if let Some((_, error)) = self.misfit.filter(|(line, _)| *line < end) {
            return Err(error);
        }
        if let Some(Notes { rows, last_line, is_certain }) = &self.notes {
            let notes =
                format!("{} ({})", reading.span(end, *last_line), cited(rows[0].first_text()));
            if !is_certain {
                let first = self.body.first_line();
                let (without, with) = (format!("{first}-{}", end - 1), format!("{first}-"));
                let answers =
                    [("lines", &*without, "if it is"), ("lines", &*with, "if it is data")];
                return Err(reading.ask(format!("{notes} may be a note below the table"), &answers));
            }
            reading.note(format!("skipped {notes}"));
        }
        let total_lines = self.totals.finish(reading)?;
        if self.empty_rows > 0 {
            reading.note(format!("skipped {}", count(self.empty_rows, "empty row")));
        }
        if self.repeated_headers > 0 {
            let repeats = count(self.repeated_headers, "repeat");
            reading.note(format!("skipped {repeats} of the header"));
        }
        let notes = self.notes.map(|notes| notes.rows).unwrap_or_default();
        Ok(Found { is_filled: self.is_filled, notes, total_lines })
    }

    fn several_tables(&self) -> Error {
        let range = |block: &RangeInclusive<u32>| format!("{}-{}", block.start(), block.end());
        let has_rows = |block: &&RangeInclusive<u32>| block.start() < block.end();
        let mut tables: Vec<String> = self.blocks.iter().filter(has_rows).map(range).collect();
        if tables.is_empty() {
            tables = self.blocks.iter().map(range).collect();
        }
        let places = self.reading.places(&fit(&tables, tables.len(), ", ", TABLES_BYTES));
        let question =
            format!("empty rows divide it into what look like several tables, at {places}");
        let whole = range(&(self.body.first_line()..=self.last_line));
        let answers =
            [("lines", &*tables[0], "for the first"), ("lines", &whole, "if they are one")];
        self.reading.ask(question, &answers)
    }
}
