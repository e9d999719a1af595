//! Cautions about the server and the login, which no rewrite of the SQL could show.

use std::time::Duration;

use super::caution::{Caution, CheckResults, Code};
use super::run::Ran;
use crate::db::Context;
use crate::error::Result;
use crate::sql::lexer::tokens;
use crate::sql::{Script, Statement};

/// A shorter wait explains nothing that a reader would wonder about.
const NOTABLE_WAIT: Duration = Duration::from_secs(1);
/// These hide the rows or the columns of other logins. So does every `pg_stat_progress_*`.
const SESSION_VIEWS: &[&str] = &["pg_stat_activity", "pg_stat_replication", "pg_stat_statements"];
const SEES_SESSIONS: &str =
    "SELECT pg_catalog.to_json(pg_catalog.pg_has_role('pg_read_all_stats', 'USAGE'))";

/// Adds them to the `findings` of each result, also where checks are off.
pub async fn add_cautions(
    context: Context<'_>,
    script: &Script,
    results: &[Result<Ran>],
    findings: &mut [CheckResults],
) {
    if !results.iter().any(Result::is_ok) {
        return;
    }
    let stale = context.stale_standby().await.ok().flatten();
    let hides_sessions = script.statements().any(reads_sessions)
        && context.read::<bool>(SEES_SESSIONS, &[]).await.is_ok_and(|sees| sees == [false]);
    for ((entry, result), CheckResults { cautions, .. }) in
        script.entries.iter().zip(results).zip(findings)
    {
        let (Ok(statement), Ok(ran)) = (&entry.statement, result) else { continue };
        if hides_sessions && reads_sessions(statement) {
            // The value may well be there, in a row that is hidden.
            cautions.retain(|caution| caution.code() != Code::NoSuchValue);
            cautions.push(Caution::HiddenSessions);
        }
        let wait = ran.observed.lock_wait.clone().filter(|wait| wait.waited >= NOTABLE_WAIT);
        cautions.extend(wait.map(Caution::LockWait));
        cautions.extend(stale.clone().map(Caution::StaleStandby));
        cautions.sort_by_key(Caution::code);
    }
}

fn reads_sessions(statement: &Statement) -> bool {
    let is_view =
        |name: &str| SESSION_VIEWS.contains(&name) || name.starts_with("pg_stat_progress_");
    tokens(&statement.sent().sql)
        .iter()
        .any(|token| token.name().is_some_and(|name| is_view(&name)))
}
