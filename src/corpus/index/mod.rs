//! What spares a search from reading every file: signatures for grep, stemmed terms for ranking.

mod literals;
mod passages;
mod signature;
mod terms;
mod words;

pub use literals::Literals;
pub(super) use passages::source;
pub use passages::{INDEXED_BYTES, NAME_LINE, StoredBlock};
pub use signature::signature;
pub use terms::{Backlog, Indexer};
pub use words::{Analyzer, Word, is_stop};

/// The files under any of `prefixes` that may have a line with `literals`, in path order.
#[cfg(feature = "bench")]
pub async fn candidate_paths(
    connection: &crate::db::Connection,
    literals: &Literals,
    prefixes: &[&str],
) -> crate::error::Result<Vec<String>> {
    let statement = literals.fill_in(super::sql!("candidate_paths"));
    let parameter = (&prefixes as _, tokio_postgres::types::Type::TEXT_ARRAY);
    let rows = connection.query_typed(&statement, &[parameter]).await?;
    Ok(rows.iter().map(|row| row.get(0)).collect())
}
