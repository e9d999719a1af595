//! A column's cells → its type and its array. Every value is read twice: to learn what the column
//! holds and how the file writes it, and then to convert it.

use std::borrow::Cow;
use std::sync::Arc;

use tokio_postgres::types::Type;

use super::array::Array;
use super::convert::{Spelling, convert};
use super::grid::{Cell, Cells, Grid, composed, too_large};
use super::header::Field;
use super::reading::{Reading, cited};
use super::spelled;
use super::sql_type::SqlType;
use super::survey::{Sample, Survey};
use crate::error::Result;

/// The server drops the connection over a message of a gibibyte.
const MAX_SENT_BYTES: usize = 1_000_000_000;

type Columns = (Vec<(String, SqlType)>, Vec<Arc<str>>);

/// Frees each column's cells as soon as its array is made.
pub fn encode(
    grid: &mut Grid,
    rows: &[u32],
    fields: Vec<Field>,
    reading: &mut Reading<'_>,
) -> Result<Columns> {
    grid.columns.resize_with(grid.columns.len().max(fields.len()), Cells::default);
    let mut surveys = Vec::new();
    for field in &fields {
        let known = field.stated.clone().or_else(|| grid.types.get(field.at).cloned().flatten());
        let mut survey = Survey::new(known);
        if !is_trusted(grid, field) {
            for sample in samples(grid, field, rows, reading).flatten() {
                survey.add(sample);
            }
        }
        reading.call.check()?;
        surveys.push(survey);
    }
    let spellings = fields.iter().zip(&surveys);
    let spellings =
        spellings.map(|(field, own)| own.spelling(&field.name, &surveys, grid, reading));
    let spellings: Vec<Spelling> = spellings.collect::<Result<_>>()?;

    let (mut columns, mut arrays) = Columns::default();
    let mut sent = 0;
    for ((field, survey), spelling) in fields.into_iter().zip(surveys).zip(spellings) {
        let kind = survey.conclude(&field.name, spelling, reading);
        let array = array(grid, &field, rows, &kind, spelling, reading)?;
        grid.columns[field.at] = Cells::default();
        sent += array.len();
        if sent > MAX_SENT_BYTES {
            return Err(too_large("1 GB as the server receives it", reading));
        }
        arrays.push(array.into());
        columns.push((field.name, kind));
    }
    Ok((columns, arrays))
}

/// Whether a program wrote the values as this very type, so that they can go as they are.
fn is_trusted(grid: &Grid, field: &Field) -> bool {
    let own = grid.types.get(field.at).and_then(Option::as_ref);
    grid.is_trusted
        && own.is_some_and(|own| field.stated.as_ref().is_none_or(|stated| stated == own))
}

/// The values, with `None` for NULL.
fn samples<'a>(
    grid: &'a Grid,
    field: &Field,
    rows: &'a [u32],
    reading: &Reading<'a>,
) -> impl Iterator<Item = Option<Sample<'a>>> + use<'a> {
    let (cells, nulls) = (&grid.columns[field.at], &reading.options.nulls);
    rows.iter().map(move |&row| {
        let (cell, raw) = cells.get(row);
        let text = if grid.is_loose { raw.trim() } else { raw };
        let is_null = cell == Cell::Null
            || (text.is_empty() && !raw.is_empty())
            || nulls.iter().any(|null| null == text);
        (!is_null).then(|| Sample {
            cell,
            text,
            line: grid.line(row),
            was_padded: text.len() < raw.len(),
        })
    })
}

fn array(
    grid: &Grid,
    field: &Field,
    rows: &[u32],
    kind: &SqlType,
    spelling: Spelling,
    reading: &mut Reading<'_>,
) -> Result<String> {
    let is_trusted = is_trusted(grid, field);
    let is_text = matches!(kind.scalar(), Some(&(Type::TEXT | Type::VARCHAR | Type::BPCHAR)));
    let (mut array, mut trimmed, mut joined) = (Array::default(), false, false);
    for (sample, at) in samples(grid, field, rows, reading).zip(0_u32..) {
        if at % 4096 == 0 {
            reading.call.check()?;
        }
        let Some(sample) = sample.filter(|sample| is_trusted || is_text || !sample.text.is_empty())
        else {
            array.push(None);
            continue;
        };
        if memchr::memchr(0, sample.text.as_bytes()).is_some() {
            let message =
                format!("has a NUL byte in {}, which PostgreSQL cannot hold", spelled(&field.name));
            return Err(reading
                .bad_line(sample.line, message)
                .with_hint("remove it, as with tr -d '\\0'"));
        }
        if is_trusted {
            array.push(Some(sample.text));
            continue;
        }
        let text =
            if grid.is_loose && is_text { composed(sample.text) } else { sample.text.into() };
        trimmed |= is_text && sample.was_padded;
        joined |= matches!(text, Cow::Owned(_));
        let Some(value) = convert(&text, sample.cell, kind, spelling) else {
            let message = format!(
                "has {} in {}, which does not fit {kind}",
                cited(&text),
                spelled(&field.name)
            );
            let mut hint = "correct it, or state another type".to_owned();
            if text.len() <= 10 && !text.contains(char::is_numeric) {
                hint += &format!("; if it means NULL, write {}", reading.text_with("null", &text));
            }
            return Err(reading.bad_line(sample.line, message).with_hint(hint));
        };
        array.push(Some(&value));
    }
    for (happened, what) in
        [(trimmed, "spaces trimmed"), (joined, "accents joined to their letters")]
    {
        if happened {
            reading.note_column(what, &field.name);
        }
    }
    Ok(array.finish())
}
