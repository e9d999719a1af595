//! Numbers that are stored as text, and so compared letter by letter.
//!
//! `max(weight)` gives '995' although there is a '1200', and so does `attrs->>'score' >= '900'` miss it.

use std::sync::LazyLock;

use regex::Regex;
use sqlparser::ast::{BinaryOperator, Expr, Function, OrderByExpr, OrderBySort, WindowType};

use crate::query::caution::{Code, OtherReading, Sense};
use crate::query::checks::probe::{Check, Probe, counts};
use crate::query::checks::rewrite::{Rewrite, Witness};
use crate::query::checks::subject::Subject;
use crate::sql::parsed::{Block, Class, Draft};
use crate::sql::syntax::{
    all_of, call_of, contains, is_aggregate, is_window, only_argument, operand, verbatim_key,
    with_argument,
};

/// A number, perhaps with the sign of a currency or of percent. Both regex engines read it alike.
const NUMBER: &str = r"^\s*[$€£]?([-+]?[0-9]{1,18}(?:\.[0-9]+)?)\s*%?\s*$";
/// Enough to tell what a column holds.
const SAMPLE_ROWS: u32 = 1000;

/// A place where `text` is put in order.
struct Ordering {
    text: Expr,
    /// Given `text` as a number in SQL, the words for the reader.
    shown: Box<dyn Fn(&str) -> String + Send + Sync>,
    draft: Draft,
}

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    let mut orderings = block
        .find(|expr| extreme(subject, block, expr).or_else(|| comparison(subject, block, expr)));
    orderings.extend(block.find(|expr| window_key(subject, block, expr)));
    // Without a limit, the same rows come in any order.
    let keys = block.scope.order_by.iter().enumerate().filter(|_| block.scope.is_limited);
    orderings.extend(keys.filter_map(|(place, key)| sort_key(subject, block, place, key)));
    orderings.into_iter().filter_map(|ordering| check(subject, block, ordering)).collect()
}

fn is_text(block: Block<'_>, expr: &Expr) -> bool {
    block.class(expr) == Some(Class::Text)
        && !contains(expr, |it| is_aggregate(it) || is_window(it))
}

/// NULL for a text that is no number, where a cast would fail the query.
fn as_number(text: &Expr) -> String {
    format!("substring({}::text FROM '{NUMBER}')::numeric", operand(text))
}

fn extreme(subject: &Subject<'_>, block: Block<'_>, expr: &Expr) -> Option<Ordering> {
    let call = call_of(expr, &["min", "max"])?.clone();
    let text = only_argument(&call).filter(|it| is_text(block, it))?.clone();
    // The answer must stay the stored text, so that '007' is not taken to differ from 7. Each value gets a
    // prefix of 32 characters that sorts as its number does, and loses it afterwards.
    let sortable = format!(
        r#"(round({} + 2e20, 10)::text || {}) COLLATE "C""#,
        as_number(&text),
        operand(&text)
    );
    let other = format!(r#"substr({}, 33) COLLATE "default""#, with_argument(&call, &sortable));
    let draft = subject.draft().replace(block.scope, expr, &other);
    Some(Ordering {
        text,
        draft,
        shown: Box::new(move |number| with_argument(&call, number).to_string()),
    })
}

fn comparison(subject: &Subject<'_>, block: Block<'_>, expr: &Expr) -> Option<Ordering> {
    use BinaryOperator::{Gt, GtEq, Lt, LtEq};
    static IS_NUMBER: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(NUMBER).ok());
    let number =
        |bound: &Expr| Some(IS_NUMBER.as_ref()?.captures(&block.constant(bound)?)?[1].to_owned());
    let (text, before, after) = match expr {
        Expr::BinaryOp { left, op: op @ (Lt | LtEq | Gt | GtEq), right } => {
            match is_text(block, left) {
                true => (left, String::new(), format!(" {op} {}", number(right)?)),
                false => (
                    right,
                    format!("{} {op} ", number(left).filter(|_| is_text(block, right))?),
                    String::new(),
                ),
            }
        }
        Expr::Between { expr, negated, low, high } if is_text(block, expr) => {
            let not = if *negated { " NOT" } else { "" };
            (expr, String::new(), format!("{not} BETWEEN {} AND {}", number(low)?, number(high)?))
        }
        _ => return None,
    };
    let shown = move |number: &str| format!("{before}{number}{after}");
    let draft = subject.draft().replace(block.scope, expr, &shown(&as_number(text)));
    Some(Ordering { text: (**text).clone(), draft, shown: Box::new(shown) })
}

