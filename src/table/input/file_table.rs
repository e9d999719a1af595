//! A file whose table has been found and typed, and its values on their way to the server.

use std::borrow::Cow;

use super::body::Body;
use super::content::Content;
use super::convert::{Spelling, convert};
use super::fields::{self, Field};
use super::grid::Grid;
use super::names::{composed, spelled};
use super::read::{self, SliceFacts};
use super::reading::{Reading, cited, offer};
use super::row::{CellKind, Row, is_missing_value, is_spreadsheet_error};
use super::spelling::Conventions;
use super::sql_type::SqlType;
use super::survey::{Sample, Survey};
use super::with::With;
use super::{header, title};
use crate::control::Call;
use crate::error::{Error, ErrorCode, Result};
use crate::text::fit;

const COLUMNS_BYTES: usize = 300;
const NOTES_BYTES: usize = 600;
/// Looking past a question reads the file again, which is not worth a long wait.
const MAX_REREAD_BYTES: u64 = 20_000_000;
const MAX_FURTHER_QUESTIONS: usize = 5;
/// What stands for a missing value is short, as `n/a` and `unknown` are.
const MAX_PLACEHOLDER_BYTES: usize = 10;

/// Takes each value in PostgreSQL's text form, row after row.
pub trait ValueSink {
    fn value(&mut self, column: usize, value: Option<&str>);
    fn end_row(&mut self) -> Result<()>;
}

pub struct FileTable {
    content: Content,
    reading: Reading,
    layout: Layout,
}

struct Layout {
    grid: Grid,
    body: Body,
    columns: Vec<TypedColumn>,
    slice: Option<SliceFacts>,
}

struct TypedColumn {
    field: Field,
    sql_type: SqlType,
    spelling: Spelling,
    /// Whether a program wrote the values as this very type, so that they can go as they are.
    is_trusted: bool,
}

/// What was done to some of a column's values.
#[derive(Clone, Default)]
struct Changes {
    trimmed: bool,
    composed: bool,
    placeholder: Option<String>,
}

impl FileTable {
    /// Reads the file as often as it takes to know its table. It blocks.
    pub fn open(with: &With, content: &Content, call: &Call) -> Result<Self> {
        let reading = Reading::new(with.clone(), call);
        match Layout::find(content, &reading) {
            Ok(layout) => Ok(Self { content: content.clone(), reading, layout }),
            Err(error) => Err(with_further_questions(error, reading, content)),
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = (&str, &SqlType)> {
        self.layout.columns.iter().map(|column| (&*column.field.name, &column.sql_type))
    }

    /// Converts every value, and returns the number of rows. It blocks.
    pub fn write_to(&self, sink: &mut impl ValueSink) -> Result<u64> {
        let Self { reading, layout: Layout { grid, body, columns, slice }, .. } = self;
        let (mut rows, mut changes) = (0, vec![Changes::default(); columns.len()]);
        body.for_each_row(grid, reading, |row| {
            for (at, (column, changes)) in columns.iter().zip(&mut changes).enumerate() {
                sink.value(at, self.value(row, column, changes)?.as_deref());
            }
            rows += 1;
            sink.end_row()
        })?;
        self.content.check_unchanged(&reading.with.source)?;
        slice.iter().try_for_each(|slice| slice.check_row_count(rows, reading))?;
        for (TypedColumn { field, .. }, changes) in columns.iter().zip(changes) {
            let changes = [
                changes.placeholder.map(|text| format!("{} read as NULL", cited(&text))),
                changes.trimmed.then(|| "spaces trimmed".to_owned()),
                changes.composed.then(|| "accents joined to their letters".to_owned()),
            ];
            changes.iter().flatten().for_each(|what| reading.note_column(what, &field.name));
        }
        Ok(rows)
    }

    fn value<'a>(
        &self,
        row: &'a Row,
        column: &TypedColumn,
        changes: &mut Changes,
    ) -> Result<Option<Cow<'a, str>>> {
        let (grid, reading) = (&self.layout.grid, &self.reading);
        let TypedColumn { field, sql_type, spelling, is_trusted } = column;
        let Some(Sample { kind, text, line }) = sample(row, field.at, grid, reading) else {
            return Ok(None);
        };
        if memchr::memchr(0, text.as_bytes()).is_some() {
            let name = spelled(&field.name);
            let message = format!("has a NUL byte in {name}, which PostgreSQL cannot hold");
            return Err(reading
                .bad_line(line, message)
                .with_hint("remove it, as with tr -d '\\0'"));
        }
        if *is_trusted {
            return Ok(Some(text.into()));
        }
        // `NA` is also Namibia.
        let is_placeholder =
            if sql_type.is_text() { is_spreadsheet_error } else { is_missing_value };
        let is_stated_float = field.stated.is_some() && text == "NaN";
        if grid.is_loose && is_placeholder(text) && !is_stated_float {
            changes.placeholder.get_or_insert_with(|| text.to_owned());
            return Ok(None);
        }
        if text.is_empty() && !sql_type.is_text() {
            return Ok(None);
        }
        let value = if grid.is_loose && sql_type.is_text() {
            changes.trimmed |= text.len() < row.cell(field.at).1.len();
            let text = composed(text);
            changes.composed |= matches!(text, Cow::Owned(_));
            convert(&text, kind, sql_type, *spelling).is_some().then_some(text)
        } else {
            convert(text, kind, sql_type, *spelling)
        };
        value.map(Some).ok_or_else(|| self.misfit(text, line, column))
    }

