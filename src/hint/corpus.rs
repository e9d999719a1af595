//! Next steps about tracked folders.

use super::ChosenBy;

/// The database as its caller named it, which a command must repeat to reach the same one.
type Named = Option<String>;

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum CorpusHint {
    // Tracking.
    Init(Named),
    /// A read found no schema, most likely because it asked the wrong database.
    NothingTrackedHere(ChosenBy),
    Upgrade(Named),
    Extract,
    NothingTracked(Named),
    NothingTrackedNorInitialized,
    /// SQL asked for the view in the database that `asked` chose, and the folders are in another.
    TrackedElsewhere {
        asked: ChosenBy,
        chosen_by: ChosenBy,
        reference: String,
    },
    NearestFolder(String, Named),
    FolderName,
    OtherHome,
    NameTaken(String, Named),
    ForceRemoval,
    FolderGone(String, Named),
    TrackOneFile,
    NegatedRule,
    TrackerRuns,
    TrackerIsNewer,
    TrackerElsewhere,

    // Reading.
    PathForm,
    ListDirectory(String, Named),
    StoppedAtLimit(u32),
    MoreStale(usize),
    ReversedRange,
    NoHeadings,
    FilesThenRead,
    NextLine,
    RegexSyntax,
    /// A path in which the pattern matches in other letter case.
    MatchesCaseless(String),
    /// How many files have a match across two lines, where the first is, and what finds them all.
    Wrapped {
        files: u64,
        first: String,
        regex: String,
    },
    AccentsApart,
    /// How many lines.
    LinesCut(u64),
    /// A path that has no sections.
    OnlyContext(String),
    NotExtracted {
        documents: String,
        examples: String,
    },
    NoPages,
    OldIndex(Named),
    NoMatchInGlobs,
    NoMatch,
    GrepPunctuation,
    GrepCommonWords,
    /// The words.
    NotIndexed(String),
    /// How many files.
    IndexIsBehind(u64, Named),
}
