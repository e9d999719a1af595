//! Searching the tables within a budget, and saying which were not searched.

use std::collections::{HashMap, HashSet};

use super::matches::{Matches, Occurrences};
use super::needle::Needle;
use crate::catalog::{Origin, Part, Relation, RelationKind, Table};
use crate::control::Call;
use crate::db::Context;
use crate::error::Result;
use crate::profile::pattern::Patterns;
use crate::profile::remark::{Remark, Unread};

const SETTINGS: &str = "SET LOCAL lock_timeout = 1000;";
/// Queries that are queued when the time ends must each be cancelled.
const QUERIES_A_ROUND_TRIP: usize = 16;

pub struct Search<'a> {
    pub value: &'a str,
    /// Whether only whole values match.
    pub exact: bool,
    pub shows_values: bool,
    pub budget: &'a Call,
}

/// How far the search of one table has come.
struct Progress<'a> {
    table: &'a Table,
    matches: Matches,
    unsearched: Option<Unread>,
}

impl Search<'_> {
    pub async fn run(&self, context: Context<'_>, patterns: &Patterns) -> Result<Occurrences> {
        let (server, all) = context.survey().await?;
        let (chosen, unmatched) = patterns.select(&all);
        let unmatched = unmatched.iter().map(|pattern| pattern.miss(&all)).collect();
        let mut relations = with_children(all, chosen);
        let mut notes = Vec::new();
        // A view only repeats its tables, unless it is all that the login has.
        if patterns.is_empty() && relations.iter().any(|it| it.kind != RelationKind::View) {
            let views = relations.extract_if(.., |it| it.kind == RelationKind::View).count();
            notes.extend((views > 0).then_some(Remark::ViewsLeftOut(views)));
        }
        relations.retain(|it| it.is_stored || it.kind != RelationKind::MaterializedView);
        relations.sort_by_key(|it| (!it.is_stored, it.likely_rows()));

        let tables = context.describe(relations).await?;
        let needle = Needle::new(self.value, self.exact, &server);
        let searched = self.search(context, &needle, &tables).await?;

        let (mut items, mut missed, mut limited) = (Vec::new(), Vec::new(), Vec::new());
        for Progress { table, matches, unsearched } in searched {
            let name = &table.relation.sql_name;
            items.extend(matches.occurrences(
                table,
                self.value,
                self.shows_values,
                unsearched.is_none(),
            ));
            limited.extend(table.definition.row_security.then(|| name.clone()));
            missed.extend(unsearched.map(|cause| (name.clone(), cause)));
        }
        items.sort_by_key(|item| !item.is_whole_match);
        let (searched, missed) = (tables.len() - missed.len(), Unread::group(missed));
        let stopped_by = missed.keys().next().map(|cause| match cause {
            Unread::Budget => "budget",
            Unread::Locked => "lock",
            _ => "error",
        });
        let unsearched = Vec::from_iter(missed.values().flatten().cloned());
        notes
            .extend(missed.into_iter().map(|(cause, tables)| Remark::Unsearched { cause, tables }));
        notes.extend((!limited.is_empty()).then_some(Remark::RowSecurity(limited)));
        Ok(Occurrences {
            items,
            complete: unsearched.is_empty(),
            stopped_by,
            unsearched,
            unmatched,
            notes,
            cautions: Vec::new(),
            database: context.database.label().to_owned(),
            searched,
        })
    }

    async fn search<'a>(
        &self,
        context: Context<'_>,
        needle: &Needle<'_>,
        tables: &'a [Table],
    ) -> Result<Vec<Progress<'a>>> {
        let by_oid = HashMap::from_iter(tables.iter().map(|table| (table.relation.oid, table)));
        let mut all = Vec::from_iter(tables.iter().map(|table| Progress {
            table,
            matches: Matches::default(),
            unsearched: None,
        }));
        let (budgeted, mut queue) = (Context { call: self.budget, ..context }, Vec::new());
        for (at, table) in tables.iter().enumerate() {
            let columns = own_columns(table, &by_oid);
            if needle.sql(table, &columns, &Part::default()).is_some() {
                match self.parts(budgeted, table).await {
                    Ok(parts) => queue.extend(
                        parts
                            .iter()
                            .filter_map(|part| Some((at, needle.sql(table, &columns, part)?))),
                    ),
                    Err(cause) => all[at].unsearched = Some(cause),
                }
            }
            while queue.len() >= QUERIES_A_ROUND_TRIP || at + 1 == tables.len() && !queue.is_empty()
            {
                let queries = Vec::from_iter(queue.drain(..queue.len().min(QUERIES_A_ROUND_TRIP)));
                self.ask(budgeted, needle, &queries, &mut all).await?;
                queue.retain(|&(at, _)| all[at].unsearched.is_none());
                context.call.check()?;
            }
        }
        Ok(all)
    }

    async fn parts(&self, context: Context<'_>, table: &Table) -> Result<Vec<Part>, Unread> {
        match Unread::foreseen(table) {
            Some(cause) => Err(cause),
            None => context.parts(table).await.map_err(|error| Unread::of(&error, self.budget)),
        }
    }

    /// Each of `queries` comes with its table's position in `all`.
    async fn ask(
        &self,
        context: Context<'_>,
        needle: &Needle<'_>,
        queries: &[(usize, String)],
        all: &mut [Progress<'_>],
    ) -> Result<()> {
        let parameters = needle.parameters();
        let selects =
            Vec::from_iter(queries.iter().map(|(_, sql)| (sql.as_str(), &parameters[..])));
        let mut results = context.ask(SETTINGS, &selects).await;
        for &(at, _) in queries {
            let rows = match &mut results {
                Ok(results) => results.rows().await,
                Err(error) => Err(error.clone()),
            };
            match rows {
                Ok(rows) => all[at].matches.add(&rows)?,
                Err(error) => _ = all[at].unsearched.get_or_insert(Unread::of(&error, self.budget)),
            }
        }
        Ok(())
    }
}

/// The chosen relations and the tables that inherit from them, whose rows may have further columns.
fn with_children(all: Vec<Relation>, mut chosen: HashSet<u32>) -> Vec<Relation> {
    let plain = HashSet::<_>::from_iter(
        all.iter().filter(|it| it.kind == RelationKind::Table).map(|it| it.oid),
    );
    let is_new_child = |it: &&Relation, chosen: &HashSet<u32>| {
        let mut parents = it.storage.parents.iter();
        it.origin == Origin::User
            && !chosen.contains(&it.oid)
            && parents.any(|it| chosen.contains(it) && plain.contains(it))
    };
    loop {
        let children =
            Vec::from_iter(all.iter().filter(|it| is_new_child(it, &chosen)).map(|it| it.oid));
        if children.is_empty() {
            return all.into_iter().filter(|relation| chosen.contains(&relation.oid)).collect();
        }
        chosen.extend(children);
    }
}

/// The positions of the columns that the search of no parent covers.
fn own_columns(table: &Table, searched: &HashMap<u32, &Table>) -> Vec<usize> {
    let parents = table.relation.storage.parents.iter().filter_map(|oid| searched.get(oid));
    let covering = parents.filter(|parent| Part::can_read(parent));
    let covered =
        HashSet::<_>::from_iter(covering.flat_map(|parent| parent.columns()).map(|it| &it.name));
    (0..table.columns().len()).filter(|&at| !covered.contains(&table.columns()[at].name)).collect()
}
