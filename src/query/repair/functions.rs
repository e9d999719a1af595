//! Advice on a function that is not there, or not for those arguments.

use serde::Deserialize;
use tokio_postgres::types::Type;

use super::advice::{Advice, MAX_SUGGESTIONS};
use super::site::ErrorSite;
use crate::db::Context;
use crate::error::Result;
use crate::text::{listing, nearest};

const FUNCTIONS: &str = include_str!("../../../sql/repair/functions.sql");

/// Functions of MySQL, SQLite, SQL Server and Oracle, whose nearest names here mean something else.
const DIALECTS: &[(&[&str], &str)] = &[
    (&["ifnull", "nvl", "isnull"], "coalesce(a, b)"),
    (&["if", "iif"], "CASE WHEN condition THEN a ELSE b END"),
    (&["group_concat", "listagg"], "string_agg(value, ',')"),
    (&["strftime", "date_format"], "to_char(time, 'YYYY-MM-DD')"),
    (&["year", "month", "day", "hour"], "extract({name} FROM time)"),
    (&["datepart"], "extract(part FROM time)"),
    (
        &["datediff", "date_diff", "timestampdiff", "julianday"],
        "later::date - earlier::date, for days",
    ),
    (&["dateadd", "date_add"], "time + interval '7 days'"),
    (&["date_sub"], "time - interval '7 days'"),
    (&["getdate", "curdate", "sysdate"], "now() or current_date"),
    (&["instr", "charindex", "locate"], "strpos(text, part)"),
    (&["len"], "length(text)"),
    (&["rand"], "random()"),
    (&["median"], "percentile_cont(0.5) WITHIN GROUP (ORDER BY value)"),
    (&["countif", "count_if"], "count(*) FILTER (WHERE condition)"),
    (&["json_extract"], "value ->> 'key'"),
];

/// Part of the grammar, and so not in the catalog.
const KEYWORDS: &[&str] = &["coalesce", "nullif", "greatest", "least", "cast", "trim", "extract"];

#[derive(Deserialize)]
struct Function {
    name: String,
    sql_name: String,
    schema: String,
    visible: bool,
    arguments: Vec<String>,
}

pub async fn unknown(context: Context<'_>, site: &ErrorSite<'_>) -> Result<Advice> {
    // An operator's error has the same SQLSTATE, and the server's hint says all there is.
    let Some(name) = site.name().filter(|name| name.is_called) else {
        return Ok(Advice::default());
    };
    let wanted = name.last();
    if ["in", "like", "ilike", "between", "nullif", "any", "all"].contains(&wanted) {
        return Ok(Advice::default());
    }
    let functions: Vec<Function> = context.read(FUNCTIONS, &[(&wanted, Type::TEXT)]).await?;
    let called = functions.iter().filter(|function| {
        function.name == wanted
            && name.qualifier().map_or(function.visible, |schema| schema == function.schema)
    });
    let forms: Vec<_> = called
        .flat_map(|function| {
            function.arguments.iter().map(|arguments| format!("{}({arguments})", function.sql_name))
        })
        .collect();
    if !forms.is_empty() {
        let total = forms.len();
        let forms = listing(forms, total);
        return Ok(Advice::hint(format!("cast the arguments with :: to fit one of: {forms}")));
    }
    if let Some((_, form)) = DIALECTS.iter().find(|(names, _)| names.contains(&wanted))
        && !functions.iter().any(|function| function.name == wanted)
    {
        let form = form.replace("{name}", wanted);
        return Ok(Advice::hint(format!("PostgreSQL writes this as {form}")));
    }
    let real = functions.iter().map(|function| (&*function.name, &*function.sql_name));
    let candidates = KEYWORDS.iter().map(|&keyword| (keyword, keyword)).chain(real);
    let near = nearest(wanted, candidates, |(name, _)| name, MAX_SUGGESTIONS);
    let names: Vec<_> = near.into_iter().map(|(_, sql_name)| format!("{sql_name}()")).collect();
    Ok(Advice::did_you_mean(&names))
}
