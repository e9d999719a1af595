//! The profile as it is handed out. The serialized form is released.

use std::collections::{BTreeMap, HashSet};

use serde::{Serialize, Serializer};

use super::joins::Join;
use super::labels::Labels;
use super::pattern::Miss;
use super::remark::Remark;
use super::sample::Summary;
use super::topic::Relevance;
use super::traps::Trap;
use crate::catalog::notes::Note;
use crate::catalog::{Column, Function, Logic, Relation, Table};
use crate::db::StaleStandby;
use crate::query::definitions::Described;

/// What a database holds. It displays as text within the request's limit, and serializes as the command's JSON.
#[derive(Debug, Serialize)]
pub struct Overview {
    pub(crate) database: String,
    /// The backend's description and the database's comment.
    pub(crate) description: Option<String>,
    pub(crate) time_zone: String,
    /// About the server as a whole.
    pub(crate) cautions: Vec<StaleStandby>,
    pub(crate) schema_comments: BTreeMap<String, String>,
    /// Under a limit on the text, only those that could fit in it.
    pub(crate) tables: Vec<TableProfile>,
    pub(crate) families: Vec<Family>,
    pub(crate) functions: Vec<Function>,
    /// Those of the team's that the database does not overrule.
    pub(crate) definitions: Vec<Described>,
    /// The patterns that match nothing.
    pub(crate) unmatched: Vec<Miss>,
    /// What was left out, and why.
    pub(crate) notes: Vec<Remark>,
    /// Those that belong to no table that is shown.
    pub(crate) team_notes: Vec<Note>,
    pub(crate) stale_notes: Vec<String>,
    /// Whether this has every note of the team's, of which there are some.
    #[serde(skip)]
    pub(crate) has_every_note: bool,
    /// The tables that were chosen and are only named.
    #[serde(skip)]
    pub(crate) others: Vec<Relation>,
    #[serde(skip)]
    pub(crate) scope: Scope,
    /// Whether nothing named a database.
    #[serde(skip)]
    pub(crate) is_fallback: bool,
    #[serde(skip)]
    pub(crate) max_bytes: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Scope {
    /// How many relations were chosen.
    pub tables: usize,
    pub has_patterns: bool,
    /// Whether a question picked among them.
    pub has_topic: bool,
}

#[derive(Debug, Serialize)]
pub struct TableProfile {
    #[serde(flatten)]
    pub table: Table,
    pub columns: Vec<ColumnProfile>,
    /// Whether `estimated_rows` is a count.
    pub rows_exact: bool,
    /// The names of the columns that tell one row from another.
    pub grain: Option<Vec<String>>,
    pub grain_exact: bool,
    /// The declared ones are among the table's foreign keys too.
    #[serde(rename = "inferred_joins", serialize_with = "only_inferred")]
    pub joins: Vec<Join>,
    pub labels: Option<Labels>,
    pub cautions: Vec<Trap>,
    pub team_notes: Vec<Note>,
    /// Only where a pattern names the table.
    #[serde(flatten)]
    pub logic: Option<Logic>,
    #[serde(skip)]
    pub standing: Standing,
}

/// What decides how much of a table is shown, when not all of every table can be.
#[derive(Debug)]
pub struct Standing {
    pub relevance: Relevance,
    /// Its place among all tables, the most central first.
    pub rank: usize,
    /// The names of the columns that a pattern or a question asked for.
    pub asked_columns: HashSet<String>,
    /// The tables that inherit just its columns, and that it stands for.
    pub children: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ColumnProfile {
    #[serde(flatten)]
    pub column: Column,
    pub profile: Option<Summary>,
}

/// Tables with the same columns and like names, profiled as if they were one.
#[derive(Debug, Serialize)]
pub struct Family {
    #[serde(rename = "tables", serialize_with = "names")]
    pub members: Vec<Member>,
    pub columns: Vec<ColumnProfile>,
    pub cautions: Vec<Trap>,
}

#[derive(Debug)]
pub struct Member {
    pub relation: Relation,
    pub rows_exact: bool,
}

fn only_inferred<S: Serializer>(joins: &[Join], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(joins.iter().filter(|join| join.is_inferred))
}

fn names<S: Serializer>(members: &[Member], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(members.iter().map(|member| &member.relation.sql_name))
}
