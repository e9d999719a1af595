//! Runs stored commands, which measures the tools and says nothing about an agent.

use crate::harness::arm::Tool;
use crate::harness::attempt::Attempt;
use crate::harness::plan::{Plan, Plans};
use crate::harness::trial::Abort;

pub async fn take(attempt: &mut Attempt<'_>, plans: &Plans) -> Result<String, Abort> {
    let plan = plans
        .get(&attempt.slot.tasks[0].question.id, attempt.slot.arm)
        .expect("checked by `Plans::load`");
    let mut printed = String::new();
    for command in plan.steps() {
        printed.clone_from(&attempt.call(command).await?.stdout);
    }
    // `broken | wc -l` prints 0, which may be the expected answer.
    if !attempt.reached_database() && attempt.slot.arm.tool != Tool::Rag {
        return Err("the plan never reached the database".into());
    }
    match plan {
        Plan::Prints(_) => Ok(printed.trim().to_owned()),
        Plan::Recorded { output, answer, .. } if *output == printed => Ok(answer.clone()),
        Plan::Recorded { .. } => Err("the last output differs from the recorded one".into()),
    }
}
