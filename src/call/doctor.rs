//! A check of the chosen database, with the fix for each finding.

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::catalog::notes::Notes;
use crate::control::Call;
use crate::corpus::Misplaced;
use crate::db::Context;
use crate::db::Database;
use crate::db::config::Config;
use crate::db::connect::{Encryption, Route};
use crate::db::settings::user_file;
use crate::error::{Error, Result};
use crate::hint::ChosenBy;
use crate::hint::Hint;
use crate::home::Home;
use crate::profile::placing::place;
use crate::text::{count, elapsed, listing, one_line, shell_word};

const LOGIN: &str = include_str!("../../sql/doctor/login.sql");
const READ_ONLY_LOGIN: &str = include_str!("../../sql/read_only_login.sql");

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

#[derive(Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub level: Level,
    pub message: String,
    pub fix: Option<Hint>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    Warn,
    Fail,
}

#[derive(Deserialize)]
struct Login {
    user: String,
    sql_database: String,
    encoding: String,
    standby: bool,
    superuser: bool,
    creates_roles: bool,
    creates_databases: bool,
    server_roles: Vec<String>,
    tables: u64,
    readable_tables: u64,
    writable_tables: u64,
    creates_tables: bool,
    sql_schemas: Vec<String>,
    /// The tables on which row security applies.
    guarded: Vec<String>,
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
                diagnosis.add(
                    "connect",
                    Level::Fail,
                    error.to_string(),
                    error.next_step().cloned(),
                );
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
            diagnosis.check_login(&login);
            diagnosis.check_row_security(context, login.guarded).await;
        }
        if let Some(hint) = Misplaced::find(database, call).await.note() {
            diagnosis.warn("tables", "some are not in the schema public", hint);
        }
        if let Some(path) = &self.notes {
            diagnosis.check_notes(context, path).await?;
        }
        Ok(diagnosis)
    }
}

impl Diagnosis {
    fn add(&mut self, check: &'static str, level: Level, message: String, fix: Option<Hint>) {
        self.findings.push(Finding { check, level, message, fix });
    }

    fn ok(&mut self, check: &'static str, message: impl Into<String>) {
        self.add(check, Level::Ok, message.into(), None);
    }

    fn warn(&mut self, check: &'static str, message: impl Into<String>, fix: impl Into<Hint>) {
        self.add(check, Level::Warn, message.into(), Some(fix.into()));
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

    fn check_login(&mut self, login: &Login) {
        let can_write = login.superuser
            || login.writable_tables > 0
            || login.creates_tables
            || login.creates_databases;
        self.superuser = Some(login.superuser);
        self.can_write = Some(can_write);

        let user = &login.user;
        let reads = format!(
            "{user} can read {} of {}",
            login.readable_tables,
            count(login.tables, "table")
        );
        if login.readable_tables == 0 && login.tables > 0 {
            self.warn(
                "tables",
                reads,
                "have the owner grant USAGE on the schemas and SELECT on the tables",
            );
        } else {
            self.ok("tables", reads);
        }

        let powers = [
            (
                login.writable_tables > 0,
                format!("change {}", count(login.writable_tables, "table")),
            ),
            (login.creates_tables, "create tables".to_owned()),
            (login.creates_databases, "create databases".to_owned()),
            (login.creates_roles, "create roles".to_owned()),
            (!login.server_roles.is_empty(), format!("act as {}", login.server_roles.join(", "))),
        ];
        let powers: Vec<_> =
            powers.into_iter().filter(|(has, _)| *has).map(|(_, power)| power).collect();
        let message = match powers.as_slice() {
            _ if login.superuser => format!("{user} is a superuser, or can become one"),
            [] => return self.ok("login", format!("{user} is read-only")),
            powers => format!("{user} can {}", powers.join(", ")),
        };
        self.warn("login", message, read_only_login(login));
    }
}

fn read_only_login(login: &Login) -> String {
    let schemas = match login.sql_schemas.as_slice() {
        [] => "public".to_owned(),
        schemas => schemas.join(", "),
    };
    let statements = READ_ONLY_LOGIN.lines().filter(|line| !line.starts_with("--")).map(|line| {
        match line.split_once(":\"DBNAME\"") {
            Some((before, after)) => format!("{before}{}{after}", login.sql_database),
            None => line.replace("SCHEMA public", &format!("SCHEMA {schemas}")),
        }
    });
    let statements: Vec<_> = statements.map(|line| one_line(&line).into_owned()).collect();
    format!(
        "the query guard stops accidents, but only a read-only login is a boundary. Make one in \
         psql, then set its password with \\password ctxd_readonly\n{}",
        statements.join("\n")
    )
}
