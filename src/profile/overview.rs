//! Gathering the overview.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use tokio_postgres::types::Type;

use super::fold::{Fold, fold, weight};
use super::pattern::{Miss, Patterns};
use super::placing::{Note, place};
use super::sample::Side;
use super::sample::{Trap, Unread, profile};
use super::topic::{Focus, Topic};
use crate::catalog::notes::Notes;
use crate::catalog::{DATABASE, Kind, Logic, Origin, Relation, Table};
use crate::control::Call;
use crate::db::Context;
use crate::error::Result;
use crate::hint::ChosenBy;
use crate::text::{count, listing};

const FUNCTIONS: &str = include_str!("../../sql/schema/functions.sql");
const SOURCES: &str = include_str!("../../sql/schema/sources.sql");

/// No table is described in fewer bytes than this, so more than fit are not fetched.
const MIN_TABLE_BYTES: usize = 64;
/// How many tables are looked through for the other end of a join.
const MAX_NEIGHBOURS: usize = 200;
/// The notes on tables that a question leaves aside are still shown, while they are no longer than this.
const ASIDE_NOTE_BYTES: usize = 1000;

pub struct Wanted<'a> {
    pub patterns: &'a Patterns,
    pub topic: Option<&'a Topic>,
    /// Ends the reading of rows. With none, nothing comes from the rows, not even through statistics.
    pub budget: Option<&'a Call>,
    pub max_bytes: Option<usize>,
    pub notes: &'a Notes,
}

