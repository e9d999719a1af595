//! Advice on a column that is not there, or is there twice.

use tokio_postgres::types::Type;

use super::outline::Outline;
use super::{Advice, MAX_SUGGESTIONS, listing};
use crate::catalog::{Column, Table};
use crate::db::Context;
use crate::error::Result;
use crate::sql::lexer::Token;
use crate::text::nearest;

const COLUMNS_NAMED: &str = include_str!("../../../sql/repair/columns_named.sql");

pub async fn unknown(context: &Context<'_>, outline: &Outline<'_>, at: usize) -> Result<Advice> {
    let Some(name) = outline.name_at(at) else { return Ok(Advice::default()) };
    let wanted = name.last();
    let tables = outline.tables(context).await?;
    let own = outline.scope(&tables, name.qualifier());
    let all = outline.scope(&tables, None);

    // The right name under the wrong alias is likelier than a near name under the right one.
    let mut names = named(&all, wanted);
    if names.is_empty() || name.qualifier().is_none() {
        let near = nearest(wanted, columns(&own), |(_, column)| &column.name, MAX_SUGGESTIONS);
        names = near.into_iter().map(qualified).collect();
    }
    let is_bare = name.qualifier().is_none();
    if is_bare && !named(&all, wanted).is_empty() {
        let message = "is not in reach there; select it in the subquery or the WITH query that is";
        let others = columns(&own).filter(|(_, column)| column.name != wanted);
        let other = nearest(wanted, others, |(_, column)| &column.name, 1).pop();
        let other = other.map(|near| format!(", or use {}", qualified(near))).unwrap_or_default();
        return Ok(Advice::hint(format!("{} {message}{other}", named(&all, wanted)[0])));
    }
    if is_bare && is_output_name(outline, wanted, at) {
        return Ok(Advice::hint(
            "a name given with AS is unknown in WHERE, in HAVING and inside expressions; \
             repeat its expression, or use a subquery",
        ));
    }
    let follows_comparison =
        ["=", ">", "LIKE", "ILIKE"].iter().any(|op| outline.is(at.wrapping_sub(1), op));
    if is_bare && names.is_empty() && outline.is_quoted(at) && follows_comparison {
        let literal = wanted.replace('\'', "''");
        return Ok(Advice::hint(format!("double quotes make a name; for text write '{literal}'")));
    }

    let is_lost = names.is_empty();
    if names.len() < MAX_SUGGESTIONS {
        let elsewhere: Vec<String> = context.read(COLUMNS_NAMED, &[(&wanted, Type::TEXT)]).await?;
        let is_outside = |found: &String| {
            !tables.iter().any(|table| found.starts_with(&format!("{}.", table.relation.sql_name)))
        };
        let room = MAX_SUGGESTIONS - names.len();
        names.extend(elsewhere.into_iter().filter(is_outside).take(room));
    }
    let mut advice = Advice::did_you_mean(&names);
    if is_lost {
        advice.facts = own.iter().take(MAX_SUGGESTIONS).map(|(_, table)| contents(table)).collect();
    }
    Ok(advice)
}

pub async fn ambiguous(context: &Context<'_>, outline: &Outline<'_>, at: usize) -> Result<Advice> {
    let Some(name) = outline.name_at(at) else { return Ok(Advice::default()) };
    let tables = outline.tables(context).await?;
    let mut names = named(&outline.scope(&tables, None), name.last());
    names.truncate(2 * MAX_SUGGESTIONS);
    Ok(Advice::did_you_mean(&names))
}

pub async fn all(context: &Context<'_>, outline: &Outline<'_>) -> Result<Advice> {
    let tables = outline.tables(context).await?;
    Ok(Advice { facts: tables.iter().take(MAX_SUGGESTIONS).map(contents).collect(), hint: None })
}

type Scope<'t> = [(String, &'t Table)];

fn columns<'s>(scope: &'s Scope<'_>) -> impl Iterator<Item = (&'s str, &'s Column)> {
    scope.iter().flat_map(|(label, table)| {
        table.definition.columns.iter().map(move |column| (label.as_str(), column))
    })
}

fn qualified((label, column): (&str, &Column)) -> String {
    format!("{label}.{}", column.sql_name)
}

fn named(scope: &Scope<'_>, name: &str) -> Vec<String> {
    columns(scope).filter(|(_, column)| column.name == name).map(qualified).collect()
}

/// An `AS` after the token `at` may name the very expression that failed: `sum(total) AS total`.
fn is_output_name(outline: &Outline<'_>, name: &str, at: usize) -> bool {
    let gives_it =
        |pair: &[Token<'_>]| pair[0].is("AS") && pair[1].name().is_some_and(|given| given == name);
    outline.tokens[..at].windows(2).any(gives_it)
        && !outline.sources.iter().any(|source| source.exposed() == name)
}

fn contents(table: &Table) -> String {
    let columns = &table.definition.columns;
    let names = columns.iter().map(|column| column.sql_name.clone());
    format!("{} has: {}", table.relation.sql_name, listing(names, columns.len()))
}
