//! Running both readings of a statement, and comparing their results on the server.
//!
//! They run as one query, and so under one snapshot. Rows compare as multisets: each is paired with an
//! equal row of the other result, and those left over are the difference. Only the counts and the first
//! row left over on each side come back, however large the results are.

use std::time::Duration;

use sqlparser::ast::{Distinct, Expr, FunctionArguments, WindowType};

use super::probe::{Check, Probe, counts};
use super::secrecy;
use super::subject::Subject;
use crate::catalog::disclosure::{Disclosure, Sensitivity, shape_of_secret};
use crate::query::caution::{Answers, Caution, Obstacle, OtherReading, Sense};
use crate::query::transaction::TextRows;
use crate::sql::limit;
use crate::sql::parsed::{Class, Draft};
use crate::sql::syntax::{call_of, function_name, is_aggregate};
use crate::table::Column;

const COMPARE: &str = include_str!("../../../sql/query/compare.sql");
const FINGERPRINT: &str = include_str!("../../../sql/query/fingerprint.sql");

/// Half a unit in the ninth digit. A parallel sum of doubles varies far below that.
const NINE_DIGITS: f64 = 5e-9;
/// The same for the sixth, which is the last that a `real` holds.
const SIX_DIGITS: f64 = 5e-6;
/// What sorting and pairing cost the server for each row of a result.
const TIME_A_ROW: Duration = Duration::from_micros(8);
/// More of a value than any caution quotes.
const SHOWN_CHARACTERS: usize = 200;
/// A quotient comes with twenty, which nobody reads.
const MAX_DECIMALS: usize = 6;

pub fn probe<'a>(subject: &'a Subject<'a>, reading: &OtherReading, other: &Draft) -> Probe<'a> {
    let (columns, rows) = (&subject.result.columns, subject.result.tally.rows);
    let layout = Layout::new(columns, reading.sense == Sense::SumAsNumeric);
    let side = |query: String| layout.select(subject, &query);
    let readings = format!(
        "SELECT true, * FROM ({}) s UNION ALL SELECT false, * FROM ({}) s",
        side(subject.draft().to_string()),
        side(other.to_string())
    );
    let sql = fill(COMPARE, subject, &layout.floats_differ(), &readings);
    let estimate = 2 * subject.one_pass() + TIME_A_ROW * u32::try_from(rows).unwrap_or(u32::MAX);
    let reading = reading.clone();
    Probe::new(reading.sense.code(), sql, estimate, move |answer| {
        let [_, _, written, other, is_secret] = &answer.first()?[..] else { return None };
        let is_same = written.is_empty() && other.is_empty();
        (!is_same).then(|| {
            verdict(subject, reading, counts(answer)?, [written, other], is_secret == "t")
        })?
    })
}

/// For a reading that differs in a setting. One query cannot run under two, so the statement runs
/// once under each, and gives a hash of its rows.
pub fn probe_under<'a>(
    subject: &'a Subject<'a>,
    reading: OtherReading,
    setting: String,
) -> Probe<'a> {
    let rows =
        Layout::new(&subject.result.columns, false).select(subject, &subject.draft().to_string());
    let (code, sql) = (reading.sense.code(), fill(FINGERPRINT, subject, "", &rows));
    let then = move |answer: &TextRows| {
        let [written, other] = &answer[..] else { return None };
        if written[..2] == other[..2] {
            return None;
        }
        let rows = [written[0].parse().ok()?, other[0].parse().ok()?];
        let first = if written[2] == other[2] { ["", ""] } else { [&*written[2], &*other[2]] };
        verdict(subject, reading, rows, first, written[3] == "t")
    };
    Probe { second_setting: Some(setting), ..Probe::new(code, sql, 2 * subject.one_pass(), then) }
}

/// Each part goes in once, so that the user's text is never taken for a placeholder.
fn fill(template: &str, subject: &Subject<'_>, floats_differ: &str, readings: &str) -> String {
    let (head, tail) = template.split_once("{readings}").unwrap_or((template, ""));
    let head = head.replace("{floats_differ}", floats_differ);
    [&head.replace("{is_secret}", &secrecy::selects_secret(subject)), readings, tail].concat()
}

/// For results that differ. `first` are rows as `compare.sql` gives them.
fn verdict<'a>(
    subject: &Subject<'_>,
    reading: OtherReading,
    rows: [u64; 2],
    first: [&str; 2],
    is_secret: bool,
) -> Option<Check<'a>> {
    if rows[0] == rows[1] && depends_on_order(subject) {
        return Some(Check::unchecked(reading.sense.code(), Obstacle::Order));
    }
    let columns = &subject.result.columns;
    let read = |json: &str| {
        let cells: Vec<Option<String>> = serde_json::from_str(json).ok()?;
        let values = cells.into_iter().skip(1).zip(columns);
        Some(Vec::from_iter(values.map(|(cell, column)| Some(shown(&cell?, column)))))
    };
    let first = first.map(|json| read(json).filter(|_| subject.shows_values && !is_secret));
    let labels = columns.iter().map(|column| column.label.clone()).collect();
    Some(Check::Caution(Caution::OtherReading(reading, Some(Answers { rows, first, labels }))))
}

