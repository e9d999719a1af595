//! Which database a command uses.

use super::backends::{is_built_in, is_name};
use super::config::{Backend, Config};
use super::database::{BackendOptions, Database};
use super::local::{LocalServer, MAIN_DATABASE, Role};
use super::settings::{Settings, locating_variable};
use crate::error::{Error, Result};
use crate::hint::ChosenBy;
use crate::home::{Home, variable};

const OWN_VARIABLE: &str = "CTXD_DATABASE_URL";
const APPLICATION_VARIABLE: &str = "DATABASE_URL";

/// Whose data the database is wanted for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Access {
    /// The user's, to read.
    Guest,
    /// Ours, to write too. `DATABASE_URL` and `PG*` belong to the user's application, so they do not count.
    Owner,
}

impl Access {
    /// The variable that comes before the saved backend, if one is set.
    pub fn overriding_variable(self) -> Option<&'static str> {
        let set = |name| variable(name).map(|_| name);
        match self {
            Self::Guest => {
                set(OWN_VARIABLE).or_else(|| set(APPLICATION_VARIABLE)).or_else(locating_variable)
            }
            Self::Owner => set(OWN_VARIABLE),
        }
    }
}

impl Database {
    /// Opens a URL, a libpq key-value string or a backend name. With `None` it chooses as the
    /// command line does: the environment, then the saved backend, then the local database.
    pub fn open(name: Option<&str>) -> Result<Self> {
        Self::choose(name, Access::Guest)
    }

    pub(crate) fn choose(given: Option<&str>, access: Access) -> Result<Self> {
        if let Some(text) = given {
            return named(text, ChosenBy::Named, access);
        }
        let Some(name) = access.overriding_variable() else {
            return match Config::load()?.default {
                Some(name) => named(&name, ChosenBy::Saved, access),
                None => named(MAIN_DATABASE, ChosenBy::Default, access),
            };
        };
        let source = ChosenBy::Variable(name);
        let chosen = if [OWN_VARIABLE, APPLICATION_VARIABLE].contains(&name) {
            named(&variable(name).unwrap_or_default().to_string_lossy(), source, access)
        } else {
            Settings::parse("").map(|settings| Self::remote(settings, None, source))
        };
        chosen.map_err(|error| {
            error
                .with_detail(format!("{name} chose this database; naming one would come before it"))
        })
    }
}

fn named(text: &str, source: ChosenBy, access: Access) -> Result<Database> {
    if text.trim().is_empty() {
        // Most often `-d "$UNSET"`. Any database that we fell back on would be the wrong one.
        return Err(Error::usage("the name of the database is empty")
            .with_hint("give a URL, a key-value string or a backend's name"));
    }
    if is_built_in(text) {
        let role = if access == Access::Guest { Role::Reader } else { Role::Owner };
        return Ok(Database::local(LocalServer::new(Home::from_env()?), text, role, source));
    }
    if is_name(text) {
        let backend = Config::load()?.backend(text)?.clone();
        let settings = backend.settings().map_err(|error| error.with_database(text))?;
        let Backend { description, notes, no_values, .. } = backend;
        return Ok(Database::remote(
            settings,
            Some((text, BackendOptions { description, notes, no_values })),
            source,
        ));
    }
    Ok(Database::remote(Settings::parse(text)?, None, source))
}
