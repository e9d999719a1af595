//! Whether a caution would quote a secret. Some of that only the server can tell, so answers are SQL.

use sqlparser::ast::Expr;

use super::subject::Subject;
use crate::catalog::disclosure::{Sensitivity, beside_secret_sql, is_payload};
use crate::sql::lexer::{called_names, tokens};
use crate::sql::parsed::{Block, Class, ColumnOrigin, ColumnRef, FromItem, output};
use crate::sql::syntax::{call_of, collect, contains, reference};

const YES: &str = "true";
const NO: &str = "false";
/// A larger table is not searched for the names of secrets, and is taken to have some.
const MAX_SEARCHED_ROWS: u64 = 300_000;

/// A condition that holds if a value of the result may be a secret, or be made from one.
pub fn selects_secret(subject: &Subject<'_>) -> String {
    let root = subject.resolved.block_of(&subject.resolved.parsed.root);
    if root.is_some_and(|root| {
        root.outputs().iter().all(|(_, it)| is_count(it))
            && root.outputs().len() == subject.result.columns.len()
    }) {
        return NO.to_owned();
    }
    let mut tests: Vec<String> = Vec::new();
    for block in subject.resolved.blocks() {
        let select = &block.scope.select;
        // An inner `*` gives nothing away by itself: what it passes on is named further out.
        let is_given = subject.is_root(block) || !is_read_by_name(subject, block);
        let outputs = match is_given {
            true => Vec::from_iter(block.outputs().into_iter().map(|(_, expr)| expr)),
            false => Vec::from_iter(
                select.projection.iter().filter_map(|it| Some(output(it)?.1.clone())),
            ),
        };
        tests.extend(outputs.iter().flat_map(|expr| in_expression(block, expr)));
        // These part each value of an object from its key, which may say that it is a secret.
        let splits_object =
            |item: &FromItem| called_names(&tokens(&item.sql)).any(|name| name.contains("each"));
        tests.extend(block.scope.from.iter().any(splits_object).then(|| YES.to_owned()));
        if block.scope.from.iter().any(|item| item.is_lateral) {
            tests.extend(collect(&select.from, |expr| Some(in_expression(block, expr))).concat());
        }
    }
    tests.sort();
    tests.dedup();
    tests.retain(|test| test != NO);
    if tests.is_empty() { NO.to_owned() } else { tests.join(" OR ") }
}

fn is_count(expr: &Expr) -> bool {
    call_of(expr, &["count"]).is_some()
}

/// Whether `block` is an item of some `FROM`, whose columns are followed by name.
fn is_read_by_name(subject: &Subject<'_>, block: Block<'_>) -> bool {
    let mut items = subject.resolved.parsed.items();
    items.any(|item| item.selects() == Some(block.scope.id))
}

fn in_expression(block: Block<'_>, expr: &Expr) -> Vec<String> {
    if is_count(expr) {
        return Vec::new();
    }
    // A bare alias is the whole row.
    let whole_rows = collect(expr, |part| {
        let name = reference(part).filter(|it| block.look_up(it).is_none())?.name;
        block.scope.from.iter().position(|item| item.alias == name)
    });
    let mut columns = block.columns_in(expr);
    columns.extend(whole_rows.into_iter().flat_map(|item| block.columns_of(item)));
    let has_secret_key = contains(expr, |part| match part {
        Expr::BinaryOp { right, .. } => {
            block.constant(right).is_some_and(|key| is_secret_key(&key))
        }
        _ => false,
    });
    columns.iter().map(in_column).chain(has_secret_key.then(|| YES.to_owned())).collect()
}

/// For a key of a JSON value, whose neighbours we cannot see.
pub fn is_secret_key(key: &str) -> bool {
    Sensitivity::of_name("", key) == Sensitivity::Secret || is_payload(key)
}

/// By the names that it has in the statement and in the catalog.
pub fn sensitivity(column: &ColumnRef<'_>) -> Sensitivity {
    let column = column.traced();
    let of_name = |name: &str| Sensitivity::of_name(&column.source().label, name);
    let stored = match column.origin {
        ColumnOrigin::File(column) => of_name(&column.name),
        // Under a name of its own, a view's column may be any of those that the view reads.
        ColumnOrigin::Stored(view, column) if !view.columns_read.contains(&column.name) => {
            let has_secret =
                view.columns_read.iter().any(|name| of_name(name) == Sensitivity::Secret);
            if has_secret { Sensitivity::Secret } else { of_name(&column.name) }
        }
        ColumnOrigin::Stored(_, column) => of_name(&column.name),
        _ => Sensitivity::Ordinary,
    };
    stored.max(of_name(&column.name))
}

/// A condition that holds if `column` holds secrets, by its name or because some row names one beside it.
pub fn in_column(column: &ColumnRef<'_>) -> String {
    if sensitivity(column) == Sensitivity::Secret {
        return YES.to_owned();
    }
    let column = column.traced();
    let ColumnOrigin::Stored(table, stored) = column.origin else { return NO.to_owned() };
    if !is_payload(&stored.name) || column.class().is_some_and(Class::is_number) {
        return NO.to_owned();
    }
    let others = table.columns.iter().filter(|it| it.number != stored.number && it.is_readable);
    let neighbours = Vec::from_iter(
        others.filter(|it| "SE".contains(it.category)).map(|it| it.sql_name.clone()),
    );
    match neighbours[..] {
        [] => NO.to_owned(),
        _ if table.has_many_children() || table.rows > MAX_SEARCHED_ROWS => YES.to_owned(),
        _ => format!(
            "EXISTS (SELECT FROM {} WHERE {})",
            table.sql_name,
            beside_secret_sql(neighbours)
        ),
    }
}
