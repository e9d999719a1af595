//! A policy that hides rows from this login, so that every total covers only a part of the table.

use std::time::Duration;

use crate::db::Context;
use crate::query::caution::{Caution, Code, Restricted};
use crate::query::checks::probe::{Check, Probe, counts};
use crate::query::facts::Lookup;
use crate::sql::Statement;
use crate::text::identifier;

/// What counting a row under a policy costs the server.
const TIME_A_ROW: Duration = Duration::from_nanos(200);

/// For a statement to which the server has said that a policy applies.
pub async fn checks<'a>(context: Context<'_>, statement: &Statement) -> Vec<Check<'a>> {
    let quoted =
        |parts: &[String]| Vec::from_iter(parts.iter().map(|part| identifier(part))).join(".");
    let names = Vec::from_iter(statement.tables().map(quoted));
    let mut found = context.restrictions(&names).await.unwrap_or_default();
    if found.is_empty() {
        return vec![Check::Caution(Caution::RowSecurity(None))];
    }
    let facts = Lookup::of([statement]).run(context).await.unwrap_or_default();
    let has_few_locks =
        |name: &str| facts.tables.iter().any(|it| it.sql_name == name && !it.has_many_children());
    found.sort_by_key(|it| (it.table.clone(), !it.is_direct));
    found.dedup_by(|one, other| one.table == other.table);
    let checks = found.into_iter().filter_map(|found| {
        let restricted = Restricted {
            rule: found.rule()?,
            table: found.table,
            visible_rows: None,
            all_rows: found.rows,
        };
        let caution = |restricted| Check::Caution(Caution::RowSecurity(Some(restricted)));
        let uncounted = caution(restricted.clone());
        // Under a view the policy is its owner's, and counting every partition would lock them all.
        if !found.is_direct || !has_few_locks(&restricted.table) {
            return Some(uncounted);
        }
        let sql = format!("SELECT count(*) FROM {}", restricted.table);
        let estimate = TIME_A_ROW * u32::try_from(found.rows.unwrap_or(0)).unwrap_or(u32::MAX);
        let probe = Probe::new(Code::RowSecurity, sql, estimate, move |answer| {
            [caution(Restricted { visible_rows: counts(answer).map(|[rows]| rows), ..restricted })]
        });
        Some(probe.or_else([uncounted]).into())
    });
    checks.collect()
}
