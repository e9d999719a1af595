//! Putting what was read and found of a table, or of a family, into the form that is handed out.

use std::collections::HashMap;

use super::choice::Choice;
use super::findings::TableFindings;
use super::overview::{ColumnProfile, Family, Member, Standing, TableProfile};
use super::remark::Unread;
use super::sample::{Coverage, Samples, Summary};
use super::traps::{self, Trap};
use crate::catalog::placing::Placed;
use crate::catalog::{Relation, Table};

#[derive(Default)]
pub struct Readings {
    pub samples: Samples,
    /// By a table's oid and a column's position.
    pub statistics: HashMap<(u32, usize), Summary>,
}

impl Readings {
    /// The best figure for a relation's rows, and whether it is a count.
    pub fn rows(&self, relation: &Relation) -> (Option<u64>, bool) {
        let Some(sample) = self.samples.read.get(&relation.oid) else {
            // Files that this server cannot read, such as a standby's unlogged ones, look empty.
            let has_failed =
                matches!(self.samples.unread.get(&relation.oid), Some(Unread::Failed { .. }));
            return (relation.estimated_rows.filter(|&rows| rows > 0 || !has_failed), false);
        };
        let known = relation.estimated_rows.filter(|&rows| rows >= sample.rows);
        match sample.coverage {
            Coverage::Whole => (Some(sample.rows), true),
            Coverage::CutShort => (known, false),
            Coverage::Pages(fraction) => {
                // The catalog's figure rests on more pages, unless it is stale or counts hidden rows.
                let measured = (sample.rows as f64 / fraction) as u64;
                let is_within_a_tenth = |known: &u64| known.abs_diff(measured) * 10 < measured;
                (known.filter(is_within_a_tenth).or(Some(measured)), false)
            }
        }
    }
}

pub fn table_profile(
    mut table: Table,
    found: TableFindings,
    readings: &mut Readings,
    standing: Standing,
    notes: &Placed,
) -> TableProfile {
    let (oid, (rows, rows_exact)) = (table.relation.oid, readings.rows(&table.relation));
    table.relation.estimated_rows = rows;
    let mut sample = readings.samples.read.get_mut(&oid).filter(|sample| sample.rows > 0);
    let columns = table.columns().iter().enumerate().map(|(at, column)| {
        let sampled = sample.as_mut().map(|sample| std::mem::take(&mut sample.columns[at].summary));
        let mut profile = sampled.or_else(|| readings.statistics.remove(&(oid, at)));
        if let Some(summary) = &mut profile
            && let Some(labels) =
                found.labels.as_ref().and_then(|labels| labels.counts(&column.name))
        {
            summary.list(&labels);
        }
        ColumnProfile { column: column.clone(), profile }
    });
    let grain = found.grain.iter().map(|&at| table.columns()[at].name.clone());
    TableProfile {
        columns: columns.collect(),
        rows_exact,
        grain: (!found.grain.is_empty()).then(|| grain.collect()),
        grain_exact: found.is_grain_exact,
        joins: found.joins,
        labels: found.labels,
        cautions: found.traps,
        team_notes: notes.on_tables.get(&oid).cloned().unwrap_or_default(),
        logic: None,
        standing,
        table,
    }
}

/// The families that have a table among `profiles`. One with a copy in it is shown as its tables.
pub fn families(
    choice: &Choice,
    profiles: &[TableProfile],
    readings: &mut Readings,
) -> Vec<Family> {
    let profiles =
        HashMap::<_, _>::from_iter(profiles.iter().map(|it| (it.table.relation.oid, it)));
    let relations = HashMap::<_, _>::from_iter(choice.relations.iter().map(|it| (it.oid, it)));
    let family = |(number, oids): (usize, &Vec<u32>)| {
        let shown = Vec::from_iter(oids.iter().filter_map(|oid| profiles.get(oid)));
        let first = shown.first()?;
        let has_copy =
            shown.iter().flat_map(|it| &it.cautions).any(|it| matches!(it, Trap::StoppedCopy(_)));
        let has_same_rights = shown.iter().all(|it| {
            it.columns
                .iter()
                .map(|it| &it.column.name)
                .eq(first.columns.iter().map(|it| &it.column.name))
        });
        if has_copy || !has_same_rights {
            return None;
        }
        let members = Vec::from_iter(oids.iter().map(|oid| {
            let (estimated_rows, rows_exact) = readings.rows(relations[oid]);
            Member { relation: Relation { estimated_rows, ..relations[oid].clone() }, rows_exact }
        }));
        let are_all_counted = members.iter().all(|member| member.rows_exact);
        let mut summaries =
            readings.samples.families.remove(&number).unwrap_or_default().into_iter();
        let columns = Vec::from_iter(first.columns.iter().map(|own| {
            // With no rows read, one table's statistics stand for all.
            let summary = summaries.next().filter(|it| it.rows > 0).or_else(|| own.profile.clone());
            let profile = summary.map(|it| if are_all_counted { it } else { it.into_estimate() });
            ColumnProfile { column: own.column.clone(), profile }
        }));
        let summed_up = columns.iter().filter_map(|it| Some((&it.column, it.profile.as_ref()?)));
        let cautions =
            summed_up.flat_map(|(column, summary)| traps::of_values(column, summary)).collect();
        Some(Family { members, columns, cautions })
    };
    choice.families.iter().enumerate().filter_map(family).collect()
}
