//! Gathering the overview: choosing tables, reading them, and putting the findings together.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::assemble::{Readings, families, table_profile};
use super::choice::Choice;
use super::findings::{Findings, Interest};
use super::overview::{Overview, Scope, Standing, TableProfile};
use super::pattern::Patterns;
use super::remark::{Remark, Unread};
use super::sample::{self, Coverage, Samples, Wanted, from_statistics};
use super::topic::{Relevance, Topic};
use super::traps::Trap;
use crate::catalog::notes::Notes;
use crate::catalog::placing::{Placed, place};
use crate::catalog::{Relation, RelationKind, Table};
use crate::control::Call;
use crate::db::Context;
use crate::error::Result;
use crate::hint::ChosenBy;

/// How long after the budget keys may still be sought, and statistics read.
const OVERTIME: Duration = Duration::from_millis(400);
/// No table is described in fewer bytes than this, so more than would fit are not read.
const MIN_TABLE_BYTES: usize = 32;
/// How many other tables are glanced at, for joins to those that a pattern names.
const MAX_GLANCES: usize = 64;
/// The notes on tables that a question does not need are still shown, while they are no longer than this.
const MAX_OTHER_NOTE_BYTES: usize = 1000;

pub struct Request<'a> {
    pub patterns: &'a Patterns,
    pub topic: Option<&'a Topic>,
    /// Ends the reading of rows. With none, nothing comes from the rows, not even through statistics.
    pub budget: Option<&'a Call>,
    pub max_bytes: Option<usize>,
    pub notes: &'a Notes,
}

pub async fn gather(context: Context<'_>, request: Request<'_>) -> Result<Overview> {
    let Request { patterns, topic, budget, max_bytes, notes } = request;
    let time_left = budget.and_then(Call::time_left).unwrap_or_default();
    let time = context.call.part(time_left.saturating_add(OVERTIME));
    let (server, all) = context.survey().await?;
    let placed = place(context, notes, &all).await?;
    let choice = Choice::new(context, patterns, all).await?;
    let mut tables = context.describe(choice.to_describe(topic, max_bytes.is_some())).await?;
    let oids = HashSet::<_>::from_iter(choice.relations.iter().map(|relation| relation.oid));
    let chosen = tables.iter().take_while(|table| oids.contains(&table.relation.oid)).count();
    let comments = context.add_comments(&mut tables[..chosen]).await?;

    let interest = Interest { chosen, topic, notes: &placed };
    let by_catalog = Findings::new(&tables, &Samples::default(), interest, &time);
    let mut shown = shortlist(&tables[..chosen], &by_catalog, &choice, max_bytes);
    let mut readings = Readings::default();
    if let Some(budget) = budget {
        let wanted = to_read(&tables, &shown, &by_catalog, &choice);
        readings = read(context, wanted, budget).await?;
    }
    let findings = Findings::new(&tables, &readings.samples, interest, &time);

    let mut remarks = Vec::from_iter(notes.problem.clone().map(Remark::NotesUnreadable));
    let has_topic = !findings.relevance.is_empty();
    if has_topic {
        shown = findings.relevance.keys().copied().collect();
    } else if topic.is_some() {
        remarks.push(Remark::NothingAbout);
    }
    shown.retain(|&at| {
        readings.samples.unread.get(&tables[at].relation.oid) != Some(&Unread::Dropped)
    });
    let mut profiles = Vec::new();
    for (at, (table, found)) in tables.into_iter().zip(findings.tables).enumerate() {
        if shown.contains(&at) {
            let relevance = findings.relevance.get(&at).copied();
            let standing = standing(&table, found.rank, relevance, topic, &choice);
            profiles.push(table_profile(table, found, &mut readings, standing, &placed));
        }
    }
    remarks.extend(unread(&profiles, &readings.samples));
    remarks.extend(
        (comments.unreadable > 0).then_some(Remark::CommentsUnreadable(comments.unreadable)),
    );
    add_row_security(context, &mut profiles).await;
    if !patterns.is_empty() {
        remarks.extend(add_logic(context, &mut profiles).await);
    }
    context.call.check()?;

    let families = families(&choice, &profiles, &mut readings);
    let description =
        context.database.traits().description.clone().into_iter().chain(comments.on_database);
    let mut overview = Overview {
        database: context.database.label().to_owned(),
        description: description.reduce(|one, other| format!("{one} · {other}")),
        time_zone: server.time_zone,
        cautions: Vec::new(),
        schema_comments: comments.on_schemas,
        functions: choice.functions,
        unmatched: choice.unmatched,
        notes: remarks,
        definitions: Vec::new(),
        team_notes: Vec::new(),
        stale_notes: Vec::new(),
        has_every_note: false,
        scope: Scope {
            tables: choice.relations.len(),
            has_patterns: !patterns.is_empty(),
            has_topic,
        },
        others: choice.relations,
        is_fallback: context.database.source() == ChosenBy::Default,
        max_bytes,
        tables: profiles,
        families,
    };
    keep_only_unshown(&mut overview, &choice.parents, &readings);
    add_notes(&mut overview, placed);
    Ok(overview)
}

