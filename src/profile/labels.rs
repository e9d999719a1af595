//! The names in a small table that other rows refer to, such as a list of countries or of states.

use serde::Serialize;

use super::keys::Keyed;
use crate::catalog::TypeClass;
use crate::catalog::disclosure::{Disclosure, Referred, Sensitivity};

/// A lookup table's key and unique text columns.
#[derive(Debug, Serialize)]
pub struct Labels {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Labels {
    /// `referring_rows` were seen to match a row of `table`.
    pub fn of(table: &Keyed<'_>, referring_rows: u64) -> Option<Self> {
        let sample = table.sample.filter(|sample| sample.is_whole())?;
        let has_personal_column = sample.columns.iter().any(|column| column.summary.is_sensitive);
        let referred = Referred { rows: sample.rows, referring_rows, has_personal_column };

        let shown = table.table.columns().iter().enumerate().filter_map(|(at, column)| {
            let identifies = column.class == TypeClass::Text || table.grain == [at];
            let texts = sample.columns[at].texts.as_ref().filter(|_| identifies)?;
            let counts = Vec::from_iter(texts.split_terminator('\0').map(|text| (text, 1)));
            let by_name = Sensitivity::of_name(&table.table.relation.name, &column.name);
            let disclosure = Disclosure::new(by_name, &counts, sample.rows).identifying(referred);
            counts.iter().all(|(text, _)| disclosure.shows(text)).then_some((column, counts))
        });
        let shown = Vec::from_iter(shown.take_while(|_| referred.is_lookup()));
        let row = |row: usize| shown.iter().map(|(_, texts)| texts[row].0.to_owned()).collect();
        shown.iter().any(|(column, _)| column.class == TypeClass::Text).then(|| Self {
            columns: shown.iter().map(|(column, _)| column.name.clone()).collect(),
            rows: (0..sample.rows as usize).map(row).collect(),
        })
    }

    /// The values of that column, each with its one row.
    pub fn counts(&self, column: &str) -> Option<Vec<(&str, u64)>> {
        let at = self.columns.iter().position(|name| name == column)?;
        Some(self.rows.iter().map(|row| (row[at].as_str(), 1)).collect())
    }
}
