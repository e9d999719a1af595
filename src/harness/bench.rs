//! Everything that the trials of a run share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::arm::{ARMS, Arm, PreparedArm, Programs, Sandbox, Site, Tool, find_ctxd_skill};
use super::chat::Chat;
use super::digest;
use super::driver::Driver;
use super::generate::Recipe;
use super::rag::Index;
use super::request::{Limits, Request, Selection};
use super::scratch::Scratch;
use super::server::Server;
use super::snapshot::{Corpus, Snapshot};
use super::suite::{Question, Subject, Suite, Tables};
use super::task::Task;
use super::trial::{Conditions, Upkeep};
use super::upkeep::{self, Upkeeps};
use crate::error::{Error, IoContext, Result};

pub struct Bench {
    pub driver: &'static str,
    pub limits: Limits,
    pub conditions: Conditions,
    pub stage: Stage,
    pub judge: Option<Chat>,
    suite: Suite,
    programs: Programs,
    sandbox: Option<Sandbox>,
    index: Option<(Index, Upkeeps)>,
    kits: BTreeMap<&'static str, PreparedArm>,
    // Last, so that the database outlives its connections.
    pub scratch: Scratch,
}

/// The loaded database, and the questions with their answers.
pub struct Stage {
    pub server: Server,
    pub tasks: Vec<Task>,
    /// On documents only.
    pub snapshot: Option<Snapshot>,
}

impl Bench {
    /// Does what can fail quickly before it loads the database.
    pub async fn prepare(
        request: &Request,
        suite: Suite,
        selection: &Selection,
        driver: &Driver,
        progress: &impl Fn(String),
    ) -> Result<Self> {
        let judge = request.judge.as_ref().map(|endpoint| Chat::new(endpoint, request.budget));
        let judge = judge.transpose()?;
        let tool = find_ctxd_skill()?;
        let scratch = Scratch::new(&tool)?;
        let psql = match &request.psql {
            None if selection.uses(Tool::Psql) => Some(Programs::find_psql()?),
            named => named.clone(),
        };
        let programs = Programs::link(scratch.private().join("bin"), &tool, psql.as_deref())?;
        let plans = request.plans();
        let secrets = [&request.suite, &plans, &request.out].into_iter().chain(&request.corpus);
        let secrets = Vec::from_iter(secrets.map(PathBuf::as_path));
        let sandbox = match request.no_sandbox {
            true => None,
            // Plans are the user's own files, so the sandbox only keeps their trials apart.
            false if driver.is_replay() => Sandbox::new(&programs, &secrets).ok(),
            false => Some(Sandbox::new(&programs, &secrets)?),
        };
        let questions = &selection.questions;
        let stage = match &suite.subject {
            Subject::Tables(tables) => {
                Stage::of_tables(request, tables, questions, &scratch).await?
            }
            Subject::Documents { folder, generate } => {
                let root = corpus_root(request, &suite.name, *generate, &scratch)?;
                let corpus = Corpus { root: &root, folder, tool: &tool };
                Stage::of_documents(request, &corpus, questions, &scratch).await?
            }
        };
        if stage.server.privileged && !driver.is_replay() && !request.no_sandbox {
            return Err(Error::usage("the login in -d can reach the server's files and programs")
                .with_hint("pass a read-only login now that all is stored, or leave out -d"));
        }
        let mut index = None;
        if let Subject::Documents { folder, .. } = &suite.subject
            && selection.uses(Tool::Rag)
        {
            let (model, database) = (&request.embedding, &stage.server.database);
            let built = Index::build(model, request.budget, database, folder, progress).await?;
            index = Some((built.clone(), upkeep::measure(&built, folder, &tool).await?));
        }
        let mut bench = Self {
            driver: driver.name(),
            limits: request.limits,
            conditions: driver.conditions(),
            stage,
            suite,
            programs,
            sandbox,
            index,
            judge,
            kits: BTreeMap::new(),
            scratch,
        };
        // For every arm, so that one can be added to a run under the same conditions.
        for arm in &ARMS {
            let folder = bench.scratch.folder()?;
            let kit = arm.kit(&bench.suite.subject, &bench.site(folder.path())).await?;
            bench.kits.extend(kit.map(|kit| (arm.name, kit)));
        }
        bench.note_conditions(request);
        Ok(bench)
    }

