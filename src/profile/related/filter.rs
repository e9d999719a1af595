//! The conditions that pick rows. Values travel as parameters, and never enter the SQL.

use std::collections::BTreeSet;

use crate::catalog::{Column, Table, TypeClass};
use crate::error::{Error, Result};
use crate::text::literal;

/// The rows that a walk starts from.
pub enum Start {
    /// Values of the table's key. Those of a compound key follow one another.
    Keys(Vec<String>),
    /// The user's SQL.
    Condition(String),
}

pub struct Filter {
    /// A row is picked if it meets any.
    pub conditions: Vec<String>,
    pub parameters: Vec<String>,
}

/// The values of some columns in one row.
pub type Tuple<'a> = Vec<&'a str>;

/// The type in which a column is compared with the values of the one that it joins.
#[derive(Clone, Copy, PartialEq)]
enum Comparison {
    Stored,
    /// The values are text and the column is not. Converting them leaves its index of use.
    Integer,
    Uuid,
    Text,
}

impl Start {
    /// `key` has the positions of the columns of `table` that pick a row.
    pub fn filter(&self, table: &Table, key: &[usize]) -> Result<Filter> {
        let values = match self {
            Self::Keys(values) => values,
            // On lines of its own, it may end in a comment, and an error quotes nothing else.
            Self::Condition(sql) => {
                return Ok(Filter { conditions: vec![format!("\n{sql}\n")], parameters: vec![] });
            }
        };
        let (name, columns) = (&table.relation.sql_name, table.sql_names(key));
        if key.is_empty() {
            return Err(Error::usage(format!("{name} has no key"))
                .with_hint("pick its rows with a where condition"));
        } else if !values.len().is_multiple_of(key.len()) {
            return Err(Error::usage(format!("the key of {name} is ({})", columns.join(", ")))
                .with_hint("give a value for each column in that order, or a where condition"));
        }
        let numbers = Vec::from_iter((1..=values.len()).map(|number| format!("${number}")));
        Ok(Filter { conditions: equalities(&columns, &numbers), parameters: values.clone() })
    }

    /// Each key as the condition that a person would write.
    pub fn spelled(&self, table: &Table, key: &[usize]) -> Vec<String> {
        let Self::Keys(values) = self else { return Vec::new() };
        equalities(&table.sql_names(key), &Vec::from_iter(values.iter().map(|it| literal(it))))
    }
}

/// `a = 1 AND b = 2`, for each run of as many `values` as there are `columns`.
fn equalities(columns: &[String], values: &[String]) -> Vec<String> {
    let condition = |values: &[String]| {
        let pairs = columns.iter().zip(values).map(|(column, value)| format!("{column} = {value}"));
        Vec::from_iter(pairs).join(" AND ")
    };
    values.chunks(columns.len()).map(condition).collect()
}

impl Filter {
    /// For the rows whose `targets` hold one of `tuples`, which are values of `sources`.
    pub fn joining(sources: &[&Column], targets: &[&Column], tuples: &BTreeSet<Tuple<'_>>) -> Self {
        let comparisons =
            Vec::from_iter(sources.iter().zip(targets).map(|(from, to)| Comparison::new(from, to)));
        let can_match = |tuple: &&Tuple<'_>| {
            comparisons.iter().zip(*tuple).all(|(comparison, value)| comparison.admits(value))
        };
        let tuples = Vec::from_iter(tuples.iter().filter(can_match));
        let (mut columns, mut arrays, mut parameters) = (Vec::new(), Vec::new(), Vec::new());
        for (at, comparison) in comparisons.iter().enumerate() {
            let (column, number) = (&targets[at].sql_name, at + 1);
            let stored = format!("${number}::{}[]", sources[at].stored_type());
            let (column, array) = match comparison {
                Comparison::Stored => (column.clone(), stored),
                Comparison::Integer => (column.clone(), format!("${number}::int8[]")),
                Comparison::Uuid => (column.clone(), format!("${number}::uuid[]")),
                Comparison::Text => (format!("{column}::text"), format!("{stored}::text[]")),
            };
            columns.push(column);
            arrays.push(array);
            parameters.push(array_literal(tuples.iter().map(|tuple| tuple[at])));
        }
        // These alone decide for one column. For several, they still prune partitions and use an index.
        let mut tests = Vec::from_iter(
            columns.iter().zip(&arrays).map(|(column, array)| format!("{column} = ANY ({array})")),
        );
        if columns.len() > 1 {
            let (columns, arrays) = (columns.join(", "), arrays.join(", "));
            tests.push(format!("({columns}) IN (SELECT * FROM unnest({arrays}))"));
        }
        Self { conditions: vec![tests.join(" AND ")], parameters }
    }

    pub fn sql(&self) -> String {
        format!("({})", self.conditions.join(") OR ("))
    }
}

impl Comparison {
    /// An inferred join may be between types that have no `=`.
    fn new(source: &Column, target: &Column) -> Self {
        let are_alike = source.class == target.class
            && (source.stored_type() == target.stored_type()
                || source.enum_labels.is_none() && target.enum_labels.is_none());
        match target.class {
            _ if are_alike => Self::Stored,
            TypeClass::Number => Self::Integer,
            TypeClass::Uuid => Self::Uuid,
            _ => Self::Text,
        }
    }

    /// Whether `value` can be converted. One that cannot matches no row.
    fn admits(self, value: &str) -> bool {
        match self {
            Self::Stored | Self::Text => true,
            Self::Integer => value.trim_ascii().parse::<i64>().is_ok(),
            Self::Uuid => {
                let groups = || value.split('-');
                groups().map(str::len).eq([8, 4, 4, 4, 12])
                    && groups().flat_map(str::bytes).all(|byte| byte.is_ascii_hexdigit())
            }
        }
    }
}

fn array_literal<'a>(values: impl Iterator<Item = &'a str>) -> String {
    let quoted = values.map(|it| format!("\"{}\"", it.replace('\\', r"\\").replace('"', "\\\"")));
    format!("{{{}}}", Vec::from_iter(quoted).join(","))
}
