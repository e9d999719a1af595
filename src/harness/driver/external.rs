//! Hands trials to agents in other processes, several at once, and keeps their shells and clocks.

use std::collections::HashMap;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::desk::{Call, Caller, Desk, Response};
use crate::error::Result;
use crate::harness::attempt::Attempt;
use crate::harness::bench::Bench;
use crate::harness::schedule::Slot;
use crate::harness::trial::{Abort, Trial};
use crate::harness::verdicts;

struct Ended {
    id: String,
    trials: Vec<Trial>,
    abort: Option<Abort>,
    /// Waits to hear that the trial is on record.
    caller: Option<Caller>,
}

/// Returns when every trial has been answered or has run out of time.
pub async fn serve(
    desk: &Desk,
    bench: &Bench,
    mut untaken: Vec<Slot<'_>>,
    record: impl Fn(Vec<Trial>) -> Result<()>,
) -> Result<()> {
    let mut mailboxes: HashMap<String, UnboundedSender<(Call, Caller)>> = HashMap::new();
    let mut aborted: HashMap<String, Abort> = HashMap::new();
    let mut arriving = FuturesUnordered::new();
    let mut open = FuturesUnordered::new();
    while !(untaken.is_empty() && open.is_empty()) {
        tokio::select! {
            caller = desk.accept() => arriving.push(caller?.listen()),
            Some(heard) = arriving.next() => match heard {
                None => {}
                Some((Call::Next { arm, run }, caller)) => {
                    let suits = |slot: &Slot| {
                        arm.as_deref().is_none_or(|arm| arm == slot.arm.name) && run.is_none_or(|run| run == slot.run)
                    };
                    let Some(position) = untaken.iter().position(suits) else {
                        caller.tell(Response::Done).await;
                        continue;
                    };
                    // Random, so that a slip or a resumed run cannot hit another agent's trial.
                    let id = format!("{:08x}", rand::random::<u32>());
                    let (mailbox, calls) = unbounded_channel();
                    mailboxes.insert(id.clone(), mailbox);
                    open.push(attend(bench, untaken.remove(position), id, caller, calls));
                }
                Some((call, caller)) => {
                    let (Call::Exec { trial, .. } | Call::Answer { trial, .. }) = &call else { continue };
                    match mailboxes.get(trial) {
                        Some(mailbox) => drop(mailbox.send((call, caller))),
                        None => caller.tell(not_open(trial, aborted.get(trial))).await,
                    }
                }
            },
            Some(ended) = open.next() => {
                let Ended { id, trials, abort, caller } = ended?;
                mailboxes.remove(&id);
                let same_arm = untaken.iter().filter(|slot| slot.arm.name == trials[0].arm);
                let left = same_arm.map(|slot| slot.tasks.len() as u64).sum();
                let response = match abort {
                    Some(abort) => not_open(&id, Some(aborted.entry(id.clone()).or_insert(abort))),
                    None => Response::Recorded { left },
                };
                record(trials)?;
                if let Some(caller) = caller {
                    caller.tell(response).await;
                }
            }
        }
    }
    desk.close()
}

fn not_open(id: &str, abort: Option<&Abort>) -> Response {
    let reason = match abort {
        Some(abort) => format!("trial {id} has failed: {abort}"),
        None => format!("there is no open trial {id}"),
    };
    Response::Refused { reason }
}

async fn attend(
    bench: &Bench,
    slot: Slot<'_>,
    id: String,
    first: Caller,
    mut calls: UnboundedReceiver<(Call, Caller)>,
) -> Result<Ended> {
    let mut attempt = Attempt::begin(bench, slot).await?;
    let (answer, caller) = match attempt.check_started() {
        Err(abort) => (Err(abort), Some(first)),
        Ok(()) => {
            let (prompt, question) = (attempt.kit().as_text(), attempt.question());
            let (arm, task) = (attempt.slot.arm.name.to_owned(), attempt.kit().task.clone());
            first.tell(Response::Started { trial: id.clone(), arm, prompt, task, question }).await;
            converse(&mut attempt, &mut calls).await
        }
    };
    Ok(Ended {
        id,
        trials: verdicts::finish(bench, attempt, &answer).await?,
        abort: answer.err(),
        caller,
    })
}

async fn converse(
    attempt: &mut Attempt<'_>,
    calls: &mut UnboundedReceiver<(Call, Caller)>,
) -> (Result<String, Abort>, Option<Caller>) {
    loop {
        match attempt.in_time(calls.recv()).await {
            Err(abort) => return (Err(abort), None),
            Ok(Some((Call::Answer { text, .. }, caller))) => return (Ok(text), Some(caller)),
            Ok(Some((Call::Exec { command, .. }, caller))) => match attempt.call(&command).await {
                Err(abort) => return (Err(abort), Some(caller)),
                Ok(step) => {
                    let (stdout, stderr) = (step.stdout.clone(), step.stderr.clone());
                    caller.tell(Response::Ran { stdout, stderr, exit_code: step.exit_code }).await;
                }
            },
            Ok(_) => unreachable!("an open trial's mailbox gets only its own calls"),
        }
    }
}
