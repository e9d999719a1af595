//! Advice on a label that an enum does not have.

use super::outline::Outline;
use super::{Advice, MAX_SUGGESTIONS};
use crate::db::Context;
use crate::error::Result;
use crate::sql::lexer::Kind;
use crate::text::nearest;
use crate::text::{listing, literal};

/// For the literal at `at`, which the server could not read as its column's type.
pub async fn unknown(context: &Context<'_>, outline: &Outline<'_>, at: usize) -> Result<Advice> {
    let tokens = &outline.tokens;
    // The column stands before `=` or `IN (…`, or else after `=`.
    let before = tokens[..at].iter().rfind(|it| {
        it.kind != Kind::String && !it.is_any(&["=", "<", ">", "!", "(", ",", "IN", "NOT"])
    });
    let after = outline.name_at(at + 2).filter(|_| outline.is(at + 1, "="));
    let name = after.map(|name| name.last().to_owned()).or_else(|| Some(before?.name()?.into()));
    let tables = outline.tables(context).await?;
    let mut columns = tables.iter().flat_map(|table| &table.definition.columns);
    let found = columns.find_map(|it| {
        Some((it, it.enum_labels.as_ref()?)).filter(|_| Some(&it.name) == name.as_ref())
    });
    let Some((column, labels)) = found else { return Ok(Advice::default()) };
    let near = nearest(tokens[at].text, labels, |label| label, MAX_SUGGESTIONS);
    let mut advice =
        Advice::did_you_mean(&Vec::from_iter(near.into_iter().map(|label| literal(label))));
    let all = listing(labels.iter().map(|label| literal(label)), labels.len());
    advice.facts.push(format!("{} is one of: {all}", column.sql_name));
    Ok(advice)
}
