//! Which of a file's columns the table has, and what each is called.

use super::body::Body;
use super::grid::{Grid, Heading};
use super::names::{column_name, is_same_name, spelled, unique};
use super::reading::Reading;
use super::sql_type::SqlType;
use super::with::StatedColumn;
use crate::error::{ErrorCode, Result};
use crate::text::{count, listing};

/// A column of the table.
pub struct Field {
    /// Its place in a row.
    pub at: usize,
    pub name: String,
    pub stated: Option<SqlType>,
}

pub fn of(grid: &Grid, body: &Body, reading: &Reading) -> Result<Vec<Field>> {
    let stated = &reading.with.columns;
    let mut names: Vec<String> = match (&grid.heading, &body.header) {
        (Heading::Known(names), _) => names.clone(),
        (_, Some(header)) => header.texts().map(column_name).collect(),
        _ if body.is_filled.is_empty() => vec![String::new(); stated.len()],
        _ => Vec::new(),
    };
    names.resize(names.len().max(body.is_filled.len()), String::new());
    let are_all_stated = body.header.is_none() && names.len() == stated.len();
    // A delimiter at the end of each line, or a margin in a sheet, makes no column.
    let is_padding = |at: usize| {
        let is_blank = names[at].is_empty() && body.is_filled.get(at) != Some(&true);
        grid.is_loose && !are_all_stated && is_blank
    };
    let places: Vec<usize> = (0..names.len()).filter(|&at| !is_padding(at)).collect();
    if places.is_empty() {
        let hint = format!("check the file, or name its columns: {}(id bigint)", reading.with.name);
        return Err(reading.error(ErrorCode::BadData, "it is empty").with_hint(hint));
    }
    let names = unique(&Vec::from_iter(places.iter().map(|&at| names[at].as_str())));
    let fields = places.into_iter().zip(names).map(|(at, name)| Field { at, name, stated: None });
    apply(stated, fields.collect(), reading)
}

/// The list picks columns by name if the file has them all, and otherwise renames them in order.
fn apply(stated: &[StatedColumn], mut fields: Vec<Field>, reading: &Reading) -> Result<Vec<Field>> {
    let place = |column: &StatedColumn| {
        fields.iter().position(|field| is_same_name(&field.name, &column.name))
    };
    let places: Vec<Option<usize>> = stated.iter().map(place).collect();
    let is_moved = |(at, place): (usize, &Option<usize>)| place.is_some_and(|place| place != at);
    let picks_by_name = places.iter().all(Option::is_some);
    let renames_in_order = stated.len() == fields.len() && !places.iter().enumerate().any(is_moved);
    if !picks_by_name && !renames_in_order {
        let message = format!(
            "it has {} ({}), which the {} in parentheses do not match",
            count(fields.len() as u64, "column"),
            listing(fields.iter().map(|field| spelled(&field.name)), fields.len()),
            count(stated.len() as u64, "name")
        );
        let hint = "list some of its own names, or a new name for every column in order";
        return Err(reading.error(ErrorCode::Usage, message).with_hint(hint));
    }
    for (at, (column, place)) in stated.iter().zip(places).enumerate() {
        let field = &mut fields[place.unwrap_or(at)];
        (field.name, field.stated) = (column.name.clone(), column.sql_type.clone());
    }
    Ok(fields)
}