/// What a database holds. It displays as text within the request's limit, and serializes as the command's JSON.
#[derive(Debug, Serialize)]
pub struct Overview {
    pub(crate) database: String,
    /// The backend's description and the database's comment.
    pub(crate) description: Option<String>,
    pub(crate) time_zone: String,
    pub(crate) schema_comments: BTreeMap<String, String>,
    /// Under a limit on the text, only those that could fit in it.
    pub(crate) tables: Vec<Table>,
    pub(crate) functions: Vec<Function>,
    /// The patterns that match nothing.
    pub(crate) unmatched: Vec<Miss>,
    /// What was left out, and why.
    pub(crate) notes: Vec<String>,
    /// Those that belong to no table.
    pub(crate) team_notes: Vec<Note>,
    pub(crate) stale_notes: Vec<String>,
    /// How many the team's file has, on any table or none.
    #[serde(skip)]
    pub(crate) note_count: usize,
    #[serde(skip)]
    pub(crate) folds: Vec<Fold>,
    #[serde(skip)]
    pub(crate) undescribed: Vec<Relation>,
    /// The tables that have nothing to do with the question.
    #[serde(skip)]
    pub(crate) aside: Vec<Relation>,
    /// Those that it would be a mistake to answer it from.
    #[serde(skip)]
    pub(crate) copies: Vec<Relation>,
    /// How many relations were chosen, and how many of those are empty.
    #[serde(skip)]
    pub(crate) totals: (usize, usize),
    /// By table, the columns that a pattern or a question asked for.
    #[serde(skip)]
    pub(crate) focus: HashMap<u32, Focus>,
    #[serde(skip)]
    pub(crate) is_narrowed: bool,
    /// Whether nothing named a database.
    #[serde(skip)]
    pub(crate) is_fallback: bool,
    #[serde(skip)]
    pub(crate) max_bytes: Option<usize>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Function {
    pub name: String,
    pub schema: String,
    pub signature: String,
    pub source: String,
}

pub async fn overview(context: Context<'_>, wanted: Wanted<'_>) -> Result<Overview> {
    let Wanted { patterns, topic, budget, max_bytes, notes } = wanted;
    let (server, all) = context.survey().await?;
    let placed = place(context, notes, &all).await?;
    let mut overview = Overview {
        database: context.database.label().to_owned(),
        description: context.database.traits().description.clone(),
        time_zone: server.time_zone,
        schema_comments: BTreeMap::new(),
        tables: Vec::new(),
        functions: Vec::new(),
        unmatched: Vec::new(),
        notes: notes.problem.iter().cloned().collect(),
        note_count: placed.general.len() + placed.on_tables.values().flatten().count(),
        team_notes: placed.general,
        stale_notes: placed.stale,
        folds: Vec::new(),
        undescribed: Vec::new(),
        aside: Vec::new(),
        copies: Vec::new(),
        totals: (0, 0),
        focus: HashMap::new(),
        is_fallback: context.database.source() == ChosenBy::Default,
        is_narrowed: !patterns.is_empty(),
        max_bytes,
    };
    let mut chosen = overview.choose(context, patterns, &all).await?;
    overview.totals = (chosen.len(), chosen.iter().filter(|it| it.is_empty()).count());
    if let Some(limit) = max_bytes {
        let room = limit / MIN_TABLE_BYTES;
        if !overview.is_narrowed || chosen.len() > room / 4 {
            (chosen, overview.folds) = fold(chosen);
        }
        let mut meant_columns = HashMap::<u32, usize>::new();
        if let Some(regex) = topic.filter(|_| chosen.len() > room).and_then(Topic::column_regex) {
            for (oid, _) in context.columns_matching(&regex).await? {
                *meant_columns.entry(oid).or_default() += 1;
            }
        }
        // A table that is asked or written about matters, whatever its size.
        chosen.sort_by_cached_key(|it| {
            let is_named = topic.is_some_and(|topic| topic.touches(&it.name));
            let has_notes = placed.on_tables.contains_key(&it.oid);
            Reverse((is_named, has_notes, meant_columns.get(&it.oid).copied(), weight(it)))
        });
        overview.undescribed = chosen.split_off(chosen.len().min(room));
    }
    let shown: HashSet<u32> = chosen.iter().map(|it| it.oid).collect();
    let order: HashMap<u32, usize> = all.iter().enumerate().map(|(at, it)| (it.oid, at)).collect();
    if overview.is_narrowed && !chosen.is_empty() {
        let others =
            all.into_iter().filter(|it| it.origin == Origin::User && !shown.contains(&it.oid));
        let (near, far): (Vec<_>, _) =
            others.partition(|it| chosen.iter().any(|own| own.schema == it.schema));
        chosen.extend(fold(near).0.into_iter().chain(fold(far).0).take(MAX_NEIGHBOURS));
    }
    chosen.sort_by_key(|it| order[&it.oid]);

    let mut tables = with_neighbours(context.describe(chosen).await?, &shown);
    let unread = profile(context, server.version, &mut tables, budget).await?;
    let dropped = overview.account_for(&tables, unread, &shown);
    tables.retain(|table| {
        shown.contains(&table.relation.oid) && !dropped.contains(&table.relation.oid)
    });
    for table in &mut tables {
        table.team_notes = placed.on_tables.get(&table.relation.oid).cloned().unwrap_or_default();
    }
    overview.tables = tables;
    overview.add_comments(context).await?;
    if let Some(topic) = topic {
        overview.keep_to(topic.choose(&overview.tables, &overview.team_notes));
    }
    overview.add_logic(context).await?;
    Ok(overview)
}

/// Keeps, besides the tables that are shown, those that a name suggests they point at or copy.
fn with_neighbours(mut tables: Vec<Table>, shown: &HashSet<u32>) -> Vec<Table> {
    if tables.len() > shown.len() {
        let sides: Vec<_> =
            tables.iter().map(|table| (table, Side::new(table, None, &[]))).collect();
        let own: Vec<_> =
            sides.iter().filter(|(table, _)| shown.contains(&table.relation.oid)).collect();
        let is_wanted = |(table, side): &(&Table, Side<'_>)| {
            shown.contains(&table.relation.oid)
                || own.iter().any(|(own, from)| {
                    let is_namesake = from.noun.iter().all(|word| side.noun.contains(word))
                        && own.relation.schema == table.relation.schema
                        && from.names.len() == side.names.len();
                    from.might_join(side)
                        || is_namesake
                        || own.relation.name.contains(&table.relation.name)
                })
        };
        let mut wanted = Vec::from_iter(sides.iter().map(is_wanted)).into_iter();
        tables.retain(|_| wanted.next() == Some(true));
    }
    tables
}

impl Overview {
    /// The relations that the patterns name, or whose columns they name.
    async fn choose(
        &mut self,
        context: Context<'_>,
        patterns: &Patterns,
        all: &[Relation],
    ) -> Result<Vec<Relation>> {
        let (mut chosen, misses) = patterns.select(all);
        if !patterns.is_empty() {
            self.functions =
                context.read(FUNCTIONS, &[(&patterns.plain(), Type::TEXT_ARRAY)]).await?;
        }
        let mut focus = HashMap::<_, HashSet<_>>::new();
        for miss in misses {
            let is_function = self.functions.iter().any(|it| miss.names(&it.schema, &it.name));
            let columns = miss.columns(all, context.columns_matching(&miss.column_regex()).await?);
            if columns.is_empty() && !is_function {
                self.unmatched.push(miss);
            }
            for (oid, column) in columns.into_iter().filter(|(oid, _)| !chosen.contains(oid)) {
                focus.entry(oid).or_default().insert(column);
            }
        }
        chosen.extend(focus.keys());
        self.focus = focus.into_iter().map(|(oid, columns)| (oid, Focus::Only(columns))).collect();
        Ok(all.iter().filter(|it| chosen.contains(&it.oid)).cloned().collect())
    }

