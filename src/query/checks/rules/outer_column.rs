//! A subquery that selects a column which its table lacks, and so gets the outer query's.
//!
//! `shop_id IN (SELECT shop_id FROM closed)` holds for every sale if `closed` calls the column `shop_no`.

use sqlparser::ast::{Expr, InTarget};

use crate::query::caution::Caution;
use crate::query::checks::probe::Check;
use crate::query::checks::subject::Subject;
use crate::sql::parsed::Block;
use crate::sql::syntax::{reference, unnested};
use crate::text::spelled;

pub fn checks<'a>(_: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    block.find(|expr| caution(block, expr).map(Check::Caution))
}

fn caution(block: Block<'_>, expr: &Expr) -> Option<Caution> {
    let query = match expr {
        Expr::In { target: InTarget::Subquery(query), .. } => query,
        Expr::AnyOp { right, .. } | Expr::AllOp { right, .. } => match unnested(right) {
            Expr::Subquery(query) => query,
            _ => return None,
        },
        _ => return None,
    };
    let inner = block.resolved.block_of(query).filter(|inner| !inner.scope.from.is_empty())?;
    let outputs = inner.outputs();
    // Whoever qualifies the name means that table.
    let mut bare = outputs
        .iter()
        .filter_map(|(_, output)| reference(output))
        .filter(|it| it.qualifier.is_none());
    let outer = bare
        .find(|name| inner.look_up(name).is_some_and(|it| it.block.scope.id != inner.scope.id))?;
    let tables = Vec::from_iter(inner.scope.from.iter().map(|item| spelled(&item.label)));
    Some(Caution::OuterColumn { column: spelled(&outer.name), table: tables.join(" or ") })
}