    fn misfit(&self, text: &str, line: u32, column: &TypedColumn) -> Error {
        let (name, sql_type) = (spelled(&column.field.name), &column.sql_type);
        let message = format!("has {} in {name}, which does not fit {sql_type}", cited(text));
        let (error, advice) =
            (self.reading.bad_line(line, message), "correct it, or state another type");
        if text.len() > MAX_PLACEHOLDER_BYTES || text.contains(char::is_numeric) {
            return error.with_hint(advice);
        }
        let as_null = ("null", text, "if it means NULL");
        error.with_hint(self.reading.suggest(&format!("{advice}; or "), &[as_null]))
    }

    /// The columns, and what was skipped, guessed or converted, once [`FileTable::write_to`] has run.
    pub fn details(&self) -> String {
        let typed = self.columns().map(|(name, sql_type)| format!("{} {sql_type}", spelled(name)));
        let columns = fit(typed, self.layout.columns.len(), ", ", COLUMNS_BYTES);
        match self.reading.notes() {
            notes if notes.is_empty() => format!("({columns})"),
            notes => format!("({columns}) · {}", fit(&notes, notes.len(), " · ", NOTES_BYTES)),
        }
    }
}

impl Layout {
    fn find(content: &Content, reading: &Reading) -> Result<Self> {
        let (grid, slice) = read::grid(content, reading)?;
        let mut head = grid.head(reading)?;
        let may_have_margins = title::may_have_margins(&grid, &head, reading);
        let mut margins =
            if may_have_margins { title::take(&mut head, reading)? } else { Vec::new() };
        let header = header::take(&grid, &mut head, reading)?;
        let mut body = Body::find(&grid, header, &head, may_have_margins, reading)?;
        margins.append(&mut body.notes);
        let fields = fields::of(&grid, &body, reading)?;

        let surveys = survey(&grid, &body, &fields, reading)?;
        let conventions = Conventions::new(&surveys, &margins, grid.has_semicolons);
        let mut columns = Vec::new();
        for (field, survey) in fields.into_iter().zip(&surveys) {
            let spelling = conventions.spelling(survey, &field.name, reading)?;
            let sql_type = survey.conclude(&field.name, spelling, reading);
            let is_trusted = is_trusted(&grid, &field);
            columns.push(TypedColumn { field, sql_type, spelling, is_trusted });
        }
        Ok(Self { grid, body, columns, slice })
    }
}

fn survey(grid: &Grid, body: &Body, fields: &[Field], reading: &Reading) -> Result<Vec<Survey>> {
    let known = |field: &Field| field.stated.clone().or_else(|| grid.types.get(field.at)?.clone());
    let mut surveys: Vec<Survey> = fields.iter().map(known).map(Survey::new).collect();
    let mut untrusted: Vec<_> = fields.iter().zip(&mut surveys).collect();
    untrusted.retain(|(field, _)| !is_trusted(grid, field));
    if !untrusted.is_empty() {
        body.for_each_row(grid, reading, |row| {
            for (field, survey) in &mut untrusted {
                match sample(row, field.at, grid, reading) {
                    Some(sample) if grid.is_loose && is_missing_value(sample.text) => {}
                    Some(sample) => survey.add(sample),
                    None => {}
                }
            }
            Ok(())
        })?;
    }
    Ok(surveys)
}

fn is_trusted(grid: &Grid, field: &Field) -> bool {
    let Some(Some(own)) = grid.types.get(field.at) else { return false };
    grid.is_trusted && field.stated.as_ref().is_none_or(|stated| stated == own)
}

/// `None` for NULL.
fn sample<'a>(row: &'a Row, at: usize, grid: &Grid, reading: &Reading) -> Option<Sample<'a>> {
    let (kind, whole) = row.cell(at);
    let text = if grid.is_loose { whole.trim() } else { whole };
    let is_blank = text.is_empty() && !whole.is_empty();
    let is_stated_null = reading.options().nulls.iter().any(|null| null == text);
    let is_null = kind == CellKind::Null || is_blank || is_stated_null;
    (!is_null).then_some(Sample { kind, text, line: row.line })
}

/// The likeliest answer to a question may lead to another. The first option offered answers them all.
fn with_further_questions(mut error: Error, reading: Reading, content: &Content) -> Error {
    let call = reading.call.clone();
    let mut choices = reading.into_choices();
    if choices.is_empty() || content.size() > MAX_REREAD_BYTES {
        return error;
    }
    for _ in 0..MAX_FURTHER_QUESTIONS {
        let trial = Reading::new(choices[0].with.clone(), &call);
        let question = Layout::find(content, &trial).err();
        let question = question.filter(|error| error.code() == ErrorCode::Usage);
        let Some((question, next)) = question.zip(trial.into_choices().into_iter().next()) else {
            break;
        };
        error = error.with_detail(format!("after that, {question}"));
        choices[0].with = next.with;
        choices[0].when += &format!(" and {}", next.when);
    }
    error.with_hint(offer("", &choices))
}
