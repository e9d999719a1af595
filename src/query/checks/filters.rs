//! A filter on a value that the column does not hold, or holds in other spellings too.

use std::sync::Arc;

use sqlparser::ast::{BinaryOperator, Expr, InTarget};

use super::facts::TableFacts;
use super::shape::{Origin, Shape};
use super::{Caution, Code, Probe, Seen};
use crate::catalog::privacy::{Privacy, masked};
use crate::catalog::spelling::{fold, is_slip};
use crate::query::flight::Table;
use crate::sql::syntax::{array_elements, collect, constant, quoted, reference, unnested};
use crate::text::nearest;
use crate::text::{count, identifier, listing, literal, thousands};

/// A larger table is read in part, which the time for checks allows.
const MAX_ROWS: i64 = 300_000;
const SAMPLE_ROWS: f64 = 150_000.0;
const MAX_FETCHED: usize = 2000;
const MAX_ASKED: usize = 200;
/// A column with more values than this has only the near ones shown.
const FEW_VALUES: usize = 30;
const MAX_NEAR: usize = 3;

/// All that one statement compares one column with.
struct Filter {
    table: String,
    /// As SQL.
    column: String,
    label: String,
    privacy: Privacy,
    is_number: bool,
    fraction: Option<f64>,
    asked: Vec<Asked>,
    found_nothing: bool,
    shows_values: bool,
}

struct Asked {
    value: String,
    /// Whether rows must have it to pass a `WHERE`. A `CASE` or a `<>` may well allow for a value that never came.
    is_required: bool,
}

/// A stored value, its rows, and whether the filter's own `=` takes it.
struct Stored<'a> {
    value: &'a str,
    rows: u64,
    is_matched: bool,
}

pub fn probes(shape: &Shape<'_>, seen: Seen, shows_values: bool) -> Vec<Probe> {
    let mut filters: Vec<Filter> = Vec::new();
    for (at, block) in shape.blocks.iter().enumerate() {
        let read = |is_where: bool| {
            move |expr: &Expr| {
                comparison(expr, shape.parameters)
                    .map(|(side, values, is_equal)| (side.clone(), values, is_equal && is_where))
            }
        };
        let select = &block.select;
        let all = [
            collect(&select.selection, read(true)),
            collect(&select.from, read(true)),
            collect(&select.projection, read(false)),
            collect(&select.having, read(false)),
        ];
        for (side, values, is_required) in all.into_iter().flatten() {
            let Some(new) = Filter::on(shape, at, &side, seen, shows_values) else { continue };
            let known =
                filters.iter().position(|it| (&it.table, &it.column) == (&new.table, &new.column));
            let at = known.unwrap_or_else(|| {
                filters.push(new);
                filters.len() - 1
            });
            filters[at].asked.extend(values.into_iter().map(|value| Asked { value, is_required }));
        }
    }
    filters.retain(|filter| (1..=MAX_ASKED).contains(&filter.asked.len()));
    filters
        .into_iter()
        .map(|filter| Probe::several(filter.sql(), move |answer| filter.judge(answer)))
        .collect()
}

/// What is compared, with which constants, and whether for being equal to one.
fn comparison<'e>(
    expr: &'e Expr,
    parameters: &[Arc<str>],
) -> Option<(&'e Expr, Vec<String>, bool)> {
    let all = |list: &[Expr]| {
        list.iter().map(|item| constant(item, parameters)).collect::<Option<Vec<_>>>()
    };
    let array = |expr: &Expr| match unnested(expr) {
        Expr::Array(array) => all(&array.elem),
        other => {
            Some(array_elements(&constant(other, parameters)?)?.into_iter().flatten().collect())
        }
    };
    match expr {
        Expr::BinaryOp { left, op: op @ (BinaryOperator::Eq | BinaryOperator::NotEq), right } => {
            let (side, value) = constant(right, parameters)
                .map(|it| (left, it))
                .or_else(|| Some((right, constant(left, parameters)?)))?;
            Some((side, vec![value], *op == BinaryOperator::Eq))
        }
        Expr::In { expr, target: InTarget::List(list), negated, .. } => {
            Some((expr, all(list)?, !negated))
        }
        Expr::AnyOp { left, compare_op: BinaryOperator::Eq, right, .. } => {
            Some((left, array(right)?, true))
        }
        Expr::AllOp { left, compare_op: BinaryOperator::NotEq, right } => {
            Some((left, array(right)?, false))
        }
        _ => None,
    }
}

