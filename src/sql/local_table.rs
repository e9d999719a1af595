//! A local file as a statement reads it: a CTE over one array parameter a column.

use std::sync::Arc;

use tokio_postgres::types::Type;
use twox_hash::XxHash3_64;

use super::array::{Part, parts};
use crate::text::identifier;

#[derive(Debug)]
pub struct LocalTable {
    /// As the catalog would spell it.
    pub name: String,
    pub columns: Vec<LocalColumn>,
    /// One line for the receipt.
    pub summary: String,
}

#[derive(Debug)]
pub struct LocalColumn {
    pub name: String,
    pub sql_type: String,
    /// `None` for an array, and for a type that is not built in.
    pub built_in: Option<Type>,
    /// Whether the values travel as text, and are cast one by one.
    pub is_sent_as_text: bool,
    /// An array in text form.
    pub values: Arc<str>,
}

impl LocalTable {
    /// One entry of a `WITH` list, which takes each column's values from `$first_parameter` on.
    pub fn cte(&self, first_parameter: usize) -> String {
        let (mut names, mut values) = (Vec::new(), Vec::new());
        let (mut arrays, mut aliases) = (Vec::new(), Vec::new());
        for (column, number) in self.columns.iter().zip(first_parameter..) {
            let (sent, cast) = match column.is_sent_as_text {
                true => ("pg_catalog.text", format!("::{}", column.sql_type)),
                false => (column.sql_type.as_str(), String::new()),
            };
            names.push(identifier(&column.name));
            values.push(format!("c{number}{cast}"));
            arrays.push(format!("${number}::{sent}[]"));
            aliases.push(format!("c{number}"));
        }
        let [names, values, arrays, aliases] =
            [names, values, arrays, aliases].map(|list| list.join(", "));
        let name = identifier(&self.name);
        format!("{name}({names}) AS (SELECT {values} FROM unnest({arrays}) AS {name}({aliases}))")
    }
}

impl LocalColumn {
    /// Whether it is certain that no value repeats.
    pub fn is_unique(&self) -> bool {
        // In other types, equal values have many spellings.
        let is_plain = matches!(self.built_in, Some(Type::INT8 | Type::TEXT | Type::UUID));
        let Some(parts) = parts(self.values.as_bytes(), b',').filter(|_| is_plain) else {
            return false;
        };
        let mut hashes = Vec::from_iter(parts.filter_map(|part| {
            let Part::Value(value) = part else { return None };
            let padding = value.iter().take_while(|byte| b"+0".contains(byte)).count();
            Some(XxHash3_64::oneshot(&value[padding..].to_ascii_lowercase()))
        }));
        hashes.sort_unstable();
        hashes.windows(2).all(|pair| pair[0] != pair[1])
    }
}
