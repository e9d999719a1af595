//! The wording of each trap. It says what was counted, and leaves the meaning to the reader.

use std::fmt;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use super::values::{mark, range};
use crate::profile::{CopiedRows, Rows, Trap};
use crate::text::{count, fit, literal, percent};

const MAX_SPELLINGS_BYTES: usize = 160;

impl Trap {
    fn code(&self) -> &'static str {
        match self {
            Self::RowSecurity(_) => "row_security",
            Self::MaterializedView { .. } => "materialized_view",
            Self::StoppedCopy(_) => "stopped_copy",
            Self::NearlyUnique { .. } => "nearly_unique",
            Self::UnmatchedJoin { .. } => "unmatched_join",
            Self::Spellings { .. } => "other_spellings",
            Self::PlaceholderDates { .. } => "placeholder_date",
        }
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RowSecurity(None) => {
                write!(f, "row security limits this login: its policies could not be read")
            }
            Self::RowSecurity(Some(restriction)) => {
                let on = if restriction.is_direct {
                    String::new()
                } else {
                    format!("on {}, ", restriction.table)
                };
                write!(
                    f,
                    "row security limits this login: {on}{}",
                    restriction.rule().unwrap_or_default()
                )
            }
            Self::MaterializedView { is_filled: true } => {
                write!(f, "a materialized view: its rows are as old as its last refresh")
            }
            Self::MaterializedView { is_filled: false } => {
                write!(f, "a materialized view that was never filled")
            }
            Self::StoppedCopy(CopiedRows { original, rows, rows_found, original_rows, ends }) => {
                let kind = if ends.is_some() { "stopped" } else { "partial" };
                write!(
                    f,
                    "a {kind} copy of {original}: {rows_found} of its {rows} rows are among the {original_rows} there"
                )?;
                ends.iter().try_for_each(|(column, [here, there])| {
                    write!(f, "; {column} ends {here} here and {there} there")
                })
            }
            Self::NearlyUnique { column, repeats, exact, differing } => {
                let (basis, verb) = (
                    if *exact { "" } else { "in a sample, " },
                    if *repeats == 1 { "repeats" } else { "repeat" },
                );
                write!(
                    f,
                    "{column} is nearly unique: {basis}{} {verb} one",
                    count(*repeats, "row")
                )?;
                match differing.as_deref() {
                    None => Ok(()),
                    Some([]) => write!(f, ", and the repeats are copies"),
                    Some(columns) => {
                        write!(f, ", and the repeats differ only in {}", columns.join(", "))
                    }
                }
            }
            Self::UnmatchedJoin { columns, references, rows, has_row_security } => {
                let amount = match rows.exact {
                    true => format!("{} of {} rows", rows.count, rows.out_of),
                    false => format!("{rows} of the rows"),
                };
                let visible = if *has_row_security { " that row security shows" } else { "" };
                write!(
                    f,
                    "{} matches no row of {references}{visible} in {amount} that have one; an inner join drops them",
                    columns.join(", ")
                )
            }
            Self::Spellings { column, groups } => {
                let spelled = |(value, rows): &(String, Rows)| format!("{} {rows}", literal(value));
                let all = groups.iter().map(|group| {
                    fit(group.iter().map(spelled), group.len(), " / ", MAX_SPELLINGS_BYTES)
                });
                write!(
                    f,
                    "{column} has values that differ only in case or spacing: {}",
                    fit(all, groups.len(), "; ", MAX_SPELLINGS_BYTES)
                )
            }
            Self::PlaceholderDates { column, dates, rest, exact } => {
                let found = dates.iter().map(|(date, rows)| match exact {
                    true => format!("{date} in {}", count(rows.count, "row")),
                    false => format!("{date} in {rows} of the rows"),
                });
                write!(
                    f,
                    "{column} is {}; the rest is {}",
                    Vec::from_iter(found).join(" and "),
                    range(rest, *exact, false)
                )
            }
        }
    }
}

/// A count, or the share of a sample.
impl fmt::Display for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.exact {
            true => write!(f, "{}", self.count),
            false => {
                write!(f, "{}{}", mark(false), percent(self.count as f64 / self.out_of as f64))
            }
        }
    }
}

impl Serialize for Trap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Trap", 2)?;
        object.serialize_field("code", self.code())?;
        object.serialize_field("message", &self.to_string())?;
        object.end()
    }
}
