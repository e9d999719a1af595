//! Advice on a table that is not there.

use super::outline::Outline;
use super::{Advice, MAX_SUGGESTIONS, listing};
use crate::catalog::Origin;
use crate::db::Context;
use crate::error::Result;
use crate::hint::ChosenBy;
use crate::hint::Hint;
use crate::text::nearest;

pub async fn unknown(context: &Context<'_>, outline: &Outline<'_>, at: usize) -> Result<Advice> {
    let Some(source) = outline.sources.iter().find(|source| source.at == at) else {
        return Ok(unknown_qualifier(outline));
    };
    let wanted = source.name.last();
    let mut relations = context.relations(None).await?;
    // `pg_stat_activty` means a system view, and `user` does not mean `pg_user`.
    relations.retain(|relation| {
        relation.origin == Origin::User
            || relation.name == wanted
            || relation.origin == Origin::System
                && (wanted.starts_with("pg_") || source.name.qualifier() == Some(&relation.schema))
    });
    let real =
        relations.iter().map(|relation| (relation.name.as_str(), relation.sql_name.as_str()));
    let candidates = outline.with_names().map(|name| (name, name)).chain(real);
    let near = nearest(wanted, candidates, |(name, _)| name, MAX_SUGGESTIONS);
    let names: Vec<_> = near.into_iter().map(|(_, sql_name)| sql_name.to_owned()).collect();
    let mut advice = Advice::did_you_mean(&names);
    if relations.is_empty() {
        return Ok(Advice::hint(match context.database.source() {
            ChosenBy::Default => Hint::LocalIsEmpty,
            _ => Hint::NothingReadable,
        }));
    } else if names.is_empty() {
        let all = relations.iter().map(|relation| relation.sql_name.clone());
        advice.facts.push(format!("tables: {}", listing(all, relations.len())));
    }
    Ok(advice)
}

/// The `x` of `x.total` is not in FROM.
fn unknown_qualifier(outline: &Outline<'_>) -> Advice {
    let names: Vec<_> = outline.sources.iter().map(|source| source.exposed()).collect();
    if names.is_empty() {
        return Advice::hint("add the table to FROM");
    }
    let total = names.len();
    Advice::hint(format!(
        "join that table, or use a name that FROM gives: {}",
        listing(names, total)
    ))
}
