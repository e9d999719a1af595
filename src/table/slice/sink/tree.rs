//! Rows → one file each.

use std::fs::File;
use std::io::Write;

use rustix::fs::{Mode, OFlags, mkdirat, openat};
use rustix::io::Errno;
use tokio_postgres::types::Type;
use twox_hash::XxHash3_64;

use super::contract::{Product, Sink, Written, check_size};
use crate::db::wire::Cell;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::hint::Hint;
use crate::table::Column;
use crate::table::slice::digest::Digest;
use crate::table::slice::place::Place;
use crate::table::slice::staging::Staging;
use crate::table::slice::tree_path::TreePath;
use crate::text::one_line;

const MAX_FILES: usize = 1_000_000;

pub struct TreeSink {
    staging: Staging,
    root: File,
    columns: Vec<Column>,
    path_column: usize,
    content_column: usize,
    /// A hash of each row's path: enough to name the earlier row in a collision.
    seen: Vec<u64>,
    hidden: u64,
    digest: Digest,
    max_bytes: u64,
}

impl TreeSink {
    pub fn new(place: Place, columns: &[Column], max_bytes: u64) -> Result<Self> {
        let find = |name: &str| {
            let mut found = (0..columns.len()).filter(|&at| columns[at].label == name);
            found.next().filter(|_| found.next().is_none()).ok_or_else(|| {
                Error::usage(format!("a tree needs exactly one column named {name}")).with_hint(
                    "name them in the query: SELECT slug || '.md' AS path, body AS content FROM …",
                )
            })
        };
        let (path_column, content_column) = (find("path")?, find("content")?);
        let staging = Staging::beside(place)?;
        Ok(Self {
            root: staging.handle()?,
            staging,
            columns: columns.to_vec(),
            path_column,
            content_column,
            seen: Vec::new(),
            hidden: 0,
            digest: Digest::default(),
            max_bytes,
        })
    }

    fn create(&self, path: &TreePath) -> Result<File, Errno> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let create = || openat(&self.root, path.as_str(), flags, Mode::from(0o666)).map(File::from);
        match create() {
            Err(Errno::NOENT) => {}
            created => return created,
        }
        for folder in path.folders() {
            match mkdirat(&self.root, folder, Mode::from(0o777)) {
                Ok(()) | Err(Errno::EXIST) => {}
                Err(error) => return Err(error),
            }
        }
        create()
    }

    fn collision(&self, path: &TreePath, row: u64) -> Error {
        let row_of = |path: &str| {
            let hash = XxHash3_64::oneshot(path.as_bytes());
            self.seen.iter().position(|&seen| seen == hash).map(|at| at + 1)
        };
        let shown = one_line(path.as_str());
        let message = match (row_of(path.as_str()), path.folders().find_map(row_of)) {
            (Some(first), _) => format!("rows {first} and {row} both map to {shown}"),
            (None, Some(file)) => {
                format!("{shown} in row {row} needs a folder where row {file} made a file")
            }
            (None, None) => format!(
                "{shown} in row {row} is already a folder, or another row's path in other letter case"
            ),
        };
        Error::new(ErrorCode::BadData, message)
            .with_hint("make the path unique, e.g. id || '/' || path AS path")
    }
}

impl Sink for TreeSink {
    fn binary_columns(&self) -> Vec<bool> {
        let is_bytes =
            |at: usize| at == self.content_column && self.columns[at].built_in == Some(Type::BYTEA);
        (0..self.columns.len()).map(is_bytes).collect()
    }

    fn write_row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        if self.seen.len() == MAX_FILES {
            return Err(Error::new(
                ErrorCode::Limit,
                format!("the tree has more than {MAX_FILES} files"),
            )
            .with_hint(Hint::OneFileForTree));
        }
        let row = self.seen.len() as u64 + 1;
        let value = |at: usize| {
            let name = &self.columns[at].label;
            cells[at].ok_or_else(|| {
                Error::new(ErrorCode::BadData, format!("{name} is NULL in row {row}")).with_hint(
                    format!("add WHERE {name} IS NOT NULL, or give it a value with coalesce"),
                )
            })
        };
        let path = TreePath::new(&String::from_utf8_lossy(value(self.path_column)?), row)?;
        let content = value(self.content_column)?;
        self.digest.add_tree_file(path.as_str().as_bytes(), content);
        check_size(self.digest.bytes, self.max_bytes)?;
        let written = match self.create(&path) {
            Ok(mut file) => file.write_all(content),
            Err(Errno::EXIST | Errno::NOTDIR) => return Err(self.collision(&path, row)),
            Err(error) => Err(error.into()),
        };
        written.cannot("write", self.staging.shown())?;
        self.seen.push(XxHash3_64::oneshot(path.as_str().as_bytes()));
        self.hidden += u64::from(path.is_hidden());
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Written> {
        let mut remarks = Vec::new();
        if self.hidden > 0 {
            remarks.push(Hint::HiddenFiles(self.hidden));
        }
        if self.columns.len() > 2 {
            remarks.push("only the columns path and content were written".into());
        }
        Ok(Written { product: Product::Staged(self.staging), digest: self.digest, remarks })
    }
}
