//! Comments. One that cannot be converted to UTF-8 fails the query that reads it, so it must not cost the rest.

use std::collections::HashMap;

use serde::Deserialize;
use tokio_postgres::types::Type;

use super::PATIENCE;
use crate::db::Context;
use crate::db::read::Parameter;
use crate::error::Result;

const COMMENTS: &str = include_str!("../../sql/schema/comments.sql");
/// How many are tried one by one.
const MAX_DOUBTFUL: usize = 2000;

/// Stands for the database among the oids.
pub const DATABASE: u32 = 0;

#[derive(Default)]
pub struct Comments {
    /// By the object's oid and the column's number, which is 0 for the object itself.
    pub texts: HashMap<(u32, i32), String>,
    pub unreadable: usize,
}

#[derive(Deserialize)]
struct Comment {
    oid: u32,
    column: i32,
    text: Option<String>,
}

impl Context<'_> {
    pub async fn comments(&self, oids: &[u32]) -> Result<Comments> {
        let read = async |only_ascii: bool| {
            let parameters: [Parameter<'_>; 3] =
                [(&oids, Type::OID_ARRAY), (&only_ascii, Type::BOOL), (&None::<i32>, Type::INT4)];
            self.read::<Comment>(COMMENTS, &parameters).await
        };
        let mut all = match read(false).await {
            Err(error) if matches!(error.sqlstate(), Some("22P05" | "22021")) => read(true).await?,
            all => all?,
        };
        let doubtful: Vec<_> =
            all.iter_mut().filter(|it| it.text.is_none()).take(MAX_DOUBTFUL).collect();
        if !doubtful.is_empty() {
            let keys: Vec<_> = doubtful.iter().map(|it| (vec![it.oid], it.column)).collect();
            let parameters: Vec<[Parameter<'_>; 3]> = keys
                .iter()
                .map(|(oid, column)| {
                    [
                        (oid as _, Type::OID_ARRAY),
                        (&false as _, Type::BOOL),
                        (column as _, Type::INT4),
                    ]
                })
                .collect();
            let selects: Vec<_> =
                parameters.iter().map(|parameters| (COMMENTS, &parameters[..])).collect();
            let mut results = self.ask(PATIENCE, &selects).await?;
            for comment in doubtful {
                comment.text =
                    results.json::<Comment>().await.ok().and_then(|mut found| found.pop()?.text);
            }
        }
        let unreadable = all.iter().filter(|it| it.text.is_none()).count();
        let texts =
            all.into_iter().filter_map(|it| Some(((it.oid, it.column), it.text?))).collect();
        Ok(Comments { texts, unreadable })
    }
}
