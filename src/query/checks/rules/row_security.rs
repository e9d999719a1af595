//! A policy that hides rows from this login, so that every total covers only a part of the table.

use std::time::Duration;

use crate::catalog::Restriction;
use crate::db::Context;
use crate::query::caution::{Caution, Code};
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
        return vec![Check::Caution(Caution::RowSecurity {
            restriction: None,
            visible_rows: None,
        })];
    }
    let facts = Lookup::of([statement]).run(context).await.unwrap_or_default();
    let has_few_locks =
        |name: &str| facts.tables.iter().any(|it| it.sql_name == name && !it.has_many_children());
    found.sort_by_key(|it| (it.table.clone(), !it.is_direct));
    found.dedup_by(|one, other| one.table == other.table);
    let check = |found: Restriction| {
        let sql = format!("SELECT count(*) FROM {}", found.table);
        let estimate = TIME_A_ROW * u32::try_from(found.rows.unwrap_or(0)).unwrap_or(u32::MAX);
        // Under a view the policy is its owner's, and counting every partition would lock them all.
        let can_count = found.is_direct && has_few_locks(&found.table);
        let caution = move |visible_rows| {
            Check::Caution(Caution::RowSecurity { restriction: Some(found.clone()), visible_rows })
        };
        let uncounted = caution(None);
        if !can_count {
            return uncounted;
        }
        let counted = move |answer: &_| [caution(counts(answer).map(|[rows]| rows))];
        Probe::new(Code::RowSecurity, sql, estimate, counted).or_else([uncounted]).into()
    };
    found.into_iter().filter(Restriction::hides_rows).map(check).collect()
}
