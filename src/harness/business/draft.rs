//! The generated questions → a suite, and plans in which every arm sends the same SQL.

use serde::Deserialize;
use serde_json::json;

use super::{FILES, LOAD, NOTES};
use crate::error::Result;
use crate::harness::failure;
use crate::harness::grade::Grade;
use crate::harness::plan::{Plan, Plans};
use crate::harness::suite::{Question, Sources, SuiteFile, Tier};
use crate::text::shell_word;

#[derive(Deserialize)]
pub struct Drafts {
    question: Vec<Draft>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Draft {
    id: String,
    tier: Tier,
    #[serde(default)]
    tags: Vec<String>,
    text: String,
    grade: Option<Grade>,
    #[serde(default)]
    tolerance: f64,
    sql: String,
    gold: Option<String>,
    given: Option<Given>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    file: String,
    columns: String,
    extract: String,
    rows: String,
}

impl Drafts {
    pub fn parse(text: &str) -> Result<Self> {
        toml::from_str(text)
            .map_err(|cause| failure(format!("cannot generate the questions: {cause}")))
    }

    pub fn suite(&self, name: &str) -> Result<String> {
        let sources = Sources {
            load: Some(LOAD.into()),
            notes: Some(NOTES.into()),
            files: FILES.iter().map(|(name, _)| name.into()).collect(),
        };
        SuiteFile::on_tables(name, sources, self.question.iter().map(Draft::question).collect())
    }

    pub fn plans(&self) -> Plans {
        Plans::from_iter(self.question.iter().flat_map(|draft| {
            [("skill", draft.in_skill()), ("psql", draft.in_psql()), ("mcp", draft.in_mcp())]
                .map(|(arm, steps)| (draft.id.clone(), arm.to_owned(), Plan::Prints(steps)))
        }))
    }
}

impl Draft {
    fn question(&self) -> Question {
        Question {
            id: self.id.clone(),
            tier: self.tier,
            tags: self.tags.clone(),
            text: self.text.clone(),
            grade: self.grade.unwrap_or(Grade::Number),
            tolerance: self.tolerance,
            gold: vec![self.gold.clone().unwrap_or_else(|| self.with_rows())],
            rubric: None,
            expect: None,
            reads: None,
        }
    }

    /// The query, with the local file's rows written into it.
    fn with_rows(&self) -> String {
        let Some(Given { columns, rows, .. }) = &self.given else { return self.sql.clone() };
        let names = columns.split(',').filter_map(|column| column.split_whitespace().next());
        format!(
            "WITH given ({}) AS (VALUES {rows})\n{}",
            Vec::from_iter(names).join(", "),
            self.sql
        )
    }

    fn exports(&self) -> bool {
        self.grade == Some(Grade::File)
    }

    fn in_skill(&self) -> Vec<String> {
        let mut command = match &self.given {
            Some(Given { file, columns, extract, .. }) => {
                format!("{extract} {file} | ctxd-skill query --with 'given({columns})=-'")
            }
            None => "ctxd-skill query".to_owned(),
        };
        command += &format!(" {}", shell_word(&self.sql));
        if self.exports() {
            command += " -o export.csv";
        }
        vec![command]
    }

    fn in_psql(&self) -> Vec<String> {
        let mut command = match &self.given {
            Some(Given { file, columns, extract, .. }) => format!(
                "{extract} {file} | psql -c 'BEGIN READ WRITE; CREATE TEMP TABLE given ({columns})' \
                 -c '\\copy given FROM pstdin'"
            ),
            None => "psql".to_owned(),
        };
        command += &format!(" -XqAtc {}", shell_word(&self.sql));
        if self.exports() {
            command += " --csv > export.csv && echo export.csv";
        }
        vec![command]
    }

    /// With no shell, the agent has to read the file and write its rows into the query.
    fn in_mcp(&self) -> Vec<String> {
        let mut query = json!({ "sql": self.with_rows() });
        if self.exports() {
            query["save_as"] = "csv".into();
        }
        let read = |given: &Given| format!("attachment {}", json!({ "name": given.file }));
        self.given.iter().map(read).chain([format!("query {query}")]).collect()
    }
}
