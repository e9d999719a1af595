//! What a reader should know besides a verb's result.

use crate::corpus::skipped::{Reason, Tally};
use crate::db::StaleStandby;
use crate::hint::Hint;

#[derive(Clone, Debug)]
pub enum Remark {
    /// Nothing is tracked, and what to do about it.
    NoFolders(Hint),
    StaleStandby(StaleStandby),

    // The result is cut.
    StoppedAtLimit(u32),
    StoppedAtBytes(u64),
    /// A brief grep reached its size.
    BriefStopped,
    BriefOmitted {
        lines: usize,
    },
    LinesCut(u64),
    IndexIsBehind {
        files: u64,
        database: Option<String>,
    },
    NotSearched {
        reason: Reason,
        documents: Tally,
    },
    /// Documents, each with the parts of it that could not be read.
    PartlySearched(Tally),
    /// Documents with pictures.
    Pictures(Tally),

    // Nothing, or too little, was found.
    NoFileMatches,
    NoHeadings,
    NoMatch,
    NoMatchInGlobs,
    /// The regex has grep's `\|`.
    EscapedBar,
    MatchesCaseless {
        path: String,
    },
    /// The text is stored in another Unicode normalization form.
    OtherNormalization,
    NearWords(Vec<String>),
    /// The phrase also wraps over two lines, first at `path:line`. `regex` finds those.
    Wrapped {
        files: u64,
        first: String,
        regex: String,
    },
    OnlyStopWords,
    NotIndexed {
        words: Vec<String>,
        near: Vec<String>,
    },
    /// A `+word`, a `-word` or a phrase ruled files out.
    RuledOut {
        files: u64,
        phrase: String,
        is_required: bool,
    },

    // What the text is.
    /// A file has no sections, so a few lines stand for one.
    OnlyContext {
        path: String,
    },
    /// The range went past the end of the file.
    EndsAt {
        path: String,
        lines: u64,
    },
    /// `shown` is among `total` pages, and empty for a format that has none.
    Extracted {
        format: String,
        shown: Vec<i32>,
        total: usize,
        textless: Vec<i32>,
    },
}
