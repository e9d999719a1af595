//! What may stand round a script's statements: `BEGIN` and `COMMIT`, and some leading `SET`s.

use std::time::Duration;

use super::lexer::{Token, TokenKind};
use crate::db::lower_setting;

/// With every `enable_*`, `*_cost`, `jit*` and `geqo*`. They choose a plan, and never a row.
const PLANNER_SETTINGS: &[&str] = &[
    "constraint_exclusion",
    "effective_cache_size",
    "from_collapse_limit",
    "join_collapse_limit",
    "min_parallel_index_scan_size",
    "min_parallel_table_scan_size",
    "plan_cache_mode",
    "recursive_worktable_factor",
];
const TIMEOUTS: &[&str] = &["statement_timeout", "lock_timeout"];
/// An administrator bounds the CPU of one query with it.
const WORKERS: &str = "max_parallel_workers_per_gather";
/// The words of a transaction's modes, without `WRITE`.
const MODES: &[&str] = &[
    "WORK",
    "TRANSACTION",
    "ISOLATION",
    "LEVEL",
    "SERIALIZABLE",
    "REPEATABLE",
    "READ",
    "COMMITTED",
    "UNCOMMITTED",
    "ONLY",
    "NOT",
    "DEFERRABLE",
    ",",
];

#[derive(Default)]
pub struct Preamble {
    /// What the `SET`s ask for, as statements that are safe to run as text and end with the transaction.
    pub settings: String,
    /// The `SET`s, as they must stand before a statement to run it again.
    pub text: String,
    /// The value of the last `SET TIME ZONE`, if that is a string.
    pub time_zone: Option<String>,
    /// Whether the isolation level has all statements see one moment.
    pub is_one_snapshot: bool,
    has_begun: bool,
}

impl Preamble {
    /// Takes it out of `statements`, and leaves at least one. Whatever else is no query is refused later.
    pub fn take(statements: &mut Vec<&[Token<'_>]>) -> Self {
        let mut preamble = Self::default();
        let leading = statements.iter().take(statements.len().saturating_sub(1));
        let taken = leading.map_while(|statement| preamble.add(statement)).count();
        statements.drain(..taken);
        if preamble.has_begun && statements.len() > 1 {
            statements.pop_if(|last| is_end(last));
        }
        preamble
    }

    fn add(&mut self, statement: &[Token<'_>]) -> Option<()> {
        match statement {
            [begin, modes @ ..] if begin.is_any(&["BEGIN", "START"]) => {
                self.add_modes(modes)?;
                self.has_begun = true;
                Some(())
            }
            [set, scope, rest @ ..] if set.is("SET") && scope.is_any(&["LOCAL", "SESSION"]) => {
                self.add_setting(rest)
            }
            [set, what, modes @ ..] if set.is("SET") && what.is("TRANSACTION") => {
                self.add_modes(modes)
            }
            [set, rest @ ..] if set.is("SET") => self.add_setting(rest),
            _ => None,
        }
    }

    fn add_modes(&mut self, modes: &[Token<'_>]) -> Option<()> {
        self.is_one_snapshot |=
            modes.iter().any(|mode| mode.is_any(&["REPEATABLE", "SERIALIZABLE"]));
        modes.iter().all(|mode| mode.is_any(MODES)).then_some(())
    }

    /// `set` is what follows `SET`.
    fn add_setting(&mut self, set: &[Token<'_>]) -> Option<()> {
        let (name, values) = match set {
            _ if !set.iter().all(is_plain) => return None,
            [time, zone, values @ ..] if time.is("TIME") && zone.is("ZONE") => {
                ("timezone".into(), values)
            }
            [schema, values @ ..] if schema.is("SCHEMA") => ("search_path".into(), values),
            [name, to, values @ ..] if to.is_any(&["=", "TO"]) => {
                (name.name()?.to_lowercase(), values)
            }
            _ => return None,
        };
        let (value, text) =
            (values.first()?, Vec::from_iter(set.iter().map(|token| token.text)).join(" "));
        let unquoted = value.text.trim_matches('\'');
        self.settings += &match name.as_str() {
            name if TIMEOUTS.contains(&name) && values.len() == 1 => {
                lower_setting(name, timeout(unquoted)?)
            }
            WORKERS if values.len() == 1 => fewer_workers(unquoted.parse().ok()?),
            name if ["timezone", "search_path"].contains(&name) || is_for_the_planner(name) => {
                format!("SET LOCAL {text};")
            }
            _ => return None,
        };
        if name == "timezone" {
            self.time_zone = (value.kind == TokenKind::String).then(|| unquoted.to_owned());
        }
        self.text += &format!("SET {text};\n");
        Some(())
    }
}

fn is_end(statement: &[Token<'_>]) -> bool {
    statement[0].is_any(&["COMMIT", "END", "ROLLBACK", "ABORT"])
        && statement[1..].iter().all(|word| word.is_any(&["WORK", "TRANSACTION"]))
}

/// The server may read this text under other string rules than ours, so it holds no escapes.
fn is_plain(token: &Token<'_>) -> bool {
    match token.kind {
        TokenKind::Word | TokenKind::Number => true,
        TokenKind::String | TokenKind::QuotedName => {
            token.text.starts_with(['\'', '"']) && !token.text.contains('\\')
        }
        TokenKind::Symbol => token.is_any(&["=", ",", "-", "+"]),
        TokenKind::Parameter => false,
    }
}

/// A name with a dot is an application's own, and a policy may read it to choose the tenant.
fn is_for_the_planner(name: &str) -> bool {
    let is_of_a_family = ["enable_", "jit", "geqo"].iter().any(|family| name.starts_with(family))
        || name.ends_with("_cost");
    !name.contains('.') && (is_of_a_family || PLANNER_SETTINGS.contains(&name))
}

fn fewer_workers(most: u16) -> String {
    format!(
        "SELECT pg_catalog.set_config('{WORKERS}', '{most}', true) WHERE pg_catalog.current_setting('{WORKERS}')::int > {most};"
    )
}

/// As PostgreSQL reads one. Zero would lift the limit, and so is none.
fn timeout(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit_seconds = match unit.trim() {
        "" | "ms" => 0.001,
        "s" => 1.0,
        "min" => 60.0,
        "h" => 3600.0,
        "d" => 86_400.0,
        _ => return None,
    };
    let seconds = number.trim().parse::<f64>().ok()? * unit_seconds;
    Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero())
}
