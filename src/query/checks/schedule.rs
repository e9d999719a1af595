//! Sharing the time for checks: the cheapest go first, no statement can starve another, and a probe
//! that cannot finish is not started.
//!
//! Probes leave in waves, each one round trip. The server stops a probe at its own limit, so a slow one
//! costs no more than that, and whatever a wave leaves unspent goes to the next.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::probe::{Check, Probe};

/// What a probe of a small table takes, or one that soon finds its row.
const QUICK: Duration = Duration::from_millis(30);
/// A probe may take this many times its estimate before it is stopped.
const MARGIN: u32 = 4;
/// One that was stopped is tried again only if there is time for this many times as much.
const RETRY_FACTOR: u32 = 2;

pub struct Waiting<'a> {
    /// The place of its statement in the script.
    pub statement: usize,
    pub probe: Probe<'a>,
    /// The least time that it is worth starting with.
    needs: Duration,
}

/// A probe on its way, with its limit.
pub struct Started<'a> {
    pub waiting: Waiting<'a>,
    pub limit: Option<Duration>,
}

#[derive(Default)]
pub struct Schedule<'a>(Vec<Waiting<'a>>);

impl<'a> Schedule<'a> {
    pub fn add(&mut self, statement: usize, probe: Probe<'a>) {
        let needs = if probe.may_end_early { QUICK } else { probe.estimate.max(QUICK) };
        self.0.push(Waiting { statement, probe, needs });
    }

    /// Takes back a probe that ran into its limit. Returns its fallback instead, where that is another
    /// probe and would take no longer than a second try.
    pub fn retry(&mut self, Started { waiting, limit }: Started<'a>) -> Vec<Check<'a>> {
        let needs = waiting.probe.estimate.max(limit.unwrap_or_default() * RETRY_FACTOR);
        if matches!(&waiting.probe.fallback[..], [Check::Probe(other)] if other.estimate <= needs) {
            return waiting.probe.fallback;
        }
        self.0.push(Waiting { needs, ..waiting });
        Vec::new()
    }

    /// What to send next, with `left` to spend. It is empty when nothing more fits.
    pub fn next_wave(&mut self, left: Option<Duration>) -> Vec<Started<'a>> {
        let Some(left) = left else {
            return self.0.drain(..).map(|waiting| Started { waiting, limit: None }).collect();
        };
        self.sort();
        let statements = HashSet::<usize>::from_iter(self.0.iter().map(|it| it.statement)).len();
        let share = left / u32::try_from(statements).unwrap_or(u32::MAX).max(1);
        // A costly probe waits, since the cheap ones of this wave may lead to more.
        let costliest = self.0.first().map_or(QUICK, |cheapest| cheapest.needs * MARGIN);
        let (mut wave, mut room) = (Vec::new(), left);
        let mut allowed: HashMap<usize, Duration> = HashMap::new();
        for waiting in std::mem::take(&mut self.0) {
            let limit = left.min(waiting.needs * MARGIN);
            let so_far = allowed.get(&waiting.statement).copied().unwrap_or_default();
            let is_within_share = so_far.is_zero() || so_far + limit <= share;
            if waiting.needs <= room.min(costliest) && is_within_share {
                room -= waiting.needs;
                allowed.insert(waiting.statement, so_far + limit);
                wave.push(Started { waiting, limit: Some(limit) });
            } else {
                self.0.push(waiting);
            }
        }
        wave
    }

    /// Among probes of the same cost, the statements take turns.
    fn sort(&mut self) {
        let mut turns: HashMap<usize, usize> = HashMap::new();
        self.0.sort_by_cached_key(|waiting| {
            let turn = turns.entry(waiting.statement).or_default();
            *turn += 1;
            (waiting.needs, *turn)
        });
    }

    /// Takes out a probe that never got its time.
    pub fn pop(&mut self) -> Option<Waiting<'a>> {
        self.0.pop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::caution::Code;

    fn probe(name: &str, estimate_ms: u64) -> Probe<'static> {
        Probe::new(Code::FanOut, name.to_owned(), Duration::from_millis(estimate_ms), |_| None)
    }

    fn wave(schedule: &mut Schedule<'_>, left_ms: u64) -> Vec<String> {
        let started = schedule.next_wave(Some(Duration::from_millis(left_ms)));
        started.into_iter().map(|it| it.waiting.probe.sql).collect()
    }

    #[test]
    fn the_cheapest_go_first_and_one_that_cannot_finish_is_never_started() {
        let mut schedule = Schedule::default();
        schedule.add(0, probe("endless", 9000));
        schedule.add(0, probe("pass", 600));
        schedule.add(1, probe("small", 1));
        schedule.add(2, probe("gate", 9000).may_end_early());
        assert_eq!(wave(&mut schedule, 1000), ["small", "gate"]);
        assert_eq!(wave(&mut schedule, 900), ["pass"]);
        assert_eq!(wave(&mut schedule, 300), [""; 0]);
        assert_eq!(schedule.next_wave(None)[0].waiting.probe.sql, "endless");
    }

    #[test]
    fn a_statement_with_many_probes_leaves_the_next_its_share() {
        let mut schedule = Schedule::default();
        (0..50).for_each(|_| schedule.add(0, probe("many", 1)));
        schedule.add(1, probe("one", 1));
        assert_eq!(wave(&mut schedule, 1000), ["many", "one", "many", "many", "many"]);
    }

    #[test]
    fn a_gate_that_is_stopped_gives_way_to_a_cheap_rerun_and_waits_beside_a_costly_one() {
        for (rerun_ms, is_replaced) in [(10, true), (2000, false)] {
            let mut schedule = Schedule::default();
            let gate = probe("gate", rerun_ms / 2).may_end_early();
            schedule.add(0, gate.or_else([probe("rerun", rerun_ms).into()]));
            let stopped = schedule.next_wave(Some(Duration::from_secs(5))).remove(0);
            assert_eq!(schedule.retry(stopped).len(), usize::from(is_replaced));
            assert_eq!(schedule.pop().is_none(), is_replaced);
        }
    }
}
