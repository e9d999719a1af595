//! The saved backends: `config.toml` in the home.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::settings::user_file;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::home::Home;
use crate::text::shell_word;

/// Version 2 added `notes` and `no_values`, and version 3 `ssh`.
const VERSION: u32 = 3;

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(default)]
    version: u32,
    /// What `backend set` saved.
    pub default: Option<String>,
    #[serde(default)]
    pub backends: BTreeMap<String, Backend>,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Backend {
    /// A URL or a key-value string.
    pub url: String,
    pub description: Option<String>,
    pub password_command: Option<String>,
    /// The machine to connect through.
    pub ssh: Option<String>,
    /// The team's notes on this database.
    pub notes: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_values: bool,
}

impl Config {
    pub fn path(home: &Home) -> PathBuf {
        home.path().join("config.toml")
    }

    /// Empty where there is no file, or no home at all. Creates nothing.
    pub fn load() -> Result<Self> {
        Home::from_env().map_or_else(|_| Ok(Self::default()), |home| Self::read(&home))
    }

    fn read(home: &Home) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stamp {
            #[serde(default)]
            version: u32,
        }
        let path = Self::path(home);
        let Some(text) = user_file::read_text(&path)? else { return Ok(Self::default()) };
        // Whoever can write the file chooses a command that we run.
        if user_file::grants(&path, 0o022) {
            return Err(Error::usage(format!("other users can change {}", path.display()))
                .with_hint(format!(
                    "check it, then chmod 600 {}",
                    shell_word(&path.to_string_lossy())
                )));
        }
        // The parser's own message quotes the line, password and all.
        let invalid = |hint: &'static str| {
            let (text, path) = (&text, &path);
            move |cause: toml::de::Error| {
                let before = cause.span().and_then(|span| text.get(..span.start));
                let line = before.unwrap_or_default().matches('\n').count() + 1;
                Error::usage(format!("{} is not valid at line {line}", path.display()))
                    .with_hint(hint)
            }
        };
        toml::from_str::<toml::Table>(&text)
            .map_err(invalid("it is TOML: put text in quotes, and give no key twice"))?;
        let Stamp { version } = toml::from_str(&text)
            .map_err(invalid("version is a number without quotes, as in version = 1"))?;
        if version > VERSION {
            let message =
                format!("{} is of version {version}, from a newer release", path.display());
            return Err(Error::new(ErrorCode::NewerFormat, message).with_hint("upgrade ctxd-skill"));
        }
        toml::from_str(&text).map_err(invalid(
            "the file takes version, default and [backends.NAME], each with url, description, password_command, ssh and notes in quotes, and no_values = true",
        ))
    }

    /// Reads, changes and replaces the file, one process at a time.
    pub fn update<T>(change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let home = Home::from_env()?;
        let folder = home.create()?;
        let lock_path = folder.join("config.lock");
        let lock = File::create(&lock_path).cannot("create", &lock_path)?;
        lock.lock().cannot("lock", &lock_path)?;

        let mut config = Self::read(&home)?;
        let outcome = change(&mut config)?;
        config.version = VERSION;
        // A link to a file kept elsewhere stays a link.
        let path = Self::path(&home);
        let path = path.canonicalize().unwrap_or(path);
        let text =
            toml::to_string(&config).map_err(std::io::Error::other).cannot("write", &path)?;
        // A temporary file is created with mode 0600.
        let mut file =
            NamedTempFile::new_in(path.parent().unwrap_or(folder)).cannot("write", &path)?;
        file.write_all(text.as_bytes()).cannot("write", &path)?;
        file.as_file().sync_all().cannot("write", &path)?;
        file.persist(&path).cannot("write", &path)?;
        Ok(outcome)
    }
}
