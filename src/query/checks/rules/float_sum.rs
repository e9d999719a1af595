//! A sum of `real`s, which is itself a `real` and is rounded at every step.
//!
//! 200,000 times 19.99 comes to 3,999,836.5, and not to 3,998,000.

use crate::query::caution::Sense;
use crate::query::checks::spot::Spot;
use crate::sql::parsed::{Block, Class};
use crate::sql::syntax::{call_of, only_argument, operand, with_argument};

pub fn spots(block: Block<'_>) -> Vec<Spot<'_>> {
    block.find(|expr| {
        let call = call_of(expr, &["sum"])?;
        let summed = only_argument(call).filter(|it| block.class(it) == Some(Class::Real))?;
        let other = with_argument(call, &format!("{}::numeric", operand(summed)));
        Some(Spot::new(block, expr, other.to_string(), Sense::SumAsNumeric))
    })
}
