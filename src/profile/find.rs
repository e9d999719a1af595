//! Where a value occurs: one scan of each table, the smallest first.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use super::fold::weight;
use super::pattern::{Miss, Patterns};
use super::placing::regex_literal;
use crate::catalog::privacy::{Privacy, shape};
use crate::catalog::spelling::{bare, fold};
use crate::catalog::{Column, Family, Kind, Table};
use crate::control::Call;
use crate::db::Context;
use crate::db::read::{Parameter, Row};
use crate::error::Result;
use crate::text::{count, listing};

const FIND: &str = include_str!("../../sql/schema/find.sql");
const IMPATIENT: &str = "SET LOCAL lock_timeout = 1000;";
const TABLES_A_ROUND_TRIP: usize = 64;

#[derive(Debug, Serialize)]
pub struct Occurrences {
    pub items: Vec<Occurrence>,
    /// Whether every table was searched to its end.
    pub complete: bool,
    pub stopped_by: Option<&'static str>,
    /// The tables that were not.
    pub unsearched: Vec<String>,
    pub unmatched: Vec<Miss>,
    pub notes: Vec<String>,
    pub database: String,
    #[serde(skip)]
    pub searched: usize,
}

#[derive(Debug, Serialize)]
pub struct Occurrence {
    pub table: String,
    pub column: String,
    /// The top-level key of the JSON object under which the value stands.
    pub key: Option<String>,
    /// As stored. A long one is cut to the text round the match, and a private one is its shape.
    pub value: String,
    pub count: i64,
    /// How many different values of this column match. Only the most common are listed.
    pub matching_values: i64,
    #[serde(skip)]
    pub is_whole_match: bool,
}

pub struct Search<'a> {
    pub value: &'a str,
    /// Whether only whole values match.
    pub exact: bool,
    pub shows_values: bool,
    pub budget: &'a Call,
}

