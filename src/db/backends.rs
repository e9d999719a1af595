//! Named connections: adding, listing, removing and choosing them.

use std::fmt;

use serde::Serialize;

use super::config::{Backend, Config};
use super::local::{DEMO_DATABASE, MAIN_DATABASE};
use super::settings::Settings;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::hint::Hint;
use crate::text::one_line;

const BUILT_IN: [(&str, &str); 2] = [
    (MAIN_DATABASE, "the local database"),
    (DEMO_DATABASE, "the local sample that the demo loads"),
];
const MAX_NAME_BYTES: usize = 64;
const MAX_TEXT_BYTES: usize = 4096;

/// A backend as it may be shown: without its password or its password command.
#[derive(Serialize)]
pub struct Entry {
    pub name: String,
    /// `None` for a built-in backend, and for one whose settings cannot be read.
    pub connection: Option<String>,
    description: Option<String>,
    built_in: bool,
    default: bool,
    has_password_command: bool,
    ssh: Option<String>,
    notes: Option<String>,
    no_values: bool,
    problem: Option<String>,
}

impl Entry {
    fn saved(name: &str, backend: &Backend, config: &Config) -> Self {
        let settings = backend.settings();
        Self {
            name: name.to_owned(),
            connection: settings.as_ref().ok().map(Settings::without_secrets),
            description: backend.description.clone(),
            built_in: false,
            default: config.default_name() == name,
            has_password_command: backend.password_command.is_some(),
            ssh: backend.ssh.clone(),
            notes: backend.notes.as_ref().map(|path| path.display().to_string()),
            no_values: backend.no_values,
            problem: settings.err().map(|error| error.to_string()),
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", one_line(&self.name), if self.default { " (default)" } else { "" })?;
        let ssh = self.ssh.as_ref().map(|destination| format!("through ssh {destination}"));
        let parts = [&self.description, &self.connection, &ssh, &self.notes, &self.problem];
        parts.into_iter().flatten().try_for_each(|part| write!(f, " · {}", one_line(part)))
    }
}

impl Backend {
    pub(super) fn settings(&self) -> Result<Settings> {
        Settings::saved(&self.url, self.password_command.as_deref(), self.ssh.as_deref())
    }
}

impl Config {
    pub fn default_name(&self) -> &str {
        self.default.as_deref().unwrap_or(MAIN_DATABASE)
    }

    pub(super) fn backend(&self, name: &str) -> Result<&Backend> {
        self.backends.get(name).ok_or_else(|| {
            let saved = self.backends.keys().map(String::as_str);
            let names: Vec<_> = BUILT_IN.iter().map(|&(name, _)| name).chain(saved).collect();
            Error::new(ErrorCode::NotFound, format!("there is no backend named {name}"))
                .with_detail(format!("backends: {}", names.join(", ")))
                .with_hint(Hint::UnknownBackend(name.to_owned()))
        })
    }
}

pub(super) fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|&(built_in, _)| built_in == name)
}

/// No connection string is a name, so a name is safe to print.
pub(super) fn is_name(text: &str) -> bool {
    text.len() <= MAX_NAME_BYTES
        && text.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
}

pub fn check_name(text: &str) -> Result<()> {
    if is_name(text) {
        return Ok(());
    }
    Err(Error::usage(format!(
        "a backend's name is up to {MAX_NAME_BYTES} letters, digits and the characters _ - ."
    ))
    .with_hint(Hint::NameBackend))
}

fn check_own_name(text: &str) -> Result<()> {
    if is_built_in(text) {
        return Err(
            Error::usage(format!("{text} is a built-in backend")).with_hint("choose another name")
        );
    }
    check_name(text)
}

pub fn list() -> Result<Vec<Entry>> {
    let config = Config::load()?;
    let built_in = BUILT_IN.iter().map(|&(name, description)| Entry {
        name: name.to_owned(),
        connection: None,
        description: Some(description.to_owned()),
        built_in: true,
        default: config.default_name() == name,
        has_password_command: false,
        ssh: None,
        notes: None,
        no_values: false,
        problem: None,
    });
    let saved = config.backends.iter().map(|(name, backend)| Entry::saved(name, backend, &config));
    Ok(built_in.chain(saved).collect())
}

/// Checks the settings without connecting. Another backend of that name stays unless `replace`.
pub fn add(name: &str, mut backend: Backend, replace: bool) -> Result<Entry> {
    check_own_name(name)?;
    let texts = [&backend.description, &backend.password_command];
    if texts.into_iter().flatten().any(|text| text.len() > MAX_TEXT_BYTES) {
        let message = "the description or the password command is longer than 4 KiB";
        return Err(Error::new(ErrorCode::Limit, message).with_hint("shorten it"));
    }
    if backend.url.trim().is_empty() {
        return Err(Error::usage("the URL is empty").with_hint("check the variable that holds it"));
    }
    backend.settings()?;
    if let Some(path) = &mut backend.notes {
        *path = path.canonicalize().cannot("find", path)?;
    }
    Config::update(|config| {
        if !replace && config.backends.get(name).is_some_and(|saved| *saved != backend) {
            return Err(Error::usage(format!("there is already a backend named {name}"))
                .with_hint(Hint::ReplaceBackend));
        }
        let entry = Entry::saved(name, &backend, config);
        config.backends.insert(name.to_owned(), backend);
        Ok(entry)
    })
}

/// Returns whether it was the default, which the local database then is again.
pub fn remove(name: &str) -> Result<bool> {
    check_own_name(name)?;
    Config::update(|config| {
        config.backend(name).map_err(|error| error.with_hint("check the name"))?;
        config.backends.remove(name);
        Ok(config.default.take_if(|default| default == name).is_some())
    })
}

pub fn set_default(name: &str) -> Result<()> {
    check_name(name)?;
    Config::update(|config| {
        if !is_built_in(name) {
            config.backend(name)?;
        }
        config.default = Some(name.to_owned());
        Ok(())
    })
}
