//! What the login may do, and what bounds it.

use std::time::Duration;

use humantime::format_duration;
use serde::Deserialize;

use super::finding::Finding;
use crate::text::{count, one_line, size};

const READ_ONLY_LOGIN: &str = include_str!("../../../sql/read_only_login.sql");

#[derive(Deserialize)]
pub struct Login {
    user: String,
    sql_user: String,
    sql_database: String,
    pub encoding: String,
    pub standby: bool,
    limits: Limits,
    sees_other_sessions: bool,
    pub superuser: bool,
    creates_roles: bool,
    creates_databases: bool,
    server_roles: Vec<String>,
    tables: u64,
    readable_tables: u64,
    writable_tables: u64,
    creates_tables: bool,
    sql_schemas: Vec<String>,
    /// The tables on which row security applies.
    pub guarded: Vec<String>,
}

/// In the server's own units: kibibytes, where -1 is no limit, and milliseconds, where 0 is none.
#[derive(Deserialize)]
struct Limits {
    temp_file_limit: i64,
    statement_timeout: u64,
    idle_in_transaction_session_timeout: u64,
}

impl Login {
    pub fn can_write(&self) -> bool {
        self.superuser || self.writable_tables > 0 || self.creates_tables || self.creates_databases
    }

    /// The local database has no other users to protect, and so needs no limits.
    pub fn findings(&self, is_local: bool) -> Vec<Finding> {
        let mut findings = vec![self.reads()];
        if !is_local {
            findings.extend([self.temporary_space(), self.timeouts(), self.sessions()]);
        }
        findings.push(self.powers());
        findings
    }

    fn reads(&self) -> Finding {
        let tables = count(self.tables, "table");
        let message = format!("{} can read {} of {tables}", self.user, self.readable_tables);
        if self.readable_tables == 0 && self.tables > 0 {
            let fix = "have the owner grant USAGE on the schemas and SELECT on the tables";
            return Finding::warn("tables", message, fix);
        }
        Finding::ok("tables", message)
    }

    fn temporary_space(&self) -> Finding {
        match u64::try_from(self.limits.temp_file_limit) {
            Ok(kibibytes) => {
                Finding::ok("limits", format!("temp_file_limit is {}", size(kibibytes * 1024)))
            }
            Err(_) => Finding::warn(
                "limits",
                "the login has no temp_file_limit, so one large sort can fill the server's disk",
                format!("have a superuser run: {}", self.alter("temp_file_limit", "5GB")),
            ),
        }
    }

    fn timeouts(&self) -> Finding {
        let timeouts = [
            ("statement_timeout", self.limits.statement_timeout, "10min"),
            (
                "idle_in_transaction_session_timeout",
                self.limits.idle_in_transaction_session_timeout,
                "1min",
            ),
        ];
        let (mut names, mut fixes) = (Vec::new(), Vec::new());
        for (name, _, value) in timeouts.iter().filter(|(_, ms, _)| *ms == 0) {
            names.push(*name);
            fixes.push(self.alter(name, value));
        }
        if names.is_empty() {
            let set = timeouts.map(|(name, ms, _)| {
                format!("{name} is {}", format_duration(Duration::from_millis(ms)))
            });
            return Finding::ok("limits", set.join(", "));
        }
        let message = format!(
            "the login has no {}, so only its client ends a long transaction",
            names.join(" or ")
        );
        Finding::warn("limits", message, fixes.join("\n"))
    }

    fn alter(&self, setting: &str, value: &str) -> String {
        format!("ALTER ROLE {} SET {setting} = '{value}';", one_line(&self.sql_user))
    }

    fn sessions(&self) -> Finding {
        let message = if self.sees_other_sessions {
            "can see what other logins' sessions do"
        } else {
            "cannot see what other logins' sessions do, which takes pg_read_all_stats"
        };
        Finding::ok("sessions", format!("{} {message}", self.user))
    }

    fn powers(&self) -> Finding {
        let powers = [
            (self.writable_tables > 0, format!("change {}", count(self.writable_tables, "table"))),
            (self.creates_tables, "create tables".to_owned()),
            (self.creates_databases, "create databases".to_owned()),
            (self.creates_roles, "create roles".to_owned()),
            (!self.server_roles.is_empty(), format!("act as {}", self.server_roles.join(", "))),
        ];
        let powers: Vec<_> =
            powers.into_iter().filter(|(has, _)| *has).map(|(_, power)| power).collect();
        let user = &self.user;
        let message = match powers.as_slice() {
            _ if self.superuser => format!("{user} is a superuser, or can become one"),
            [] => return Finding::ok("login", format!("{user} is read-only")),
            powers => format!("{user} can {}", powers.join(", ")),
        };
        Finding::warn("login", message, read_only_login(self))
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
