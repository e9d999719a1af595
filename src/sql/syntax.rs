//! Small readings of sqlparser's tree.

use std::fmt::Display;
use std::ops::ControlFlow;
use std::sync::Arc;

use sqlparser::ast::{
    BinaryOperator, DuplicateTreatment, Expr, Function, FunctionArg, FunctionArgExpr,
    FunctionArguments, Ident, OrderByExpr, OrderByOptions, Query, Value, Visit, Visitor,
};

/// Those that neither end in `_agg` nor take `WITHIN GROUP`.
const AGGREGATES: &str = "count sum min max avg bool_and bool_or every any_value corr stddev stddev_pop \
    stddev_samp variance var_pop var_samp";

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
    match unnested(expr) {
        Expr::Cast { expr, .. } => is_null(expr),
        other => matches!(other, Expr::Value(value) if value.value == Value::Null),
    }
}

/// `text` as a string literal.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub fn function_name(function: &Function) -> String {
    function.name.0.last().and_then(|part| part.as_ident()).map(name).unwrap_or_default()
}

/// The call that `expr` is, if the function is one of `names`.
pub fn call_of<'e>(expr: &'e Expr, names: &[&str]) -> Option<&'e Function> {
    match expr {
        Expr::Function(call) if names.contains(&function_name(call).as_str()) => Some(call),
        _ => None,
    }
}

/// Whether it makes one value of a group of rows.
pub fn is_aggregate(expr: &Expr) -> bool {
    let Expr::Function(call @ Function { over: None, .. }) = expr else { return false };
    let name = function_name(call);
    name.ends_with("_agg")
        || !call.within_group.is_empty()
        || AGGREGATES.split_whitespace().any(|known| known == name)
}

pub fn is_window(expr: &Expr) -> bool {
    matches!(expr, Expr::Function(Function { over: Some(_), .. }))
}

/// `count(*)` or `count(1)`.
pub fn is_row_count(expr: &Expr) -> bool {
    call_of(expr, &["count"]).is_some_and(|call| ["(*)", "(1)"].contains(&&*call.args.to_string()))
}

pub fn arguments(function: &Function) -> Vec<&Expr> {
    let FunctionArguments::List(list) = &function.args else { return Vec::new() };
    let given = list.args.iter().filter_map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    });
    given.collect()
}

/// `function` called with `argument` alone, and with its own `FILTER` and `OVER`.
pub fn with_argument(function: &Function, argument: &str) -> Function {
    let mut call = function.clone();
    if let FunctionArguments::List(list) = &mut call.args {
        list.args = vec![FunctionArg::Unnamed(FunctionArgExpr::Expr(verbatim(argument)))];
    }
    call
}

/// An expression that prints as `sql`, since an unquoted identifier prints whatever it holds.
pub fn verbatim(sql: &str) -> Expr {
    Expr::Identifier(Ident::new(sql))
}

/// A key of `ORDER BY` that prints as `sql`.
pub fn verbatim_key(sql: &str) -> OrderByExpr {
    OrderByExpr { expr: verbatim(sql), options: OrderByOptions::default(), with_fill: None }
}

/// `expr` as SQL that any operator can take as its operand.
pub fn operand(expr: &Expr) -> String {
    match expr {
        Expr::Nested(_)
        | Expr::Tuple(_)
        | Expr::Function(_)
        | Expr::Value(_)
        | Expr::Subquery(_) => expr.to_string(),
        _ if reference(expr).is_some() => expr.to_string(),
        _ => format!("({expr})"),
    }
}

/// One condition that holds where all of `conditions` do.
pub fn all_of(conditions: impl IntoIterator<Item = impl Display>) -> String {
    let each = Vec::from_iter(conditions.into_iter().map(|condition| format!("({condition})")));
    if each.is_empty() { "true".to_owned() } else { each.join(" AND ") }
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
pub fn walk(node: &impl Visit, mut on_expr: impl FnMut(&Expr), mut on_query: impl FnMut(&Query)) {
    /// Not generic, since each type of visitor compiles the walk of the whole grammar anew.
    struct Walker<'a> {
        depth: usize,
        on_expr: &'a mut dyn FnMut(&Expr),
        on_query: &'a mut dyn FnMut(&Query),
    }
    impl Visitor for Walker<'_> {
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
    let _ = node.visit(&mut Walker { depth: 0, on_expr: &mut on_expr, on_query: &mut on_query });
}

/// What `pick` makes of the expressions of `node`, outside its subqueries.
pub fn collect<T>(node: &impl Visit, mut pick: impl FnMut(&Expr) -> Option<T>) -> Vec<T> {
    let mut found = Vec::new();
    walk(node, |expr| found.extend(pick(expr)), |_| {});
    found
}

/// Whether any expression of `node`, outside its subqueries, is `wanted`.
pub fn contains(node: &impl Visit, wanted: impl Fn(&Expr) -> bool) -> bool {
    !collect(node, |expr| wanted(expr).then_some(())).is_empty()
}

pub fn has_subquery(node: &impl Visit) -> bool {
    let mut found = false;
    walk(node, |_| {}, |_| found = true);
    found
}

/// The columns that `node` names, outside its subqueries.
pub fn references(node: &impl Visit) -> Vec<Reference> {
    collect(node, |expr| reference(expr).filter(|_| !matches!(expr, Expr::Nested(_))))
}

/// The columns that give `expr` its value, which leaves out those that only decide a `CASE`.
pub fn value_references(expr: &Expr) -> Vec<Reference> {
    let mut all = references(expr);
    let conditions = collect(expr, |expr| match expr {
        Expr::Case { operand, conditions, .. } => {
            let deciding = operand
                .iter()
                .map(AsRef::as_ref)
                .chain(conditions.iter().map(|when| &when.condition));
            Some(Vec::from_iter(deciding.flat_map(references)))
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
