//! Which of the server's processes wait for which.

use std::collections::HashSet;
use std::fmt::{self, Display};

use serde::Deserialize;

use crate::text::{one_line, shorten};

pub(super) const WAIT_GRAPH: &str = include_str!("../../sql/db/wait_graph.sql");

/// As long as any name that PostgreSQL keeps.
const MAX_NAME_BYTES: usize = 64;

/// A session, or with `pid` 0 a prepared transaction. Its query is left out: that may hold a password.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
pub struct Process {
    pub pid: i32,
    pub is_ours: bool,
    /// Whether it is a standby's replay of the primary's changes.
    is_replay: bool,
    /// Where replay stands, if it has more to do and no lock or setting keeps it from that.
    pub replay_position: Option<String>,
    blockers: Vec<i32>,
    pub wanted_mode: Option<String>,
    pub wanted_relation: Option<String>,
    user: Option<String>,
    application: Option<String>,
    /// `None` where this login may not see it.
    state: Option<String>,
    transaction_seconds: u64,
}

pub struct WaitGraph(pub Vec<Process>);

impl WaitGraph {
    pub fn get(&self, pid: i32) -> Option<&Process> {
        self.0.iter().find(|process| process.pid == pid)
    }

    /// The process that waits for `pid` with the most others behind it, and how many those are.
    ///
    /// Replay also waits for any snapshot that needs rows which it must remove, and no lock shows that.
    /// So it counts whenever others queue for it, and the caller sees whether its position moves.
    pub fn waiter_for<'g>(&'g self, pid: i32) -> Option<(&'g Process, usize)> {
        let waiting_for = |pid| self.0.iter().filter(move |it| it.blockers.contains(&pid));
        let with_queue = |waiter: &'g Process| (waiter, waiting_for(waiter.pid).count());
        let replay = self.0.iter().filter(|it| it.replay_position.is_some()).map(with_queue);
        let queues =
            replay.filter(|&(_, behind)| behind > 0).chain(waiting_for(pid).map(with_queue));
        queues.max_by_key(|&(_, behind)| behind)
    }

    /// `pid`, the process that it waits for, and so on to the head of the chain, which waits for none.
    pub fn chain_from(&self, pid: i32) -> Vec<Process> {
        let (mut chain, mut seen) = (Vec::new(), HashSet::new());
        let mut next = Some(pid);
        // A deadlock is a cycle until the server breaks it.
        while let Some(pid) = next.filter(|&pid| seen.insert(pid)) {
            let process = self.get(pid).cloned().unwrap_or(Process { pid, ..Process::default() });
            let age = |pid: &i32| self.get(*pid).map(|it| it.transaction_seconds);
            next = process.blockers.iter().copied().max_by_key(age);
            chain.push(process);
        }
        chain
    }
}

impl Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.pid == 0 {
            return f.write_str("a prepared transaction");
        }
        if self.is_replay {
            return f.write_str("this standby's replay of a change on the primary");
        }
        let named = |what: &str, name: &Option<String>| {
            Some(format!("{what} {}", one_line(&shorten(name.as_ref()?, MAX_NAME_BYTES))))
        };
        let state = match &self.state {
            Some(state) => format!("{state}, begun {} s ago", self.transaction_seconds),
            None => "this login cannot see what it is doing".to_owned(),
        };
        let facts =
            [named("user", &self.user), named("application", &self.application), Some(state)];
        write!(
            f,
            "process {} ({})",
            self.pid,
            Vec::from_iter(facts.into_iter().flatten()).join("; ")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(processes: &[(i32, u64, &[i32])]) -> WaitGraph {
        let process = |&(pid, transaction_seconds, blockers): &(i32, u64, &[i32])| Process {
            pid,
            transaction_seconds,
            blockers: blockers.to_vec(),
            ..Process::default()
        };
        WaitGraph(processes.iter().map(process).collect())
    }

    fn pids(chain: Vec<Process>) -> Vec<i32> {
        chain.iter().map(|process| process.pid).collect()
    }

    #[test]
    fn a_chain_leads_to_the_oldest_blocker_and_a_deadlock_ends_it() {
        let queue = graph(&[(1, 40, &[]), (2, 1, &[]), (3, 9, &[1, 2]), (4, 0, &[3])]);
        assert_eq!(pids(queue.chain_from(4)), [4, 3, 1]);
        assert_eq!(pids(graph(&[(1, 0, &[2]), (2, 0, &[1])]).chain_from(1)), [1, 2]);
        assert_eq!(pids(graph(&[(1, 0, &[0])]).chain_from(1)), [1, 0]);
    }

    #[test]
    fn the_waiter_that_counts_is_the_one_with_a_queue() {
        let graph = graph(&[(1, 0, &[]), (2, 0, &[1]), (3, 0, &[1]), (4, 0, &[2]), (5, 0, &[2])]);
        assert_eq!(graph.waiter_for(1).map(|(waiter, behind)| (waiter.pid, behind)), Some((2, 2)));
        assert!(graph.waiter_for(4).is_none());
    }
}
