//! What an expression's type is, and whether it can be NULL, as far as the catalog and the text show.

use sqlparser::ast::{BinaryOperator, Expr, Function, Value};
use tokio_postgres::types::Type;

use super::class::Class;
use super::names::{Block, ColumnOrigin, ColumnRef};
use super::scope::Reads;
use crate::sql::syntax::{
    arguments, collect, function_name, has_subquery, is_aggregate, is_null, reference, unnested,
};

impl ColumnRef<'_> {
    pub fn class(&self) -> Option<Class> {
        match self.origin {
            ColumnOrigin::Stored(_, column) => Some(match column.category {
                'S' => Class::Text,
                'E' => Class::Enum,
                _ => Type::from_oid(column.base_type).as_ref().map_or(Class::Other, Class::of),
            }),
            ColumnOrigin::File(column) => column.built_in.as_ref().map(Class::of),
            ColumnOrigin::Selected(id, expr) | ColumnOrigin::Combined(id, expr) => {
                *self.inferred?.class.get_or_init(|| self.block.resolved.block(*id)?.class(expr))
            }
            ColumnOrigin::Unknown => None,
        }
    }

    /// Whether a row of its item may hold NULL in it, whatever the joins of its block add.
    pub fn may_hold_null(&self) -> bool {
        match self.origin {
            ColumnOrigin::Stored(_, column) => column.is_nullable,
            ColumnOrigin::Selected(id, expr) => {
                let infer =
                    || self.block.resolved.block(*id).is_none_or(|inner| inner.is_nullable(expr));
                self.inferred.is_none_or(|it| *it.may_hold_null.get_or_init(infer))
            }
            _ => true,
        }
    }
}

