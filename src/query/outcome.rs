//! What a query produced.

use std::path::Path;
use std::time::Duration;

use super::caution::CheckResults;
use super::delivered::{Delivered, Delivery};
use crate::error::Result;
use crate::hint::Hint;

/// A whole result. It serializes as the object that the command prints as JSON.
#[derive(Debug)]
pub struct Outcome {
    pub(crate) result: Delivered,
    pub(crate) extent: Extent,
    pub(crate) findings: CheckResults,
    pub(crate) notes: Vec<Hint>,
    pub(crate) elapsed: Duration,
}

/// How much of what matches a result holds.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Extent {
    All,
    /// As many rows as its `LIMIT` allows, in a stated order.
    Top,
    /// As many rows as its `LIMIT` allows, whichever came first.
    Cut,
}

/// One statement of a script.
pub struct Item {
    pub label: Option<String>,
    pub result: Result<Outcome>,
}

impl Outcome {
    /// The number of rows in the result.
    pub fn row_count(&self) -> u64 {
        self.result.tally.rows
    }

    /// The rows of a small result, as TSV.
    pub fn inline(&self) -> Option<&str> {
        match &self.result.delivery {
            Delivery::Inline { text, .. } => Some(text),
            _ => None,
        }
    }

    /// The file or folder that holds the rows.
    pub fn path(&self) -> Option<&Path> {
        match &self.result.delivery {
            Delivery::Slice(path) | Delivery::Sheet { path: Some(path), .. } => Some(path),
            _ => None,
        }
    }

    pub(crate) fn mode(&self) -> &'static str {
        match (&self.result.delivery, self.result.format) {
            (Delivery::Inline { .. }, _) => "inline",
            (_, Some(_)) => "file",
            (_, None) => "tree",
        }
    }
}
