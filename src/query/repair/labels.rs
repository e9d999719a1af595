//! Advice on a label that an enum does not have.

use super::advice::{Advice, MAX_SUGGESTIONS};
use super::site::{ErrorSite, Name};
use crate::db::Context;
use crate::error::Result;
use crate::query::facts::Lookup;
use crate::sql::lexer::TokenKind;
use crate::text::{listing, literal, nearest};

/// For a literal that the server could not read as its column's type.
pub async fn unknown(context: Context<'_>, site: &ErrorSite<'_>) -> Result<Advice> {
    // The column stands before `=` or `IN (…`, or else after `=`.
    let before = site.before.iter().rfind(|it| {
        it.kind != TokenKind::String && !it.is_any(&["=", "<", ">", "!", "(", ",", "IN", "NOT"])
    });
    let after = match &site.rest[..] {
        [_, equals, rest @ ..] if equals.is("=") => Name::at(rest),
        _ => None,
    };
    let name = after.map(|name| name.last().to_owned()).or_else(|| Some(before?.name()?.into()));
    let facts = Lookup::of([site.statement]).run(context).await?;
    let columns = facts.tables.iter().flat_map(|table| &table.columns);
    let mut named = columns.filter(|column| Some(&column.name) == name.as_ref());
    let Some((column, labels)) = named.find_map(|it| Some((it, it.enum_labels.as_ref()?))) else {
        return Ok(Advice::default());
    };
    let near = nearest(site.rest[0].text, labels, |label| label, MAX_SUGGESTIONS);
    let mut advice =
        Advice::did_you_mean(&Vec::from_iter(near.into_iter().map(|label| literal(label))));
    let all = listing(labels.iter().map(|label| literal(label)), labels.len());
    advice.facts.push(format!("{} is one of: {all}", column.sql_name));
    Ok(advice)
}
