//! Turning one inner join into an outer join, and changing nothing else about which rows are kept.

use sqlparser::ast::Expr;

use super::rewrite::standing_alone;
use crate::sql::parsed::{Block, Draft, Equijoin, JoinKind};
use crate::sql::syntax::{all_of, conjuncts};

pub struct OuterJoin {
    pub draft: Draft,
    /// The items that may now lack a row.
    pub optional: Vec<usize>,
    /// Those conditions of its `WHERE` that need no outer query.
    pub conditions: Vec<String>,
    /// The text that differs.
    pub sql: String,
}

impl OuterJoin {
    /// Keeps the rows at the start of `link` that have no match at its end.
    pub fn keeping(draft: Draft, block: Block<'_>, link: &Equijoin<'_>) -> Option<Self> {
        match link.join {
            Some(place) => Self::of_join(draft, block, link, place),
            None => Self::of_comma_list(draft, block, link),
        }
    }

    fn of_join(
        mut draft: Draft,
        block: Block<'_>,
        link: &Equijoin<'_>,
        place: usize,
    ) -> Option<Self> {
        let (scope, links, to) = (block.scope, block.links(), link.end_item());
        let join = &scope.joins[place];
        // A join that ties the table to a third one as well filters by it.
        if links
            .iter()
            .any(|it| it.join == link.join && ![link.start_item(), to].contains(&it.start_item()))
        {
            return None;
        }
        let (kind, side, sql) = match join.right.contains(&to) {
            true => (JoinKind::Left, &join.right, format!("LEFT JOIN {}", scope.from[to].sql)),
            false => (
                JoinKind::Right,
                &join.left,
                format!("RIGHT JOIN {}", scope.from[link.start_item()].sql),
            ),
        };
        // Beside other tables, a row could be missing on their account.
        if side.len() > 1 {
            return None;
        }
        let mut optional = vec![to];
        draft = draft.join(scope, place, kind, None);
        // In the `ON` of an outer join, a condition on the rows that are kept would no longer drop any.
        let filters =
            join.on().into_iter().flat_map(conjuncts).filter(|it| block.equality(it).is_none());
        let filters = Vec::from_iter(block.conditions().into_iter().chain(filters));

        // A later join that goes on from the missing row must let it pass, and only it.
        let mut passes = Vec::new();
        for (later, join) in scope.joins.iter().enumerate().skip(place + 1) {
            let goes_on =
                |it: &&Equijoin<'_>| it.join == Some(later) && optional.contains(&it.start_item());
            if let Some(onward) =
                links.iter().find(goes_on).filter(|_| join.kind == JoinKind::Inner)
            {
                if !join.left.contains(&to) {
                    return None;
                }
                draft = draft.join(scope, later, JoinKind::Left, None);
                passes.push(format!(
                    "{} IS NULL OR {} IS NOT NULL",
                    link.to[0].expr(),
                    onward.to[0].expr()
                ));
                optional.extend(join.right.clone());
            }
        }
        let all = filters.iter().map(ToString::to_string).chain(passes.clone());
        let conditions = [standing_alone(block, filters.iter().copied()), passes.clone()].concat();
        let sql = if passes.is_empty() {
            sql
        } else {
            format!("{sql}, and likewise what is joined to it")
        };
        Some(Self { draft: draft.filter(scope, &all_of(all)), optional, conditions, sql })
    }

    /// For `FROM flights f, planes p WHERE f.tailnum = p.tailnum`.
    fn of_comma_list(draft: Draft, block: Block<'_>, link: &Equijoin<'_>) -> Option<Self> {
        let (scope, to) = (block.scope, link.end_item());
        let is_on_target =
            |it: &&Expr| block.columns_in(*it).iter().any(|column| column.is_of(block, to));
        let (on, rest): (Vec<&Expr>, Vec<&Expr>) =
            block.conditions().into_iter().partition(is_on_target);
        if !scope.joins.is_empty() || on.len() != link.to.len() {
            return None;
        }
        let others = scope.from.iter().enumerate().filter(|(item, _)| *item != to);
        let others = Vec::from_iter(others.map(|(_, item)| item.sql.as_str())).join(" CROSS JOIN ");
        let sql = format!("LEFT JOIN {} ON {}", scope.from[to].sql, all_of(on));
        let draft =
            draft.replace_from(scope, &format!("{others} {sql}")).filter(scope, &all_of(&rest));
        Some(Self { draft, optional: vec![to], conditions: standing_alone(block, rest), sql })
    }
}
