//! The tables and the joins between them, declared and inferred. A table is its position among all.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::take;

use super::found::Via;
use crate::catalog::{Origin, Relation, RelationKind, Table};
use crate::control::Call;
use crate::db::Context;
use crate::error::{Error, ErrorCode, Result};
use crate::profile::joins::{Join, joins};
use crate::profile::keys::Keyed;
use crate::profile::remark::Unread;
use crate::profile::sample::{self, Samples, Wanted};
use crate::text::{listing, literal, nearest};

pub struct Graph {
    pub tables: Vec<Table>,
    pub edges: Vec<Edge>,
    /// For each table, the positions of the columns that pick a row. Empty if none do.
    pub keys: Vec<Vec<usize>>,
    /// The table that was asked about.
    pub root: usize,
    pub unsampled: Vec<(usize, Unread)>,
}

pub struct Edge {
    pub child: End,
    pub parent: End,
    pub via: Via,
}

/// A table, and the positions of the columns by which it joins.
pub struct End {
    pub table: usize,
    pub columns: Vec<usize>,
}

/// By oid, the parent of each partition, and of each child that adds no column. It has all their rows.
struct StandIns(HashMap<u32, u32>);

impl Graph {
    /// Rows are sampled for as long as `sampling` lasts. Without it, only names can suggest a join.
    pub async fn read(context: Context<'_>, root: &str, sampling: Option<&Call>) -> Result<Self> {
        let (_, mut relations) = context.survey().await?;
        relations.retain(|it| it.origin != Origin::System);
        let stand_ins = StandIns::new(&relations);
        let root_oid = named(root, &relations, &stand_ins)?;
        relations.retain(|it| !is_view(it) && stand_ins.of(it.oid) == it.oid);
        let mut tables = context.describe(relations).await?;
        stand_ins.hand_over_keys(&mut tables);
        let root = tables.iter().position(|it| it.relation.oid == root_oid);
        let root = root.ok_or_else(|| Error::new(ErrorCode::NotFound, "the table was dropped"))?;

        let mut samples = Samples::default();
        if let Some(budget) = sampling {
            let stored = tables.iter().filter(|table| table.relation.is_stored);
            let wanted = stored.map(|table| Wanted { table, family: None, is_glance: false });
            samples = sample::read(context, &Vec::from_iter(wanted), budget).await?;
        }
        let keyed = |table| Keyed::new(table, samples.read.get(&table.relation.oid), context.call);
        let keyed = Vec::from_iter(tables.iter().map(keyed));
        let mut edges = Vec::new();
        for (child, joins) in joins(&keyed).into_iter().enumerate() {
            edges.extend(joins.into_iter().filter_map(|join| Edge::new(&tables, child, join)));
        }
        let keys = keyed.iter().map(key).collect();
        let unsampled = tables.iter().enumerate().filter_map(|(at, table)| {
            let cause = samples.unread.remove(&table.relation.oid)?;
            (![Unread::EmptySample, Unread::Dropped].contains(&cause)).then_some((at, cause))
        });
        Ok(Self { unsampled: unsampled.collect(), tables, edges, keys, root })
    }

    pub fn name(&self, table: usize) -> String {
        self.tables[table].relation.sql_name.clone()
    }

    /// The tables that a walk to `depth` may read.
    pub fn reach(&self, depth: u8) -> BTreeSet<usize> {
        let mut all = BTreeSet::from([self.root]);
        for _ in 0..depth {
            let down = self.edges.iter().filter(|edge| all.contains(&edge.parent.table));
            all.extend(Vec::from_iter(down.map(|edge| edge.child.table)));
        }
        let up = self.edges.iter().filter(|edge| all.contains(&edge.child.table));
        all.extend(Vec::from_iter(up.map(|edge| edge.parent.table)));
        all
    }
}

impl Edge {
    fn new(tables: &[Table], child: usize, join: Join) -> Option<Self> {
        let Join { key, parent, is_inferred, .. } = join;
        let end = |table: usize, names: &[String]| {
            Some(End { table, columns: tables[table].positions(names)? })
        };
        Some(Self {
            child: end(child, &key.columns)?,
            parent: end(parent?, &key.referenced_columns)?,
            via: Via {
                table: tables[child].relation.sql_name.clone(),
                columns: key.columns,
                references: tables[parent?].relation.sql_name.clone(),
                referenced_columns: key.referenced_columns,
                inferred: is_inferred,
            },
        })
    }
}

