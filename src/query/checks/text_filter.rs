//! The filters that compare a column with text, and the queries that count its values.

use std::time::Duration;

use sqlparser::ast::{BinaryOperator, Expr, InTarget};

use super::probe::FIRST_ROWS;
use super::secrecy;
use super::subject::Subject;
use super::value_counts::{MAX_VALUE_CHARACTERS, ValueCounts};
use crate::catalog::disclosure::{Disclosure, Sensitivity};
use crate::sql::parsed::{Block, Class, ColumnOrigin, ColumnRef};
use crate::sql::syntax::{all_of, array_elements, contains, quoted, unnested};
use crate::text::{identifier, spelled};

/// A larger table is sampled, which keeps a quick statement on it quick.
const MAX_ROWS: u64 = 3 * FIRST_ROWS;
const SAMPLE_ROWS: f64 = 150_000.0;
/// What grouping a row by its text costs the server, at worst.
const TIME_A_ROW: Duration = Duration::from_micros(1);
const MAX_FETCHED: usize = 2000;
/// A longer list was not typed.
const MAX_ASKED: usize = 200;

/// All that one `SELECT` compares one column with.
#[derive(Clone)]
pub struct TextFilter<'a> {
    pub subject: &'a Subject<'a>,
    pub block: Block<'a>,
    /// The column, or a member of it.
    pub operand: Expr,
    pub column: ColumnRef<'a>,
    /// The name of that member.
    key: Option<String>,
    pub tests: Vec<Test>,
}

#[derive(Clone)]
pub struct Test {
    pub written: Expr,
    pub values: Vec<String>,
    pub is_negated: bool,
}

impl<'a> TextFilter<'a> {
    pub fn all(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Self> {
        let mut filters: Vec<Self> = Vec::new();
        for (operand, test) in block.find(|expr| test(block, expr)) {
            match filters.iter_mut().find(|filter| filter.operand == operand) {
                Some(filter) => filter.tests.push(test),
                None => filters.extend(Self::on(subject, block, operand, test)),
            }
        }
        filters.retain(|filter| (1..=MAX_ASKED).contains(&filter.values().count()));
        filters
    }

    fn on(subject: &'a Subject<'a>, block: Block<'a>, operand: Expr, test: Test) -> Option<Self> {
        let (column, key) = match unnested(&operand) {
            Expr::BinaryOp { left, op: BinaryOperator::LongArrow, right } => (
                block.column(left)?,
                Some(block.constant(right).filter(|it| it.parse::<i64>().is_err())?),
            ),
            // A view's text casts each `varchar` to `text`.
            Expr::Cast { expr, .. } if block.class(&operand) == Some(Class::Text) => {
                (block.column(expr)?, None)
            }
            column => (block.column(column)?, None),
        };
        let is_stored =
            matches!(column.traced().origin, ColumnOrigin::Stored(..) | ColumnOrigin::File(_));
        let is_lookup = column.stored().is_some_and(|(table, stored)| {
            table.rows > MAX_ROWS && table.is_keyed_by(|part| part.number == stored.number)
        });
        let found_nothing = subject.result.found_nothing();
        let is_worth_a_look = match column.class() {
            _ if key.is_some() => true,
            // A lookup by key that found its row must stay as quick as its index.
            Some(Class::Text) => found_nothing || !is_lookup,
            Some(Class::Enum) => found_nothing,
            _ => false,
        };
        let is_own = column.block.scope.id == block.scope.id && !column.source().is_lateral;
        (is_stored && is_own && is_worth_a_look).then(|| Self {
            subject,
            block,
            operand,
            column,
            key,
            tests: vec![test],
        })
    }

    pub fn values(&self) -> impl Iterator<Item = &String> {
        self.tests.iter().flat_map(|test| &test.values)
    }

    /// As in `orders.attrs->>'channel'`.
    pub fn label(&self) -> String {
        let column = self.column.traced();
        let table = column
            .stored()
            .map_or_else(|| spelled(&column.source().label), |it| it.0.sql_name.clone());
        format!("{table}.{}{}", spelled(&column.name), self.member())
    }

    fn member(&self) -> String {
        self.key.iter().map(|key| format!("->>{}", quoted(key))).collect()
    }

    /// The other conditions on the column's own table. They spare most of a partitioned one.
    pub fn other_conditions(&self) -> Vec<&'a Expr> {
        let is_test = |expr: &Expr| self.tests.iter().any(|test| test.written == *expr);
        let mut own = self.block.own_conditions(self.column.item);
        own.retain(|condition| !contains(*condition, is_test));
        own
    }

    /// Whether the rows that [`TextFilter::filtered_sql`] reads are all that the table has.
    pub fn sees_whole_table(&self) -> bool {
        self.column == self.column.traced() && self.other_conditions().is_empty()
    }

    /// The share of its table that a sample reads, if the table is too large to read.
    pub fn sample_share(&self) -> Option<f64> {
        let (table, _) = self.column.stored()?;
        let is_large = table.has_pages && table.rows > MAX_ROWS && !self.subject.is_thorough;
        is_large.then(|| SAMPLE_ROWS / table.rows as f64)
    }

