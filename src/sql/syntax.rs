//! Small readings of sqlparser's tree.

use std::ops::ControlFlow;
use std::sync::Arc;

use sqlparser::ast::{
    BinaryOperator, DuplicateTreatment, Expr, Function, FunctionArg, FunctionArgExpr,
    FunctionArguments, Ident, Query, Value, Visit, Visitor,
};

const AGGREGATES: &[&str] =
    &["count", "sum", "min", "max", "avg", "array_agg", "string_agg", "bool_and", "bool_or"];

/// A column as an expression names it.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Reference {
    pub qualifier: Option<String>,
    pub name: String,
}

/// As the catalog spells it.
pub fn name(ident: &Ident) -> String {
    if ident.quote_style.is_some() {
        ident.value.replace("\"\"", "\"")
    } else {
        ident.value.to_ascii_lowercase()
    }
}

pub fn unnested(mut expr: &Expr) -> &Expr {
    while let Expr::Nested(inner) = expr {
        expr = inner;
    }
    expr
}

pub fn reference(expr: &Expr) -> Option<Reference> {
    match unnested(expr) {
        Expr::Identifier(column) => Some(Reference { qualifier: None, name: name(column) }),
        Expr::CompoundIdentifier(parts) => {
            let [.., table, column] = parts.as_slice() else { return None };
            Some(Reference { qualifier: Some(name(table)), name: name(column) })
        }
        _ => None,
    }
}

/// The text of a literal or a parameter, under any casts.
pub fn constant(expr: &Expr, parameters: &[Arc<str>]) -> Option<String> {
    let value = match unnested(expr) {
        Expr::Cast { expr, .. } => return constant(expr, parameters),
        Expr::Value(value) => &value.value,
        Expr::TypedString(typed) => &typed.value.value,
        _ => return None,
    };
    match value {
        Value::Number(digits, _) => Some(digits.clone()),
        // The parser is told to leave quotes doubled, so that the tree prints as it was written.
        Value::SingleQuotedString(text) => Some(text.replace("''", "'")),
        Value::DollarQuotedString(quoted) => Some(quoted.value.clone()),
        Value::Placeholder(mark) => {
            let number: usize = mark.strip_prefix('$')?.parse().ok()?;
            Some(parameters.get(number.checked_sub(1)?)?.to_string())
        }
        _ => None,
    }
}

/// The elements of an array of one dimension, as a person writes it.
pub fn array_elements(text: &str) -> Option<Vec<Option<String>>> {
    let inner =
        text.trim().strip_prefix('{')?.strip_suffix('}').filter(|it| !it.contains(['{', '\\']))?;
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .trim(csv::Trim::All)
        .from_reader(inner.as_bytes());
    let record = reader.records().next().transpose().ok()?.unwrap_or_default();
    let element = |text: &str| {
        (!text.eq_ignore_ascii_case("null")).then(|| text.trim_matches('"').to_owned())
    };
    Some(record.iter().map(element).collect())
}

pub fn is_null(expr: &Expr) -> bool {
    matches!(unnested(expr), Expr::Value(value) if value.value == Value::Null)
}

/// `text` as a string literal.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub fn function_name(function: &Function) -> String {
    function.name.0.last().and_then(|part| part.as_ident()).map(name).unwrap_or_default()
}

pub fn is_aggregate(expr: &Expr) -> bool {
    matches!(expr, Expr::Function(function) if AGGREGATES.contains(&function_name(function).as_str()))
}

/// The argument of a call that has just one, and no `DISTINCT`.
pub fn only_argument(function: &Function) -> Option<&Expr> {
    let FunctionArguments::List(list) = &function.args else { return None };
    match list.args.as_slice() {
        [FunctionArg::Unnamed(FunctionArgExpr::Expr(argument))] => Some(argument)
            .filter(|_| list.duplicate_treatment != Some(DuplicateTreatment::Distinct)),
        _ => None,
    }
}

/// The parts of a condition that `AND` joins.
pub fn conjuncts(expr: &Expr) -> Vec<&Expr> {
    match unnested(expr) {
        Expr::BinaryOp { left, op: BinaryOperator::And, right } => {
            [conjuncts(left), conjuncts(right)].concat()
        }
        other => vec![other],
    }
}

/// Visits every expression of `node` outside its subqueries, and each outermost subquery.
pub fn walk(node: &impl Visit, on_expr: impl FnMut(&Expr), on_query: impl FnMut(&Query)) {
    struct Walker<E, Q> {
        depth: usize,
        on_expr: E,
        on_query: Q,
    }
    impl<E: FnMut(&Expr), Q: FnMut(&Query)> Visitor for Walker<E, Q> {
        type Break = ();

        fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
            if self.depth == 0 {
                (self.on_query)(query);
            }
            self.depth += 1;
            ControlFlow::Continue(())
        }

        fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
            self.depth -= 1;
            ControlFlow::Continue(())
        }

        fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
            if self.depth == 0 {
                (self.on_expr)(expr);
            }
            ControlFlow::Continue(())
        }
    }
    let _ = node.visit(&mut Walker { depth: 0, on_expr, on_query });
}

/// What `pick` makes of the expressions of `node`, outside its subqueries.
pub fn collect<T>(node: &impl Visit, mut pick: impl FnMut(&Expr) -> Option<T>) -> Vec<T> {
    let mut found = Vec::new();
    walk(node, |expr| found.extend(pick(expr)), |_| {});
    found
}

/// The columns that give `expr` its value, which leaves out those that only decide a `CASE`.
pub fn value_references(expr: &Expr) -> Vec<Reference> {
    let bare = |expr: &Expr| reference(expr).filter(|_| !matches!(expr, Expr::Nested(_)));
    let mut all = collect(expr, bare);
    let conditions = collect(expr, |expr| match expr {
        Expr::Case { operand, conditions, .. } => {
            let deciding = operand
                .iter()
                .map(AsRef::as_ref)
                .chain(conditions.iter().map(|when| &when.condition));
            Some(Vec::from_iter(deciding.flat_map(|it| collect(it, bare))))
        }
        _ => None,
    });
    for deciding in conditions.concat() {
        all.iter().position(|it| *it == deciding).map(|at| all.remove(at));
    }
    all
}

/// Whether the tree is too deep to copy without a large stack.
pub fn is_too_deep(node: &impl Visit) -> bool {
    const MAX_DEPTH: usize = 64;
    struct Depth(usize);
    impl Visitor for Depth {
        type Break = ();

        fn pre_visit_expr(&mut self, _: &Expr) -> ControlFlow<()> {
            self.0 += 1;
            if self.0 > MAX_DEPTH { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }

        fn post_visit_expr(&mut self, _: &Expr) -> ControlFlow<()> {
            self.0 -= 1;
            ControlFlow::Continue(())
        }
    }
    node.visit(&mut Depth(0)).is_break()
}