impl Filter {
    fn on(
        shape: &Shape<'_>,
        block: usize,
        side: &Expr,
        seen: Seen,
        shows_values: bool,
    ) -> Option<Self> {
        let (side, key) = match unnested(side) {
            Expr::BinaryOp { left, op: BinaryOperator::LongArrow, right } => (
                &**left,
                Some(constant(right, shape.parameters).filter(|it| it.parse::<i64>().is_err())?),
            ),
            side => (side, None),
        };
        let Origin::Stored(table, column) = shape.origin(block, &reference(side)?)? else {
            return None;
        };
        let is_key = table.is_keyed_by(|name| name == column.name);
        let is_worth_a_look = match column.category {
            // A lookup by key that found its row must stay as quick as its index.
            'S' => seen.found_nothing || !(is_key && table.rows > MAX_ROWS),
            'E' => seen.found_nothing,
            'N' => seen.found_nothing && !is_key,
            _ => key.is_some(),
        };
        let member = key.as_ref().map_or(String::new(), |key| format!("->>{}", quoted(key)));
        is_worth_a_look.then(|| Self {
            table: table.sql_name.clone(),
            column: format!("{}{member}", identifier(&column.name)),
            label: format!("{}.{}{member}", table.sql_name, column.name),
            privacy: Privacy::of(&table.name, key.as_ref().unwrap_or(&column.name)),
            is_number: column.category == 'N',
            fraction: fraction(table),
            asked: Vec::new(),
            found_nothing: seen.found_nothing,
            shows_values,
        })
    }

    /// The values that are most likely meant come first, in case not all are fetched.
    fn sql(&self) -> String {
        let Self { table, column, .. } = self;
        let list = |form: &dyn Fn(&str) -> String| {
            Vec::from_iter(self.asked.iter().map(|it| quoted(&form(&it.value)))).join(", ")
        };
        let (values, lower) = (list(&str::to_owned), list(&|it| it.trim().to_lowercase()));
        let starts = list(&|it| it.trim().to_lowercase().chars().take(2).collect());
        let sample = self.fraction.map_or(String::new(), |it| {
            format!("TABLESAMPLE SYSTEM ({:.6}) REPEATABLE (0)", it * 100.0)
        });
        format!(
            "SELECT left(value, 200), rows, matched, count(*) OVER () FROM (\
               SELECT ({column})::text AS value, count(*) AS rows, bool_or({column} IN ({values})) AS matched \
               FROM {table} {sample} WHERE {column} IS NOT NULL GROUP BY 1) tally \
             ORDER BY matched DESC, lower(btrim(value)) IN ({lower}) DESC, lower(left(value, 2)) IN ({starts}) DESC, rows DESC, value \
             LIMIT {MAX_FETCHED}"
        )
    }