/// The positions of the chosen tables that could fit in the text, going by the catalog.
fn shortlist(
    tables: &[Table],
    findings: &Findings,
    choice: &Choice,
    max_bytes: Option<usize>,
) -> HashSet<usize> {
    let memberships = choice.memberships();
    // An empty table costs next to nothing to read, and a reader wants to know that it is empty.
    let (empty, mut others): (Vec<_>, Vec<_>) =
        (0..tables.len()).partition(|&at| tables[at].relation.storage.bytes == Some(0));
    others.sort_by_key(|at| {
        let nth_in_family = memberships.get(&tables[*at].relation.oid).map_or(0, |&(_, nth)| nth);
        (!findings.relevance.contains_key(at), nth_in_family, findings.tables[*at].rank)
    });
    let room = max_bytes.map_or(usize::MAX, |limit| limit / MIN_TABLE_BYTES);
    others.into_iter().take(room).chain(empty.into_iter().take(room.saturating_mul(2))).collect()
}

/// The tables that are shown, those that they point at, and a glance at others that may join them.
fn to_read<'a>(
    tables: &'a [Table],
    shown: &HashSet<usize>,
    findings: &Findings,
    choice: &Choice,
) -> Vec<Wanted<'a>> {
    let (graph, memberships) = (&findings.graph, choice.memberships());
    let mut first_members = HashMap::new();
    let mut wanted = |at: usize, is_glance: bool| {
        let table = &tables[at];
        // The login may have a right to other columns in each table of a family.
        let names = |table: &'a Table| table.columns().iter().map(|column| &column.name);
        let family = memberships.get(&table.relation.oid).map(|&(family, _)| family);
        let family =
            family.filter(|&it| names(first_members.entry(it).or_insert(table)).eq(names(table)));
        Wanted { table, family, is_glance }
    };
    let is_joined = |at: usize| graph.neighbours(at).any(|other| shown.contains(&other));
    let is_parent = |at: usize| graph.children[at].iter().any(|child| shown.contains(child));
    let (full, mut others): (Vec<_>, Vec<_>) =
        (0..tables.len()).partition(|&at| shown.contains(&at) || is_parent(at));
    others.retain(|_| !choice.unchosen.is_empty());
    others.sort_by_key(|&at| (!is_joined(at), findings.tables[at].rank));
    let glances = others.into_iter().take(MAX_GLANCES).map(|at| (at, true));
    full.into_iter()
        .map(|at| (at, false))
        .chain(glances)
        .map(|(at, is_glance)| wanted(at, is_glance))
        .collect()
}