impl StandIns {
    fn new(relations: &[Relation]) -> Self {
        let by_oid = HashMap::<_, _>::from_iter(relations.iter().map(|it| (it.oid, it)));
        let with_parent = |own: &Relation| {
            let mut parents = own.storage.parents.iter().filter_map(|oid| by_oid.get(oid));
            let parent = parents.find(|parent| {
                own.origin == Origin::Partition
                    || own.storage.columns_hash == parent.storage.columns_hash
            })?;
            Some((own.oid, parent.oid))
        };
        Self(relations.iter().filter_map(with_parent).collect())
    }

    /// The table through which the rows of `oid` are read.
    fn of(&self, oid: u32) -> u32 {
        self.0.get(&oid).map_or(oid, |&parent| self.of(parent))
    }

    /// Makes a foreign key from or to a partition one of its parent's.
    fn hand_over_keys(&self, tables: &mut [Table]) {
        let positions = tables.iter().enumerate().map(|(at, table)| (table.relation.oid, at));
        let positions = HashMap::<_, _>::from_iter(positions);
        let definitions = tables.iter_mut().map(|table| &mut table.definition);
        let keys =
            definitions.flat_map(|it| [take(&mut it.foreign_keys), take(&mut it.referenced_by)]);
        let mut seen = HashSet::new();
        for mut key in Vec::from_iter(keys.flatten()) {
            (key.from_oid, key.to_oid) = (self.of(key.from_oid), self.of(key.to_oid));
            let ends =
                (key.from_oid, key.columns.clone(), key.to_oid, key.referenced_columns.clone());
            if let Some(&child) = positions.get(&key.from_oid).filter(|_| seen.insert(ends)) {
                tables[child].definition.foreign_keys.push(key);
            }
        }
    }
}

/// A view only repeats the rows of tables.
fn is_view(relation: &Relation) -> bool {
    matches!(relation.kind, RelationKind::View | RelationKind::MaterializedView)
}

/// The oid of the table that `name` means: as a query writes it, or else in any case and any schema.
fn named(name: &str, relations: &[Relation], stand_ins: &StandIns) -> Result<u32> {
    let plain = |text: &str| text.replace('"', "").to_lowercase();
    let mut matches = Vec::from_iter(relations.iter().filter(|it| it.sql_name == name));
    if matches.is_empty() {
        matches.extend(relations.iter().filter(|it| {
            [plain(&it.name), plain(&format!("{}.{}", it.schema, it.name))].contains(&plain(name))
        }));
    }
    let names = |all: &[&Relation]| listing(all.iter().map(|it| &it.sql_name), all.len());
    match matches[..] {
        [] => {
            let tables = relations.iter().filter(|it| !is_view(it) && it.origin == Origin::User);
            let bare = plain(name.rsplit('.').next().unwrap_or_default());
            let hint = match &nearest(&bare, tables, |it| &it.name, 3)[..] {
                [] => "schema lists the tables".to_owned(),
                near => format!("did you mean {}?", names(near)),
            };
            let message = format!("this login can read no table called {}", literal(name));
            Err(Error::new(ErrorCode::NotFound, message).with_hint(hint))
        }
        [view] if is_view(view) => Err(Error::usage(format!("{} is a view", view.sql_name))
            .with_hint("name the table that its rows come from")),
        [table] => match relations.iter().find(|it| it.oid == stand_ins.of(table.oid)) {
            Some(parent) if parent.oid != table.oid => {
                Err(Error::usage(format!("{} is a part of {}", table.sql_name, parent.sql_name))
                    .with_hint(format!("name {}", parent.sql_name)))
            }
            _ => Ok(table.oid),
        },
        _ => Err(Error::usage(format!("several tables are called {}", literal(name)))
            .with_hint(format!("name one of {}", names(&matches)))),
    }
}

/// The primary key, though children may repeat it. Without one, the profile's key or the table's own id.
fn key(keyed: &Keyed<'_>) -> Vec<usize> {
    let primary = keyed.table.definition.indexes.iter().find(|index| index.primary);
    let own_id = || (0..keyed.names.len()).find(|&at| keyed.is_own_id(at));
    match primary.and_then(|index| keyed.table.positions(&index.columns)) {
        Some(columns) => columns,
        None if keyed.grain.is_empty() => Vec::from_iter(own_id()),
        None => keyed.grain.clone(),
    }
}
