//! `query` and `schema` on files alone.

use super::query::{Answered, Query};
use super::schema::Schema;
use crate::control::Call;
use crate::error::{Error, Result};
use crate::hint::Hint;
use crate::profile::Overview;
use crate::table::input::With;
use crate::table::scratch::Scratch;

impl Query {
    /// As [`Query::answer`], on copies of its files.
    pub(crate) async fn answer_locally(&self, scratch: &Scratch, call: &Call) -> Result<Answered> {
        let copies = scratch.open(&self.files, call).await?;
        // A misspelt column is easier to mend beside the columns that were found.
        let explain = |error: Error| copies.summaries.iter().fold(error, Error::with_detail);
        let query = Self { on_copies: true, corpus: None, notes: None, ..self.clone() };
        let mut answered = query.answer(&copies.database, call).await.map_err(explain)?;
        let first = match &mut answered {
            Answered::One(outcome) => Some(&mut **outcome),
            Answered::Several(results) => {
                for error in
                    results.items.iter_mut().filter_map(|it| it.result.as_mut().err()).take(1)
                {
                    *error = explain(error.clone());
                }
                results.items.iter_mut().find_map(|item| item.result.as_mut().ok())
            }
        };
        if let Some(outcome) = first {
            outcome.notes.extend(copies.notes());
        }
        Ok(answered)
    }
}

impl Schema {
    /// As [`Schema::run`], on copies of `files`, with what there is to tell of them.
    pub(crate) async fn run_locally(
        &self,
        files: &[With],
        scratch: &Scratch,
        call: &Call,
    ) -> Result<(Overview, Vec<Hint>)> {
        let copies = scratch.open(files, call).await?;
        Ok((self.run(&copies.database, call).await?, copies.notes()))
    }
}