    /// Sets aside the tables that a question does not need.
    fn keep_to(&mut self, focus: HashMap<u32, Focus>) {
        if focus.is_empty() {
            return self.notes.push("no table has those words, so all are shown".to_owned());
        }
        let is_aside = |it: &mut Table| !focus.contains_key(&it.relation.oid);
        let aside = Vec::from_iter(self.tables.extract_if(.., is_aside));
        let notes = Vec::from_iter(aside.iter().flat_map(|table| table.team_notes.clone()));
        if notes.iter().map(|note| note.text.len()).sum::<usize>() <= ASIDE_NOTE_BYTES {
            self.team_notes.extend(notes);
        } else {
            let noted = Vec::from_iter(aside.iter().filter(|it| !it.team_notes.is_empty()));
            let names = noted.iter().take(8).map(|it| it.relation.sql_name.clone());
            self.notes.push(format!("the team also has notes on {}", listing(names, noted.len())));
        }
        let (copies, others): (Vec<_>, Vec<_>) =
            aside.into_iter().partition(|table| table.findings.is_stopped_copy());
        self.copies = copies.into_iter().map(|table| table.relation).collect();
        let relations = others.into_iter().map(|table| table.relation);
        self.aside = relations.chain(self.undescribed.drain(..)).collect();
        self.focus.extend(focus);
    }

    /// Says which of the shown tables were not read, and returns those that are gone.
    fn account_for(
        &mut self,
        tables: &[Table],
        unread: Vec<(usize, Unread)>,
        shown: &HashSet<u32>,
    ) -> HashSet<u32> {
        let (mut causes, mut dropped) = (BTreeMap::<String, Vec<String>>::new(), HashSet::new());
        for (at, cause) in unread {
            let relation = &tables[at].relation;
            let cause = match cause {
                _ if !shown.contains(&relation.oid) => continue,
                Unread::Dropped => {
                    dropped.insert(relation.oid);
                    continue;
                }
                Unread::Budget => "the time budget ended first".to_owned(),
                Unread::Locked => "locked by another session".to_owned(),
                Unread::Failed(cause) => cause,
            };
            causes.entry(cause).or_default().push(relation.sql_name.clone());
        }
        for (cause, names) in causes {
            let (total, tables) = (names.len(), count(names.len() as u64, "table"));
            self.notes.push(format!(
                "no rows read of {tables} ({cause}): {}",
                listing(names.into_iter().take(8), total)
            ));
        }
        dropped
    }

    async fn add_comments(&mut self, context: Context<'_>) -> Result<()> {
        let oids =
            self.tables.iter().flat_map(|table| [table.relation.oid, table.relation.schema_oid]);
        let mut comments = context.comments(&Vec::from_iter(oids.chain([DATABASE]))).await?;
        for Table { relation, definition, .. } in &mut self.tables {
            definition.comment = comments.texts.remove(&(relation.oid, 0));
            for column in &mut definition.columns {
                column.comment = comments.texts.remove(&(relation.oid, column.number));
            }
            let on_schema = comments.texts.remove(&(relation.schema_oid, 0));
            self.schema_comments.extend(
                on_schema
                    .filter(|it| it != "standard public schema")
                    .map(|it| (relation.schema.clone(), it)),
            );
        }
        let on_database = comments
            .texts
            .remove(&(DATABASE, 0))
            .filter(|it| it != "default administrative connection database");
        self.description = self
            .description
            .take()
            .into_iter()
            .chain(on_database)
            .reduce(|one, other| format!("{one} · {other}"));
        if comments.unreadable > 0 {
            let comments = count(comments.unreadable as u64, "comment");
            self.notes.push(format!(
                "{comments} left out, for a byte that is not valid in the database's encoding"
            ));
        }
        Ok(())
    }

    /// Policies, and for a close view sources, checks and triggers. Each locks its table, and can fail alone.
    async fn add_logic(&mut self, context: Context<'_>) -> Result<()> {
        #[derive(Deserialize)]
        struct Row {
            oid: u32,
            #[serde(flatten)]
            logic: Logic,
        }
        let free = || self.tables.iter().filter(|table| !table.relation.survey.is_locked);
        let guarded = free()
            .filter(|table| table.definition.row_security || table.relation.kind == Kind::View);
        let names: Vec<_> = guarded.map(|table| table.relation.sql_name.clone()).collect();
        let oids: Vec<_> =
            free().filter(|_| self.is_narrowed).map(|table| table.relation.oid).collect();
        let restrictions =
            if names.is_empty() { Ok(Vec::new()) } else { context.restrictions(&names).await }
                .unwrap_or_default();
        let mut rows: Vec<Row> = Vec::new();
        if !oids.is_empty() {
            match context.read(SOURCES, &[(&oids, Type::OID_ARRAY)]).await {
                Ok(read) => rows = read,
                Err(error) => {
                    self.notes.push(format!("sources, checks and triggers left out: {error}"))
                }
            }
        }
        for table in &mut self.tables {
            let own: Vec<_> =
                restrictions.iter().filter(|it| it.root == table.relation.sql_name).collect();
            let mut rules = Vec::from_iter(own.iter().filter_map(|it| {
                it.rule().map(
                    |rule| if it.is_direct { rule } else { format!("on {}, {rule}", it.table) },
                )
            }));
            if own.is_empty() && table.definition.row_security {
                rules.push("its policies could not be read".to_owned());
            }
            table.findings.cautions.splice(..0, rules.iter().map(|rule| Trap::row_security(rule)));
            if let Some(at) = rows.iter().position(|row| row.oid == table.relation.oid) {
                table.logic = Some(rows.swap_remove(at).logic);
            }
        }
        context.call.check()
    }
}
