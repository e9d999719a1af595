//! Advice on a timeout: the costliest step of the query's plan.

use serde::Deserialize;

use super::advice::Advice;
use crate::db::{Context, Isolation, is_lock_timeout};
use crate::error::{Error, Result};
use crate::hint::Hint;
use crate::query::transaction::{PostChecks, Transaction};
use crate::sql::Statement;
use crate::text::shorten;

/// A plan cheaper than this ran in well under a second, unless something it cannot see was slow.
const TRIVIAL_COST: f64 = 1000.0;
const MAX_CONDITION_BYTES: usize = 120;

/// Where a plan says that the time goes, and what to try.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct PlanDiagnosis {
    pub fact: String,
    pub remedy: &'static str,
}

#[derive(Deserialize)]
struct Step {
    #[serde(rename = "Node Type")]
    kind: String,
    #[serde(rename = "Relation Name", alias = "Function Name", alias = "CTE Name")]
    source: Option<String>,
    #[serde(rename = "Total Cost")]
    cost: f64,
    #[serde(rename = "Plan Rows")]
    rows: f64,
    #[serde(rename = "Filter")]
    filter: Option<String>,
    #[serde(rename = "Join Filter")]
    join_filter: Option<String>,
    #[serde(rename = "Parent Relationship")]
    role: Option<String>,
    #[serde(rename = "Plans", default)]
    inputs: Vec<Step>,
}

pub(super) async fn advise(
    context: Context<'_>,
    statement: &Statement,
    error: &Error,
) -> Result<Advice> {
    if is_lock_timeout(error) {
        return Ok(Advice::default());
    }
    let Some(PlanDiagnosis { fact, remedy }) = diagnose(context, statement).await? else {
        return Ok(Advice::default());
    };
    // Nothing of ours lifts the server's own limit.
    let hint = match error.sqlstate() {
        Some(_) => format!("{remedy}; the limit is the server's own").into(),
        None => Hint::MoreTime(remedy),
    };
    Ok(Advice { facts: vec![fact], hint: Some(hint) })
}

/// The query is not run.
pub async fn diagnose(
    context: Context<'_>,
    statement: &Statement,
) -> Result<Option<PlanDiagnosis>> {
    let Some(query) = statement.sent_query() else { return Ok(None) };
    let mut transaction =
        Transaction::open(context, Isolation::PerStatement, PostChecks::default()).await?;
    let plan = transaction.plan(query, &statement.sent().parameters).await;
    transaction.close().await;
    Ok(serde_json::from_value::<Step>(plan?).ok().map(|plan| {
        let step = plan.costliest();
        if plan.total_work() < TRIVIAL_COST {
            let fact = format!("plan: {}, which is cheap", step.describe());
            let remedy =
                "the time goes where the planner cannot see: check the functions that it calls";
            PlanDiagnosis { fact, remedy }
        } else {
            let fact = format!("plan: most of the work is {}", step.describe());
            PlanDiagnosis { fact, remedy: step.remedy() }
        }
    }))
}

impl Step {
    /// A step's cost includes that of its inputs.
    fn own_cost(&self) -> f64 {
        self.cost - self.inputs.iter().map(|input| input.cost).sum::<f64>()
    }

    /// A LIMIT costs less than its input, on a guess that may be what went wrong.
    fn total_work(&self) -> f64 {
        self.inputs.iter().map(Self::total_work).fold(self.cost, f64::max)
    }

    fn costliest(&self) -> &Self {
        let below = self.inputs.iter().map(Self::costliest);
        below.fold(self, |best, step| if step.own_cost() > best.own_cost() { step } else { best })
    }

    fn sources<'s>(&'s self, found: &mut Vec<&'s str>) {
        found.extend(self.source.as_deref().filter(|source| !found.contains(source)));
        self.inputs.iter().for_each(|input| input.sources(found));
    }

    fn describe(&self) -> String {
        let mut sources = Vec::new();
        self.sources(&mut sources);
        let mut text = self.kind.clone();
        if !sources.is_empty() {
            text += &format!(" on {}", shorten(&sources.join(", "), MAX_CONDITION_BYTES));
        }
        if let Some(condition) = self.join_filter.as_ref().or(self.filter.as_ref()) {
            text += &format!(" testing {}", shorten(condition, MAX_CONDITION_BYTES));
        }
        format!("{text} (rows out ~{:.0})", self.rows)
    }

    fn remedy(&self) -> &'static str {
        match self.kind.as_str() {
            _ if self.inputs.iter().any(|input| input.role.as_deref() == Some("SubPlan")) => {
                "a subquery runs for each row: write it as a join"
            }
            "Nested Loop" => {
                "rows are compared pair by pair: check that each join has an = condition"
            }
            "Seq Scan" => {
                "it reads the whole table: filter on an indexed column (its schema \
                 lists them), or estimate with TABLESAMPLE SYSTEM (1)"
            }
            "Sort" | "WindowAgg" => "it sorts every row: filter first, or add a LIMIT",
            "Recursive Union" => "check that the recursion ends",
            _ => "filter earlier, so that fewer rows get there",
        }
    }
}
