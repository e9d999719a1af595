//! Ending an investigation: a verdict for each of its questions.

use super::attempt::Attempt;
use super::bench::Bench;
use super::grade::{self, Grade, Verdict};
use super::judge;
use super::suite::Question;
use super::task::Task;
use super::trial::{Abort, Trial};
use crate::error::Result;

/// Grades the reply. A question without an answer has failed.
pub async fn finish(
    bench: &Bench,
    mut attempt: Attempt<'_>,
    reply: &Result<String, Abort>,
) -> Result<Vec<Trial>> {
    attempt.outage.take().map_or(Ok(()), Err)?;
    let tasks = attempt.slot.tasks.clone();
    let answers = match reply {
        Err(_) => vec![None; tasks.len()],
        Ok(reply) if tasks.len() == 1 => vec![Some(reply.as_str())],
        Ok(reply) => grade::numbered(reply, tasks.len()),
    };
    let mut graded = Vec::new();
    for (task, answer) in tasks.into_iter().zip(answers) {
        let verdict = match (reply, answer) {
            (Err(abort), _) => Err(abort.clone()),
            // A guess or a memory says nothing of the arm, and would win on time.
            _ if !attempt.called_the_tool() => Err("answered without a tool call".into()),
            (_, None) => Err("not answered".into()),
            (_, Some(answer)) => grade(bench, &mut attempt, task, answer).await?,
        };
        graded.push((answer.map(str::to_owned), verdict));
    }
    Ok(attempt.into_trials(graded))
}

async fn grade(
    bench: &Bench,
    attempt: &mut Attempt<'_>,
    task: &Task,
    answer: &str,
) -> Result<Verdict> {
    let Question { text, rubric, grade, .. } = &task.question;
    Ok(match (rubric, &bench.judge) {
        (Some(rubric), Some(chat)) => {
            judge::decide(chat, text, rubric, &task.expected[0], answer).await?
        }
        _ if *grade == Grade::File => {
            let path = grade::conclusion(answer).trim_matches(['`', '"', '\'']);
            attempt.fetch(path, grade.max_bytes()).await.and_then(|file| task.check(&file))
        }
        _ => task.check(answer),
    })
}
