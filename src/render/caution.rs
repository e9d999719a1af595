//! The wording of cautions, and of what went unchecked.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::json;

use super::Voice;
use crate::catalog::Restriction;
use crate::hint::{Invisible, Lookalike};
use crate::query::caution::{Absence, Caution, CheckResults, Code, Obstacle, Repetition, RowsRead};
use crate::text::{count, elapsed, listing, literal, one_line, shorten, thousands};

impl CheckResults {
    /// None for a result that is clean and fully checked.
    pub(super) fn lines(&self, voice: Voice) -> Vec<String> {
        let cautions =
            self.cautions.iter().map(|it| format!("caution {}: {}", it.code(), it.text()));
        let lookups = self.lookups.iter().map(|lookup| format!("note: {}", lookup.text()));
        cautions.chain(lookups).chain(self.unchecked_line(voice)).collect()
    }

    fn unchecked_line(&self, voice: Voice) -> Option<String> {
        let mut codes: BTreeMap<Obstacle, Vec<String>> = BTreeMap::new();
        for unchecked in &self.unchecked {
            codes.entry(unchecked.reason).or_default().push(unchecked.code.to_string());
        }
        let parts =
            codes.iter().map(|(reason, codes)| format!("{} ({})", codes.join(", "), reason.text()));
        let is_for_speed =
            codes.contains_key(&Obstacle::Time) || codes.contains_key(&Obstacle::Sample);
        let remedy = match voice {
            Voice::Flags if is_for_speed => "; --checks all lifts the limit",
            Voice::Tools if is_for_speed => r#"; checks "all" lifts the limit"#,
            _ => "",
        };
        (!codes.is_empty())
            .then(|| format!("unchecked: {}{remedy}", Vec::from_iter(parts).join(", ")))
    }
}

/// As a report or a workbook stores them, a line each.
impl fmt::Display for CheckResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines(Voice::Library).iter().try_for_each(|line| writeln!(f, "{}", one_line(line)))
    }
}

impl Obstacle {
    fn text(self) -> &'static str {
        match self {
            Self::Time => "out of time",
            Self::Sample => "only a sample was read",
            Self::Locks => "it would lock every partition",
            Self::Failed => "the check failed on the server",
            Self::Unparsed => "this SQL is beyond the checks' parser",
            Self::Volatile => "the query is volatile, and is not run twice",
            Self::Order => "the result depends on an unstated order",
            Self::Correlated => "in a correlated subquery",
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Serialize for Caution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({ "code": self.code(), "message": self.text() }).serialize(serializer)
    }
}

impl Caution {
    fn text(&self) -> String {
        let text = match self {
            Self::OtherReading(reading, answers) => reading.text(answers.as_ref()),
            Self::FanOut(repetition) => repetition.text(),
            Self::NoSuchValue(absence) => absence.text(),
            Self::OuterColumn { column, table } => format!(
                "{table} has no column {column}, so the subquery gives the outer query's {column}, \
                 which is compared with itself"
            ),
            Self::TieAtLimit { limit, more, is_lower_bound } => format!(
                "LIMIT {limit} cut {}{} tied with the last one kept, so which are shown is chance; \
                 add a tie-breaker to ORDER BY, or write FETCH FIRST {limit} ROWS WITH TIES",
                if *is_lower_bound { "at least " } else { "" },
                count(*more, "row"),
            ),
            Self::RowSecurity { restriction, visible_rows } => {
                row_security(restriction.as_ref(), *visible_rows)
            }
            Self::InvisibleCharacter(found) => found.text(),
            Self::Slow { took, diagnosis } => {
                let advice = diagnosis.iter().map(|it| format!("; {}; {}", it.fact, it.remedy));
                format!("the query took {}{}", elapsed(*took), String::from_iter(advice))
            }
            Self::LockWait(wait) => wait.to_string(),
            Self::StaleStandby(stale) => stale.to_string(),
            Self::HiddenSessions => {
                "this login cannot see the state, query or waits of other logins' sessions, \
                so those are NULL or left out; seeing them takes the role pg_read_all_stats"
                    .into()
            }
        };
        one_line(&text).into_owned()
    }
}

fn row_security(restriction: Option<&Restriction>, visible_rows: Option<u64>) -> String {
    const EFFECT: &str = "so totals cover only what it may see";
    let Some((Restriction { table, rows: all_rows, .. }, rule)) =
        restriction.and_then(|it| Some((it, it.rule()?)))
    else {
        return format!("row security limits this login on a table that was read, {EFFECT}");
    };
    let of_all = all_rows.map(|rows| format!(" of about {}", thousands(rows))).unwrap_or_default();
    let visible =
        visible_rows.map(|rows| format!(" ({}{of_all} rows are visible)", thousands(rows)));
    format!(
        "row security limits this login on {table}, {EFFECT}: {rule}{}",
        visible.unwrap_or_default()
    )
}

impl Repetition {
    pub(super) fn text(&self) -> String {
        let text = format!(
            "{} counts {} row{} of {} {} times{}, because a join repeats them",
            shorten(&self.aggregate, 70),
            thousands(self.rows),
            if self.rows == 1 { "" } else { "s" },
            self.table,
            thousands(self.times),
            if self.is_partial { " in the first joined rows alone" } else { "" },
        );
        one_line(&text).into_owned()
    }
}

impl Absence {
    fn text(&self) -> String {
        let Self { column, distinct, .. } = self;
        let place = match self.among {
            RowsRead::All => column.clone(),
            RowsRead::Filtered => format!("{column} under the other conditions"),
            RowsRead::Sample => format!("a sample of {column}"),
        };
        let detail = if *distinct == 0 {
            ", which holds none".to_owned()
        } else if self.shown.is_empty() {
            let shape = self.shape.iter().map(|shape| format!(", shaped like {}", literal(shape)));
            let twin =
                if self.has_hidden_twin { "; one differs only in case or spacing" } else { "" };
            format!(" ({}{}){twin}", count(*distinct as u64, "value"), String::from_iter(shape))
        } else {
            format!(": {}", listing(self.shown.iter().map(|value| literal(value)), *distinct))
        };
        format!("{} is not among the values seen in {place}{detail}", literal(&self.value))
    }
}

impl Invisible {
    pub(super) fn text(&self) -> String {
        let (what, remedy) = match self.kind {
            Lookalike::NoBreakSpace => ("a no-break space", "type a plain space"),
            Lookalike::ZeroWidth => ("a zero-width character", "delete it, or type a plain space"),
            Lookalike::Space => ("a typographic space", "type a plain space"),
            Lookalike::SingleQuote => ("a curly quote", "type a straight '"),
            Lookalike::DoubleQuote => ("a curly quote", "type a straight \""),
        };
        let code = format!("U+{:04X}", u32::from(self.character));
        let word = shorten(&self.word, 60).replace(self.character, &format!("<{code}>"));
        format!("{what} ({code}) in line {} makes {word} one name; {remedy}", self.line)
    }
}