fn shown(value: &str, column: &Column) -> String {
    if !Disclosure::new(Sensitivity::Ordinary, &[], 0).shows_asked(value) && !column.is_number() {
        return shape_of_secret(value);
    }
    let decimals = value.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    match value.parse::<f64>() {
        Ok(number) if column.is_number() && (decimals > MAX_DECIMALS || value.contains('e')) => {
            // Small numbers keep as many digits after their zeros.
            let zeros = (-number.abs().log10()).clamp(0.0, 20.0) as usize;
            let rounded = format!("{number:.*}", MAX_DECIMALS + zeros);
            rounded.trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        _ => value.to_owned(),
    }
}

/// How the columns of a result are compared, each by its name in the query.
struct Layout {
    all: Vec<String>,
    /// By a hash of their text, which keeps the sort small.
    texts: Vec<String>,
    /// By their value, so that 2 equals 2.0.
    numbers: Vec<String>,
    /// Each within a share of its size.
    floats: Vec<(String, f64)>,
}

impl Layout {
    /// With `is_rough`, every fraction may have been worked out from a `real`.
    fn new(columns: &[Column], is_rough: bool) -> Self {
        let mut layout =
            Self { all: Vec::new(), texts: Vec::new(), numbers: Vec::new(), floats: Vec::new() };
        for (column, number) in columns.iter().zip(1..) {
            let name = format!("c{number}");
            layout.all.push(name.clone());
            match column.built_in.as_ref().map_or(Class::Other, Class::of) {
                Class::Real => layout.floats.push((name, SIX_DIGITS)),
                Class::Double | Class::Numeric if is_rough => {
                    layout.floats.push((name, SIX_DIGITS))
                }
                Class::Double => layout.floats.push((name, NINE_DIGITS)),
                class if class.is_number() => layout.numbers.push(name),
                _ => layout.texts.push(name),
            }
        }
        layout
    }

    /// The rows of `query` as `shown`, `texts`, `numbers` and `floats`.
    fn select(&self, subject: &Subject<'_>, query: &str) -> String {
        let each = |names: &[String], form: fn(&String) -> String| {
            Vec::from_iter(names.iter().map(form)).join(", ")
        };
        let floats = Vec::from_iter(self.floats.iter().map(|(name, _)| name.clone()));
        // It sorts the rows that differ. Without an order they go by their values, which lines up groups.
        let place = match subject.resolved.parsed.root.order_by {
            Some(_) => "lpad((row_number() OVER ())::text, 12, '0')",
            None => "''",
        };
        format!(
            "SELECT {place}::text || ARRAY[{}]::text[] AS shown, hashtextextended(ARRAY[{}]::text[]::text, 0) AS texts, \
             ARRAY[{}]::numeric[] AS numbers, ARRAY[{}]::float8[] AS floats FROM ({query}) r{}",
            each(&self.all, |name| format!(
                r#"left({name}::text COLLATE "C", {SHOWN_CHARACTERS})"#
            )),
            each(&self.texts, |name| format!(r#"{name}::text COLLATE "C""#)),
            self.numbers.join(", "),
            floats.join(", "),
            if self.all.is_empty() { String::new() } else { format!("({})", self.all.join(", ")) },
        )
    }

    /// Further terms for the test of a pair of rows.
    fn floats_differ(&self) -> String {
        let differs = |((_, tolerance), at): (&(String, f64), usize)| {
            let (low, high) = (format!("min(floats[{at}])"), format!("max(floats[{at}])"));
            format!(
                " OR count(floats[{at}]) = 1 \
                 OR {low} <> {high} AND NOT {high} - {low} <= {tolerance:e} * least(abs({low}), abs({high}))"
            )
        };
        self.floats.iter().zip(1..).map(differs).collect()
    }
}

/// Whether two runs of the same statement could give other values.
fn depends_on_order(subject: &Subject<'_>) -> bool {
    let (resolved, rows) = (&subject.resolved, subject.result.tally.rows);
    let cuts_by_chance = resolved.parsed.limited.iter().any(|limited| {
        let query = &limited.query;
        let kept = limit::of(query, resolved.parameters);
        let has_one_row = resolved.block_of(query).is_some_and(|block| block.is_unique_by(&[]));
        // An inner `LIMIT 1` is there to pick the one value that its author expects.
        let cuts = if *query == resolved.parsed.root {
            kept.is_none_or(|kept| rows >= kept)
        } else {
            kept != Some(1)
        };
        query.order_by.is_none() && cuts && !has_one_row
    });
    cuts_by_chance
        || resolved.blocks().any(|block| {
            let picks_by_chance = matches!(block.scope.select.distinct, Some(Distinct::On(_)))
                && block.scope.order_by.is_empty();
            picks_by_chance
                || !block.find(|expr| takes_rows_as_they_come(expr).then_some(())).is_empty()
        })
}

fn takes_rows_as_they_come(expr: &Expr) -> bool {
    const BY_POSITION: &[&str] =
        &["row_number", "ntile", "lag", "lead", "first_value", "last_value"];
    let Expr::Function(call) = expr else { return false };
    match (&call.over, &call.args) {
        (Some(WindowType::WindowSpec(window)), _) => {
            window.order_by.is_empty() && call_of(expr, BY_POSITION).is_some()
        }
        (None, FunctionArguments::List(list)) => {
            let is_sorted = !list.clauses.is_empty() || list.duplicate_treatment.is_some();
            is_aggregate(expr) && function_name(call).ends_with("_agg") && !is_sorted
        }
        _ => false,
    }
}
