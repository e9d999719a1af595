//! Putting what was read and found into the form that is handed out.

use std::collections::{HashMap, HashSet};

use super::choice::Choice;
use super::findings::TableFindings;
use super::overview::{ColumnProfile, Family, Member, Overview, Standing, TableProfile};
use super::remark::{Remark, Unread};
use super::sample::{Coverage, Samples, Summary};
use super::topic::{Relevance, Topic};
use super::traps::{self, Trap};
use crate::catalog::placing::Placed;
use crate::catalog::{Relation, Table};

/// The notes on tables that a question does not need are still shown, while they are no longer than this.
const MAX_OTHER_NOTE_BYTES: usize = 1000;

#[derive(Default)]
pub struct Readings {
    pub samples: Samples,
    /// By a table's oid and a column's position.
    pub statistics: HashMap<(u32, usize), Summary>,
}

impl Readings {
    /// `more` is of other tables. A family keeps the summary that it has.
    pub fn add(&mut self, more: Self) {
        self.samples.read.extend(more.samples.read);
        self.samples.unread.extend(more.samples.unread);
        for (family, summaries) in more.samples.families {
            self.samples.families.entry(family).or_insert(summaries);
        }
        self.statistics.extend(more.statistics);
    }

    pub fn has_tried(&self, Relation { oid, .. }: &Relation) -> bool {
        self.samples.read.contains_key(oid) || self.samples.unread.contains_key(oid)
    }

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

pub fn standing(
    table: &Table,
    rank: usize,
    relevance: Option<Relevance>,
    topic: Option<&Topic>,
    choice: &Choice,
) -> Standing {
    let oid = table.relation.oid;
    let by_pattern = choice.columns.get(&oid);
    let names = table.columns().iter().map(|column| &column.name);
    let by_topic = names.filter(|name| topic.is_some_and(|topic| topic.touches(name)));
    let is_child = |child: &&Relation| choice.parents.get(&child.oid) == Some(&oid);
    let may_be_children = if table.definition.has_children { &choice.relations[..] } else { &[] };
    // Without a question, a table that was chosen for one column needs only that one described.
    let by_default = if by_pattern.is_some() { Relevance::Near } else { Relevance::Needed };
    Standing {
        relevance: relevance.unwrap_or(by_default),
        rank,
        asked_columns: by_pattern.into_iter().flatten().chain(by_topic).cloned().collect(),
        children: may_be_children.iter().filter(is_child).map(|it| it.sql_name.clone()).collect(),
    }
}

/// Says which of the tables that are shown were not read to their end.
pub fn unread(profiles: &[TableProfile], samples: &Samples) -> Vec<Remark> {
    let relations = || profiles.iter().map(|profile| &profile.table.relation);
    let causes = relations()
        .filter_map(|it| Some((it.sql_name.clone(), samples.unread.get(&it.oid)?.clone())));
    let is_cut_short =
        |oid| samples.read.get(oid).is_some_and(|it| it.coverage == Coverage::CutShort);
    let cut_short = Vec::from_iter(
        relations().filter(|it| is_cut_short(&it.oid)).map(|it| it.sql_name.clone()),
    );
    let unread =
        Unread::group(causes).into_iter().map(|(cause, tables)| Remark::Unread { cause, tables });
    unread.chain((!cut_short.is_empty()).then_some(Remark::CutShort(cut_short))).collect()
}

/// Leaves among the others only the tables that no line shows or stands for.
pub fn keep_only_unshown(
    overview: &mut Overview,
    parents: &HashMap<u32, u32>,
    readings: &Readings,
) {
    let members =
        overview.families.iter().flat_map(|family| &family.members).map(|it| &it.relation);
    let shown = overview.tables.iter().map(|profile| &profile.table.relation).chain(members);
    let shown = HashSet::<_>::from_iter(shown.map(|relation| relation.oid));
    overview.others.retain(|it| {
        let is_dropped = readings.samples.unread.get(&it.oid) == Some(&Unread::Dropped);
        !shown.contains(&it.oid) && !parents.contains_key(&it.oid) && !is_dropped
    });
    for relation in &mut overview.others {
        relation.estimated_rows = readings.rows(relation).0;
    }
}

/// The general notes, and those on tables that are only named while they are short.
pub fn add_notes(overview: &mut Overview, placed: Placed) {
    let Placed { general, mut on_tables, stale } = placed;
    let has_notes = !general.is_empty() || !on_tables.is_empty();
    (overview.team_notes, overview.stale_notes) = (general, stale);
    for profile in &overview.tables {
        on_tables.remove(&profile.table.relation.oid);
    }
    let noted = Vec::from_iter(overview.others.iter().filter(|it| on_tables.contains_key(&it.oid)));
    let bytes: usize =
        noted.iter().flat_map(|it| &on_tables[&it.oid]).map(|note| note.text.len()).sum();
    if bytes <= MAX_OTHER_NOTE_BYTES {
        overview
            .team_notes
            .extend(noted.iter().filter_map(|it| on_tables.remove(&it.oid)).flatten());
    } else {
        overview
            .notes
            .push(Remark::NotesLeftOut(noted.iter().map(|it| it.sql_name.clone()).collect()));
    }
    overview.has_every_note = has_notes && on_tables.is_empty();
}
