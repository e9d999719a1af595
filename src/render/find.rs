//! Where a value occurs, a line for each value of each column.

use super::Voice;
use crate::profile::find::Occurrences;
use crate::text::{count, one_line};

const MAX_TEXT_BYTES: usize = 8 * 1024;

impl Occurrences {
    /// Table, column, value and count, parted by tabs.
    pub(crate) fn text(&self) -> String {
        self.lines().concat()
    }

    fn lines(&self) -> Vec<String> {
        let mut bytes = 0;
        let lines = self.items.iter().map(|item| {
            let key = item.key.as_ref().map_or(String::new(), |key| format!("->'{key}'"));
            let fields = [&item.table, &format!("{}{key}", item.column), &item.value]
                .map(|field| one_line(field).into_owned());
            format!("{}\t{}{}\n", fields.join("\t"), if item.exact { "" } else { "~" }, item.count)
        });
        lines
            .take_while(|line| {
                bytes += line.len();
                bytes <= MAX_TEXT_BYTES
            })
            .collect()
    }

    pub(crate) fn remarks(&self, voice: Voice) -> Vec<String> {
        let (tables, database) = (count(self.searched as u64, "table"), one_line(&self.database));
        let mut remarks = vec![match self.items.len() {
            0 => format!("no match in {tables} · db {database}"),
            _ => format!("searched {tables} · db {database} · columns: table, column, value, rows"),
        }];
        remarks.splice(..0, self.cautions.iter().map(|stale| stale.caution()));
        if self.items.iter().any(|item| item.masked) {
            remarks.push("a value that is withheld shows as its shape, with a for a letter and 9 for a digit".to_owned());
        }
        let mut items: Vec<_> = self.items.iter().collect();
        items.sort_by_key(|item| (&item.table, &item.column));
        let columns =
            items.chunk_by(|one, other| (&one.table, &one.column) == (&other.table, &other.column));
        let cut = columns.filter(|column| column[0].matching_values > column.len() as i64).take(10);
        remarks.extend(cut.map(|it| {
            format!(
                "{}.{} has {}{} matching values in all",
                it[0].table,
                it[0].column,
                if it[0].exact { "" } else { "at least " },
                it[0].matching_values
            )
        }));
        if let more @ 1.. = self.items.len() - self.lines().len() {
            remarks.push(format!(
                "{} left out to fit; name tables, or ask for {}",
                count(more as u64, "more line"),
                voice.either("--exact", "exact")
            ));
        }
        remarks.extend(self.unmatched.iter().map(super::schema::miss));
        remarks.extend(self.notes.iter().map(|note| one_line(&note.to_string()).into_owned()));
        if self.stopped_by == Some("budget") {
            remarks.push(format!(
                "name those tables, or raise {}",
                voice.either("--budget", "budget")
            ));
        }
        if !self.items.is_empty() {
            let next = voice.either("`ctxd-skill related TABLE --where SQL`", "related");
            remarks.push(format!("{next} shows a row with all that belongs to it"));
        }
        remarks
    }
}
