//! A stored path, made safe to create.

use crate::error::{Error, ErrorCode, Result};
use crate::text::{one_line, shorten};

const MAX_BYTES: usize = 2048;
const MAX_DEPTH: usize = 100;
const MAX_NAME_BYTES: usize = 255;

/// A relative path of plain names, which cannot leave the folder that it is joined to.
#[derive(Debug)]
pub struct TreePath(String);

impl TreePath {
    /// Drops `.` and doubled slashes. `row` counts from 1 and goes into the error.
    pub fn new(text: &str, row: u64) -> Result<Self> {
        let refuse = |code: ErrorCode, what: &str, hint: &str| {
            let message =
                format!("the path \"{}\" in row {row} {what}", one_line(&shorten(text, 120)));
            Err(Error::new(code, message).with_hint(hint))
        };
        let shorter = "shorten it in the query, e.g. md5(path) AS path";
        if text.len() > MAX_BYTES {
            return refuse(ErrorCode::Limit, &format!("is longer than {MAX_BYTES} bytes"), shorter);
        }
        let names: Vec<&str> = text.split('/').filter(|name| !["", "."].contains(name)).collect();
        if text.starts_with('/') {
            refuse(
                ErrorCode::BadData,
                "is absolute",
                "make it relative, e.g. ltrim(path, '/') AS path",
            )
        } else if names.contains(&"..") {
            refuse(
                ErrorCode::BadData,
                "leaves the folder",
                "remove the dots, e.g. replace(path, '..', '_') AS path",
            )
        } else if names.is_empty()
            || text.ends_with('/')
            || text.ends_with("/.")
            || text.contains('\0')
        {
            refuse(
                ErrorCode::BadData,
                "names no file",
                "give every row a file name, e.g. id || '.md' AS path",
            )
        } else if names.iter().any(|name| name.eq_ignore_ascii_case(".git")) {
            // Git runs commands that it finds in there, and shell prompts run Git.
            refuse(
                ErrorCode::BadData,
                "would make a Git repository",
                "rename it, e.g. replace(path, '.git/', '_git/') AS path",
            )
        } else if names.len() > MAX_DEPTH {
            refuse(ErrorCode::Limit, &format!("is more than {MAX_DEPTH} levels deep"), shorter)
        } else if names.iter().any(|name| name.len() > MAX_NAME_BYTES) {
            refuse(
                ErrorCode::Limit,
                &format!("has a name longer than {MAX_NAME_BYTES} bytes"),
                shorter,
            )
        } else {
            Ok(Self(names.join("/")))
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The folders above the file, outermost first.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.0.match_indices('/').map(|(at, _)| &self.0[..at])
    }

    pub fn is_hidden(&self) -> bool {
        self.0.split('/').any(|name| name.starts_with('.'))
    }
}
