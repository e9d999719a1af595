//! Advice on a table that is not there.

use std::collections::BTreeSet;

use super::advice::{Advice, MAX_SUGGESTIONS};
use super::site::ErrorSite;
use crate::catalog::Origin;
use crate::db::Context;
use crate::error::Result;
use crate::hint::ChosenBy;
use crate::hint::Hint;
use crate::sql::parsed::Parsed;
use crate::text::{listing, nearest, spelled};

pub async fn unknown(context: Context<'_>, site: &ErrorSite<'_>) -> Result<Advice> {
    let Some(name) = site.name() else { return Ok(Advice::default()) };
    let parsed = site.statement.parsed();
    if let Some(parsed) = parsed.filter(|parsed| parsed.tables().all(|table| table != name.parts)) {
        return Ok(unknown_qualifier(parsed));
    }
    let wanted = name.last();
    let mut relations = context.relations(None).await?;
    // `pg_stat_activty` means a system view, and `user` does not mean `pg_user`.
    relations.retain(|relation| {
        relation.origin == Origin::User
            || relation.name == wanted
            || relation.origin == Origin::System
                && (wanted.starts_with("pg_") || name.qualifier() == Some(&relation.schema))
    });
    let real =
        relations.iter().map(|relation| (relation.name.as_str(), relation.sql_name.as_str()));
    let scopes = parsed.iter().flat_map(|parsed| &parsed.scopes);
    let ctes = BTreeSet::from_iter(scopes.flat_map(|scope| scope.ctes.names()));
    let candidates = ctes.into_iter().map(|name| (name, name)).chain(real);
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
fn unknown_qualifier(parsed: &Parsed) -> Advice {
    let names: Vec<_> = parsed.items().map(|item| spelled(&item.alias)).collect();
    if names.is_empty() {
        return Advice::hint("add the table to FROM");
    }
    let total = names.len();
    Advice::hint(format!(
        "join that table, or use a name that FROM gives: {}",
        listing(names, total)
    ))
}
