//! How much code an arm owns.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

/// The modules and files that only SQL on tables needs.
const SQL_NAMES: [&str; 18] = [
    "catalog", "sql", "table", "slices", "scratch", "query", "repair", "caution", "reading",
    "outcome", "receipt", "results", "profile", "schema", "orient", "find", "related", "report",
];

/// Whom a source file exists for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Area {
    Sql,
    Documents,
    Mcp,
    PostgresFs,
    Rag,
    /// The rest of the product, so that a new file is counted until it is named here.
    Shared,
}

impl Area {
    /// `None` for what no arm pays for: the harness and the demo.
    fn of(path: &Path) -> Option<Self> {
        // The first part is `src` or `sql`.
        let parts = Vec::from_iter(path.with_extension("").iter().skip(1).map(OsStr::to_owned));
        let has = |names: &[&str]| parts.iter().any(|part| names.iter().any(|name| part == name));
        Some(if has(&["rag"]) {
            Self::Rag
        } else if has(&["harness", "bench", "bin", "demo", "tests"]) {
            return None;
        } else if has(&["pgfs"]) {
            Self::PostgresFs
        } else if has(&["mcp"]) {
            Self::Mcp
        } else if has(&["corpus", "files", "folders", "migrations"]) {
            Self::Documents
        } else if has(&SQL_NAMES) {
            Self::Sql
        } else {
            Self::Shared
        })
    }
}

/// Lines of Rust and SQL, without blank lines, comments and unit tests. `None` when the source
/// tree that this binary was built from is gone.
pub fn source_lines(areas: &[Area]) -> Option<u64> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let is_ours = |path: &Path| {
        path.strip_prefix(root).ok().and_then(Area::of).is_some_and(|area| areas.contains(&area))
    };
    root.join("src").is_dir().then(|| {
        ["src", "sql"]
            .into_iter()
            .flat_map(|top| {
                ignore::WalkBuilder::new(root.join(top)).standard_filters(false).build()
            })
            .filter_map(|entry| Some(entry.ok()?.into_path()))
            .filter(|path| path.extension().is_some_and(|ending| ending == "rs" || ending == "sql"))
            .filter(|path| is_ours(path))
            .filter_map(|path| fs::read_to_string(path).ok())
            .map(|text| code_lines(&text))
            .sum()
    })
}

fn code_lines(text: &str) -> u64 {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    let counts =
        |line: &&str| !(line.is_empty() || line.starts_with("//") || line.starts_with("--"));
    code.lines().map(str::trim).filter(counts).count() as u64
}

#[cfg(test)]
mod tests {
    use super::Area::*;
    use super::*;

    #[test]
    fn the_command_line_and_the_wording_count_with_the_code_behind_them() {
        for (path, area) in [
            ("src/cli/query.rs", Some(Sql)),
            ("src/render/receipt.rs", Some(Sql)),
            ("sql/repair/blockers.sql", Some(Sql)),
            ("src/cli/corpus/grep.rs", Some(Documents)),
            ("src/corpus/schema.rs", Some(Documents)),
            ("src/profile/joins.rs", Some(Sql)),
            ("src/db/wire/pipeline.rs", Some(Shared)),
            ("sql/db/begin.sql", Some(Shared)),
            ("src/not_written_yet.rs", Some(Shared)),
            ("src/harness/rag/chunk.rs", Some(Rag)),
            ("src/harness/report/table.rs", None),
        ] {
            assert_eq!(Area::of(Path::new(path)), area, "{path}");
        }
    }
}