fn sort_key(
    subject: &Subject<'_>,
    block: Block<'_>,
    place: usize,
    key: &OrderByExpr,
) -> Option<Ordering> {
    let text = block.sort_key(&key.expr);
    by_number(block, text, key, |keys| subject.draft().sort_key(block.scope, place, keys))
}

/// For `row_number() OVER (ORDER BY weight)`.
fn window_key(subject: &Subject<'_>, block: Block<'_>, expr: &Expr) -> Option<Ordering> {
    let Expr::Function(call) = expr else { return None };
    let Some(WindowType::WindowSpec(window)) = &call.over else { return None };
    let place = window.order_by.iter().position(|key| is_text(block, &key.expr))?;
    let key = &window.order_by[place];
    by_number(block, key.expr.clone(), key, |keys| {
        let mut window = window.clone();
        window.order_by[place] = verbatim_key(keys);
        let other = Function { over: Some(WindowType::WindowSpec(window)), ..call.clone() };
        subject.draft().replace(block.scope, expr, &other.to_string())
    })
}

/// `draft` puts some keys in the place of `key`, which sorts by `text`.
fn by_number(
    block: Block<'_>,
    text: Expr,
    key: &OrderByExpr,
    draft: impl FnOnce(&str) -> Draft,
) -> Option<Ordering> {
    if !is_text(block, &text) {
        return None;
    }
    let options = key.options.clone();
    let is_descending = options.sort == Some(OrderBySort::Desc);
    let direction = |is_descending: bool| if is_descending { "DESC" } else { "ASC" };
    // NULLs stay where they were, and what is no number goes last.
    let draft = draft(&format!(
        "{} IS NULL {}, {} {} NULLS LAST",
        operand(&text),
        direction(options.nulls_first.unwrap_or(is_descending)),
        as_number(&text),
        direction(is_descending),
    ));
    Some(Ordering {
        text,
        draft,
        shown: Box::new(move |number| format!("ORDER BY {number}{options}")),
    })
}

/// Reads the first values of the text, and goes on if most are numbers.
fn check<'a>(
    subject: &'a Subject<'a>,
    block: Block<'a>,
    Ordering { text, shown, draft }: Ordering,
) -> Option<Check<'a>> {
    let columns = block.columns_in(&text);
    let column =
        columns.first().filter(|first| columns.iter().all(|it| it.is_of(block, first.item)))?;
    let (from, own) = match column.from_item().is_lateral {
        true => (block.scope.from_clause(), Vec::new()),
        false => (format!("FROM {}", column.from_item().sql), block.own_conditions(column.item)),
    };
    let others = own
        .into_iter()
        .filter(|condition| column.spares_partitions() || !contains(*condition, |it| *it == text));
    let sql = format!(
        "SELECT count(*), count(number), count(*) FILTER (WHERE value ~ '^[-+]?[0-9.]+$'), \
           (array_agg(number ORDER BY value) FILTER (WHERE number IS NOT NULL) \
             <> array_agg(number ORDER BY number) FILTER (WHERE number IS NOT NULL)) IS TRUE \
         FROM (SELECT {0}::text AS value, {1} AS number {from} WHERE {0}::text <> '' AND {2} LIMIT {SAMPLE_ROWS}) head",
        operand(&text),
        as_number(&text),
        all_of(others),
    );
    let probe = Probe::new(
        Code::TextOrder,
        block.scope.ctes.wrap(&sql),
        subject.one_pass(),
        move |answer| {
            let [values, numbers, bare_numbers] = counts(answer)?;
            let number = match bare_numbers == values {
                true => format!("{}::numeric", operand(&text)),
                false => {
                    format!("substring({} FROM '-?[0-9]+[.]?[0-9]*')::numeric", operand(&text))
                }
            };
            let evidence = if answer[0][3] == "t" { Witness::Seen } else { Witness::None };
            let reading = OtherReading { sense: Sense::AsNumbers, sql: shown(&number) };
            (2 * numbers > values).then(|| Rewrite { reading, draft, evidence }.check(subject))
        },
    );
    Some(probe.may_end_early().into())
}
