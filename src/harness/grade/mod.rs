//! Comparing an answer with the expected one.

mod table;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

/// Past this, an answer that holds every fact may be no more than a pasted page.
const MAX_FACTS_ANSWER_BYTES: usize = 4000;
/// A number with commas between its thousands.
static GROUPED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b\d{1,3}(,\d{3})+\b").expect("the pattern is valid"));

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// One number, equal to the expected one.
    Number,
    /// Exactly the expected lines, in any order.
    Set,
    /// Every expected line appears, as whole words.
    Facts,
    /// The expected rows in any order, whatever the columns' names and order.
    Table,
    /// As `Table`, of a file that the agent wrote and names.
    File,
    /// A judge decides. In a replay, which has none, as `Facts`.
    Rubric,
}

/// `Err` says what is wrong with the answer.
pub type Verdict = Result<(), String>;

impl Grade {
    /// Tells the agent the form that [`Self::check`] reads.
    pub fn form(self) -> &'static str {
        match self {
            Self::Number => "the number alone",
            Self::Set => "the items, one a line, with nothing else",
            Self::Table => "the rows, one a line, with ` | ` between columns and no header",
            Self::File => "the path of a CSV file that holds the rows",
            Self::Facts | Self::Rubric => {
                "a short answer that spells names and values as the documents do"
            }
        }
    }

    pub fn compares_numbers(self) -> bool {
        matches!(self, Self::Number | Self::Table | Self::File)
    }

    /// Of what is expected, and of a file.
    pub fn max_bytes(self) -> usize {
        if self == Self::File { 64 << 20 } else { 16 << 10 }
    }

    /// An empty expectation would pass an arm that prints nothing.
    pub fn check_expected(self, expected: &str) -> Result<(), String> {
        if expected.is_empty() {
            Err("printed nothing".into())
        } else if self == Self::Number && numbers(expected).len() != 1 {
            Err("must print exactly one number".into())
        } else {
            Ok(())
        }
    }

    /// For `File`, `answer` is the file's text.
    pub fn check(self, answer: &str, expected: &str, tolerance: f64) -> Verdict {
        match self {
            Self::Number => same_number(conclusion(answer), expected, tolerance),
            Self::Set => same_set(conclusion(answer), expected),
            Self::Table => table::same_rows(conclusion(answer), expected, tolerance),
            Self::File => table::same_file(answer, expected, tolerance),
            Self::Facts | Self::Rubric => has_facts(conclusion(answer), expected),
        }
    }
}

/// The text after the last `ANSWER 1:`, `ANSWER 2:` and so on, each up to the next.
pub fn numbered(reply: &str, questions: usize) -> Vec<Option<&str>> {
    static LABEL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[*#]*\s*ANSWER ([0-9]+):\**").expect("a valid pattern"));
    let mut answers = vec![None; questions];
    for (label, text) in LABEL.captures_iter(reply).zip(LABEL.split(reply).skip(1)) {
        let position = label[1].parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        if let Some(answer) = position.and_then(|position| answers.get_mut(position)) {
            *answer = Some(text.trim());
        }
    }
    answers
}

/// What follows the last `ANSWER:`, or all of a reply that has none.
pub fn conclusion(reply: &str) -> &str {
    let rest = reply.rsplit_once("ANSWER:").map_or(reply, |(_, rest)| rest);
    rest.strip_prefix("**").unwrap_or(rest).trim()
}

/// Each number in one spelling. They stay text, so that long ones keep every digit.
fn numbers(text: &str) -> BTreeSet<String> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"-?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)?\.?[0-9]*\w*").expect("a valid pattern")
    });
    let spell = |found: &str| {
        let (sign, digits) = found.strip_prefix('-').map_or(("", found), |rest| ("-", rest));
        let digits = digits.replace(',', "");
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let is_number = digits.contains(|c: char| c.is_ascii_digit())
            && whole.chars().chain(fraction.chars()).all(|c| c.is_ascii_digit());
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        is_number.then(|| format!("{sign}0{whole}.{fraction}"))
    };
    NUMBER.find_iter(text).filter_map(|found| spell(found.as_str())).collect()
}

/// Of two numbers as [`numbers`] spells them.
fn is_near(found: &str, wanted: &str, tolerance: f64) -> bool {
    // Without the margin, 0.07 - 0.06 would be more than 0.01.
    let within = |(a, b): (f64, f64)| (a - b).abs() <= tolerance + b.abs().max(tolerance) * 1e-12;
    let both = found.parse().ok().zip(wanted.parse().ok());
    found == wanted || (tolerance > 0.0 && both.is_some_and(within))
}

fn same_number(answer: &str, expected: &str, tolerance: f64) -> Verdict {
    match &Vec::from_iter(numbers(answer))[..] {
        [] => Err("the answer holds no number".into()),
        [found] if numbers(expected).iter().all(|wanted| is_near(found, wanted, tolerance)) => {
            Ok(())
        }
        [_] => Err("the number differs".into()),
        _ => Err("the answer holds several numbers".into()),
    }
}

fn same_set(answer: &str, expected: &str) -> Verdict {
    let separators: &[char] = if expected.contains(',') { &['\n'] } else { &['\n', ','] };
    let items = |text: &str| -> BTreeSet<String> {
        let parts = text.split(separators).filter(|part| !part.trim().starts_with("```"));
        parts.map(item).filter(|item| !item.is_empty()).collect()
    };
    let (found, wanted) = (items(answer), items(expected));
    if found == wanted {
        return Ok(());
    }
    Err(format!(
        "missing: {}; extra: {}",
        sample(wanted.difference(&found)),
        sample(found.difference(&wanted))
    ))
}

