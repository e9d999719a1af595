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

/// A number with its sign and perhaps that of a currency before it, or of percent after it. It may have
/// commas between thousands, or a small exponent. Both regex engines read this alike.
const NUMBER: &str = concat!(
    r"^\s*([-+]?[$\xA2-\xA5\u20A0-\u20BF]?|[$\xA2-\xA5\u20A0-\u20BF][-+])",
    r"(([0-9]{1,18}|[0-9]{1,3}(,[0-9]{3}){1,5})(\.[0-9]+)?|\.[0-9]+|[0-9](\.[0-9]+)?[eE][-+]?0?[0-9])",
    r"\s*%?\s*$"
);
/// Enough to tell what a column holds.
const SAMPLE_ROWS: u32 = 1000;

type Edit<'a> = Box<dyn FnOnce(Draft) -> Draft + 'a>;

/// A place where `text` is put in order.
struct Ordering<'a> {
    text: Expr,
    /// Given `text` as a number in SQL, the words for the reader.
    shown: Box<dyn Fn(&str) -> String + Send + Sync>,
    edit: Edit<'a>,
}

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    let mut all = block.find(|expr| {
        extreme(block, expr).or_else(|| comparison(block, expr)).or_else(|| window_key(block, expr))
    });
    // Without a limit, the same rows come in any order.
    let keys = block.scope.order_by.iter().enumerate().filter(|_| block.scope.is_limited);
    all.extend(keys.filter_map(|(place, key)| sort_key(block, place, key)));
    let mut checks = Vec::new();
    while let Some(text) = all.first().map(|first| first.text.clone()) {
        let of_text = all.extract_if(.., |ordering| block.is_same(&ordering.text, &text)).collect();
        checks.extend(check(subject, block, text, of_text));
    }
    checks
}

fn replacing<'a>(block: Block<'a>, old: &Expr, new: String) -> Edit<'a> {
    let old = old.clone();
    Box::new(move |draft| draft.replace(block.scope, &old, &new))
}

fn is_text(block: Block<'_>, expr: &Expr) -> bool {
    block.class(expr) == Some(Class::Text)
        && !contains(expr, |it| is_aggregate(it) || is_window(it))
}

/// NULL for a text that is no number, where a cast would fail the query.
fn as_number(text: &Expr) -> String {
    let text = format!(r#"{}::text COLLATE "C""#, operand(text));
    format!(
        "CASE WHEN {text} ~ '{NUMBER}' THEN regexp_replace({text}, '[^-+.0-9eE]', '', 'g')::numeric END"
    )
}

fn extreme<'a>(block: Block<'a>, expr: &Expr) -> Option<Ordering<'a>> {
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
    let edit = replacing(block, expr, other);
    Some(Ordering {
        text,
        edit,
        shown: Box::new(move |number| with_argument(&call, number).to_string()),
    })
}

fn comparison<'a>(block: Block<'a>, expr: &Expr) -> Option<Ordering<'a>> {
    use BinaryOperator::{Gt, GtEq, Lt, LtEq};
    static IS_NUMBER: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(NUMBER).ok());
    let number = |bound: &Expr| {
        let text = block
            .constant(bound)
            .filter(|text| IS_NUMBER.as_ref().is_some_and(|it| it.is_match(text)))?;
        Some(text.replace(|c: char| !c.is_ascii_digit() && !"-+.eE".contains(c), ""))
    };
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
    let edit = replacing(block, expr, shown(&as_number(text)));
    Some(Ordering { text: (**text).clone(), edit, shown: Box::new(shown) })
}

fn sort_key<'a>(block: Block<'a>, place: usize, key: &OrderByExpr) -> Option<Ordering<'a>> {
    let edit = move |keys: String| {
        Box::new(move |draft: Draft| draft.sort_key(block.scope, place, &keys)) as _
    };
    by_number(block, block.sort_key(&key.expr), key, edit)
}

/// For `row_number() OVER (ORDER BY weight)`.
fn window_key<'a>(block: Block<'a>, expr: &Expr) -> Option<Ordering<'a>> {
    let Expr::Function(call) = expr else { return None };
    let Some(WindowType::WindowSpec(window)) = &call.over else { return None };
    let place = window.order_by.iter().position(|key| is_text(block, &key.expr))?;
    let key = &window.order_by[place];
    by_number(block, key.expr.clone(), key, |keys| {
        let mut window = window.clone();
        window.order_by[place] = verbatim_key(&keys);
        let other = Function { over: Some(WindowType::WindowSpec(window)), ..call.clone() };
        replacing(block, expr, other.to_string())
    })
}

/// `edit` puts some keys in the place of `key`, which sorts by `text`.
fn by_number<'a>(
    block: Block<'_>,
    text: Expr,
    key: &OrderByExpr,
    edit: impl FnOnce(String) -> Edit<'a>,
) -> Option<Ordering<'a>> {
    if !is_text(block, &text) {
        return None;
    }
    let options = key.options.clone();
    let is_descending = options.sort == Some(OrderBySort::Desc);
    let direction = |is_descending: bool| if is_descending { "DESC" } else { "ASC" };
    // NULLs stay where they were, and what is no number goes last.
    let edit = edit(format!(
        "{} IS NULL {}, {} {} NULLS LAST",
        operand(&text),
        direction(options.nulls_first.unwrap_or(is_descending)),
        as_number(&text),
        direction(is_descending),
    ));
    Some(Ordering {
        text,
        edit,
        shown: Box::new(move |number| format!("ORDER BY {number}{options}")),
    })
}

/// Reads the first values of the text, and goes on if most are numbers.
fn check<'a>(
    subject: &'a Subject<'a>,
    block: Block<'a>,
    text: Expr,
    orderings: Vec<Ordering<'a>>,
) -> Option<Check<'a>> {
    let (shown, edits): (Vec<_>, Vec<_>) =
        orderings.into_iter().map(|it| (it.shown, it.edit)).unzip();
    let draft = edits.into_iter().fold(subject.draft(), |draft, edit| edit(draft));
    let columns = block.columns_in(&text);
    let column =
        columns.first().filter(|first| columns.iter().all(|it| it.is_of(block, first.item)))?;
    let (from, own) = match column.source().is_lateral {
        true => (block.scope.joined_sql(), Vec::new()),
        false => (format!("FROM {}", column.source().sql), block.own_conditions(column.item)),
    };
    let others = own
        .into_iter()
        .filter(|condition| column.spares_partitions() || !contains(*condition, |it| *it == text));
    let sql = format!(
        "SELECT count(*), count(number), count(*) FILTER (WHERE value ~ '^[-+]?[0-9.]+([eE][-+]?[0-9]+)?$'), \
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
                    format!(
                        "nullif(regexp_replace({}, '[^-.0-9]', '', 'g'), '')::numeric",
                        operand(&text)
                    )
                }
            };
            let witness = if answer[0][3] == "t" { Witness::Seen } else { Witness::None };
            let reading = OtherReading {
                sense: Sense::AsNumbers,
                sql: Vec::from_iter(shown.iter().map(|it| it(&number))).join("; "),
            };
            (2 * numbers > values).then(|| Rewrite { reading, draft, witness }.check(subject))
        },
    );
    Some(probe.may_end_early().into())
}
