//! The agent skills that ship inside the binary.

use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::error::{IoContext, Result};

/// Beside an installed skill. It records what we wrote, so that an upgrade can tell it from an edit.
const RECORD: &str = ".ctxd-installed.json";
/// Version 1 has the main file's hash as `sha256`. Version 2 added that of each reference, by its path.
const RECORD_VERSION: u32 = 2;
const MAIN_FILE: &str = "SKILL.md";

#[derive(Clone, Copy, Debug)]
pub enum Skill {
    Sql,
    Files,
}

/// The greatest change comes first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Installed,
    Updated,
    Unchanged,
    /// The copy has the user's edits, and was left alone.
    Edited,
}

impl Skill {
    pub const ALL: [Self; 2] = [Self::Sql, Self::Files];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sql => "ctxd-skill",
            Self::Files => "ctxd-files",
        }
    }

    pub fn text(self) -> &'static str {
        match self {
            Self::Sql => include_str!("../skills/ctxd-skill/SKILL.md"),
            Self::Files => include_str!("../skills/ctxd-files/SKILL.md"),
        }
    }

    /// The pages that an agent reads on demand, each with its path in the skill's folder.
    fn references(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Sql => &[
                (
                    "references/reports.md",
                    include_str!("../skills/ctxd-skill/references/reports.md"),
                ),
                (
                    "references/related.md",
                    include_str!("../skills/ctxd-skill/references/related.md"),
                ),
            ],
            Self::Files => &[],
        }
    }

    /// Puts the skill in its own folder under `skills`, and returns the path of its main file.
    /// If the user has edited one of its files, it writes none and returns the path of that one.
    pub fn install(self, skills: &Path, force: bool) -> Result<(PathBuf, Change)> {
        let folder = skills.join(self.name());
        let recorded = fs::read(folder.join(RECORD)).unwrap_or_default();
        let recorded = serde_json::from_slice::<Value>(&recorded).unwrap_or_default();
        let mut record = json!({ "version": RECORD_VERSION });
        let (mut change, mut outdated) = (Change::Unchanged, Vec::new());
        for &(name, text) in [(MAIN_FILE, self.text())].iter().chain(self.references()) {
            let (path, ours) = (folder.join(name), fingerprint(text.as_bytes()));
            let key = if name == MAIN_FILE { "sha256" } else { name };
            record[key] = json!(ours);
            let own_change = match fs::read(&path).map(|text| fingerprint(&text)) {
                Ok(found) if found == ours => continue,
                Ok(found) if force || recorded[key] == found => Change::Updated,
                Ok(_) => return Ok((path, Change::Edited)),
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    return Err(error).cannot("read", &path);
                }
                Err(_) if name == MAIN_FILE => Change::Installed,
                Err(_) => Change::Updated,
            };
            change = change.min(own_change);
            outdated.push((path, text));
        }
        outdated.iter().try_for_each(|(path, text)| replace(path, text))?;
        replace(&folder.join(RECORD), &format!("{record}\n"))?;
        Ok((folder.join(MAIN_FILE), change))
    }
}

/// Git may have turned the line ends into CRLF, which is no edit.
fn fingerprint(text: &[u8]) -> String {
    hex::encode(Sha256::digest(String::from_utf8_lossy(text).replace("\r\n", "\n")))
}

fn replace(path: &Path, text: &str) -> Result<()> {
    let write = || {
        fs::create_dir_all(path.with_file_name(""))?;
        let mut file = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(path.with_file_name(""))?;
        file.write_all(text.as_bytes())?;
        std::io::Result::Ok(file.persist(path)?)
    };
    write().map(drop).cannot("write", path)
}
