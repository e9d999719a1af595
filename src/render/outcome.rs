//! A query's outcome as its receipt, as a table and as JSON.

use std::path::Path;

use serde::ser::{Error as _, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Screen, Voice, receipt, table};
use crate::db::wire::Cell;
use crate::query::Delivery;
use crate::query::Extent;
use crate::query::Outcome;
use crate::table::slice::{Destination, JsonRow};

impl Outcome {
    /// A few lines for a person or an agent: counts, columns, cautions and a preview. The wording may change.
    pub fn receipt(&self) -> String {
        self.receipt_in(Voice::Library)
    }

    pub(crate) fn receipt_in(&self, voice: Voice) -> String {
        receipt::render(self, voice, None)
    }

    /// With the first rows of a slice as a table. They are not coloured, since a receipt is plain text.
    pub(crate) fn receipt_on(&self, screen: Screen) -> String {
        receipt::render(self, Voice::Flags, Some(Screen { colour: false, ..screen }))
    }

    /// The rows of a small result, aligned for a terminal.
    pub(crate) fn table(&self, screen: Screen) -> Option<String> {
        match &self.result.delivery {
            Delivery::Inline { rows, .. } => {
                Some(table::render(&self.result.columns, rows, screen))
            }
            _ => None,
        }
    }

    fn json_rows(&self, rows: &[Vec<Option<String>>]) -> serde_json::Result<Vec<Box<RawValue>>> {
        let encoder = JsonRow::new(&self.result.columns);
        let object = |row: &Vec<Option<String>>| {
            let cells: Vec<Cell<'_>> =
                row.iter().map(|cell| cell.as_deref().map(str::as_bytes)).collect();
            let mut json = Vec::new();
            encoder.write(&cells, &mut json);
            serde_json::from_slice(&json)
        };
        rows.iter().map(object).collect()
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        self.serialize_entries(&mut object)?;
        object.end()
    }
}

impl Outcome {
    pub(super) fn serialize_entries<M: SerializeMap>(
        &self,
        object: &mut M,
    ) -> Result<(), M::Error> {
        object.serialize_entry("mode", self.mode())?;
        object.serialize_entry("row_count", &self.row_count())?;
        object.serialize_entry("columns", &self.result.columns)?;
        object.serialize_entry("null_counts", &self.result.tally.nulls)?;
        let lookups = self.findings.lookups.iter().map(|lookup| lookup.text());
        let mut notes =
            Vec::from_iter(lookups.chain(self.notes.iter().map(|it| it.text(Voice::Flags))));
        if let Delivery::Inline { rows, .. } = &self.result.delivery {
            object.serialize_entry("rows", &self.json_rows(rows).map_err(M::Error::custom)?)?;
        } else {
            let device = match &self.result.options.destination {
                Destination::File(path) if matches!(self.result.delivery, Delivery::Streamed) => {
                    Some(path.as_path())
                }
                _ => None,
            };
            object.serialize_entry("path", &self.path().or(device).map(Path::to_string_lossy))?;
            object.serialize_entry("format", &self.result.format)?;
            object.serialize_entry("bytes", &self.result.bytes)?;
            if let Delivery::Sheet { name, .. } = &self.result.delivery {
                object.serialize_entry("sheet", name)?;
            }
            notes.extend(self.result.remarks.iter().map(|it| it.text(Voice::Flags)));
        }
        object.serialize_entry("limit_reached", &(self.extent != Extent::All))?;
        object.serialize_entry("cautions", &self.findings.cautions)?;
        object.serialize_entry("unchecked", &self.findings.unchecked)?;
        object.serialize_entry("notes", &notes)?;
        object.serialize_entry("database", &self.result.database)?;
        object.serialize_entry("elapsed_ms", &(self.elapsed.as_millis() as u64))
    }
}
