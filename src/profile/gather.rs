//! Gathering the overview: choosing tables, reading them, and putting the findings together.

use std::collections::HashSet;
use std::time::Duration;

use super::assemble::{
    Readings, add_notes, families, keep_only_unshown, standing, table_profile, unread,
};
use super::choice::Choice;
use super::findings::{Findings, Interest};
use super::overview::{Overview, Scope, TableProfile};
use super::pattern::Patterns;
use super::remark::{Remark, Unread};
use super::sample::{self, Sample, Samples, Wanted, from_statistics};
use super::shortlist::{shortlist, to_read};
use super::topic::Topic;
use super::traps::Trap;
use crate::catalog::notes::Notes;
use crate::catalog::placing::place;
use crate::catalog::{RelationKind, Table};
use crate::control::Call;
use crate::db::Context;
use crate::error::Result;
use crate::hint::ChosenBy;

/// How long after the budget keys may still be sought, and statistics read.
const OVERTIME: Duration = Duration::from_millis(400);
const FEW_TABLES: usize = 200;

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
    let mut findings = Findings::new(&tables, &Samples::default(), interest, &time);
    let mut shown = shortlist(&tables[..chosen], &findings, &choice, max_bytes);
    let mut readings = Readings::default();
    if let Some(budget) = budget {
        let mut wanted = to_read(&tables, &shown, &findings, &choice);
        while !wanted.is_empty() {
            let more = read(context, &wanted, budget).await?;
            let has_news = !more.samples.read.is_empty();
            readings.add(more);
            if has_news {
                findings = Findings::new(&tables, &readings.samples, interest, &time);
            }
            // The rows may lead the question to tables that the shortlist passed over.
            let relevant = findings.relevance.keys().copied().collect();
            wanted = to_read(&tables, &relevant, &findings, &choice);
            wanted.retain(|it| !it.is_glance && !readings.has_tried(&it.table.relation));
        }
    }
    readings.samples.read.values_mut().for_each(Sample::forget_rows);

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

/// Rows, or where those cannot be had, statistics.
async fn read(context: Context<'_>, wanted: &[Wanted<'_>], budget: &Call) -> Result<Readings> {
    let samples = sample::read(context, wanted, budget).await?;
    let tables = wanted.iter().filter(|wanted| !wanted.is_glance).map(|wanted| wanted.table);
    let unread = Vec::from_iter(tables.filter(|it| samples.unread.contains_key(&it.relation.oid)));
    // The statistics of a few tables take a moment, unless the server is very busy.
    let call = context.call.part(if unread.len() > FEW_TABLES { OVERTIME } else { OVERTIME * 10 });
    let statistics = from_statistics(Context { call: &call, ..context }, &unread).await;
    Ok(Readings { samples, statistics })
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
