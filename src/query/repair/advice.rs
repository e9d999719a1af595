//! What the database could add to an error.

use crate::error::{Error, ErrorCode};
use crate::hint::Hint;
use crate::text::one_line;

pub const MAX_SUGGESTIONS: usize = 3;

#[derive(Default)]
pub struct Advice {
    pub facts: Vec<String>,
    pub hint: Option<Hint>,
}

impl Advice {
    pub fn hint(hint: impl Into<Hint>) -> Self {
        Self { facts: Vec::new(), hint: Some(hint.into()) }
    }

    pub fn did_you_mean(names: &[String]) -> Self {
        let hint =
            (!names.is_empty()).then(|| format!("did you mean {}?", names.join(" or ")).into());
        Self { facts: Vec::new(), hint }
    }

    pub fn add_to(self, mut error: Error) -> Error {
        // The hint on a timeout is ours, and the advice improves on it.
        if let Some(Hint::Plain(own)) = error.next_step()
            && self.hint.is_some()
            && error.code() == ErrorCode::Sql
        {
            let line = format!("server hint: {own}");
            error = error.with_detail(line);
        }
        error = self.facts.iter().map(|fact| one_line(fact)).fold(error, Error::with_detail);
        match self.hint {
            Some(Hint::Plain(text)) => error.with_hint(&*one_line(&text)),
            hint => hint.into_iter().fold(error, Error::with_hint),
        }
    }
}
