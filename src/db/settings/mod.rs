//! Connection strings → settings, by libpq's rules.
//!
//! The driver's own parser knows a third of the keywords, reads no variable and no file, and takes
//! some URLs to mean another server than psql does.

mod keywords;
mod parameters;
mod password;
mod secrets;
mod security;
mod servers;
mod service;
mod syntax;
#[cfg(test)]
mod tests;
pub(crate) mod user_file;

use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::geteuid;

use self::keywords::{KEYWORDS, LOCATION};
use self::parameters::Parameters;
use self::password::Password;
pub use self::secrets::may_hold_secret;
pub(super) use self::security::{Method, Security, SslMode};
pub(super) use self::servers::{Server, Target, Tcp};
use crate::error::{Error, Result};
use crate::home::{user_name, variable};

/// libpq waits for ever, which an agent cannot tell from a slow query.
const DEFAULT_TIMEOUT_SECONDS: i64 = 15;
const APPLICATION_NAME: &str = "ctxd-skill";

/// Everything needed to connect.
#[derive(Clone)]
pub struct Settings {
    pub(super) servers: Vec<Server>,
    pub(super) shuffle: bool,
    pub(super) target: Target,
    /// For each address, from the name lookup to the end of the login.
    pub(super) timeout: Option<Duration>,
    pub(super) tcp: Tcp,
    pub(super) security: Security,
    pub(super) user: String,
    pub(super) database: String,
    pub(super) options: Option<String>,
    pub(super) application_name: String,
    /// A keyword that names a file by its path from the working directory.
    pub(super) relative_file: Option<&'static str>,
    pub(super) password: Password,
    without_secrets: String,
}

impl Settings {
    /// Reads a URL or a key-value string. The service file, then `PG*`, fill in what it leaves out.
    pub fn parse(text: &str) -> Result<Self> {
        Self::complete(read(text)?, &[])
    }

    /// As [`Settings::parse`], but a saved name leads to one database whatever `PGHOST` and its kin say.
    pub(super) fn saved(
        text: &str,
        password_command: Option<&str>,
        ssh: Option<&str>,
    ) -> Result<Self> {
        let parameters = read(text)?;
        if let Some(keyword) = parameters.relative_file() {
            return Err(Error::usage(format!("{keyword} is a relative path"))
                .with_hint("a backend is used from any folder, so give the absolute path"));
        }
        if password_command.is_some() && parameters.get("password").is_some() {
            return Err(Error::usage("the backend has both a password and a password command")
                .with_hint("leave one of them out"));
        }
        let mut settings = Self::complete(parameters, LOCATION)?;
        if let Some(command) = password_command {
            settings.password = Password::Command(command.to_owned());
        }
        if let Some(destination) = ssh {
            settings.servers.iter_mut().try_for_each(|server| server.reach_through(destination))?;
        }
        Ok(settings)
    }

    /// A server of our own, which no `PG*` variable may redirect.
    pub fn socket(folder: &Path, port: u16, user: &str, database: &str) -> Self {
        let mut parameters = Parameters::default();
        parameters.set("user", user);
        parameters.set("dbname", database);
        // It cannot be unreachable, only busy.
        parameters.set("connect_timeout", "120");
        let server =
            Server { host: folder.to_string_lossy().into_owned(), address: None, port, ssh: None };
        Self::interpret(parameters, vec![server], Password::None).expect("the defaults are valid")
    }

    fn complete(mut parameters: Parameters, unaffected: &[&str]) -> Result<Self> {
        if let Some(service) = text_variable("PGSERVICE").filter(|_| unaffected.is_empty()) {
            parameters.fill("service", service);
        }
        if let Some(name) = parameters.get("service").map(str::to_owned) {
            service::apply(&name, &mut parameters)?;
        }
        for &(keyword, name) in KEYWORDS.iter().filter(|(k, _)| !unaffected.contains(k)) {
            if let Some(value) = name.and_then(text_variable) {
                parameters.fill(keyword, value);
            }
        }
        if text_variable("PGREQUIRESSL").is_some_and(|value| value.starts_with('1')) {
            parameters.fill("sslmode", "require");
        }
        if let Some(zone) = text_variable("PGTZ").filter(|zone| zone != "default") {
            parameters.add_option("timezone", &zone);
        }
        parameters.refuse_stray_secret()?;
        let file = parameters.get("passfile").map(PathBuf::from);
        let password = match parameters.get("password") {
            Some(password) => Password::Given(password.to_owned()),
            None => file
                .or_else(|| user_file::in_home(".pgpass"))
                .map_or(Password::None, Password::File),
        };
        let servers = Server::list(&parameters)?;
        Self::interpret(parameters, servers, password)
    }

    fn interpret(
        mut parameters: Parameters,
        servers: Vec<Server>,
        password: Password,
    ) -> Result<Self> {
        let user = parameters.get("user").map_or_else(system_user, |user| Ok(user.to_owned()))?;
        let database = parameters.get("dbname").unwrap_or(&user).to_owned();
        // Spelled out, so that the string without secrets leads here under any environment.
        let list = |item: fn(&Server) -> String| servers.iter().map(item).collect::<Vec<_>>();
        parameters.set("host", list(|server| server.host.clone()).join(","));
        parameters.set("port", list(|server| server.port.to_string()).join(","));
        parameters.set("user", &user);
        parameters.set("dbname", &database);
        let seconds = parameters.number("connect_timeout")?.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let application_name = ["application_name", "fallback_application_name"]
            .into_iter()
            .find_map(|keyword| parameters.get(keyword));
        Ok(Self {
            servers,
            shuffle: parameters
                .one_of("load_balance_hosts", &[("disable", false), ("random", true)])?
                .unwrap_or(false),
            target: parameters.one_of("target_session_attrs", Target::NAMES)?.unwrap_or_default(),
            timeout: (seconds > 0).then(|| Duration::from_secs(seconds.unsigned_abs())),
            tcp: Tcp::read(&parameters)?,
            security: Security::read(&parameters)?,
            user,
            database,
            options: parameters.get("options").map(str::to_owned),
            application_name: application_name.unwrap_or(APPLICATION_NAME).to_owned(),
            relative_file: parameters.relative_file(),
            password,
            without_secrets: parameters.without_secrets(),
        })
    }

    pub(super) async fn password_for(&self, server: &Server) -> Result<Option<String>> {
        self.password.get(server, &self.database, &self.user).await
    }

    pub fn database_name(&self) -> &str {
        &self.database
    }

    /// A connection string for the same database that holds no secret.
    pub fn without_secrets(&self) -> String {
        self.without_secrets.clone()
    }
}

/// The first `PG*` variable that is set and says which database is meant. `PGPASSWORD` alone does not.
pub(super) fn locating_variable() -> Option<&'static str> {
    let locating = KEYWORDS.iter().filter(|(keyword, _)| LOCATION.contains(keyword));
    locating.filter_map(|&(_, name)| name).find(|name| variable(name).is_some())
}

fn read(text: &str) -> Result<Parameters> {
    let pairs = syntax::pairs(text)?;
    let may_quote = !text.contains('@') && !text.to_ascii_lowercase().contains("pass");
    let parameters = Parameters::from_pairs(pairs, may_quote)?;
    parameters.refuse_stray_secret()?;
    Ok(parameters)
}

fn text_variable(name: &str) -> Option<String> {
    variable(name).map(|value| value.to_string_lossy().into_owned())
}

fn system_user() -> Result<String> {
    user_name(geteuid().as_raw()).ok_or_else(|| {
        Error::usage("the connection settings name no user, and this process's user has no name")
            .with_hint("add user=NAME, or set PGUSER")
    })
}
