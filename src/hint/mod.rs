//! Next steps. One that needs a flag, a tool or a command is a variant, which `render/` words in
//! the terms that its reader has.

mod chosen_by;
mod corpus;
mod invisible;
mod stale;

pub use self::chosen_by::ChosenBy;
pub use self::corpus::CorpusHint;
pub use self::invisible::{Invisible, Lookalike};
pub use self::stale::{Stale, Staleness};

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Hint {
    /// Reads the same to everyone.
    Plain(String),
    Corpus(CorpusHint),

    // Choosing a database.
    NameDatabase,
    NameDatabaseOrHome,
    LocalIsEmpty,
    /// For an MCP server that fell back on the local database.
    NothingNamed,
    LoadDemo,
    UnknownBackend(String),
    NameBackend,
    ReplaceBackend,
    StorePassword,
    TokenInSettings,
    MisplacedUrl,
    NothingReadable,

    // Sandboxes.
    LeaveSandbox,
    /// What to check if there is none.
    UnlessSandboxed(&'static str),
    StartOutside,

    // Writing a query.
    GiveSql,
    GiveParameters,
    /// The cause is known, so no guess may replace it.
    Cause(Box<Hint>),
    /// As another driver writes one.
    Placeholder(&'static str),
    Unbound(String),
    Invisible(Invisible),
    ListAsTable,
    FixQuery,
    SeeTables,
    SeeReadable,
    /// What to try first.
    MoreTime(&'static str),
    /// The work gave way to another session.
    HoldLocks,
    RaiseOverviewSize,

    // Local files.
    /// Follows `advice` with the ways to read a file again, the likeliest first.
    Reread {
        advice: String,
        ways: Vec<Rereading>,
    },
    LoadLocally,
    RowsForPath,
    GiveFiles,
    RoomForCopies,
    /// The zone is UTC, since the slices give these: none, several, or one that is unknown here.
    LocalZone(Vec<String>),
    LocalCollation {
        table: String,
        theirs: String,
        ours: String,
    },
    /// A Parquet file, and the time zone of its source.
    DuckDb {
        path: String,
        zone: String,
    },

    // Where rows go.
    FileName,
    NewTreeFolder,
    Overwrite,
    WriteToFile,
    KnownFormat,
    OneRawColumn,
    OverInlineLimit,
    OverSizeLimit,
    OneFileForTree,
    OneStatement,
    WritableSliceFolder,
    ListSlices,
    HiddenFiles(u64),
}

/// A file with other options.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Rereading {
    /// The whole text that asks for the table.
    pub request: String,
    pub options: String,
    /// When this is the right way.
    pub when: String,
}

impl From<String> for Hint {
    fn from(text: String) -> Self {
        Self::Plain(text)
    }
}

impl From<&str> for Hint {
    fn from(text: &str) -> Self {
        Self::Plain(text.to_owned())
    }
}

impl From<CorpusHint> for Hint {
    fn from(hint: CorpusHint) -> Self {
        Self::Corpus(hint)
    }
}
