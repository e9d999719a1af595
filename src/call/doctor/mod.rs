//! A check of the chosen database, with the fix for each finding.

mod finding;
mod login;
mod misplaced;

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;

pub use self::finding::{Finding, Level, Message};
use self::login::Login;
use crate::catalog::notes::Notes;
use crate::catalog::placing::place;
use crate::control::Call;
use crate::db::Context;
use crate::db::Database;
use crate::db::config::Config;
use crate::db::connect::{Encryption, Route};
use crate::db::settings::user_file;
use crate::error::{Error, Result};
use crate::hint::ChosenBy;
use crate::hint::Hint;
use crate::home::Home;
use crate::query::definitions::{Described, Trial, describe, overruled};
use crate::sql::Definitions;
use crate::text::{elapsed, listing, shell_word};

const LOGIN: &str = include_str!("../../../sql/doctor/login.sql");

#[derive(Serialize)]
pub struct Diagnosis {
    database: String,
    /// The connection settings, without secrets.
    connection: String,
    chosen_by: ChosenBy,
    reachable: bool,
    encryption: Option<Encryption>,
    server_version: Option<String>,
    superuser: Option<bool>,
    can_write: Option<bool>,
    pub findings: Vec<Finding>,
    /// Why the database cannot be reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

/// Checks a database, its connection and its login.
pub struct Doctor {
    /// Where the tracked folders are.
    pub corpus: Option<Database>,
    pub home: Option<Home>,
    pub notes: Option<PathBuf>,
}

impl Doctor {
    /// A database that cannot be reached is a finding, not an error.
    pub async fn run(&self, database: &Database, call: &Call) -> Result<Diagnosis> {
        let mut diagnosis = Diagnosis {
            database: database.label().to_owned(),
            connection: database.reference().to_owned(),
            chosen_by: database.source(),
            reachable: false,
            encryption: None,
            server_version: None,
            superuser: None,
            can_write: None,
            findings: Vec::new(),
            error: None,
        };
        diagnosis.check_choice(database, self);
        let started = Instant::now();
        let connection = match call.bound(database.connection()).await {
            Ok(connection) => connection,
            Err(error) => {
                diagnosis.findings.push(Finding::failed("connect", &error));
                diagnosis.error = Some(error);
                return Ok(diagnosis);
            }
        };
        diagnosis.check_route(connection.route(), &elapsed(started.elapsed()));
        diagnosis.server_version = Some(connection.server_version().to_owned());
        let version = format!("PostgreSQL {}", connection.server_version());
        if let Some(fix) = connection.unsupported() {
            diagnosis.warn("server", version, fix);
            return Ok(diagnosis);
        }
        drop(connection);
        let context = Context::new(database, call);
        for login in context.read::<Login>(LOGIN, &[]).await? {
            diagnosis.check_server(&version, &login);
            if login.standby {
                diagnosis.findings.push(Finding::of_standby(context.stale_standby().await));
            }
            diagnosis.superuser = Some(login.superuser);
            diagnosis.can_write = Some(login.can_write());
            diagnosis.findings.extend(login.findings(database.is_local()));
            diagnosis.check_row_security(context, login.guarded).await;
        }
        diagnosis.findings.extend(misplaced::find(context).await?);
        if let Some(path) = &self.notes {
            diagnosis.check_notes(context, path).await?;
        }
        Ok(diagnosis)
    }
}

impl Diagnosis {
    fn ok(&mut self, check: &'static str, message: impl Into<String>) {
        self.findings.push(Finding::ok(check, message));
    }

    fn warn(&mut self, check: &'static str, message: impl Into<String>, fix: impl Into<Hint>) {
        self.findings.push(Finding::warn(check, message, fix));
    }

    fn check_choice(&mut self, database: &Database, doctor: &Doctor) {
        let reason = match database.source() {
            ChosenBy::Default => "as nothing names another".to_owned(),
            source => format!("chosen by {source}"),
        };
        let place = if database.is_local() { ", the local database" } else { "" };
        self.ok("database", format!("{}{place}, {reason}", database.reference()));
        if database.source() != ChosenBy::Named
            && let Some(corpus) = &doctor.corpus
            && corpus.reference() != database.reference()
        {
            self.ok("database", format!("tracked folders are in {}", corpus.reference()));
        }
        if let Some(path) = doctor.home.as_ref().map(Config::path)
            && user_file::grants(&path, 0o077)
        {
            let fix = format!("chmod 600 {}", shell_word(&path.to_string_lossy()));
            self.warn("config", "other users can read the saved backends", fix);
        }
    }

