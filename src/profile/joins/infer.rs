//! Which key each column points at, where no foreign key says so.
//!
//! Names that agree make a join however many rows miss it, since that is the trap. The less they agree,
//! the more rows must match, and with no name to go by the values must be beyond chance.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::candidates::{Agreement, Candidate, Candidates};
use super::join::Join;
use super::target::{Overlap, Target, is_original};
use crate::catalog::RelationKind;
use crate::profile::keys::Keyed;
use crate::profile::names::{Marker, is_same_noun};
use crate::profile::sample::EMPTY;

/// The share of rows that must match where the names are close, and where they say little.
const MOST: f64 = 0.5;
const NEARLY_ALL: f64 = 0.9;
/// So much text does not match by chance: three airport codes, five of states, or one uuid.
const MIN_MATCHED_BYTES: u64 = 9;
/// Keys this long are random, as uuids are, so a few matches in a sample of them are no accident.
const RANDOM_BYTES: usize = 32;
/// How many of a column's candidates are compared with its values.
const MAX_COMPARED: usize = 16;

/// The joins from each of `tables`, the declared ones first.
pub fn joins(tables: &[Keyed<'_>]) -> Vec<Vec<Join>> {
    let all = || tables.iter().enumerate();
    let positions = HashMap::<_, _>::from_iter(all().map(|(at, it)| (it.table.relation.oid, at)));
    let columns =
        all().flat_map(|(position, it)| (0..it.names.len()).map(move |at| (position, it, at)));
    let targets =
        Vec::from_iter(columns.filter_map(|(position, it, at)| Target::new(position, it, at)));
    let candidates = Candidates::new(tables, &targets);
    let compound = Vec::from_iter(all().filter(|(_, table)| has_compound_key(table)));

    let joins_from = |(position, table): (usize, &Keyed<'_>)| {
        let (keys, mut joins) = (&table.table.definition.foreign_keys, Vec::new());
        for key in keys {
            joins.push(Join::declared(
                table,
                key.clone(),
                tables,
                positions.get(&key.to_oid).copied(),
            ));
        }
        // A view's columns may mean anything, and are not read.
        let is_open = |at: &usize| {
            let is_declared =
                keys.iter().any(|key| key.columns.contains(&table.table.columns()[*at].sql_name));
            !is_declared && table.table.relation.kind != RelationKind::View
        };
        for at in (0..table.names.len()).filter(is_open).filter(|&at| table.can_join(at)) {
            if let Some(target) = (Reference { table, at }).best(candidates.of(position, table, at))
            {
                joins.push(Join::inferred(table, &[at], tables, target.position, &[target.column]));
            }
        }
        for &(parent, keyed) in &compound {
            if let Some(columns) = counterparts(table, keyed).filter(|it| it.iter().any(is_open)) {
                let join = Join::inferred(table, &columns, tables, parent, &keyed.grain);
                joins.extend((join.matched_rows > join.unmatched_rows).then_some(join));
            }
        }
        joins
    };
    all().map(joins_from).collect()
}

/// A column that may point at a key.
#[derive(Clone, Copy)]
struct Reference<'a> {
    table: &'a Keyed<'a>,
    at: usize,
}

