//! Results as tool replies of a bounded size.

use rmcp::model::{CallToolResult, ContentBlock};

use super::pages::Pages;
use crate::call::Answered;
use crate::call::files::Answer;
use crate::error::Result;
use crate::hint::Hint;
use crate::profile::Overview;
use crate::profile::find::Occurrences;
use crate::profile::related::RelatedRows;
use crate::query::Outcome;
use crate::render::Voice;

/// A result, and what goes beside it.
pub trait Texts {
    fn texts(self) -> [String; 2];

    /// Whether nothing in it succeeded.
    fn is_failure(&self) -> bool {
        false
    }
}

impl Texts for Outcome {
    fn texts(self) -> [String; 2] {
        let result = match self.path() {
            Some(path) => path.display().to_string(),
            None => self.inline().unwrap_or_default().to_owned(),
        };
        [result, self.receipt_in(Voice::Tools)]
    }
}

impl Texts for Answered {
    fn texts(self) -> [String; 2] {
        match self {
            Self::One(outcome) => outcome.texts(),
            Self::Several(results) => [results.text(Voice::Tools, |_| None), results.receipt()],
        }
    }

    fn is_failure(&self) -> bool {
        matches!(self, Self::Several(results) if results.items.iter().all(|item| item.result.is_err()))
    }
}

impl Texts for Occurrences {
    fn texts(self) -> [String; 2] {
        [self.text(), self.remarks(Voice::Tools).join("\n")]
    }
}

impl Texts for RelatedRows {
    fn texts(self) -> [String; 2] {
        [self.text(None), self.remarks().join("\n")]
    }
}

impl Texts for Overview {
    fn texts(self) -> [String; 2] {
        [self.text(Voice::Tools), String::new()]
    }
}

impl Texts for (Overview, Vec<Hint>) {
    fn texts(self) -> [String; 2] {
        let notes = Vec::from_iter(self.1.iter().map(|note| note.text(Voice::Tools)));
        [self.0.text(Voice::Tools), notes.join("\n")]
    }
}

impl Texts for Answer {
    fn texts(self) -> [String; 2] {
        [self.text, self.remarks.text(Voice::Tools).join("\n")]
    }
}

impl Pages {
    pub fn reply(&self, result: Result<impl Texts>) -> CallToolResult {
        let result = match result {
            Ok(result) => result,
            Err(error) => return self.refusal(&error),
        };
        let is_failure = result.is_failure();
        let texts = result.texts().into_iter().filter(|text| !text.is_empty());
        let blocks = texts.map(|text| ContentBlock::text(self.first_page(text))).collect();
        if is_failure { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) }
    }
}
