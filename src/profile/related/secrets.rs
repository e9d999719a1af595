//! Shapes in place of secrets. Whoever asks for a customer has not selected that customer's password.

use tokio_postgres::types::Type;

use super::found::{RelatedTable, Row};
use super::graph::{End, Graph};
use crate::catalog::disclosure::{Disclosure, Sensitivity, is_payload, shape, shape_of_secret};
use crate::catalog::{Table, TypeClass};

/// A shorter number beside a secret's name is a flag or a code, such as a `value_type`.
const MIN_PIN_DIGITS: usize = 4;

/// `item` has rows of the table at `position`. Unless `shows_values`, every value becomes its shape.
pub fn mask(graph: &Graph, position: usize, item: &mut RelatedTable, shows_values: bool) {
    let table = &graph.tables[position];
    let beside_secret = rows_that_name_a_secret(table, &item.rows);
    for (at, (stored, column)) in table.columns().iter().zip(&mut item.columns).enumerate() {
        let (disclosure, is_payload) =
            (disclosure(graph, position, at, &item.rows), is_payload(&stored.name));
        let mut is_masked = false;
        for (row, &is_beside_secret) in item.rows.iter_mut().zip(&beside_secret) {
            let Some(value) = &mut row[at] else { continue };
            let is_code = stored.class == TypeClass::Number && value.len() < MIN_PIN_DIGITS;
            let is_named_secret = is_payload && is_beside_secret && !is_code;
            let stand_in = if is_named_secret || !disclosure.shows_asked(value) {
                shape_of_secret(value)
            } else if shows_values {
                continue;
            } else {
                shape(value)
            };
            is_masked |= !value.is_empty();
            // The column's other documents stay JSON, so this one must too.
            *value = match stored.class {
                TypeClass::Json => serde_json::Value::String(stand_in).to_string(),
                _ => stand_in,
            };
        }
        if is_masked {
            item.masked.push(column.name.clone());
            if stored.class != TypeClass::Json {
                (column.built_in, column.element) = (Some(Type::TEXT), None);
            }
        }
    }
}

/// Such a row makes a secret of its payload, as `smtp_password` does of the `value` beside it.
fn rows_that_name_a_secret(table: &Table, rows: &[Row]) -> Vec<bool> {
    let columns = || table.columns().iter().enumerate();
    let has_payload = columns().any(|(_, column)| is_payload(&column.name));
    let names = columns().filter(|(_, it)| it.class == TypeClass::Text && !is_payload(&it.name));
    let names = Vec::from_iter(names.map(|(at, _)| at));
    let names_secret = |row: &Row| {
        let mut texts = names.iter().filter_map(|&at| row[at].as_deref());
        texts.any(|text| Sensitivity::beside(text) == Sensitivity::Secret)
    };
    rows.iter().map(|row| has_payload && names_secret(row)).collect()
}

fn disclosure(graph: &Graph, table: usize, at: usize, rows: &[Row]) -> Disclosure {
    let by_name = |table: usize, at: usize| {
        let table = &graph.tables[table];
        Sensitivity::of_column(table, &table.columns()[at])
    };
    // A column that refers to a secret holds a copy of it, whatever it is called.
    let referenced = graph.edges.iter().filter_map(|edge| {
        let End { table: child, columns } = &edge.child;
        let nth = columns.iter().position(|&column| (*child, column) == (table, at))?;
        Some(by_name(edge.parent.table, edge.parent.columns[nth]))
    });
    let referenced = referenced.max();
    // One long id in ten has a card number's check digit by chance.
    let is_id = referenced.is_some() || graph.keys[table].contains(&at);
    let values = rows.iter().filter(|_| !is_id).filter_map(|row| Some((row[at].as_deref()?, 1)));
    let sensitivity = referenced.into_iter().fold(by_name(table, at), Sensitivity::max);
    Disclosure::new(sensitivity, &Vec::from_iter(values), u64::MAX)
}
