//! Which key each column points at, where no foreign key says so.
//!
//! Names that agree make a join however many rows miss it, since that is the trap. The less they agree,
//! the more rows must match. Small integers lie in every key, so they never make a join on their own.

use std::collections::{HashMap, HashSet};

use super::by_names::{Agreement, NameIndex};
use super::by_values;
use super::join::Join;
use super::target::{Overlap, Target, Values};
use crate::catalog::{RelationKind, TypeClass};
use crate::profile::keys::Keyed;
use crate::profile::names::{Marker, is_same_noun};

/// The share of rows that must match where the names are close, and where they are loosely alike.
const MOST: f64 = 0.5;
const NEARLY_ALL: f64 = 0.95;
/// How many of the keys that a name may mean are compared with its values.
const MAX_COMPARED: usize = 16;

/// A column, and a key that it may point at.
struct Candidate<'a> {
    table: &'a Keyed<'a>,
    at: usize,
    target: &'a Target<'a>,
    agreement: Agreement,
    /// `None` unless both have been read, and the column has values.
    overlap: Option<Overlap>,
}

/// The joins from each of `tables`, the declared ones first.
pub fn joins(tables: &[Keyed<'_>]) -> Vec<Vec<Join>> {
    let all = || tables.iter().enumerate();
    let positions = HashMap::<_, _>::from_iter(all().map(|(at, it)| (it.table.relation.oid, at)));
    let targets =
        Vec::from_iter(all().flat_map(|(position, table)| Target::all_of(position, table)));
    let (names, holders) = (NameIndex::new(&targets), by_values::candidates(tables, &targets));
    let compound = Vec::from_iter(all().filter(|(_, it)| it.grain.len() > 1 && is_referable(it)));

    let joins_from = |(position, table): (usize, &Keyed<'_>)| {
        let keys = &table.table.definition.foreign_keys;
        let declared = keys
            .iter()
            .map(|key| Join::declared(tables, position, key, positions.get(&key.to_oid).copied()));
        let mut joins = Vec::from_iter(declared);
        let settled = keys.iter().filter_map(|key| table.table.positions(&key.columns));
        let settled = HashSet::<usize>::from_iter(settled.flatten());
        // A view's columns may mean anything, and are not read.
        if table.table.relation.kind == RelationKind::View {
            return joins;
        }
        for at in
            (0..table.names.len()).filter(|&at| !settled.contains(&at) && may_point(table, at))
        {
            let named = names.candidates(&targets, (position, table), at);
            let held = holders.get(&(position, at)).into_iter().flatten();
            let found = named.into_iter().chain(held.map(|&target| (target, Agreement::None)));
            let found = found.map(|(target, agreement)| (&targets[target], agreement));
            if let Some(target) = best(table, at, found.collect()) {
                joins.push(Join::inferred(
                    tables,
                    (position, &[at]),
                    (target.position, &[target.column]),
                ));
            }
        }
        for &(parent, keyed) in &compound {
            if let Some(columns) =
                counterparts(table, keyed).filter(|it| !it.iter().all(|at| settled.contains(at)))
            {
                let join = Join::inferred(tables, (position, &columns), (parent, &keyed.grain));
                let mostly_matches = join.matched_rows > join.unmatched_rows;
                joins.extend(mostly_matches.then_some(join));
            }
        }
        joins
    };
    all().map(joins_from).collect()
}

fn may_point(table: &Keyed<'_>, at: usize) -> bool {
    table.can_identify(at) && table.table.columns()[at].class != TypeClass::Time
}

fn best<'a>(
    table: &'a Keyed<'a>,
    at: usize,
    mut found: Vec<(&'a Target<'a>, Agreement)>,
) -> Option<&'a Target<'a>> {
    let relation = &table.table.relation;
    // Its own column is no other key, and nor is the same column of a table like this one.
    found.retain(|(target, _)| {
        let is_alike =
            target.table.table.relation.storage.columns_hash == relation.storage.columns_hash;
        let is_inherited = relation.storage.parents.contains(&target.table.table.relation.oid);
        let is_same_name = target.table.names[target.column].whole == table.names[at].whole;
        let is_other_of_kind = is_alike && !std::ptr::eq(target.table, table);
        !(is_other_of_kind || (is_alike || is_inherited) && is_same_name)
    });
    // Among tenants and years, each table means those of its own schema and number.
    let digits = |name: &str| String::from_iter(name.chars().filter(char::is_ascii_digit));
    let fit = |target: &Target<'_>, agreement| {
        let other = &target.table.table.relation;
        (agreement, other.schema == relation.schema, digits(&other.name) == digits(&relation.name))
    };
    found.sort_by_cached_key(|&(target, agreement)| std::cmp::Reverse(fit(target, agreement)));
    found.truncate(MAX_COMPARED);

    let values = table
        .values(at)
        .filter(|_| !found.is_empty())
        .and_then(|_| Values::of(table, &[at]))
        .map(Values::without_empty);
    let values = values.filter(|values| !values.all().is_empty());
    let candidates = found.into_iter().map(|(target, agreement)| {
        let overlap = values.as_ref().and_then(|values| Some(values.overlap(target.values()?)));
        Candidate { table, at, target, agreement, overlap }
    });
    let mut joins = Vec::from_iter(candidates.filter(Candidate::is_join));
    let best_fit = joins.first().map(|it| fit(it.target, it.agreement))?;
    joins.retain(|it| fit(it.target, it.agreement) == best_fit);
    let rank = |it: &&Candidate<'_>| {
        let rows = it.target.table.table.relation.estimated_rows;
        (it.overlap.map(|overlap| overlap.matched_rows), it.target.is_primary, rows)
    };
    let best = joins.iter().max_by_key(rank)?;
    // Between tables that the name fits equally, integers cannot decide.
    let has_rival = joins.iter().any(|it| it.target.position != best.target.position);
    let is_decided = !has_rival || !table.holds_integers(at) && best.overlap.is_some();
    is_decided.then_some(best.target)
}

