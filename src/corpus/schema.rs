//! The `ctxd` schema: creating it, upgrading it, and refusing one that is newer.

use serde::Serialize;
use tokio_postgres::Transaction;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{Json, Type};

use super::folders::Folder;
use super::index::Indexer;
use super::path::document_id;
use super::sql;
use super::text::{Description, PROSE};
use super::transaction::column;
use super::visible::Visible;
use crate::control::Call;
use crate::db::{Connection, Context, Database};
use crate::error::{Error, ErrorCode, Result};
use crate::hint::CorpusHint;
use crate::sql::lexer::tokens;

/// The schema's version is the number of these that it has had.
const MIGRATIONS: &[&str] = &[
    include_str!("../../sql/migrations/0001_corpus.sql"),
    include_str!("../../sql/migrations/0002_passages.sql"),
];
const DESCRIBE: &str = include_str!("../../sql/migrations/0002_describe.sql");
const REDESCRIBE: &str = include_str!("../../sql/migrations/0002_redescribe.sql");
const VERSION: usize = MIGRATIONS.len();
const OLDEST_SERVER: u32 = 13;

#[derive(Debug, Serialize)]
pub struct Migrated {
    pub database: String,
    pub version: usize,
    /// How many migrations this call ran.
    pub applied: usize,
    /// Files that `search` cannot rank yet.
    pub unindexed_files: u64,
}

/// Brings the schema up to date, in one transaction, and then the word index where that is quick.
pub async fn migrate(context: Context<'_>) -> Result<Migrated> {
    let database = context.database;
    let applied = apply_migrations(database).await.map_err(|error| {
        let denied = [SqlState::INSUFFICIENT_PRIVILEGE, SqlState::READ_ONLY_SQL_TRANSACTION];
        let error = error.with_database(database.label());
        if denied.iter().any(|state| error.sqlstate() == Some(state.code())) {
            return error.with_hint(
                "log in to the primary as a role that may create a schema, or that owns ctxd",
            );
        }
        if error.sqlstate() == Some(SqlState::LOCK_NOT_AVAILABLE.code()) {
            return error.with_code(ErrorCode::Busy).with_hint(
                "another session uses the ctxd tables, so nothing was changed; try again when it has ended",
            );
        }
        error
    })?;
    let mut unindexed_files = 0;
    if applied > 0 {
        let folders = Visible::default().fill_in(sql!("folders"));
        for row in context.ask("", &[(&folders, &[])]).await?.rows().await? {
            let folder = &Folder::from_row(&row)?;
            unindexed_files += Indexer { context, folder }.finish_if_quick().await?;
        }
    }
    Ok(Migrated {
        database: database.label().to_owned(),
        version: VERSION,
        applied,
        unindexed_files,
    })
}

/// Spreads the tables over the workers of a Citus cluster, unless they are there already.
pub async fn distribute(database: &Database) -> Result<()> {
    let mut connection = database.connection().await?;
    let transaction = connection.begin_writing().await?;
    let has_citus = "SELECT FROM pg_extension WHERE extname = 'citus'";
    if transaction.query_typed_opt(has_citus, &[]).await?.is_none() {
        return Err(Error::new(ErrorCode::Failed, "this database does not run Citus")
            .with_database(database.label())
            .with_hint(
                "its ctxd schema works as it is; to distribute it, connect to a coordinator",
            ));
    }
    transaction.batch_execute(sql!("distribute")).await?;
    transaction.commit().await
}

async fn apply_migrations(database: &Database) -> Result<usize> {
    let mut connection = database.connection().await?;
    check_server(&connection).await?;
    let transaction = connection.begin_writing().await?;
    transaction.batch_execute(sql!("prepare_migration")).await?;
    let found = supported(transaction.query_typed_one(sql!("version"), &[]).await?.try_get(0)?)?;
    if (1..VERSION).contains(&found) {
        transaction.batch_execute(sql!("lock_for_migration")).await?;
    }
    for (version, migration) in (1i32..).zip(MIGRATIONS).skip(found) {
        // One by one, since Citus cannot pass a script's changes on to its workers.
        for statement in tokens(migration).split_inclusive(|token| token.is(";")) {
            let span = statement[0].start..statement[statement.len() - 1].end();
            transaction.batch_execute(&migration[span]).await?;
        }
        let record = "INSERT INTO ctxd.migrations (version) VALUES ($1)";
        transaction.execute_typed(record, &[(&version, Type::INT4)]).await?;
    }
    if found == 1 {
        describe_again(&transaction).await?;
    }
    transaction.commit().await?;
    Ok(VERSION - found)
}