impl Reference<'_> {
    fn best<'t>(self, mut candidates: Vec<Candidate<'t>>) -> Option<&'t Target<'t>> {
        let Self { table, at } = self;
        // Among tenants and years, each table means those of its own schema and number.
        let digits = |name: &str| String::from_iter(name.chars().filter(char::is_ascii_digit));
        let fit = |&(target, agreement): &Candidate<'_>| {
            let (own, other) = (&table.table.relation, &target.keyed.table.relation);
            Reverse((
                agreement,
                other.schema == own.schema,
                digits(&other.name) == digits(&own.name),
            ))
        };
        candidates.retain(|&(target, agreement)| self.may_mean(target, agreement));
        candidates.sort_by_cached_key(fit);
        candidates.first()?;

        // Many columns hold `''` for none, so it is no sign of a join.
        let mut values = table.sorted(&[at]).unwrap_or_default();
        values.retain(|&value| value != EMPTY);
        let joins =
            candidates.iter().take(MAX_COMPARED).filter_map(|candidate @ &(target, agreement)| {
                let overlap = target
                    .values()
                    .filter(|_| !values.is_empty())
                    .map(|keys| Overlap::of(&values, keys));
                self.joins(target, agreement, overlap).then(|| (fit(candidate), target, overlap))
            });
        let mut joins = Vec::from_iter(joins);
        let best_fit = joins.first()?.0;
        joins.retain(|&(fit, ..)| fit == best_fit);
        let &(_, best, overlap) = joins.iter().max_by_key(|(_, target, overlap)| {
            (
                overlap.map(|it| it.matched_rows),
                target.is_primary,
                target.keyed.table.relation.estimated_rows,
            )
        })?;
        // Between tables that the name fits equally, integers cannot decide.
        let has_rival = joins.iter().any(|(_, target, _)| target.position != best.position);
        (!has_rival || overlap.is_some() && !table.holds_integers(at)).then_some(best)
    }

    /// Whether the names leave room for a join.
    fn may_mean(self, target: &Target<'_>, agreement: Agreement) -> bool {
        let Self { table, at } = self;
        let (name, own, other) =
            (&table.names[at], &table.table.relation, &target.keyed.table.relation);
        let is_same_column = name.whole == target.name().whole
            && (own.storage.columns_hash == other.storage.columns_hash
                || own.storage.parents.contains(&other.oid));
        // A table's key is another's too where it holds more columns for some of that one's rows.
        let is_flawed_key = table.is_own_id(at) && table.grain.is_empty() && !table.recurs(at);
        let is_key = table.grain == [at] || is_flawed_key;
        let rows = |table: &Keyed<'_>| table.sample.map(|sample| sample.rows);
        let may_extend = match agreement {
            Agreement::None => rows(table) < rows(target.keyed),
            _ => agreement == Agreement::Full && !table.is_own_id(at),
        };
        // As in Rails and Django, `owner_type` says which table `owner_id` points at.
        let has_type =
            || table.names.iter().any(|it| it.subject.concat() == name.subject.concat() + "type");
        let fits_integers = || match name.marker {
            Some(Marker::Id | Marker::Preposition) => agreement == Agreement::Full || !has_type(),
            // `track_number` is no id of a track.
            Some(Marker::Code) => target.name().marker == name.marker,
            // `seats` counts them, and tables share a `year` without pointing at each other.
            None => {
                is_same_noun(&name.whole, &target.keyed.noun.concat()) && !is_plural(&name.whole)
            }
        };
        !is_same_column && (!is_key || may_extend) && (!table.holds_integers(at) || fits_integers())
    }

    /// `overlap` is `None` unless both have been read and this column has values.
    fn joins(self, target: &Target<'_>, agreement: Agreement, overlap: Option<Overlap>) -> bool {
        let Self { table, at } = self;
        let (name, is_integer) = (&table.names[at], table.holds_integers(at));
        let is_called_a_key =
            name.marker == Some(Marker::Id) || name.is_id() && name.whole == target.name().whole;
        let names_agree = target.is_primary && is_called_a_key && agreement >= Agreement::Close;
        let is_plausible = names_agree && table.class(at) == target.keyed.class(target.column);
        let Some(overlap) = overlap else { return is_plausible };

        let shortest = |table: &Keyed<'_>, at| table.values(at).map_or(0, |values| values.shortest);
        let is_random = shortest(target.keyed, target.column) >= RANDOM_BYTES;
        // Single letters lie in many a list of codes.
        let matched_bytes = overlap.matched_values
            * Some(shortest(table, at) as u64).filter(|&it| it > 1).unwrap_or(0);
        if !target.keyed.is_whole() {
            let is_telling = is_random || !is_integer && agreement > Agreement::None;
            return is_plausible || is_telling && overlap.matched_values > 1;
        }
        match agreement {
            Agreement::Full if names_agree => true,
            Agreement::None if is_random => overlap.share() >= MOST,
            Agreement::None => overlap.share() >= NEARLY_ALL && matched_bytes >= MIN_MATCHED_BYTES,
            Agreement::Loose => overlap.share() >= NEARLY_ALL,
            _ if name.is_id() && target.is_primary && !is_integer => overlap.matched_values > 0,
            _ => {
                let uses_most_keys =
                    overlap.matched_values * 2 > target.values().map_or(0, <[_]>::len) as u64;
                overlap.share() >= MOST || uses_most_keys && target.is_primary && !is_integer
            }
        }
    }
}

fn is_plural(word: &str) -> bool {
    word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us")
}

/// Whether it has a key of several columns that names something, unlike one of dates and plain numbers.
fn has_compound_key(table: &Keyed<'_>) -> bool {
    let names_something =
        |&at: &usize| table.can_join(at) && (table.is_id(at) || !table.holds_integers(at));
    table.grain.len() > 1
        && table.grain.iter().any(names_something)
        && table.is_whole()
        && is_original(table)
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
