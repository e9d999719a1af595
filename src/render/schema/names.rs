//! Tables that there is no room to describe, as a list of names.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::line::magnitude;
use crate::catalog::Relation;
use crate::profile::fold::{MIN_SERIES, series};
use crate::text::one_line;

/// At most `room` bytes.
pub fn list(relations: &[Relation], room: usize) -> String {
    let name = |relation: &Relation| one_line(&relation.sql_name).into_owned();
    let with_rows = |relation: &Relation| match relation.estimated_rows {
        Some(rows) => format!("{} ~{}", name(relation), magnitude(rows)),
        None => name(relation),
    };
    let whole = |entry: &dyn Fn(&Relation) -> String| {
        let text = relations.iter().map(entry).collect::<Vec<_>>().join(", ");
        (text.len() <= room).then_some(text)
    };
    whole(&with_rows).or_else(|| whole(&name)).unwrap_or_else(|| digest(relations, room))
}

/// The first names that fit in `room`.
pub fn bare(relations: &[Relation], room: usize) -> String {
    let mut names = Vec::from_iter(relations.iter().map(|it| (it.sql_name.clone(), 1)));
    names.sort();
    fill("", names, room)
}

/// The schemas, the common prefixes, and then the largest tables, with numbered series as globs.
fn digest(relations: &[Relation], room: usize) -> String {
    let mut lines = Vec::new();
    let schemas = groups(relations, |relation| Some(relation.schema.clone()));
    if schemas.len() > 1 {
        lines.push(fill("schemas: ", counted(schemas), room / 6));
    }
    let mut prefixes =
        groups(relations, |relation| Some(format!("{}_*", relation.name.split_once('_')?.0)));
    prefixes.retain(|(_, members)| members.len() >= MIN_SERIES);
    if prefixes.len() > 1 {
        lines.push(fill("prefixes: ", counted(prefixes), room / 6));
    }

    let rows = |members: &[&Relation]| members.iter().filter_map(|m| m.estimated_rows).sum::<u64>();
    let mut entries = Vec::new();
    for (glob, members) in groups(relations, |relation| Some(series(&relation.sql_name))) {
        if members.len() >= MIN_SERIES {
            let text =
                format!("{glob} ({} tables, such as {})", members.len(), members[0].sql_name);
            entries.push((rows(&members), members.len(), text));
        } else {
            entries.extend(members.iter().map(|&m| (rows(&[m]), 1, m.sql_name.clone())));
        }
    }
    entries.sort_by_key(|&(rows, tables, _)| Reverse((rows, tables)));
    let used: usize = lines.iter().map(|line| line.len() + 1).sum();
    let entries = entries.into_iter().map(|(_, tables, text)| (text, tables)).collect();
    lines.push(fill("largest first: ", entries, room.saturating_sub(used)));
    lines.join("\n")
}

type Groups<'a> = Vec<(String, Vec<&'a Relation>)>;

/// The largest first.
fn groups(relations: &[Relation], key: impl Fn(&Relation) -> Option<String>) -> Groups<'_> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for relation in relations {
        if let Some(key) = key(relation) {
            groups.entry(key).or_default().push(relation);
        }
    }
    let mut groups: Groups = groups.into_iter().collect();
    groups.sort_by_key(|(_, members)| Reverse(members.len()));
    groups
}

fn counted(groups: Groups<'_>) -> Vec<(String, usize)> {
    groups.into_iter().map(|(key, members)| (format!("{key} ({})", members.len()), 1)).collect()
}

/// As many entries as fit in `room`, and a count of the things that the others stand for.
pub fn fill(label: &str, entries: Vec<(String, usize)>, room: usize) -> String {
    const COUNT_BYTES: usize = "and 9999999 more".len();
    let mut left: usize = entries.iter().map(|(_, weight)| weight).sum();
    let mut line = label.to_owned();
    for (text, weight) in &entries {
        let text = one_line(text);
        if line.len() + text.len() + 2 + COUNT_BYTES > room {
            return format!("{line}and {left} more");
        }
        line = line + &text + ", ";
        left -= weight;
    }
    line.trim_end_matches(", ").to_owned()
}
