//! Advice on a column that is not there, or is there twice.

use tokio_postgres::types::Type;

use super::advice::{Advice, MAX_SUGGESTIONS};
use super::site::ErrorSite;
use crate::db::Context;
use crate::error::Result;
use crate::query::facts::Lookup;
use crate::sql::Statement;
use crate::sql::lexer::{Token, TokenKind};
use crate::sql::parsed::{ColumnFacts, Facts, FromItem, Reads, TableFacts};
use crate::text::{listing, nearest, spelled};

const COLUMNS_NAMED: &str = include_str!("../../../sql/repair/columns_named.sql");

/// A table that the statement reads.
struct Read<'a> {
    item: &'a FromItem,
    table: &'a TableFacts,
}

/// A column of it.
type Candidate<'a> = (&'a Read<'a>, &'a ColumnFacts);

pub async fn unknown(context: Context<'_>, site: &ErrorSite<'_>) -> Result<Advice> {
    let Some(name) = site.name() else { return Ok(Advice::default()) };
    let (wanted, is_bare) = (name.last(), name.qualifier().is_none());
    let facts = Lookup::of([site.statement]).run(context).await?;
    let all = reads(site.statement, &facts);
    let own = || all.iter().filter(|read| name.qualifier().is_none_or(|it| it == read.item.alias));
    let near = |limit| {
        let others = columns(own()).filter(|(_, column)| column.name != wanted);
        Vec::from_iter(
            nearest(wanted, others, |(_, column)| &column.name, limit).into_iter().map(qualified),
        )
    };

    // The right name under the wrong alias is likelier than a near name under the right one.
    let mut names = named(&all, wanted);
    match names.first() {
        Some(hidden) if is_bare => {
            let other = near(1).pop().map(|near| format!(", or use {near}")).unwrap_or_default();
            return Ok(Advice::hint(format!(
                "{hidden} is not in reach there; select it in the subquery or the WITH query that is{other}"
            )));
        }
        Some(_) => {}
        None => names = near(MAX_SUGGESTIONS),
    }
    if is_bare && is_output_name(site, wanted) && all.iter().all(|read| read.item.alias != wanted) {
        return Ok(Advice::hint(
            "a name given with AS is unknown in WHERE, in HAVING and inside expressions; \
             repeat its expression, or use a subquery",
        ));
    }
    let is_compared = site.before.last().is_some_and(|it| it.is_any(&["=", ">", "LIKE", "ILIKE"]));
    if is_bare && names.is_empty() && site.rest[0].kind == TokenKind::QuotedName && is_compared {
        let literal = wanted.replace('\'', "''");
        return Ok(Advice::hint(format!("double quotes make a name; for text write '{literal}'")));
    }

    let is_lost = names.is_empty();
    if names.len() < MAX_SUGGESTIONS {
        let elsewhere: Vec<String> = context.read(COLUMNS_NAMED, &[(&wanted, Type::TEXT)]).await?;
        let is_outside = |found: &String| {
            !all.iter().any(|it| found.starts_with(&format!("{}.", it.table.sql_name)))
        };
        let room = MAX_SUGGESTIONS - names.len();
        names.extend(elsewhere.into_iter().filter(is_outside).take(room));
    }
    let mut advice = Advice::did_you_mean(&names);
    if is_lost {
        advice.facts = own().take(MAX_SUGGESTIONS).map(|read| contents(read.table)).collect();
    }
    Ok(advice)
}

pub async fn ambiguous(context: Context<'_>, site: &ErrorSite<'_>) -> Result<Advice> {
    let Some(name) = site.name() else { return Ok(Advice::default()) };
    let facts = Lookup::of([site.statement]).run(context).await?;
    let mut names = named(&reads(site.statement, &facts), name.last());
    names.truncate(2 * MAX_SUGGESTIONS);
    Ok(Advice::did_you_mean(&names))
}

pub async fn all(context: Context<'_>, statement: &Statement) -> Result<Advice> {
    let tables = Lookup::of([statement]).run(context).await?.tables;
    Ok(Advice { facts: tables.iter().take(MAX_SUGGESTIONS).map(contents).collect(), hint: None })
}

/// Each table once under each of its aliases.
fn reads<'a>(statement: &'a Statement, facts: &'a Facts) -> Vec<Read<'a>> {
    let mut reads: Vec<Read<'a>> = Vec::new();
    for item in statement.parsed().into_iter().flat_map(|parsed| parsed.items()) {
        if let Reads::Stored(name) = &item.reads
            && let Some(table) = facts.table(name)
            && !reads.iter().any(|it| it.item.alias == item.alias && it.table.oid == table.oid)
        {
            reads.push(Read { item, table });
        }
    }
    reads
}

fn columns<'a>(reads: impl Iterator<Item = &'a Read<'a>>) -> impl Iterator<Item = Candidate<'a>> {
    reads.flat_map(|read| readable(read.table).map(move |column| (read, column)))
}

fn readable(table: &TableFacts) -> impl Iterator<Item = &ColumnFacts> {
    table.columns.iter().filter(|column| column.is_readable)
}

fn qualified((Read { item, table }, column): Candidate<'_>) -> String {
    let qualifier =
        if item.alias == table.name { table.sql_name.clone() } else { spelled(&item.alias) };
    format!("{qualifier}.{}", column.sql_name)
}

fn named(reads: &[Read<'_>], name: &str) -> Vec<String> {
    columns(reads.iter()).filter(|(_, column)| column.name == name).map(qualified).collect()
}

/// An `AS` after the site may name the very expression that failed: `sum(total) AS total`.
fn is_output_name(site: &ErrorSite<'_>, name: &str) -> bool {
    let gives_it =
        |pair: &[Token<'_>]| pair[0].is("AS") && pair[1].name().is_some_and(|it| it == name);
    site.before.windows(2).any(gives_it)
}

fn contents(table: &TableFacts) -> String {
    let names = readable(table).map(|column| &column.sql_name);
    format!("{} has: {}", table.sql_name, listing(names, readable(table).count()))
}