    async fn check_row_security(&mut self, context: Context<'_>, mut tables: Vec<String>) {
        // If the policies cannot be read, each of them may hide rows.
        if !tables.is_empty()
            && let Ok(found) = context.restrictions(&tables).await
        {
            tables.retain(|table| found.iter().any(|it| it.root == *table && it.rule().is_some()));
        }
        if let total @ 1.. = tables.len() {
            let message = format!("row security limits this login on {}", listing(tables, total));
            self.warn("rows", message, "counts cover only the rows that it may see; for all, have the owner add a policy or grant BYPASSRLS");
        }
    }

    async fn check_notes(&mut self, context: Context<'_>, path: &Path) -> Result<()> {
        let notes = Notes::load(Some(path));
        let stale = place(context, &notes, &context.relations(None).await?).await?.stale;
        self.check_definitions(context, Definitions::read(&notes.sql_blocks)).await?;
        match (notes.problem, stale.len()) {
            (Some(problem), _) => {
                self.warn("notes", problem, "mend the file, or point CTXD_NOTES at another")
            }
            (None, 0) => self.ok("notes", path.display().to_string()),
            (None, total) => {
                let message = format!(
                    "{} has stale notes, whose table or column is not here: {}",
                    path.display(),
                    listing(stale, total)
                );
                self.warn("notes", message, "rename or remove those headings");
            }
        }
        Ok(())
    }

    async fn check_definitions(&mut self, context: Context<'_>, all: Definitions) -> Result<()> {
        const CHECK: &str = "definitions";
        let stored = overruled(context, &all).await?;
        for unused in all.iter().filter(|definition| stored.contains(&definition.name)) {
            let message =
                format!("{}, but the database has a relation of that name", unused.place(0));
            self.warn(
                CHECK,
                message,
                "queries get the database's; to use the definition, rename it",
            );
        }
        let usable = all.without(&stored);
        for Described { name, error, .. } in describe(context, &usable, Trial::Start).await? {
            if let (Some(error), Some(definition)) =
                (error, usable.iter().find(|it| it.name == name))
            {
                let message = format!("{}, and does not run: {error}", definition.place(0));
                self.warn(CHECK, message, "mend it there; a query on it shows the spot");
            }
        }
        Ok(())
    }

    fn check_route(&mut self, route: &Route, time: &str) {
        const VERIFY: &str = "add sslmode=verify-full, with sslrootcert=FILE or sslrootcert=system";
        self.reachable = true;
        self.encryption = Some(route.encryption);
        self.ok("connect", format!("{} in {time}, login method {}", route.server, route.method));
        let message = match route.encryption {
            Encryption::None => "not encrypted",
            Encryption::Unverified => "encrypted, but the server's certificate is not checked",
            Encryption::VerifiedAuthority => {
                "encrypted; the authority is checked, the host name is not"
            }
            Encryption::VerifiedHost => {
                return self.ok("tls", "encrypted, certificate and host name checked");
            }
        };
        match route.encryption {
            _ if route.is_local() => {
                self.ok("tls", format!("{message}; the server is on this machine"))
            }
            _ if route.ends_at_ssh_host() => {
                self.ok("tls", format!("{message}; ssh protects the way to the server's machine"))
            }
            Encryption::None => {
                self.warn("tls", message, format!("turn on ssl in the server, and {VERIFY}"))
            }
            _ => self.warn("tls", message, VERIFY),
        }
    }

    fn check_server(&mut self, version: &str, login: &Login) {
        let role = if login.standby { "standby" } else { "primary" };
        let message = format!("{version}, {role}, encoding {}", login.encoding);
        if login.encoding == "SQL_ASCII" {
            let fix =
                "text that is not UTF-8 will fail to read; convert such columns with convert_from";
            self.warn("server", message, fix);
        } else {
            self.ok("server", message);
        }
    }
}
