//! Next steps about tracked folders.

use super::{ChosenBy, Stale};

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
    NearestFolder(Option<String>, Named),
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
    /// The path that was probably meant, and the folders that may lack the one that was asked for.
    NoSuchPath {
        nearest: Option<String>,
        stale: Vec<Stale>,
    },
    NotTrackedAs(Vec<String>),
    ReversedRange,
    FilesThenRead,
    NextLine,
    RegexSyntax,
    NoPages,
    GrepPunctuation,

    // Beside a pulled copy.
    MayBeStale(Vec<Stale>),
    /// How many documents were written as their extracted text.
    PulledAsText(u64),
}
