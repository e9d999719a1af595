//! A seeded suite on a messy business database. The seed decides the names, where the traps lie
//! and the answers, so a seed that nobody has looked at is a held-out test.

mod draft;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use minijinja::{Environment, UndefinedBehavior, Value, context};
use twox_hash::XxHash3_64;

use self::draft::Drafts;
use super::suite::Business;
use super::{create_empty_folder, failure};
use crate::error::{Error, ErrorCode, IoContext, Result};

pub const SUITE: &str = "suite.toml";
pub const PLANS: &str = "suite.plans.toml";
const LOAD: &str = "load.sql";
const NOTES: &str = "notes.md";
/// Enough accounts for every question to have an answer, and few enough for an export to be graded.
const ACCOUNTS: std::ops::RangeInclusive<u32> = 200..=1_000_000;
const CHOICES: &str = include_str!("choices.jinja");
const QUESTIONS: &str = include_str!("questions.toml");
const DATABASE: [(&str, &str); 2] = [
    (LOAD, include_str!("../../../sql/harness/business/load.sql")),
    (NOTES, include_str!("notes.md")),
];
const FILES: [(&str, &str); 4] = [
    ("audit-sample.txt", include_str!("files/audit-sample.txt")),
    ("dock.log", include_str!("files/dock.log")),
    ("fair-leads.csv", include_str!("files/fair-leads.csv")),
    ("supplier-costs.csv", include_str!("files/supplier-costs.csv")),
];

impl Business {
    /// The suite's files, by name.
    pub fn render(self) -> Result<BTreeMap<&'static str, String>> {
        if !ACCOUNTS.contains(&self.accounts) {
            let message = format!("cannot generate {} accounts", self.accounts);
            return Err(Error::new(ErrorCode::Limit, message).with_hint("ask for 200 to 1000000"));
        }
        let templates = self.templates();
        let fill = |template: &str| {
            let values = context! { seed => self.seed, size => self.accounts };
            let filled = templates.render_str(&format!("{CHOICES}{template}\n"), values);
            filled.map_err(|cause| failure(format!("cannot generate the suite: {cause:#}")))
        };
        let mut files = BTreeMap::new();
        for (name, template) in DATABASE.into_iter().chain(FILES) {
            files.insert(name, fill(template)?);
        }
        let drafts = Drafts::parse(&fill(QUESTIONS)?)?;
        files.insert(SUITE, drafts.suite(&format!("business {}", self.seed))?);
        files.insert(PLANS, drafts.plans().to_toml()?);
        Ok(files)
    }

    pub fn write(self, root: &Path) -> Result<()> {
        let files = self.render()?;
        create_empty_folder(root)?;
        files.iter().try_for_each(|(name, text)| {
            let path = root.join(name);
            fs::write(&path, text).cannot("write", &path)
        })
    }

    /// Each choice is a hash of its own name, so a new one leaves the others as they were.
    fn templates(self) -> Environment<'static> {
        let below = move |name: &str, bound: u64| {
            XxHash3_64::oneshot(format!("{} {name}", self.seed).as_bytes()) % bound
        };
        let mut templates = Environment::new();
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        templates.add_function("pick", move |name: &str, choices: Vec<Value>| {
            choices[below(name, choices.len() as u64) as usize].clone()
        });
        templates.add_function("number", move |name: &str, least: u64, most: u64| {
            least + below(name, most - least + 1)
        });
        templates.add_function("draw", move |name: &str, count: u32, most: u64| {
            Value::from_iter((0..count).map(|n| 1 + below(&format!("{name} {n}"), most)))
        });
        templates
    }
}
