//! What a grep asks for.

use super::answer::Limit;
use super::pattern::Pattern;
use crate::corpus::CorpusPath;

#[derive(Clone, Debug)]
pub struct Matching<'a> {
    pub pattern: Pattern,
    pub prefix: CorpusPath,
    pub globs: &'a [String],
    pub show: Show,
    /// Counts matching lines, or files where only those are shown.
    pub limit: Limit,
    /// The most characters to show of a line. Zero means all.
    pub max_columns: usize,
    /// Whether to stop at the size of a first look.
    pub is_brief: bool,
}

impl Matching<'_> {
    pub(super) fn needs_whole_files(&self) -> bool {
        self.pattern.multiline || self.show.has_context()
    }
}

/// What grep shows of each match.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Show {
    /// The line, and others around it.
    Lines {
        /// How many above it.
        before: usize,
        /// How many below it.
        after: usize,
    },
    /// The whole section that holds it.
    Sections,
    /// Only the file's path.
    Files,
    /// How many lines of the file match.
    Counts,
}

impl Default for Show {
    fn default() -> Self {
        Self::Lines { before: 0, after: 0 }
    }
}

impl Show {
    pub(super) fn has_context(self) -> bool {
        !matches!(self, Self::Lines { before: 0, after: 0 } | Self::Files | Self::Counts)
    }
}
