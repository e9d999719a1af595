//! A question with its right answers, computed out of the arms' reach.

use std::path::Path;
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use futures_util::TryStreamExt;
use tokio::io::AsyncReadExt;
use tokio_postgres::{Client, SimpleQueryMessage};

use super::failure;
use super::grade::{Grade, Verdict};
use super::suite::Question;
use crate::error::{Error, IoContext, Result};
use crate::text::shorten;

const BEGIN_GOLD: &str = include_str!("../../sql/harness/begin_gold.sql");
const COMMAND_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_LISTING_BYTES: usize = 256 << 20;

pub struct Task {
    pub question: Question,
    /// At least one. Rows are lines, and their cells are separated by tabs.
    pub expected: Vec<String>,
    pub reads: Option<u64>,
}

impl Task {
    /// Runs the question's commands on the original files.
    pub async fn on_documents(question: &Question, corpus: &Path) -> Result<Self> {
        let broken = |key: &str, reason: String| {
            failure(format!("question {}: `{key}` {reason}", question.id))
                .with_hint("check that --corpus is the suite's corpus, and run the command in it")
        };
        let Question { expect, grade, .. } = question;
        let expected = shell(expect.as_deref().unwrap_or_default(), corpus, grade.max_bytes())
            .await?
            .and_then(|text| grade.check_expected(&text).map(|()| text))
            .map_err(|reason| broken("expect", reason))?;
        let mut reads = None;
        if let Some(command) = &question.reads {
            let listing = shell(command, corpus, MAX_LISTING_BYTES).await?;
            reads = Some(listing.map_err(|reason| broken("reads", reason))?.lines().count() as u64);
        }
        Ok(Self { question: question.clone(), expected: vec![expected], reads })
    }

    /// Runs the question's gold queries. One with no rows is passed over if another has some.
    pub async fn on_tables(question: &Question, owner: &Client) -> Result<Self> {
        let broken = |reason: String| {
            failure(format!("question {}: `gold` {reason}", question.id))
                .with_hint("correct the query, or leave the question out with --questions")
        };
        let mut expected = Vec::new();
        for query in &question.gold {
            owner.batch_execute(BEGIN_GOLD).await?;
            let result = rows(owner, query, question.grade).await;
            let result = result.map_err(|error| broken(format!("failed: {error}")))?;
            owner.batch_execute("ROLLBACK").await?;
            if !result.is_empty() && !expected.contains(&result) {
                question.grade.check_expected(&result).map_err(broken)?;
                expected.push(result);
            }
        }
        if expected.is_empty() {
            return Err(broken("returned no rows".into()));
        }
        Ok(Self { question: question.clone(), expected, reads: None })
    }

    /// A failure is worded against the first right answer.
    pub fn check(&self, answer: &str) -> Verdict {
        let Question { grade, tolerance, .. } = self.question;
        let verdicts =
            self.expected.iter().map(|expected| grade.check(answer, expected, tolerance));
        verdicts
            .reduce(|first, other| first.or_else(|reason| other.or(Err(reason))))
            .unwrap_or(Ok(()))
    }
}

async fn rows(owner: &Client, query: &str, grade: Grade) -> Result<String> {
    let (mut messages, mut text) = (pin!(owner.simple_query_raw(query).await?), String::new());
    while let Some(message) = messages.try_next().await? {
        let SimpleQueryMessage::Row(row) = message else { continue };
        let cell = |column: usize| match row.get(column).map(str::trim) {
            None | Some("") => "NULL".to_owned(),
            Some(value) => value.replace(['\t', '\r', '\n'], " "),
        };
        text.extend([&Vec::from_iter((0..row.len()).map(cell)).join("\t"), "\n"]);
        if text.len() > grade.max_bytes() {
            return Err(Error::usage(format!("it returns more than {} bytes", grade.max_bytes())));
        }
    }
    text.pop();
    Ok(text)
}

/// The inner error completes a sentence about the command.
async fn shell(command: &str, corpus: &Path, max_bytes: usize) -> Result<Result<String, String>> {
    let mut child = tokio::process::Command::new("bash")
        .args(["-e", "-o", "pipefail", "-c", command])
        .current_dir(corpus)
        .env("LC_ALL", "C")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .cannot("run bash in", corpus)?;
    let mut pipe = child.stdout.take().expect("piped above").take(max_bytes as u64 + 1);
    let mut stdout = Vec::new();
    let buffer = &mut stdout;
    // The pipe closes with this future, which ends a command that prints without end.
    let read = async move { pipe.read_to_end(buffer).await };
    let both = async { tokio::try_join!(read, child.wait_with_output()) };
    let Ok(ended) = tokio::time::timeout(COMMAND_TIMEOUT, both).await else {
        return Ok(Err("took more than 10 minutes".into()));
    };
    let (_, output) = ended.cannot("run bash in", corpus)?;
    Ok(if stdout.len() > max_bytes {
        Err(format!("printed more than {max_bytes} bytes"))
    } else if !output.status.success() || !output.stderr.is_empty() {
        // A failure inside `<(…)` shows only on standard error.
        let stderr = String::from_utf8_lossy(&output.stderr);
        Err(format!("failed ({}): {}", output.status, shorten(stderr.trim(), 500)))
    } else {
        Ok(String::from_utf8_lossy(&stdout).trim().to_owned())
    })
}