/// Rows, or where those cannot be had, statistics.
async fn read(
    context: Context<'_>,

    mut wanted: Vec<Wanted<'_>>,
    budget: &Call,
) -> Result<Readings> {
    // A view may cost anything to run, and a materialized one that was never filled fails.
    wanted.retain(|it| match it.table.relation.kind {
        RelationKind::View | RelationKind::ForeignTable => false,
        RelationKind::MaterializedView => it.table.relation.is_stored,
        RelationKind::Table | RelationKind::PartitionedTable => true,
    });
    let samples = sample::read(context, &wanted, budget).await?;
    let unread = wanted
        .iter()
        .filter(|it| !it.is_glance && samples.unread.contains_key(&it.table.relation.oid));
    let unread = Vec::from_iter(unread.map(|wanted| wanted.table));
    // For a few tables the statistics are all that was asked for, as with no budget at all.
    let call = context.call.part(if unread.len() > 200 { OVERTIME } else { OVERTIME * 10 });
    Ok(Readings {
        statistics: from_statistics(Context { call: &call, ..context }, &unread).await,
        samples,
    })
}

fn standing(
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
    Standing {
        relevance: relevance.unwrap_or(if by_pattern.is_some() {
            Relevance::Near
        } else {
            Relevance::Needed
        }),
        rank,
        asked_columns: by_pattern.into_iter().flatten().chain(by_topic).cloned().collect(),
        children: match table.definition.has_children {
            true => {
                choice.relations.iter().filter(is_child).map(|it| it.sql_name.clone()).collect()
            }
            false => Vec::new(),
        },
    }
}

fn unread(profiles: &[TableProfile], samples: &Samples) -> Vec<Remark> {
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

async fn add_row_security(context: Context<'_>, profiles: &mut [TableProfile]) {
    let may_be_limited =
        |it: &&Table| it.definition.row_security || it.relation.kind == RelationKind::View;
    let free = profiles.iter().map(|it| &it.table).filter(|it| !it.relation.storage.is_locked);
    let names = Vec::from_iter(free.filter(may_be_limited).map(|it| it.relation.sql_name.clone()));
    let mut all = match names.is_empty() {
        true => Vec::new(),
        false => context.restrictions(&names).await.unwrap_or_default(),
    };
    for TableProfile { table, cautions, .. } in profiles {
        let own = Vec::from_iter(all.extract_if(.., |it| it.root == table.relation.sql_name));
        let is_unknown = own.is_empty() && table.definition.row_security;
        let limiting = own.into_iter().filter(|it| it.hides_rows()).map(Some);
        cautions.splice(..0, limiting.chain(is_unknown.then_some(None)).map(Trap::RowSecurity));
    }
}

async fn add_logic(context: Context<'_>, profiles: &mut [TableProfile]) -> Option<Remark> {
    let free = profiles.iter().map(|it| &it.table.relation).filter(|it| !it.storage.is_locked);
    match context.logic(&Vec::from_iter(free.map(|relation| relation.oid))).await {
        Ok(mut all) => {
            profiles.iter_mut().for_each(|it| it.logic = all.remove(&it.table.relation.oid))
        }
        Err(error) => return Some(Remark::LogicUnreadable(Unread::of(&error, context.call))),
    }
    None
}

/// Leaves among the others only the tables that no line shows or stands for.
fn keep_only_unshown(overview: &mut Overview, parents: &HashMap<u32, u32>, readings: &Readings) {
    let members =
        overview.families.iter().flat_map(|family| &family.members).map(|it| &it.relation);
    let shown = overview.tables.iter().map(|profile| &profile.table.relation).chain(members);
    let shown = HashSet::<_>::from_iter(shown.map(|relation| relation.oid));
    overview.others.retain(|it| {
        let is_dropped = readings.samples.unread.get(&it.oid) == Some(&Unread::Dropped);
        !shown.contains(&it.oid) && !parents.contains_key(&it.oid) && !is_dropped
    });
    overview
        .others
        .iter_mut()
        .for_each(|relation| relation.estimated_rows = readings.rows(relation).0);
}

fn add_notes(overview: &mut Overview, placed: Placed) {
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
