//! Which relations a request is about, and which of them are worth describing.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::families::families;
use super::pattern::{Miss, Patterns};
use super::topic::Topic;
use crate::catalog::{Function, Origin, Relation};
use crate::db::Context;
use crate::error::Result;

/// The catalog describes this many tables in well under a second.
const MAX_DESCRIBED: usize = 2500;

pub struct Choice {
    /// In the catalog's order.
    pub relations: Vec<Relation>,
    /// The user's other tables, which the chosen ones may join.
    pub unchosen: Vec<Relation>,
    /// By a table's oid, the columns for whose sake it was chosen.
    pub columns: HashMap<u32, HashSet<String>>,
    pub functions: Vec<Function>,
    pub unmatched: Vec<Miss>,
    /// The oids of each family's tables.
    pub families: Vec<Vec<u32>>,
    /// By a child's oid, the chosen parent that has the same columns and stands for it.
    pub parents: HashMap<u32, u32>,
}

impl Choice {
    /// The relations that the patterns name, or whose columns they name.
    pub async fn new(
        context: Context<'_>,
        patterns: &Patterns,
        all: Vec<Relation>,
    ) -> Result<Self> {
        let (mut chosen, unmatched) = patterns.select(&all);
        let functions = match patterns.is_empty() {
            true => Vec::new(),
            false => context.functions(&patterns.plain()).await?,
        };
        let names =
            if unmatched.is_empty() { Vec::new() } else { context.column_names(&all).await? };
        let by_oid =
            HashMap::<_, _>::from_iter(all.iter().map(|relation| (relation.oid, relation)));
        let names = Vec::from_iter(names.iter().map(|(oid, name)| (by_oid[oid], name.as_str())));

        let (mut columns, mut misses) = (HashMap::<_, HashSet<_>>::new(), Vec::new());
        for pattern in unmatched {
            let found = pattern.columns(&names);
            if found.is_empty() && !functions.iter().any(|function| pattern.names(function)) {
                misses.push(pattern.miss(&all));
            }
            for (oid, name) in found.into_iter().filter(|(oid, _)| !chosen.contains(oid)) {
                columns.entry(oid).or_default().insert(name.to_owned());
            }
        }
        chosen.extend(columns.keys());

        let parent_of = |child: &Relation| {
            let is_alike = |oid: &u32| {
                chosen.contains(oid)
                    && by_oid[oid].storage.columns_hash == child.storage.columns_hash
            };
            let is_child = child.origin == Origin::User && chosen.contains(&child.oid);
            Some((
                child.oid,
                child.storage.parents.iter().copied().find(is_alike).filter(|_| is_child)?,
            ))
        };
        let parents = all.iter().filter_map(parent_of).collect();
        let (relations, mut unchosen): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| chosen.contains(&it.oid));
        unchosen.retain(|it| {
            it.origin == Origin::User && it.storage.parents.is_empty() && !relations.is_empty()
        });
        let oids = |family: Vec<&Relation>| family.iter().map(|member| member.oid).collect();
        let families = families(&relations).into_iter().map(oids).collect();
        Ok(Self { relations, unchosen, columns, functions, unmatched: misses, families, parents })
    }

    /// By a table's oid, the number of its family and its own number in that.
    pub fn memberships(&self) -> HashMap<u32, (usize, usize)> {
        let numbered = self.families.iter().enumerate().flat_map(|(family, members)| {
            members.iter().enumerate().map(move |(nth, &oid)| (oid, (family, nth)))
        });
        numbered.collect()
    }

    /// The chosen relations in their order, then the others. Under a limit on the text, only those
    /// most likely to be shown.
    pub fn to_describe(&self, topic: Option<&Topic>, is_limited: bool) -> Vec<Relation> {
        let mut chosen = Vec::from_iter(self.relations.iter().enumerate());
        if is_limited {
            let memberships = self.memberships();
            chosen.retain(|(_, relation)| !self.parents.contains_key(&relation.oid));
            chosen.sort_by_cached_key(|(_, it)| {
                let is_asked_about = topic.is_some_and(|topic| topic.touches(&it.name));
                let nth_in_family = memberships.get(&it.oid).map_or(0, |&(_, nth)| nth);
                (
                    nth_in_family,
                    Reverse((is_asked_about, it.storage.is_referenced, it.likely_rows())),
                )
            });
            chosen.truncate(MAX_DESCRIBED);
            chosen.sort_by_key(|&(at, _)| at);
        }
        let schemas = HashSet::<_>::from_iter(self.relations.iter().map(|it| it.schema_oid));
        let mut others = Vec::from_iter(&self.unchosen);
        others.sort_by_key(|it| !schemas.contains(&it.schema_oid));
        others.truncate(MAX_DESCRIBED.saturating_sub(chosen.len()));
        chosen.into_iter().map(|(_, relation)| relation).chain(others).cloned().collect()
    }
}
