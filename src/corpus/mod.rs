//! Folders → stored text. A [`Reader`] lists, greps and reads it, a [`Writer`] scans it, and the
//! tracker keeps a writer busy.

pub(crate) mod extract;
pub(crate) mod files;
pub(crate) mod folders;
mod freshness;
mod globs;
mod index;
mod owner;
mod path;
mod reader;
pub(crate) mod rules;
pub(crate) mod scan;
pub(crate) mod schema;
pub(crate) mod skipped;
mod text;
pub(crate) mod tracker;
mod tracking;
mod transaction;
mod visible;
mod writer;

#[cfg(feature = "bench")]
pub(crate) use index::{Literals, candidate_paths};
pub(crate) use owner::Owner;
pub(crate) use path::{CorpusPath, FolderName, MAX_NAME_BYTES};
pub(crate) use reader::Reader;
pub(crate) use text::page_list;
#[cfg(feature = "bench")]
pub(crate) use text::{Markup, trail};
pub(crate) use writer::Writer;

use crate::db::Database;
use crate::hint::CorpusHint;

/// The corpus as SQL sees it.
pub const VIEW: &str = "ctxd.files";

/// For SQL that did not find [`VIEW`] in the database that it `asked`.
pub fn where_tracked(corpus: &Database, asked: &Database) -> CorpusHint {
    if corpus.reference() != asked.reference() {
        let (chosen_by, reference) = (corpus.source(), corpus.reference().to_owned());
        CorpusHint::TrackedElsewhere { asked: asked.source(), chosen_by, reference }
    } else if asked.is_local() {
        CorpusHint::NothingTracked(None)
    } else {
        CorpusHint::NothingTrackedNorInitialized
    }
}

/// A statement from `sql/corpus`.
macro_rules! sql {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/sql/corpus/", $name, ".sql"))
    };
}
use sql;