    /// How long reading the whole table would take.
    pub fn estimate(&self) -> Duration {
        let rows = self.column.stored().map_or(0, |(table, _)| table.rows);
        self.subject.one_pass().max(TIME_A_ROW * u32::try_from(rows).unwrap_or(u32::MAX))
    }

    /// Counts the rows that the other conditions keep, in `share` of the table or in all of it.
    pub fn filtered_sql(&self, share: Option<f64>) -> Option<String> {
        let origin = self.column.traced();
        let sampled = format!("{} {}", origin.source().sql, sample_clause(share));
        let draft = self.subject.draft().replace_item(origin.block.scope, origin.item, &sampled);
        let scope = draft.scope(self.block.scope)?;
        let from = &scope.from[self.column.item].sql;
        Some(scope.ctes.wrap(&self.sql(
            &self.operand.to_string(),
            from,
            &all_of(self.other_conditions()),
        )))
    }

    /// Counts the whole table, or a sample. `None` where that would lock every partition.
    pub fn whole_sql(&self) -> Option<String> {
        let origin = self.column.traced();
        let table = match origin.stored() {
            Some((table, _)) if table.has_many_children() => return None,
            Some((table, _)) => {
                format!("{} {}", table.sql_name, sample_clause(self.sample_share()))
            }
            None => identifier(&origin.source().label),
        };
        let name = match origin.origin {
            ColumnOrigin::Stored(_, column) => &column.name,
            ColumnOrigin::File(column) => &column.name,
            _ => return None,
        };
        Some(self.sql(&format!("{}{}", identifier(name), self.member()), &table, "true"))
    }

    /// The values that are most likely meant come first, in case not all are fetched.
    fn sql(&self, operand: &str, from: &str, filter: &str) -> String {
        let list = |form: &dyn Fn(&str) -> String| {
            Vec::from_iter(self.values().map(|it| quoted(&form(it)))).join(", ")
        };
        let (values, lower) = (list(&str::to_owned), list(&|it| it.trim().to_lowercase()));
        let starts = list(&|it| it.trim().to_lowercase().chars().take(2).collect());
        format!(
            "SELECT left(value, {MAX_VALUE_CHARACTERS}), rows, matched, count(*) OVER (), {} FROM (\
               SELECT ({operand})::text AS value, count(*) AS rows, bool_or(({operand}) IN ({values})) AS matched \
               FROM {from} WHERE ({operand}) IS NOT NULL AND {filter} GROUP BY 1) counts \
             ORDER BY matched DESC, lower(btrim(value)) IN ({lower}) DESC, lower(left(value, 2)) IN ({starts}) DESC, \
               rows DESC, value LIMIT {MAX_FETCHED}",
            secrecy::in_column(&self.column),
        )
    }

    /// What may be shown of the values in `counts`. `None` if nothing may.
    pub fn disclosure(&self, counts: &ValueCounts) -> Option<Disclosure> {
        let of_key = self.key.as_ref().map(|key| match secrecy::is_secret_key(key) {
            true => Sensitivity::Secret,
            false => Sensitivity::of_name("", key),
        });
        let of_rows = counts.is_secret.then_some(Sensitivity::Secret);
        let sensitivity = [of_key, of_rows]
            .into_iter()
            .flatten()
            .fold(secrecy::sensitivity(&self.column), Ord::max);
        let pairs = Vec::from_iter(counts.values.iter().map(|it| (it.value.as_str(), it.rows)));
        self.subject
            .shows_values
            .then(|| Disclosure::new(sensitivity, &pairs, counts.distinct as u64))
    }
}

fn sample_clause(share: Option<f64>) -> String {
    let clause = |share: f64| format!("TABLESAMPLE SYSTEM ({:.6}) REPEATABLE (0)", share * 100.0);
    share.map(clause).unwrap_or_default()
}

/// What `expr` compares with constants.
fn test(block: Block<'_>, expr: &Expr) -> Option<(Expr, Test)> {
    let each =
        |list: &[Expr]| list.iter().map(|item| block.constant(item)).collect::<Option<Vec<_>>>();
    let array = |array: &Expr| match unnested(array) {
        Expr::Array(array) => each(&array.elem),
        other => array_elements(&block.constant(other)?)?.into_iter().collect(),
    };
    let (operand, values, is_negated) = match expr {
        Expr::BinaryOp { left, op: op @ (BinaryOperator::Eq | BinaryOperator::NotEq), right } => {
            let (operand, value) = match block.constant(right) {
                Some(value) => (left, value),
                None => (right, block.constant(left)?),
            };
            (operand, vec![value], *op == BinaryOperator::NotEq)
        }
        Expr::In { expr, target: InTarget::List(list), negated, .. } => {
            (expr, each(list)?, *negated)
        }
        Expr::AnyOp { left, compare_op: BinaryOperator::Eq, right, .. } => {
            (left, array(right)?, false)
        }
        Expr::AllOp { left, compare_op: BinaryOperator::NotEq, right } => {
            (left, array(right)?, true)
        }
        _ => return None,
    };
    Some(((**operand).clone(), Test { written: expr.clone(), values, is_negated }))
}
