//! Named tables for a person at a terminal: a line a column, and below them what psql's `\d` has.

use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width};

use super::column::{index, type_name};
use super::entry::{Detail, Entry, flat};
use super::line::{heading, labels, remarks};
use super::values::{HANDFUL, contents, gaps};
use crate::catalog::disclosure::without_private_parts;
use crate::catalog::{ForeignKey, Index};
use crate::profile::{ColumnProfile, Overview};
use crate::render::table::{RULE, STYLE};
use crate::render::{Screen, Voice};
use crate::text::{listing, one_line, printable};

const HEADER: [&str; 4] = ["column", "type", "holds", "comment"];
/// No limit that any text reaches, and one that leaves room to compute with.
const UNLIMITED: usize = usize::MAX / 4;

impl Overview {
    pub(crate) fn on_terminal(&self, screen: Screen) -> String {
        let mut blocks = vec![self.head(UNLIMITED, Voice::Flags).join("\n")];
        blocks.extend(Entry::all(self).iter().map(|entry| block(entry, screen)));
        let mut foot = self.foot(UNLIMITED);
        let others =
            listing(self.others.iter().map(|it| one_line(&it.sql_name)), self.others.len());
        foot.extend((!self.others.is_empty()).then(|| format!("by name only: {others}")));
        blocks.extend((!foot.is_empty()).then(|| foot.join("\n")));
        blocks.join("\n\n")
    }
}

fn block(entry: &Entry<'_>, screen: Screen) -> String {
    let rows = Vec::from_iter(entry.columns().iter().map(|column| row(entry, column)));
    let is_used = |at: usize| at < 2 || rows.iter().any(|row| !row[at].is_empty());
    let used = Vec::from_iter((0..HEADER.len()).filter(|&at| is_used(at)));
    let mut table = Table::new();
    table.load_style(STYLE.header_separator(RULE)).set_header(used.iter().map(|&at| HEADER[at]));
    table.add_rows(rows.iter().map(|row| used.iter().map(|&at| one_line(&row[at]))));
    table
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(screen.width.try_into().unwrap_or(u16::MAX));
    // A name that is broken over two lines cannot be copied.
    table.set_constraints([
        ColumnConstraint::ContentWidth,
        ColumnConstraint::UpperBoundary(Width::Percentage(30)),
    ]);

    let mut lines = vec![one_line(&heading(entry, Detail::Close)).into_owned(), table.trim_fmt()];
    lines.extend(
        labels(entry)
            .into_iter()
            .chain(remarks(entry, Detail::Close))
            .map(|it| one_line(&it).into_owned()),
    );
    for (title, items) in sections(entry).into_iter().filter(|(_, items)| !items.is_empty()) {
        lines.push(format!("{title}:"));
        lines.extend(items.iter().map(|item| format!("    {}", printable(item))));
    }
    lines.join("\n")
}

fn row(entry: &Entry<'_>, ColumnProfile { column, profile }: &ColumnProfile) -> [String; 4] {
    let not_null = if column.nullable { "" } else { " not null" };
    let joins = entry.joins_from(column).map(|join| entry.join(join, true));
    let gaps = profile.as_ref().and_then(gaps).map(|gaps| format!("[{gaps}]"));
    let holds = joins.chain(contents(column, profile.as_ref(), 2 * HANDFUL)).chain(gaps);
    [
        column.sql_name.clone(),
        type_name(column, true) + not_null,
        Vec::from_iter(holds).join(" "),
        flat(column.comment.as_deref().unwrap_or_default(), usize::MAX),
    ]
}

fn sections(entry: &Entry<'_>) -> [(&'static str, Vec<String>); 7] {
    let first = entry.first();
    let (definition, logic) = (&first.table.definition, first.logic.as_ref());
    let named_index = |it: &Index| {
        format!("{}: {}{}", it.name, index(it), if it.primary { ", the primary key" } else { "" })
    };
    let compound = first.joins.iter().filter(|join| join.key.columns.len() > 1);
    let referrer = |key: &ForeignKey| format!("{}({})", key.table, key.columns.join(", "));
    let defaults = first.table.columns().iter().filter_map(|column| {
        Some(format!(
            "{}: {}",
            column.sql_name,
            without_private_parts(logic?.defaults.get(&column.name)?)
        ))
    });
    [
        ("Defaults", defaults.collect()),
        ("Indexes", definition.indexes.iter().map(named_index).collect()),
        (
            "Joins of several columns",
            compound
                .map(|it| format!("({}){}", it.key.columns.join(", "), entry.join(it, true)))
                .collect(),
        ),
        ("Referenced by", definition.referenced_by.iter().map(referrer).collect()),
        ("Checks", logic.map(|it| it.checks.clone()).unwrap_or_default()),
        ("Triggers", logic.map(|it| it.triggers.clone()).unwrap_or_default()),
        (
            "Source",
            logic
                .iter()
                .flat_map(|it| &it.source)
                .flat_map(|it| it.lines())
                .map(str::to_owned)
                .collect(),
        ),
    ]
}
