//! What an application lets its agent reach.

use std::path::PathBuf;
use std::time::Duration;

use super::attachments::Readable;
use super::files::FileTools;
use super::pages::Pages;
use super::server::Server;
use super::tables::SqlTools;
use super::toolset::Toolset;
use crate::call::Query;
use crate::call::files::Corpus;
use crate::catalog::notes;
use crate::corpus::FolderName;
use crate::db::Database;
use crate::db::backends::check_name;
use crate::error::{Error, Result};
use crate::table::scratch::Scratch;

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum ToolGroup {
    Files,
    Sql,
}

pub struct Offer {
    /// Where a call goes that names no database.
    pub database: Option<String>,
    /// The backends that a call may name.
    pub allowed: Vec<String>,
    /// The only folders that exist for the agent. With none, all do.
    pub folders: Vec<FolderName>,
    /// The folders whose files a call may read as tables.
    pub readable: Vec<PathBuf>,
    pub only: Option<ToolGroup>,
    /// Carries the limits on a query.
    pub template: Query,
    pub timeout: Option<Duration>,
    /// Whether a call carries on while it stalls other sessions.
    pub holds_locks: bool,
}

impl Offer {
    /// Connects to nothing.
    pub fn open(self) -> Result<Server> {
        self.allowed.iter().try_for_each(|name| check_name(name))?;
        let pages = Pages::new(self.template.output.folder.clone());
        let readable = Readable::new(&self.readable, self.template.output.folder.clone())?;
        let (corpora, scratch) = (self.corpora()?, Scratch::private());
        let offers_files = self.only != Some(ToolGroup::Sql);

        let mut databases = self.databases()?;
        let is_confined = !self.folders.is_empty();
        databases.retain(|it| !is_confined || it.reference() != corpora[0].database.reference());
        if databases.is_empty() && !offers_files {
            return Err(Error::usage(
                "there is no tool to offer: SQL would show the hidden folders",
            )
            .with_hint("offer the files tools too, or allow another backend"));
        }
        let tables = databases.into_iter().map(|database| SqlTools {
            template: Query {
                names_types: false,
                notes: notes::locate(&database),
                corpus: offers_files.then(|| corpora[0].database.clone()),
                ..self.template.clone()
            },
            database,
            guards_folders: is_confined,
            readable: readable.clone(),
            scratch: scratch.clone(),
            pages: pages.clone(),
        });
        let documents = corpora.iter().filter(|_| offers_files).map(|corpus| FileTools {
            corpus: corpus.clone(),
            output: self.template.output.clone(),
            pages: pages.clone(),
        });
        let has_choice = !self.allowed.is_empty();
        Ok(Server {
            tables: Toolset::new(SqlTools::tool_router(), tables.collect(), has_choice),
            documents: Toolset::new(
                FileTools::tool_router(),
                documents.collect(),
                has_choice && !is_confined,
            ),
            pages: Toolset::new(Pages::tool_router(), vec![pages], false),
            timeout: self.timeout,
            holds_locks: self.holds_locks,
            promises_files: is_confined || self.only == Some(ToolGroup::Files),
            running: Default::default(),
        })
    }

    /// Once backends are listed, the environment adds no database to them.
    fn databases(&self) -> Result<Vec<Database>> {
        if self.only == Some(ToolGroup::Files) {
            return Ok(Vec::new());
        }
        let first = self.database.as_ref().or(self.allowed.first());
        self.with_allowed(first.map(String::as_str), Database::open, |database| database)
    }

    /// Folders are hidden by name, which means something in only one database.
    fn corpora(&self) -> Result<Vec<Corpus>> {
        let first = self.database.as_deref();
        if self.folders.is_empty() {
            return self.with_allowed(first, Corpus::open, |corpus| &corpus.database);
        }
        Ok(vec![Corpus { visible: Some(self.folders.as_slice().into()), ..Corpus::open(first)? }])
    }

    fn with_allowed<T>(
        &self,
        first: Option<&str>,
        open: fn(Option<&str>) -> Result<T>,
        database: fn(&T) -> &Database,
    ) -> Result<Vec<T>> {
        let mut all = vec![open(first)?];
        for name in &self.allowed {
            match all.iter().map(database).find(|known| known.label() == name) {
                None => all.push(open(Some(name))?),
                Some(known) if known.reference() == name => {}
                Some(_) => {
                    let message = format!("{name} names both a backend and the default database");
                    return Err(Error::usage(message).with_hint("make the backend the default"));
                }
            }
        }
        Ok(all)
    }
}