impl Block<'_> {
    /// `None` where only the server can tell.
    pub fn class(self, expr: &Expr) -> Option<Class> {
        match unnested(expr) {
            column if reference(column).is_some() => self.column(column)?.class(),
            Expr::Cast { data_type, .. } => Some(Class::of_cast(data_type)),
            Expr::TypedString(typed) => Some(Class::of_cast(&typed.data_type)),
            Expr::Value(value) => match &value.value {
                Value::Number(digits, _) if digits.contains(['.', 'e', 'E']) => {
                    Some(Class::Numeric)
                }
                Value::Number(..) => Some(Class::Integer),
                _ => None,
            },
            Expr::UnaryOp { expr, .. } => self.class(expr),
            Expr::BinaryOp { left, op, right } => self.class_of_operation(left, op, right),
            Expr::Function(call) => self.class_of_call(call),
            Expr::Case { conditions, else_result, .. } => self
                .widest(conditions.iter().map(|when| &when.result).chain(else_result.as_deref())),
            Expr::Subquery(query) => match Reads::of(&query.body) {
                Reads::Select(id) | Reads::SetOperation(id) => {
                    let inner = self.resolved.block(id)?;
                    inner.class(&inner.outputs().first()?.1)
                }
                _ => None,
            },
            Expr::AtTimeZone { .. } => Some(Class::Timestamp),
            Expr::Interval(_) => Some(Class::Interval),
            Expr::Extract { .. } => Some(Class::Numeric),
            Expr::Trim { .. } | Expr::Substring { .. } => Some(Class::Text),
            _ => None,
        }
    }

    fn class_of_operation(self, left: &Expr, op: &BinaryOperator, right: &Expr) -> Option<Class> {
        use BinaryOperator::{Divide, HashLongArrow, LongArrow, Minus, Modulo, Multiply, Plus};
        use Class::{Date, Double, Integer, Interval, Real, Text, Timestamp};
        match op {
            LongArrow | HashLongArrow => return Some(Text),
            Plus | Minus | Multiply | Divide | Modulo => {}
            _ => return None,
        }
        match (self.class(left)?, self.class(right)?) {
            (Real, Real) => Some(Real),
            (Real, other) | (other, Real) if other.is_number() => Some(Double),
            (left, right) if left.is_number() && right.is_number() => Some(left.max(right)),
            (Date, Date) => Some(Integer),
            (Date | Timestamp, Date | Timestamp) => Some(Interval),
            (Date | Timestamp, Interval) => Some(Timestamp),
            (Date, _) => Some(Date),
            (Interval, _) => Some(Interval),
            _ => None,
        }
    }

    fn class_of_call(self, call: &Function) -> Option<Class> {
        let arguments = arguments(call);
        let first = || self.class(arguments.first()?);
        match function_name(call).as_str() {
            "count" | "row_number" | "rank" | "dense_rank" => Some(Class::Bigint),
            "length" | "char_length" | "cardinality" | "array_length" => Some(Class::Integer),
            "sum" => first().map(|class| match class {
                Class::Integer => Class::Bigint,
                Class::Bigint => Class::Numeric,
                other => other,
            }),
            "avg" => first().map(|class| match class {
                Class::Integer | Class::Bigint => Class::Numeric,
                Class::Real => Class::Double,
                other => other,
            }),
            "min" | "max" | "abs" | "nullif" | "lag" | "lead" | "first_value" | "last_value" => {
                first()
            }
            "coalesce" | "greatest" | "least" => self.widest(arguments.iter().copied()),
            "current_date" | "date" | "to_date" | "make_date" => Some(Class::Date),
            "age" => Some(Class::Interval),
            "now" | "to_timestamp" | "timezone" => Some(Class::Timestamp),
            _ => None,
        }
    }

    /// The type that PostgreSQL gives a choice between `values`, where a bare literal takes the others'.
    fn widest<'e>(self, values: impl Iterator<Item = &'e Expr>) -> Option<Class> {
        let is_untyped =
            |value: &Expr| matches!(value, Expr::Value(_)) && self.class(value).is_none();
        let typed = values.filter(|value| !is_untyped(value)).map(|value| self.class(value));
        typed.collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    /// False only where it is certain that `expr` is never NULL.
    pub fn is_nullable(self, expr: &Expr) -> bool {
        self.can_be_null(expr, true)
    }

    /// Whether it is certain that `expr` is NULL in no row that passes `WHERE`.
    pub fn never_gives_null(self, expr: &Expr) -> bool {
        let rules_it_out =
            |it: &&Expr| matches!(it, Expr::IsNotNull(tested) if self.is_same(tested, expr));
        !self.is_nullable(expr) || self.conditions().iter().any(rules_it_out)
    }

    /// As [`Block::is_nullable`], but for the NULLs that an outer join of this block adds.
    pub fn may_hold_null(self, expr: &Expr) -> bool {
        self.can_be_null(expr, false)
    }

    fn can_be_null(self, expr: &Expr, counts_joins: bool) -> bool {
        let can_be_null = |inner: &Expr| self.can_be_null(inner, counts_joins);
        match unnested(expr) {
            column if reference(column).is_some() => self.column(column).is_none_or(|it| {
                it.may_hold_null() || counts_joins && it.block.scope.is_optional(it.item)
            }),
            call @ Expr::Function(function) => match function_name(function).as_str() {
                "count" | "row_number" | "rank" | "dense_rank" | "concat" => false,
                "coalesce" | "greatest" | "least" => {
                    arguments(function).into_iter().all(can_be_null)
                }
                "nullif" | "lag" | "lead" => true,
                _ if is_aggregate(call) && function.filter.is_some() => true,
                _ => arguments(function).into_iter().any(can_be_null),
            },
            Expr::BinaryOp { op: BinaryOperator::Arrow | BinaryOperator::LongArrow, .. }
            | Expr::BinaryOp {
                op: BinaryOperator::HashArrow | BinaryOperator::HashLongArrow,
                ..
            } => true,
            Expr::BinaryOp { left, right, .. } => can_be_null(left) || can_be_null(right),
            Expr::Cast { expr, .. } | Expr::UnaryOp { expr, .. } => can_be_null(expr),
            Expr::Case { conditions, else_result, .. } => {
                else_result.as_deref().is_none_or(can_be_null)
                    || conditions.iter().any(|when| can_be_null(&when.result))
            }
            other => {
                let columns = collect(other, |it| reference(it).map(|_| it.clone()));
                is_null(other) || has_subquery(other) || columns.iter().any(can_be_null)
            }
        }
    }
}