    fn judge(&self, answer: &Table) -> Vec<Caution> {
        let stored = answer.iter().map(|row| Stored {
            value: &row[0],
            rows: row[1].parse().unwrap_or(0),
            is_matched: row[2] == "t",
        });
        let mut stored: Vec<_> = stored.collect();
        stored.sort_by_key(|it| std::cmp::Reverse(it.rows));
        let distinct = answer.first().and_then(|row| row[3].parse().ok()).unwrap_or(0);
        let folds: Vec<String> = stored.iter().map(|it| fold(it.value)).collect();
        let (mut spellings, mut absent) = (Vec::<&Stored<'_>>::new(), Vec::new());
        for asked in &self.asked {
            let wanted = fold(&asked.value);
            let is_same = |(it, folded): &(&Stored<'_>, &String)| {
                **folded == wanted
                    || self.is_number && it.value.parse::<f64>().ok() == asked.value.parse().ok()
            };
            let (matched, twins): (Vec<_>, Vec<_>) = stored
                .iter()
                .zip(&folds)
                .filter(is_same)
                .map(|(it, _)| it)
                .partition(|it| it.is_matched);
            match matched.first() {
                None => absent.push(asked),
                Some(_) if self.is_number => {}
                Some(own) => {
                    let is_category = self.privacy == Privacy::Open
                        && stored.first().is_some_and(|it| it.rows >= 8);
                    let slips = stored.iter().filter(|it| {
                        is_category
                            && !it.is_matched
                            && is_slip((own.value, own.rows), (it.value, it.rows))
                    });
                    let new = Vec::from_iter(
                        twins
                            .into_iter()
                            .chain(slips)
                            .filter(|it| !spellings.iter().any(|known| std::ptr::eq(*known, *it))),
                    );
                    spellings.extend(new);
                }
            }
        }
        let absence = absent.into_iter().find_map(|asked| self.absence(asked, &stored, distinct));
        let cautions =
            [(Code::NoSuchValue, absence), (Code::OtherSpellings, self.spellings(&spellings))];
        cautions
            .into_iter()
            .filter_map(|(code, message)| Some(Caution::new(code, &message?)))
            .collect()
    }

    fn spellings(&self, others: &[&Stored<'_>]) -> Option<String> {
        let rows: u64 = others.iter().map(|it| it.rows).sum();
        let floor = if self.fraction.is_some() { "at least " } else { "" };
        let shown = others
            .iter()
            .map(|it| Some(format!("{} {}", self.show(it.value)?, thousands(it.rows))));
        let (detail, remedy) = match shown.collect::<Option<Vec<_>>>() {
            Some(shown) => (listing(shown, others.len()), "list them with IN"),
            None => (
                count(others.len() as u64, "other spelling"),
                "compare lower(trim(…)) on both sides",
            ),
        };
        (rows > 0).then(|| format!("{} spells this value otherwise in {floor}{} that the filter treats as different: {detail}; {remedy}", self.label, count(rows, "row")))
    }

    fn absence(&self, asked: &Asked, stored: &[Stored<'_>], distinct: usize) -> Option<String> {
        let wanted = fold(&asked.value);
        let others = || stored.iter().filter(|it| !it.is_matched);
        let mut near: Vec<_> = others().filter(|it| fold(it.value) == wanted).collect();
        if near.is_empty() && self.privacy == Privacy::Open && !self.is_number {
            near.extend(others().filter(|it| is_slip((&asked.value, 0), (it.value, it.rows))));
        }
        // A sample may miss a rare value, so it counts only beside an empty result.
        let is_certain = self.fraction.is_none() && (asked.is_required || !near.is_empty());
        if !is_certain && !(self.found_nothing && (asked.is_required || !near.is_empty())) {
            return None;
        }
        if near.is_empty() && self.privacy == Privacy::Open && !self.is_number {
            near = nearest(&asked.value, others(), |it| it.value, MAX_NEAR);
        }
        near.truncate(MAX_NEAR);
        let rest = stored.iter().filter(|it| !near.iter().any(|known| std::ptr::eq(*known, *it)));
        let rest = rest.take(if distinct <= FEW_VALUES {
            FEW_VALUES
        } else {
            MAX_NEAR.saturating_sub(near.len() * MAX_NEAR)
        });
        let shown: Vec<_> =
            near.iter().copied().chain(rest).filter_map(|it| self.show(it.value)).collect();
        let value = if self.is_number { asked.value.clone() } else { literal(&asked.value) };
        let place =
            format!("{}{}", if self.fraction.is_some() { "a sample of " } else { "" }, self.label);
        let detail = match stored.first() {
            None => ", which holds none".to_owned(),
            Some(_) if !shown.is_empty() => {
                format!(": {}; filter on one that is stored", listing(shown, distinct))
            }
            Some(first) => {
                let shape = self.shows_values.then(|| {
                    format!(", shaped like {}", literal(&Privacy::Closed.show(first.value)))
                });
                let remedy = if near.is_empty() {
                    "check its form"
                } else {
                    "one differs only a little, so try lower(trim(…))"
                };
                format!(
                    " ({}{}); {remedy}",
                    count(distinct as u64, "value"),
                    shape.unwrap_or_default()
                )
            }
        };
        Some(format!("{value} is not among the values seen in {place}{detail}"))
    }

    /// `None` for a value that is private, unless it is just what the filter has in it already.
    fn show(&self, value: &str) -> Option<String> {
        let is_known = self.asked.iter().any(|asked| fold(&asked.value) == fold(value));
        let is_safe = match self.privacy {
            Privacy::Open => is_known || self.is_number || masked(value) == value,
            Privacy::Personal => is_known,
            Privacy::Closed => false,
        };
        (self.shows_values && is_safe)
            .then(|| if self.is_number { value.to_owned() } else { literal(value) })
    }
}

fn fraction(table: &TableFacts) -> Option<f64> {
    (table.has_pages && table.rows > MAX_ROWS).then(|| SAMPLE_ROWS / table.rows as f64)
}
