//! Comments. One that cannot be converted to UTF-8 fails the query that reads it, so it must not cost the rest.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use tokio_postgres::types::Type;

use super::ask::LOCK_TIMEOUT;
use super::table::Table;
use crate::db::Context;
use crate::db::read::Parameter;
use crate::error::Result;

const COMMENTS: &str = include_str!("../../sql/schema/comments.sql");
/// Stands for the database among the oids.
const DATABASE: u32 = 0;
/// What initdb writes.
const BUILT_IN: [&str; 2] =
    ["standard public schema", "default administrative connection database"];
/// How many comments that are not ASCII are tried one by one.
const MAX_RETRIED: usize = 2000;

/// The comments that belong to no table.
#[derive(Debug, Default)]
pub struct Comments {
    pub on_database: Option<String>,
    pub on_schemas: BTreeMap<String, String>,
    pub unreadable: usize,
}

#[derive(Deserialize)]
struct Comment {
    oid: u32,
    /// The column's number, or 0 for the object itself.
    column: i32,
    text: Option<String>,
}

impl Context<'_> {
    /// Fills in the comments on `tables` and on their columns.
    pub async fn add_comments(&self, tables: &mut [Table]) -> Result<Comments> {
        let oids = tables.iter().flat_map(|table| [table.relation.oid, table.relation.schema_oid]);
        let all = self.comments(&Vec::from_iter(oids.chain([DATABASE]))).await?;
        let unreadable = all.iter().filter(|comment| comment.text.is_none()).count();
        let mut texts: HashMap<_, _> =
            all.into_iter().filter_map(|it| Some(((it.oid, it.column), it.text?))).collect();
        texts.retain(|_, text| !BUILT_IN.iter().any(|it| it.eq_ignore_ascii_case(text)));

        let mut on_schemas = BTreeMap::new();
        for Table { relation, definition } in tables {
            definition.comment = texts.remove(&(relation.oid, 0));
            for column in &mut definition.columns {
                column.comment = texts.remove(&(relation.oid, column.number));
            }
            if let Some(text) = texts.remove(&(relation.schema_oid, 0)) {
                on_schemas.insert(relation.schema.clone(), text);
            }
        }
        Ok(Comments { on_database: texts.remove(&(DATABASE, 0)), on_schemas, unreadable })
    }

    async fn comments(&self, oids: &[u32]) -> Result<Vec<Comment>> {
        let read = async |only_ascii: bool| {
            let parameters: [Parameter<'_>; 3] =
                [(&oids, Type::OID_ARRAY), (&only_ascii, Type::BOOL), (&None::<i32>, Type::INT4)];
            self.read::<Comment>(COMMENTS, &parameters).await
        };
        let mut all = match read(false).await {
            Err(error) if matches!(error.sqlstate(), Some("22P05" | "22021")) => read(true).await?,
            all => return all,
        };
        let retried =
            Vec::from_iter(all.iter_mut().filter(|it| it.text.is_none()).take(MAX_RETRIED));
        let keys = Vec::from_iter(retried.iter().map(|it| (vec![it.oid], it.column)));
        let parameters = Vec::from_iter(keys.iter().map(|(oid, column)| -> [Parameter<'_>; 3] {
            [(oid, Type::OID_ARRAY), (&false, Type::BOOL), (column, Type::INT4)]
        }));
        let selects = Vec::from_iter(parameters.iter().map(|it| (COMMENTS, &it[..])));
        let mut results = self.ask(LOCK_TIMEOUT, &selects).await?;
        for comment in retried {
            comment.text = results.json::<Comment>().await.ok().and_then(|mut it| it.pop()?.text);
        }
        Ok(all)
    }
}