impl Candidate<'_> {
    fn is_join(&self) -> bool {
        let Self { table, at, target, agreement, .. } = *self;
        let (name, key) = (&table.names[at], &target.table.names[target.column]);
        let is_integer = table.holds_integers(at);
        if self.is_own_key() && !self.extends_target() || is_integer && !self.may_be_numbered_so() {
            return false;
        }
        let is_called_a_key =
            name.marker == Some(Marker::Id) || name.is_id() && name.whole == key.whole;
        let is_plain = target.is_primary && is_called_a_key && agreement >= Agreement::Close;
        let has_same_type =
            table.table.columns()[at].class == target.table.table.columns()[target.column].class;
        let Some(overlap) = self.overlap else { return is_plain && has_same_type };
        let covers_key =
            overlap.matched_values * 2 > target.values().map_or(0, |it| it.all().len() as u64);
        match agreement {
            Agreement::None => by_values::is_beyond_chance(table, at, target, overlap),
            _ if !target.is_whole() => {
                is_plain && has_same_type || !is_integer && overlap.matched_values > 0
            }
            Agreement::Full if is_plain => true,
            Agreement::Loose => overlap.share() >= NEARLY_ALL,
            _ if is_integer || !target.is_primary => overlap.share() >= MOST,
            _ if name.is_id() => overlap.matched_values > 0,
            _ => overlap.share() >= MOST || covers_key,
        }
    }

    fn is_own_key(&self) -> bool {
        let Self { table, at, .. } = *self;
        let is_unique = table.values(at).is_none_or(|it| it.repeats == Some(0))
            || table.few_repeats(at).is_some();
        table.grain == [at] || table.is_own_id(at) && is_unique && !table.grain.contains(&at)
    }

    /// Whether a table's own key is also another's, as where it holds more columns for some of that one's rows.
    fn extends_target(&self) -> bool {
        let is_smaller = |overlap: Overlap| {
            self.target.values().is_some_and(|it| overlap.values < it.all().len() as u64)
        };
        match self.table.holds_integers(self.at) {
            true => self.agreement == Agreement::Full && !self.table.is_own_id(self.at),
            false if self.agreement == Agreement::Full => {
                !self.table.is_own_id(self.at) || self.overlap.is_some_and(is_smaller)
            }
            false => self.overlap.is_some_and(|it| is_smaller(it) && it.share() >= NEARLY_ALL),
        }
    }

    /// Whether the name leaves room for its integers to be the target's.
    fn may_be_numbered_so(&self) -> bool {
        let (name, key) =
            (&self.table.names[self.at], &self.target.table.names[self.target.column]);
        // As in Rails and Django, `owner_type` says which table `owner_id` points at.
        let is_polymorphic = self.table.names.iter().any(|other| {
            other
                .subject
                .split_last()
                .is_some_and(|(last, rest)| last == "type" && rest == name.subject)
        });
        match name.marker {
            _ if self.agreement == Agreement::Shared => false,
            _ if self.agreement < Agreement::Full && is_polymorphic => false,
            Some(Marker::Id | Marker::Preposition) => true,
            // `track_number` is no id of a track.
            Some(Marker::Code) => key.marker == name.marker,
            // `seats` counts them, and tables share a `year` without pointing at each other.
            None => {
                let is_plural = name.whole.ends_with('s')
                    && !name.whole.ends_with("ss")
                    && !name.whole.ends_with("us");
                let names_table = is_same_noun(&name.whole, &self.target.table.noun.concat());
                names_table && !is_plural
            }
        }
    }
}

/// Whether a key of several columns names something, unlike one of dates and plain numbers.
fn is_referable(parent: &Keyed<'_>) -> bool {
    let names_something =
        |&at: &usize| may_point(parent, at) && (parent.is_id(at) || !parent.holds_integers(at));
    let relation = &parent.table.relation;
    relation.kind != RelationKind::MaterializedView
        && relation.storage.parents.is_empty()
        && parent.sample.is_some_and(|sample| sample.is_whole())
        && parent.grain.iter().any(names_something)
}

/// The columns of `child` that are named as those of `parent`'s key. Tables of one grain are peers.
fn counterparts(child: &Keyed<'_>, parent: &Keyed<'_>) -> Option<Vec<usize>> {
    let (own, other) = (&child.table.relation, &parent.table.relation);
    if own.schema != other.schema || own.storage.columns_hash == other.storage.columns_hash {
        return None;
    }
    let counterpart =
        |&key: &usize| child.names.iter().position(|it| it.whole == parent.names[key].whole);
    let columns: Vec<usize> = parent.grain.iter().map(counterpart).collect::<Option<_>>()?;
    let is_peer = !child.grain.is_empty() && child.grain.iter().all(|at| columns.contains(at));
    (!is_peer).then_some(columns)
}
