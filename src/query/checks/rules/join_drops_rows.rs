//! A join that was meant to look something up, and loses the rows for which there is nothing.
//!
//! `count(*)` over `flights JOIN planes USING (tailnum)` leaves out every flight of an unlisted plane.
//! A join to a subtype, to a child, to a list of keys or to a table that is filtered is meant as a filter,
//! and so is one that most rows miss.

use crate::query::caution::{Code, OtherReading, Sense};
use crate::query::checks::outer_join::OuterJoin;
use crate::query::checks::probe::{Check, FIRST_ROWS, Probe, counts};
use crate::query::checks::reference::{self, IsReference};
use crate::query::checks::rewrite::{Rewrite, Witness, first_row};
use crate::query::checks::subject::Subject;
use crate::sql::parsed::{Block, Equijoin, JoinKind, Reads};
use crate::sql::syntax::{all_of, conjuncts, is_aggregate};
use crate::text::spelled;

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    let links = if is_aggregated(block) { block.links() } else { Vec::new() };
    links.iter().filter_map(|link| check(subject, block, link)).collect()
}

/// Whether the rows of `block` end up in an aggregate, where nobody sees which are missing.
fn is_aggregated(block: Block<'_>) -> bool {
    let reads_it =
        |outer: &Block<'_>| outer.scope.from.iter().any(|it| it.selects() == Some(block.scope.id));
    block.scope.aggregates()
        || block.scope.is_plain() && block.resolved.blocks().filter(reads_it).any(is_aggregated)
}

fn check<'a>(subject: &'a Subject<'a>, block: Block<'a>, link: &Equijoin<'a>) -> Option<Check<'a>> {
    let (scope, from, to) = (block.scope, link.start_item(), link.end_item());
    let is_inner = link.join.is_none_or(|join| scope.joins[join].kind == JoinKind::Inner);
    let is_list_of_keys = block.columns_of(to).count() <= link.to.len();
    if !is_inner || scope.is_optional(to) || is_list_of_keys || !is_whole_table(block, to) {
        return None;
    }
    let is_reference = match reference::of(block, link) {
        IsReference::No => return None,
        IsReference::Declared(key) => {
            let may_lack =
                !key.is_validated || link.from.iter().any(|it| block.is_nullable(&it.expr()));
            may_lack.then(|| "true".to_owned())?
        }
        IsReference::If(condition) => condition,
    };
    let OuterJoin { draft, optional, mut conditions, sql } =
        OuterJoin::keeping(subject.draft(), block, link)?;
    if optional.iter().any(|&item| is_filtered(block, item)) || aggregates_only(block, &optional) {
        return None;
    }
    let (outer, key) = (draft.scope(scope)?, link.to[0].expr());
    let count = format!(
        "SELECT count(*), count(key) FROM (SELECT {key} AS key {} WHERE {} LIMIT {FIRST_ROWS}) head WHERE {is_reference}",
        outer.joined_sql(),
        all_of(&conditions),
    );
    conditions.push(format!("{key} IS NULL"));
    let unmatched = first_row(&outer, &conditions);
    let is_self_join = scope.from[from].label == scope.from[to].label;
    let [table, other] = [&scope.from[from], &scope.from[to]]
        .map(|it| spelled(if is_self_join { &it.alias } else { &it.label }));
    let reading = OtherReading { sense: Sense::UnmatchedKept { table, other }, sql };
    let probe = Probe::new(
        Code::JoinDropsRows,
        outer.ctes.wrap(&count),
        subject.one_pass(),
        move |answer| {
            let witness = match counts(answer)? {
                [rows, matched] if 2 * matched <= rows => return None,
                [rows, matched] if matched < rows => Witness::Seen,
                [FIRST_ROWS, _] => Witness::Row(unmatched),
                _ => return None,
            };
            Some(Rewrite { reading, draft, witness }.check(subject))
        },
    );
    Some(probe.may_end_early().into())
}

/// Whether `item` is a table or a file, or passes on every row of one.
fn is_whole_table(block: Block<'_>, item: usize) -> bool {
    match &block.scope.from[item].reads {
        Reads::Stored(_) | Reads::File(_) => true,
        Reads::Select(id) => block.resolved.block(*id).is_some_and(|inner| {
            let is_unfiltered = inner.scope.is_plain() && inner.scope.select.selection.is_none();
            is_unfiltered && inner.scope.from.len() == 1 && is_whole_table(inner, 0)
        }),
        Reads::SetOperation(_) | Reads::Other => false,
    }
}

fn is_filtered(block: Block<'_>, item: usize) -> bool {
    let inner_joins = block.scope.joins.iter().filter(|join| join.kind == JoinKind::Inner);
    let mut conditions =
        inner_joins.flat_map(|join| join.on()).flat_map(conjuncts).chain(block.conditions());
    conditions.any(|it| {
        block.equality(it).is_none()
            && block.columns_in(it).iter().any(|column| column.is_of(block, item))
    })
}

/// Whether every aggregate of `block` reads only `items`, so that a row which lacks them adds nothing.
fn aggregates_only(block: Block<'_>, items: &[usize]) -> bool {
    let each = block.find(|expr| {
        let columns = block.columns_in(expr);
        is_aggregate(expr)
            .then(|| !columns.is_empty() && columns.iter().all(|it| items.contains(&it.item)))
    });
    !each.is_empty() && each.into_iter().all(|reads_only_them| reads_only_them)
}
