//! What the database has to say of the team's definitions: which it overrules, and what the others give.

use serde::Serialize;
use tokio_postgres::types::Type;

use super::custom_types::name_types;
use super::transaction::{PostChecks, Transaction, leaves_server_ready};
use crate::db::wire::Field;
use crate::db::{Context, Isolation};
use crate::error::{Error, Result};
use crate::sql::{Bindings, Definitions, Script, Statement};
use crate::table::{Column, CustomTypes, columns};
use crate::text::identifier;

const STORED_NAMES: &str = include_str!("../../sql/query/stored_names.sql");

#[derive(Debug, Serialize)]
pub struct Described {
    pub name: String,
    pub columns: Vec<Column>,
    /// Why a query on it would fail.
    pub error: Option<Error>,
}

/// How far to try a definition.
#[derive(Clone, Copy)]
pub enum Trial {
    /// Its names and types must fit, which locks no partition.
    Parse,
    /// It must also have a plan that this login may run.
    Start,
}

/// The names of `definitions` that the database has too. Its own relation always wins.
pub async fn overruled(context: Context<'_>, definitions: &Definitions) -> Result<Vec<String>> {
    let names = Vec::from_iter(definitions.iter().map(|it| it.name.as_str()));
    if names.is_empty() {
        return Ok(Vec::new());
    }
    context.read(STORED_NAMES, &[(&names, Type::TEXT_ARRAY)]).await
}

/// Each of `definitions` once, with its columns. No row is read.
pub async fn describe(
    context: Context<'_>,
    definitions: &Definitions,
    trial: Trial,
) -> Result<Vec<Described>> {
    let mut names: Vec<&str> = Vec::new();
    for definition in definitions.iter() {
        if !names.contains(&definition.name.as_str()) {
            names.push(&definition.name);
        }
    }
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let statements = Vec::from_iter(names.iter().map(|name| no_rows_of(name, definitions)));
    let mut transaction =
        Transaction::open(context, Isolation::PerStatement, PostChecks::default()).await?;
    let answers = ask(&mut transaction, &statements, trial).await;
    transaction.close().await;

    let described = names.into_iter().zip(answers?).map(|(name, answer)| Described {
        name: name.to_owned(),
        columns: columns(answer.as_deref().unwrap_or_default(), &CustomTypes::new()),
        error: answer.err(),
    });
    let mut described = Vec::from_iter(described);
    let all_columns = described.iter_mut().flat_map(|it| &mut it.columns).collect();
    name_types(context, all_columns).await?;
    Ok(described)
}

fn no_rows_of(name: &str, definitions: &Definitions) -> Result<Statement> {
    let sql = format!("SELECT * FROM {} LIMIT 0", identifier(name));
    Script::new(&sql, &Bindings::of(&[]), &[], definitions)?.entries.remove(0).statement
}

async fn ask(
    transaction: &mut Transaction,
    statements: &[Result<Statement>],
    trial: Trial,
) -> Result<Vec<Result<Vec<Field>>>> {
    for statement in statements.iter().flatten() {
        match trial {
            Trial::Parse => transaction.queue_description(statement)?,
            Trial::Start => transaction.run(statement, None, &[])?,
        }
    }
    transaction.queue_rollback()?;
    let mut answers = Vec::new();
    for statement in statements {
        let answer = match (statement, trial) {
            (Err(broken), _) => {
                answers.push(Err(broken.clone()));
                continue;
            }
            (Ok(statement), Trial::Parse) => transaction.description(statement).await,
            (Ok(statement), Trial::Start) => transaction.fields(statement).await,
        };
        match (answer, statement) {
            (Err(error), _) if !leaves_server_ready(&error) => return Err(error),
            (Err(error), Ok(statement)) => answers.push(Err(statement.place(error))),
            (answer, _) => answers.push(answer),
        }
        transaction.skip().await?;
    }
    Ok(answers)
}