    fn note_conditions(&mut self, request: &Request) {
        let Limits { max_calls, max_output_bytes, call_timeout, trial_timeout } = self.limits;
        let [call, trial] = [call_timeout, trial_timeout].map(humantime::format_duration);
        let prompts: String = self.kits.values().map(PreparedArm::as_text).collect();
        let cores = std::thread::available_parallelism().map_or(0, usize::from);
        let build = if cfg!(debug_assertions) { "debug" } else { "release" };
        let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
        let Stage { server, tasks, snapshot } = &self.stage;
        let conditions = [
            ("suite", format!("{}, {}", self.suite.name, self.suite.digest)),
            match snapshot {
                Some(snapshot) => ("corpus", snapshot.describe()),
                None => ("database", server.upstream.database.clone()),
            },
            ("driver", self.driver.into()),
            ("prompts", digest(prompts)),
            (
                "limits",
                format!(
                    "{max_calls} calls, {max_output_bytes} bytes and {call} a call, {trial} a trial"
                ),
            ),
            ("sandbox", if self.sandbox.is_some() { "bubblewrap" } else { "none" }.into()),
            ("postgresql", server.version.clone()),
            ("build", format!("{}, {build}", env!("CARGO_PKG_VERSION"))),
            ("machine", format!("{os} {arch}, {cores} cores")),
        ];
        let judge = self.judge.as_ref().map(|judge| ("judge", judge.name()));
        let embeddings = self.index.as_ref().map(|(index, _)| ("embeddings", index.describe()));
        // These decide which questions meet.
        let Request { together, seed, .. } = request;
        let ids = digest(Vec::from_iter(tasks.iter().map(|task| &*task.question.id)).join(" "));
        let grouping = format!("up to {together} of {} questions, seed {seed}, {ids}", tasks.len());
        let together = (*together > 1).then_some(("together", grouping));
        let all = conditions.into_iter().chain(judge).chain(embeddings).chain(together);
        self.conditions.extend(all.map(|(key, value)| (key.to_owned(), value)));
    }

    pub fn kit(&self, arm: &Arm) -> &PreparedArm {
        &self.kits[arm.name]
    }

    pub fn upkeep(&self, arm: &Arm) -> Option<Upkeep> {
        let (_, costs) = self.index.as_ref()?;
        Some(if arm.tool == Tool::Rag { costs.embeddings } else { costs.stored })
    }

    pub fn site<'a>(&'a self, folder: &'a Path) -> Site<'a> {
        Site {
            folder,
            login: &self.stage.server.upstream,
            programs: &self.programs,
            sandbox: self.sandbox.as_ref(),
            tables: match &self.suite.subject {
                Subject::Tables(tables) => Some(tables),
                Subject::Documents { .. } => None,
            },
            index: self.index.as_ref().map(|(index, _)| index),
        }
    }
}

impl Stage {
    async fn of_documents(
        request: &Request,
        corpus: &Corpus<'_>,
        questions: &[Question],
        scratch: &Scratch,
    ) -> Result<Self> {
        let mut tasks = Vec::new();
        for question in questions {
            tasks.push(Task::on_documents(question, corpus.root).await?);
        }
        let server = corpus.serve(request.database.as_deref(), scratch).await?;
        Ok(Self { snapshot: Some(Snapshot::take(corpus, &server).await?), server, tasks })
    }

    async fn of_tables(
        request: &Request,
        tables: &Tables,
        questions: &[Question],
        scratch: &Scratch,
    ) -> Result<Self> {
        if request.corpus.is_some() || request.pages.is_some() {
            return Err(Error::usage("a suite on tables has no corpus")
                .with_hint("leave out --corpus and --pages"));
        }
        let solve = async |owner: &tokio_postgres::Client| -> Result<Vec<Task>> {
            let mut tasks = Vec::new();
            for question in questions {
                tasks.push(Task::on_tables(question, owner).await?);
            }
            Ok(tasks)
        };
        let (tasks, server) = match (&tables.load, &request.database) {
            (Some(sql), None) => {
                let (server, owner) = Server::with_tables(sql, scratch).await?;
                (solve(&owner).await?, server)
            }
            (None, Some(name)) => {
                let server = Server::open(&Server::url_of(name).await?, scratch).await?;
                let connection = server.database.connection().await?;
                (solve(&connection).await?, server)
            }
            (Some(_), Some(_)) => {
                return Err(Error::usage("this suite loads its tables into a server of its own")
                    .with_hint("leave out -d, or take `load` out of the suite"));
            }
            (None, None) => {
                return Err(Error::usage("this suite has no `load`, so it needs a database")
                    .with_hint("name one that holds its tables with -d"));
            }
        };
        Ok(Self { server, tasks, snapshot: None })
    }
}

fn corpus_root(
    request: &Request,
    suite: &str,
    recipe: Option<Recipe>,
    scratch: &Scratch,
) -> Result<PathBuf> {
    match (&request.corpus, recipe) {
        (Some(root), _) => root.canonicalize().cannot("find", root),
        (None, Some(recipe)) => {
            let root = scratch.private().join("corpus");
            Recipe { pages: request.pages.unwrap_or(recipe.pages), ..recipe }.write(&root)?;
            Ok(root)
        }
        (None, None) => Err(Error::usage(format!("the suite {suite} needs a corpus"))
            .with_hint("name the folder of documents with --corpus")),
    }
}