impl Search<'_> {
    pub async fn run(&self, context: Context<'_>, patterns: &Patterns) -> Result<Occurrences> {
        let (server, all) = context.survey().await?;
        let (chosen, unmatched) = patterns.select(&all);
        let mut relations: Vec<_> = all.into_iter().filter(|it| chosen.contains(&it.oid)).collect();
        // A parent's scan covers its children.
        relations.retain(|it| {
            !it.is_empty() && !it.survey.parent.is_some_and(|parent| chosen.contains(&parent))
        });
        // A view only repeats its tables, unless it is all that the login has.
        let mut notes = Vec::new();
        if patterns.is_empty() && relations.iter().any(|it| it.kind != Kind::View) {
            let views = relations.extract_if(.., |it| it.kind == Kind::View).count() as u64;
            notes.extend((views > 0).then(|| {
                format!("{} left out; a pattern that names one searches it", count(views, "view"))
            }));
        }
        relations.retain(|it| it.can_sample || it.kind != Kind::MaterializedView);
        relations
            .sort_by_key(|it| (matches!(it.kind, Kind::View | Kind::ForeignTable), weight(it)));

        let mut found = Occurrences {
            items: Vec::new(),
            complete: true,
            stopped_by: None,
            unsearched: Vec::new(),
            unmatched,
            notes,
            database: context.database.label().to_owned(),
            searched: 0,
        };
        let regex = self.regex(&server.encoding);
        let whole = if self.exact { format!(r"^\s*{regex}\s*$") } else { regex.clone() };
        let parameters: [Parameter<'_>; 3] =
            [(&whole, Type::TEXT), (&regex, Type::TEXT), (&self.value, Type::TEXT)];
        let (mut missed, mut guarded) = (Vec::<(String, &'static str)>::new(), Vec::new());
        for relations in relations.chunks(TABLES_A_ROUND_TRIP) {
            if self.budget.check().is_err() {
                missed.extend(relations.iter().map(|it| (it.sql_name.clone(), "budget")));
                continue;
            }
            let (locked, tables): (Vec<_>, Vec<_>) = context
                .describe(relations.to_vec())
                .await?
                .into_iter()
                .partition(|it| it.relation.survey.is_locked);
            missed.extend(locked.into_iter().map(|it| (it.relation.sql_name, "lock")));
            found.searched += tables.len();
            let queries: Vec<_> = tables
                .iter()
                .filter_map(|table| Some((table, self.sql(table, server.has_shards)?)))
                .collect();
            if queries.is_empty() {
                continue;
            }
            let selects: Vec<_> =
                queries.iter().map(|(_, sql)| (sql.as_str(), &parameters[..])).collect();
            let mut results =
                Context { call: self.budget, ..context }.ask(IMPATIENT, &selects).await;
            for (table, _) in &queries {
                let rows = match &mut results {
                    Ok(results) => results.rows().await,
                    Err(error) => Err(error.clone()),
                };
                context.call.check()?;
                guarded
                    .extend(table.definition.row_security.then(|| table.relation.sql_name.clone()));
                let cause = match rows.map_err(|error| error.sqlstate().map(SqlState::from_code)) {
                    Ok(rows) => {
                        rows.iter().try_for_each(|row| {
                            self.occurrence(table, row).map(|it| found.items.push(it))
                        })?;
                        continue;
                    }
                    Err(Some(SqlState::UNDEFINED_TABLE)) => continue,
                    Err(Some(SqlState::LOCK_NOT_AVAILABLE)) => "lock",
                    Err(None) if self.budget.check().is_err() => "budget",
                    Err(_) => "error",
                };
                found.searched -= 1;
                missed.push((table.relation.sql_name.clone(), cause));
            }
        }
        found.items.sort_by_key(|it| !it.is_whole_match);
        found.account_for(missed, guarded);
        Ok(found)
    }

    /// Matches the value in any case and with any accents, whatever the server's locale.
    fn regex(&self, encoding: &str) -> String {
        // A letter that the database cannot hold would fail the query.
        let reach = match encoding {
            "UTF8" => 0x2000,
            "LATIN1" | "WIN1252" | "SQL_ASCII" => 0x100,
            _ => 0x80,
        };
        let mut variants = HashMap::<String, Vec<char>>::new();
        for letter in ('A'..).take_while(|&c| u32::from(c) < reach).filter(|c| c.is_alphabetic()) {
            variants.entry(bare(letter).collect()).or_default().push(letter);
        }
        let class = |c: char| {
            let mut all = variants.get(&String::from_iter(bare(c))).cloned().unwrap_or_default();
            all.extend(
                [c].into_iter()
                    .chain(c.to_lowercase().take(1))
                    .chain(c.to_uppercase().filter(|_| c.to_uppercase().len() == 1)),
            );
            match (c, encoding) {
                (c, _) if c.is_whitespace() => r"\s+".to_owned(),
                (c, _) if !c.is_alphabetic() => regex_literal(&c.to_string()),
                // An accent may also be stored apart from its letter.
                (_, "UTF8") => format!(r"[{}][\u0300-\u036f]*", String::from_iter(all)),
                _ => format!(
                    "(?:{})",
                    Vec::from_iter(HashSet::<char>::from_iter(all).iter().map(char::to_string))
                        .join("|")
                ),
            }
        };
        let composed = unicode_normalization::UnicodeNormalization::nfc(self.value);
        let regex: String = composed.map(class).collect();
        // 42 is not in 1042.
        if self.value.bytes().all(|byte| byte.is_ascii_digit()) {
            format!(r"(?<![0-9]){regex}(?![0-9])")
        } else {
            regex
        }
    }

    /// `$1` matches a value, `$2` a part of one, and `$3` is the value itself.
    fn sql(&self, table: &Table, has_shards: bool) -> Option<String> {
        let branches = table
            .definition
            .columns
            .iter()
            .enumerate()
            .filter_map(|(at, column)| self.branch(at, column));
        let (filters, branches): (Vec<_>, Vec<_>) = branches.unzip();
        let (mut source, filter) = (table.relation.sql_name.clone(), filters.join(" OR "));
        if has_shards {
            // Citus runs the branches only on rows that it has brought to the coordinator.
            source = format!("(SELECT * FROM {source} t WHERE {filter} OFFSET 0)");
        }
        // Split, not replaced in turn: a name could itself hold a placeholder.
        let fills = [source, branches.join(" UNION ALL "), filter];
        let parts = FIND.split("{}").zip(fills.iter().map(String::as_str).chain([""]));
        (!filters.is_empty()).then(|| parts.flat_map(|(part, fill)| [part, fill]).collect())
    }

    /// A cheap test of a row, and the query for what matches in this column of it.
    fn branch(&self, at: usize, column: &Column) -> Option<(String, String)> {
        let (value, text) = (self.value, format!(r#"(t.{}::text COLLATE "C")"#, column.sql_name));
        let name = format!("t.{}", column.sql_name);
        let is_number = value.parse::<f64>().is_ok_and(f64::is_finite);
        let is_uuid = value.replace(['-', '{', '}'], "").len() == 32
            && value.chars().all(|c| c.is_ascii_hexdigit() || "-{}".contains(c));
        // JSON and arrays escape these, so their text need not hold the value as it is.
        let nested = if value.contains(['"', '\\']) || !value.is_ascii() || value.contains(' ') {
            "true".to_owned()
        } else {
            format!("{text} ~ $2")
        };
        let plain =
            |test: String| (test.clone(), format!("SELECT {at}, NULL::text, {text} WHERE {test}"));
        Some(match column.family {
            Family::Text | Family::Short => plain(format!("{text} ~ $1")),
            Family::Number if value.parse::<i64>().is_ok() => {
                plain(format!("{name} = (SELECT $3::int8)"))
            }
            Family::Number if is_number => plain(format!("{name}::numeric = (SELECT $3::numeric)")),
            Family::Uuid if is_uuid => {
                plain(format!("{name} = (SELECT replace($3, '-', '')::uuid)"))
            }
            Family::Uuid
                if !self.exact
                    && value.len() >= 8
                    && value.chars().all(|c| c.is_ascii_hexdigit() || c == '-') =>
            {
                plain(format!("{text} ~ $2"))
            }
            Family::Time if value.len() >= 10 && value.parse::<jiff::civil::Date>().is_ok() => {
                plain(format!("starts_with({text}, $3)"))
            }
            Family::Array => {
                let elements = format!(
                    r#"SELECT DISTINCT {at}, NULL::text, e::text COLLATE "C" FROM pg_catalog.unnest({name}) e"#
                );
                (
                    nested.clone(),
                    format!(r#"{elements} WHERE {nested} AND e::text COLLATE "C" ~ $1"#),
                )
            }
            Family::Json => {
                let object = format!(
                    "CASE jsonb_typeof({name}::jsonb) WHEN 'object' THEN {name}::jsonb ELSE jsonb_build_object('', {name}::jsonb) END"
                );
                // Citus cannot plan the two functions side by side in FROM.
                let leaves = format!(
                    "(SELECT m.key, jsonb_path_query(m.value, 'strict $.**') leaf FROM jsonb_each({object}) m) m"
                );
                let test = r#"jsonb_typeof(leaf) IN ('string', 'number') AND (leaf #>> '{}') COLLATE "C" ~ $1"#;
                let select = format!(
                    r#"SELECT DISTINCT {at}, nullif(m.key, ''), (leaf #>> '{{}}') COLLATE "C""#
                );
                (nested.clone(), format!("{select} FROM {leaves} WHERE {nested} AND {test}"))
            }
            _ => return None,
        })
    }

    fn occurrence(&self, table: &Table, row: &Row) -> Result<Occurrence> {
        let column = &table.definition.columns[row.get::<i32>("place")? as usize];
        let (key, stored): (Option<String>, &str) = (row.get("key")?, row.get("value")?);
        let is_whole_match = fold(stored) == fold(self.value)
            || matches!(column.family, Family::Number | Family::Uuid | Family::Time);
        let value = match Privacy::of(&table.relation.name, key.as_ref().unwrap_or(&column.name)) {
            _ if stored == self.value => stored.to_owned(),
            _ if !self.shows_values => shape(stored),
            // The asker has it already.
            _ if is_whole_match => stored.to_owned(),
            Privacy::Closed => shape(stored),
            Privacy::Open | Privacy::Personal => Privacy::Open.show(stored).into_owned(),
        };
        Ok(Occurrence {
            table: table.relation.sql_name.clone(),
            column: column.sql_name.clone(),
            key: key.map(|key| Privacy::Open.show(&key).into_owned()),
            value,
            count: row.get("rows")?,
            matching_values: row.get("matching_values")?,
            is_whole_match,
        })
    }
}

impl Occurrences {
    fn account_for(&mut self, missed: Vec<(String, &'static str)>, guarded: Vec<String>) {
        for (cause, reason) in [
            ("budget", "the time budget ended first"),
            ("lock", "locked by another session"),
            ("error", "reading them fails"),
        ] {
            let names: Vec<_> = missed
                .iter()
                .filter(|(_, it)| *it == cause)
                .map(|(name, _)| name.clone())
                .collect();
            if !names.is_empty() {
                let total = names.len();
                self.notes.push(format!(
                    "incomplete: not searched ({reason}): {}",
                    listing(names, total)
                ));
                self.stopped_by.get_or_insert(cause);
            }
        }
        if !guarded.is_empty() {
            let total = guarded.len();
            self.notes.push(format!("row security may hide rows of {}", listing(guarded, total)));
        }
        self.complete = missed.is_empty();
        self.unsearched = missed.into_iter().map(|(name, _)| name).collect();
    }
}
