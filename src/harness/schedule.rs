//! The order of the trials.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::arm::Arm;
use super::request::Request;
use super::task::Task;

/// An investigation to be taken: one agent, one shell and one clock, and a trial for each task.
#[derive(Clone)]
pub struct Slot<'a> {
    pub tasks: Vec<&'a Task>,
    pub arm: &'static Arm,
    pub run: u32,
    pub rtt_ms: u32,
}

/// Each run takes the questions in a new order, and each question its arms back to back in a new
/// order, so that drift in the machine or the model falls on all arms alike. Questions that are
/// asked together are the same for every arm of a run.
pub fn interleave<'a>(
    tasks: &'a [Task],
    arms: &[&'static Arm],
    request: &Request,
) -> Vec<Slot<'a>> {
    let (mut tasks, mut arms) = (Vec::from_iter(tasks), arms.to_vec());
    // Apart, so that adding an arm or a delay does not regroup the questions.
    let [mut grouping, mut order] = [0, 1].map(|n| ChaCha8Rng::seed_from_u64(request.seed ^ n));
    let groups = tasks.len().div_ceil(request.together as usize);
    let mut slots = Vec::new();
    for run in 1..=request.runs {
        tasks.shuffle(&mut grouping);
        let delayed = |group: usize| request.rtts_ms.iter().map(move |&rtt_ms| (group, rtt_ms));
        let mut blocks: Vec<_> = (0..groups).flat_map(delayed).collect();
        blocks.shuffle(&mut order);
        for (group, rtt_ms) in blocks {
            let tasks: Vec<_> = tasks.iter().copied().skip(group).step_by(groups).collect();
            arms.shuffle(&mut order);
            slots.extend(arms.iter().map(|&arm| Slot { tasks: tasks.clone(), arm, run, rtt_ms }));
        }
    }
    slots
}
