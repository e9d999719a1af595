//! The `files` verbs as tools.

mod arguments;

use rmcp::handler::server::tool::Extension;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::{tool, tool_router};

use self::arguments::{
    DepthArguments, GlobArguments, GrepArguments, LinesArguments, PathArguments, PrefixArguments,
    ReadArguments, SearchArguments, Shown,
};
use super::pages::Pages;
use super::toolset::Subject;
use crate::call::files::{
    Corpus, Glob, Grep, Ls, Outline, Pull, Read, ReadLines, Search, Show, Stat, Tree,
};
use crate::control::Call;
use crate::corpus::schema;
use crate::db::Database;
use crate::table::slice::Options;

/// Some thirty pages each. An agent that needs more has asked too broadly.
const LISTING: u32 = 20_000;
const MATCH_BYTES: usize = 1_000_000;

pub struct FileTools {
    pub corpus: Corpus,
    /// For `files_pull`.
    pub output: Options,
    pub pages: Pages,
}

impl FileTools {
    /// Where there is no telling, a call will report why.
    pub async fn may_have_folders(&self, call: &Call) -> bool {
        if self.corpus.database.is_uncreated() {
            return false;
        }
        match self.corpus.reader(call).list_folders().await {
            Ok(folders) => !folders.is_empty(),
            Err(_) => schema::is_present(&self.corpus.database, call).await.unwrap_or(true),
        }
    }
}

impl Subject for FileTools {
    fn database(&self) -> Option<&Database> {
        Some(&self.corpus.database)
    }
}

#[tool_router(vis = "pub(super)")]
impl FileTools {
    /// List a directory of the tracked documents, or the tracked folders.
    #[tool(annotations(read_only_hint = true))]
    async fn files_ls(
        &self,
        Parameters(given): Parameters<PathArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let request = Ls { path: given.path, limit: LISTING };
        self.pages.reply(request.run(&self.corpus, &call).await)
    }

    /// Show what is below a directory, with file counts.
    #[tool(annotations(read_only_hint = true))]
    async fn files_tree(
        &self,
        Parameters(given): Parameters<DepthArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let depth = given.depth.map(|depth| depth.get().into());
        let request = Tree { prefix: given.prefix, depth, brief: given.brief, limit: LISTING };
        self.pages.reply(request.run(&self.corpus, &call).await)
    }

    /// List the documents whose path matches a glob.
    #[tool(annotations(read_only_hint = true))]
    async fn files_glob(
        &self,
        Parameters(given): Parameters<GlobArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let request = Glob { pattern: given.pattern, prefix: given.prefix, limit: LISTING };
        self.pages.reply(request.run(&self.corpus, &call).await)
    }

    /// Show a document's title, size, line count, time and hash, or a directory's totals.
    #[tool(annotations(read_only_hint = true))]
    async fn files_stat(
        &self,
        Parameters(given): Parameters<PathArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        self.pages.reply(Stat { path: given.path }.run(&self.corpus, &call).await)
    }

    /// Read a whole document, or one page.
    #[tool(annotations(read_only_hint = true))]
    async fn files_read(
        &self,
        Parameters(given): Parameters<ReadArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        self.pages.reply(Read { path: given.path, page: given.page }.run(&self.corpus, &call).await)
    }

    /// Read a range of a document's lines, numbered.
    #[tool(annotations(read_only_hint = true))]
    async fn files_read_lines(
        &self,
        Parameters(given): Parameters<LinesArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let LinesArguments { path, start, end } = given;
        let request = ReadLines { path, start, end, ..ReadLines::default() };
        self.pages.reply(request.run(&self.corpus, &call).await)
    }

    /// List headings with their line numbers.
    #[tool(annotations(read_only_hint = true))]
    async fn files_outline(
        &self,
        Parameters(given): Parameters<DepthArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let depth = given.depth.map(Into::into);
        let request = Outline { prefix: given.prefix, depth, brief: given.brief, limit: LISTING };
        self.pages.reply(request.run(&self.corpus, &call).await)
    }

    /// Rank documents by words in any of their forms, and show their best passages. Use it to find the words to grep for.
    #[tool(annotations(read_only_hint = true))]
    async fn files_search(
        &self,
        Parameters(given): Parameters<SearchArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let SearchArguments { words, prefix, globs } = given;
        let request = Search { words, prefix, globs, passages: true, ..Search::default() };
        self.pages.reply(request.run(&self.corpus, &call).await)
    }

    /// Find the lines of the tracked documents that match a regex, as path:line:text.
    #[tool(annotations(read_only_hint = true))]
    async fn files_grep(
        &self,
        Parameters(given): Parameters<GrepArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let show = match given.show {
            Shown::Lines => Show::Lines { before: given.context, after: given.context },
            Shown::Sections => Show::Sections,
            Shown::Files => Show::Files,
            Shown::Counts => Show::Counts,
        };
        let GrepArguments { regex, prefix, globs, limit, multiline, max_columns, .. } = given;
        let request =
            Grep { regex, prefix, globs, show, limit, multiline, max_columns, ..Grep::default() };
        self.pages.reply(request.collect(&self.corpus, &call, MATCH_BYTES).await)
    }

    /// Write the documents under a prefix as real local files, and return their folder.
    #[tool(annotations(read_only_hint = false, destructive_hint = false))]
    async fn files_pull(
        &self,
        Parameters(given): Parameters<PrefixArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let mut request = Pull { prefix: given.prefix, ..Pull::default() };
        request.query.output = self.output.clone();
        self.pages.reply(request.run(&self.corpus, &call).await)
    }
}
