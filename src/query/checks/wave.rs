//! Sending a wave of probes in one round trip, under the guard and under one snapshot.

use super::schedule::Started;
use crate::db::{Context, Isolation, NO_JIT, lower_setting};
use crate::error::{Error, Result};
use crate::query::transaction::{PostChecks, TextRows, Transaction, leaves_server_ready};
use crate::sql::{Script, Statement};

/// One run of a probe.
struct Request {
    /// The probe's place in the wave.
    place: usize,
    statement: Statement,
    settings: Vec<String>,
}

/// The answer to each probe of `wave`. Each fails alone, unless the connection does.
pub async fn ask(
    context: Context<'_>,
    script: &Script,
    wave: &[Started<'_>],
) -> Vec<Result<TextRows>> {
    let mut answers = vec![Ok(TextRows::new()); wave.len()];
    let mut all = Vec::new();
    for (place, started) in wave.iter().enumerate() {
        match requests(script, place, started) {
            Ok(requests) => all.extend(requests),
            Err(refusal) => answers[place] = Err(refusal),
        }
    }
    let mut replies = Vec::new();
    if let Err(failure) = exchange(context, &all, &mut replies).await {
        replies.resize(all.len(), Err(failure));
    }
    for (request, reply) in all.iter().zip(replies) {
        match (&mut answers[request.place], reply) {
            (Ok(rows), Ok(more)) => rows.extend(more),
            (answer @ Ok(_), failure) => *answer = failure,
            (Err(_), _) => {}
        }
    }
    answers
}

fn requests(
    script: &Script,
    place: usize,
    Started { waiting, limit }: &Started<'_>,
) -> Result<Vec<Request>> {
    let original = script.entries[waiting.statement].statement.as_ref().map_err(Error::clone)?;
    let statement = original.derive(&waiting.probe.sql)?;
    let mut settings = vec![NO_JIT.to_owned()];
    settings.extend(limit.map(|limit| lower_setting("statement_timeout", limit)));
    let second = waiting.probe.second_setting.clone().map(|setting| Request {
        place,
        statement: statement.clone(),
        settings: [settings.clone(), vec![setting]].concat(),
    });
    Ok([Request { place, statement, settings }].into_iter().chain(second).collect())
}

/// Adds a reply for each request, for as long as the connection lasts.
async fn exchange(
    context: Context<'_>,
    requests: &[Request],
    replies: &mut Vec<Result<TextRows>>,
) -> Result<()> {
    let mut transaction =
        Transaction::open(context, Isolation::Snapshot, PostChecks::default()).await?;
    let exchanged = async {
        for request in requests {
            transaction.run_under(&request.statement, &request.settings)?;
        }
        transaction.queue_rollback()?;
        for request in requests {
            match transaction.text_rows(&request.statement).await {
                Err(error) if !leaves_server_ready(&error) => return Err(error),
                reply => replies.push(reply),
            }
            transaction.skip().await?;
        }
        Ok(())
    };
    let exchanged = exchanged.await;
    transaction.close().await;
    exchanged
}