/// Gives stored prose the metadata, headings and titles that a scan now would. Left for later,
/// a query on `meta` would miss files without a word.
async fn describe_again(to: &Transaction<'_>) -> Result<()> {
    let mut last = String::new();
    loop {
        let after = [(&last as _, Type::TEXT), (&PROSE as _, Type::TEXT)];
        let (mut ids, mut about) = (Vec::new(), Vec::new());
        for row in to.query_typed(DESCRIBE, &after).await? {
            last = row.try_get("path")?;
            ids.push(document_id(&last));
            about.push(Description::of(&last, row.try_get("text")?, false));
        }
        if ids.is_empty() {
            return Ok(());
        }
        to.execute_typed(
            REDESCRIBE,
            &[
                (&ids, Type::TEXT_ARRAY),
                (&column(&about, |about| &about.title), Type::TEXT_ARRAY),
                (&column(&about, |about| about.headings.as_ref().map(Json)), Type::JSONB_ARRAY),
                (&column(&about, |about| about.meta.as_ref().map(Json)), Type::JSONB_ARRAY),
            ],
        )
        .await?;
    }
}

/// Whether the version that was `found` is this release's. Fails if it is none, or a later one.
pub(super) fn is_current(database: &Database, found: Result<i32>) -> Result<bool> {
    match found {
        Ok(found @ 1..) => Ok(supported(found)? == VERSION),
        Err(error) if error.sqlstate() != Some(SqlState::UNDEFINED_TABLE.code()) => Err(error),
        _ => Err(Error::new(ErrorCode::NotInitialized, "this database has no ctxd schema")
            .with_hint(CorpusHint::NothingTrackedHere(database.source()))),
    }
}

/// Whether SQL on `database` could read tracked folders.
pub async fn is_present(database: &Database, call: &Call) -> Result<bool> {
    let rows =
        Context::new(database, call).ask("", &[(sql!("is_present"), &[])]).await?.rows().await?;
    rows.first().map_or(Ok(true), |row| row.at(0))
}

pub(super) fn too_old(database: &Database) -> Error {
    Error::new(ErrorCode::NotInitialized, "the ctxd schema is from an older release")
        .with_database(database.label())
        .with_hint(CorpusHint::Upgrade(database.named()))
}

/// The same check, on a connection that the comparator counts its own queries on.
#[cfg(feature = "bench")]
pub async fn check_on(database: &Database, connection: &Connection) -> Result<()> {
    let found = connection.query_typed_one(sql!("version"), &[]).await;
    let found = found.and_then(|row| row.try_get(0)).map_err(Error::from);
    if is_current(database, found)? { Ok(()) } else { Err(too_old(database)) }
}

fn supported(found: i32) -> Result<usize> {
    let found = found.max(0) as usize;
    if found <= VERSION {
        return Ok(found);
    }
    let message =
        format!("the ctxd schema has version {found}, newer than this release's {VERSION}");
    Err(Error::new(ErrorCode::NewerFormat, message).with_hint("upgrade ctxd-skill"))
}

async fn check_server(connection: &Connection) -> Result<()> {
    if connection.major_version() < OLDEST_SERVER {
        let message = format!("tracked folders need PostgreSQL {OLDEST_SERVER} or later");
        return Err(Error::new(ErrorCode::Failed, message).with_hint("choose another database"));
    }
    let row = connection.query_typed_one("SELECT current_setting('server_encoding')", &[]).await?;
    match row.try_get(0)? {
        "UTF8" | "SQL_ASCII" => Ok(()),
        other => {
            Err(Error::new(ErrorCode::BadData, format!("a {other} database cannot hold all text"))
                .with_hint("choose a database that was created with ENCODING 'UTF8'"))
        }
    }
}