/// Drops list and code markup, and the leading slash that only a filesystem's paths have.
fn item(part: &str) -> String {
    static BULLET: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(?:[-*•]|[0-9]+[.)])\s+").expect("a valid pattern"));
    let bare = BULLET.replace(part.trim(), "");
    let bare = bare.trim_matches(['`', '"', '\'', '*']).trim_start_matches('/');
    bare.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn has_facts(answer: &str, expected: &str) -> Verdict {
    if answer.len() > MAX_FACTS_ANSWER_BYTES {
        return Err(format!("the answer is longer than {MAX_FACTS_ANSWER_BYTES} bytes"));
    }
    // Markdown escapes underscores, and an answer may copy that.
    let plain = |text: &str| {
        let text = GROUPED.replace_all(text, |number: &Captures<'_>| number[0].replace(',', ""));
        text.replace("\\_", "_").to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let answer = plain(answer);
    let mut missing = expected.lines().filter(|fact| !mentions(&answer, &plain(fact))).peekable();
    match missing.peek() {
        None => Ok(()),
        Some(_) => Err(format!("missing: {}", sample(missing))),
    }
}

/// `30` is not in `300`, `1.30` or `30.5`, but it is in `30.`.
fn mentions(text: &str, fact: &str) -> bool {
    fn continues(mut outward: impl Iterator<Item = char>) -> bool {
        match outward.next() {
            Some('.') => outward.next().is_some_and(|c| c.is_ascii_digit()),
            next => next.is_some_and(|c| c.is_alphanumeric() || c == '_'),
        }
    }
    fact.is_empty()
        || text.match_indices(fact).any(|(at, _)| {
            !continues(text[..at].chars().rev()) && !continues(text[at + fact.len()..].chars())
        })
}

fn sample(items: impl Iterator<Item = impl AsRef<str>>) -> String {
    let items: Vec<_> = items.map(|item| item.as_ref().to_owned()).collect();
    match items.len() {
        0 => "none".into(),
        1..=3 => items.join(", "),
        all => format!("{} and {} more", items[..3].join(", "), all - 3),
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_set;
    use proptest::test_runner::TestRunner;

    use super::Grade::*;

    #[test]
    fn near_misses_fail_and_other_spellings_pass() {
        for (grade, answer, expected, passes) in [
            (Number, "I read 3 pages.\n**ANSWER:** 1,204.", "1204", true),
            (Number, "ANSWER: 2.50", "2.5", true),
            (Number, "74 sev1 pages", "74", true),
            (Number, "0", "0", true),
            (Number, "74 or 75", "74", false),
            (Number, "-74", "74", false),
            (Number, "740", "74", false),
            (Number, ".74", "74", false),
            (Number, "74k", "74", false),
            (Number, "", "0", false),
            (Number, "9007199254740992", "9007199254740993", false),
            (Set, "ANSWER:\n```\n- `/D/b.md`\n2. D/a.md\n```", "D/a.md\nD/b.md", true),
            (Set, "b, a", "a\nb", true),
            (Set, "get\t47", "get 47", true),
            (Set, "a\nb\nc", "a\nb", false),
            (Set, "a", "a\nb", false),
            (Set, "a\nb", "a, b", false),
            (Facts, "Set my\\_port to 30.", "MY_PORT\n30", true),
            (Facts, "MY_PORT_2 is 30", "MY_PORT\n30", false),
            (Facts, "300, 1.30 or 30.5", "30", false),
            (Facts, "30,000 or 1,030", "30", false),
            (Facts, "1,204 and 7,8", "1204\n8", true),
            (Facts, "30? No. ANSWER: 7", "30", false),
            (Facts, &"30 ".repeat(2000), "30", false),
        ] {
            assert_eq!(grade.check(answer, expected, 0.0).is_ok(), passes, "{answer:?}");
        }
    }

    #[test]
    fn a_tolerance_reaches_as_far_as_it_says() {
        for (answer, expected, passes) in [
            ("0.07", "0.06", true),
            ("0", "0.01", true),
            ("€1,204.49", "1204.50", true),
            ("1204.48", "1204.50", false),
            ("-0.06", "0.06", false),
        ] {
            assert_eq!(Number.check(answer, expected, 0.01).is_ok(), passes, "{answer}");
        }
    }

    #[test]
    fn a_reply_is_split_at_its_numbered_answers() {
        let reply = "ANSWER 2: 5\n**ANSWER 1:** a | 1\nb | 2\nANSWER 2: 6\nANSWER 9: 7";
        assert_eq!(super::numbered(reply, 3), [Some("a | 1\nb | 2"), Some("6"), None]);
    }

    #[test]
    fn only_the_same_number_or_set_passes() {
        let inputs = (proptest::num::i64::ANY, btree_set("[a-zé_]{1,8}", 2..9), ".*");
        let property = |(n, items, noise): (i64, std::collections::BTreeSet<String>, String)| {
            assert!(Number.check(&format!("{noise} ANSWER: {n}"), &n.to_string(), 0.0).is_ok());
            assert!(Number.check(&(n ^ 1).to_string(), &n.to_string(), 0.0).is_err());
            let mut items: Vec<_> = items.into_iter().collect();
            let expected = items.join("\n");
            items.reverse();
            for grade in [Set, Facts] {
                assert!(grade.check(&items.join(", "), &expected, 0.0).is_ok());
                assert!(grade.check(&items[1..].join(", "), &expected, 0.0).is_err());
                assert!(grade.check(&noise, "\u{1}", 0.0).is_err() || noise.contains('\u{1}'));
            }
            Ok(())
        };
        TestRunner::deterministic().run(&inputs, property).unwrap();
    }
}
