//! The approaches under test. Each is a prompt, and either bash or a few tools that take JSON.

mod host;
mod mcp;
mod programs;
mod sandbox;
mod site;
mod size;

use async_trait::async_trait;

use self::host::HostShell;
use self::mcp::McpHost;
pub use self::programs::{Programs, find_ctxd_skill};
pub use self::sandbox::Sandbox;
pub use self::site::Site;
use self::size::Area;
use super::failure;
use super::proxy::PORT;
use super::rag::Index;
use super::shell::{Reply, Shell};
use super::suite::{NOTES, Subject};
use super::toolbox::{self, ToolSpec};
use crate::db::Database;
use crate::error::Result;
use crate::pgfs::{Mode, PostgresFs};

const SQL_SKILL: &str = include_str!("../../../skills/ctxd-skill/SKILL.md");
const FILES_SKILL: &str = include_str!("../../../skills/ctxd-files/SKILL.md");
const IN_A_VIEW: &str = "The documents are rows of the view `ctxd.files(path, folder, title, \
    content, size_bytes, line_count, modified_at, content_hash)`. The database is already chosen.";
const PLAIN_PSQL: &str = "`psql` is installed, and already set up to connect.";
const UNDER_ROOT: &str = "The documents are under `/`.";

/// To add an arm, add an entry; one with a new kind of tool also implements [`Shell`].
pub static ARMS: [Arm; 8] = [
    Arm {
        name: "skill",
        is_default: true,
        documents: Some(Briefing { manual: || SQL_SKILL.into(), whereabouts: IN_A_VIEW }),
        tables: Some(Briefing {
            manual: || SQL_SKILL.into(),
            whereabouts: "`ctxd-skill` is set up to show them, and they are also the file `notes.md`.",
        }),
        tool: Tool::CtxdSkill,
        sources: &[Area::Shared, Area::Sql],
        plans_of: None,
    },
    Arm {
        name: "ctxfs",
        is_default: true,
        documents: Some(Briefing {
            manual: || FILES_SKILL.into(),
            whereabouts: "The documents are a tracked folder that does not change, so it needs no \
                scan. The database is already chosen.",
        }),
        tables: None,
        tool: Tool::CtxdSkill,
        sources: &[Area::Shared, Area::Documents],
        plans_of: None,
    },
    Arm {
        name: "psql",
        is_default: true,
        documents: Some(Briefing {
            manual: || include_str!("psql.md").into(),
            whereabouts: IN_A_VIEW,
        }),
        tables: Some(Briefing {
            manual: || include_str!("psql-tables.md").into(),
            whereabouts: "They are the file `notes.md`, so add `cat notes.md` to your first call.",
        }),
        tool: Tool::Psql,
        sources: &[],
        plans_of: None,
    },
    Arm {
        name: "psql-plain",
        is_default: false,
        documents: Some(Briefing { manual: || PLAIN_PSQL.into(), whereabouts: IN_A_VIEW }),
        tables: Some(Briefing {
            manual: || PLAIN_PSQL.into(),
            whereabouts: "They are the file `notes.md`.",
        }),
        tool: Tool::Psql,
        sources: &[],
        plans_of: Some("psql"),
    },
    Arm {
        name: "pgfs",
        is_default: true,
        documents: Some(Briefing { manual: || Mode::Published.prompt(), whereabouts: UNDER_ROOT }),
        tables: None,
        tool: Tool::PostgresFs(Mode::Published),
        sources: &[Area::PostgresFs],
        plans_of: None,
    },
    Arm {
        name: "pgfs-open",
        is_default: true,
        documents: Some(Briefing { manual: || Mode::Open.prompt(), whereabouts: UNDER_ROOT }),
        tables: None,
        tool: Tool::PostgresFs(Mode::Open),
        sources: &[Area::PostgresFs],
        plans_of: Some("pgfs"),
    },
    Arm {
        name: "mcp",
        is_default: true,
        documents: None,
        tables: Some(Briefing {
            // The server's own instructions follow it.
            manual: || "# The ctxd-skill MCP server".into(),
            whereabouts: "The server is set up to show them.",
        }),
        tool: Tool::Mcp,
        sources: &[Area::Shared, Area::Sql, Area::Mcp],
        plans_of: None,
    },
    Arm {
        name: "rag",
        is_default: false,
        documents: Some(Briefing {
            manual: || include_str!("rag.md").into(),
            whereabouts: "The documents are already indexed.",
        }),
        tables: None,
        tool: Tool::Rag,
        sources: &[Area::Rag],
        plans_of: None,
    },
];

pub struct Arm {
    pub name: &'static str,
    /// Whether a run takes it without `--arms`.
    pub is_default: bool,
    documents: Option<Briefing>,
    tables: Option<Briefing>,
    pub tool: Tool,
    sources: &'static [Area],
    /// The arm whose plan serves where this one has none.
    pub plans_of: Option<&'static str>,
}

struct Briefing {
    manual: fn() -> String,
    /// What a user would add to the manual: where the documents are, or the notes on the tables.
    whereabouts: &'static str,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Tool {
    CtxdSkill,
    Psql,
    PostgresFs(Mode),
    Mcp,
    Rag,
}

impl Tool {
    /// The others take a tool's name and its arguments as JSON.
    pub fn is_bash(self) -> bool {
        !matches!(self, Self::Mcp | Self::Rag)
    }
}

/// What is worked out once for each arm.
pub struct PreparedArm {
    /// The manual, and then `task`.
    pub prompt: String,
    /// What the agent must know of this suite, such as where the notes are.
    pub task: String,
    /// None for bash.
    pub tools: Vec<ToolSpec>,
    pub source_lines: Option<u64>,
}

impl PreparedArm {
    /// For an agent that cannot be given tools: the prompt, and then their descriptions.
    pub fn as_text(&self) -> String {
        self.prompt.clone() + &toolbox::describe(&self.tools)
    }
}

impl Arm {
    pub fn named(name: &str) -> Option<&'static Self> {
        ARMS.iter().find(|arm| arm.name == name)
    }

    fn briefing(&self, subject: &Subject) -> Option<&Briefing> {
        match subject {
            Subject::Documents { .. } => self.documents.as_ref(),
            Subject::Tables(_) => self.tables.as_ref(),
        }
    }

    pub(super) fn suits(&self, subject: &Subject) -> bool {
        self.briefing(subject).is_some()
    }

    /// `None` if the arm does not suit the subject.
    pub(super) async fn kit(
        &self,
        subject: &Subject,
        site: &Site<'_>,
    ) -> Result<Option<PreparedArm>> {
        let Some(Briefing { manual, whereabouts }) = self.briefing(subject) else {
            return Ok(None);
        };
        let (instructions, tools) = match self.tool {
            Tool::Mcp => McpHost::open(site).await?.offer().await?,
            Tool::Rag => (String::new(), Index::tools()),
            _ => Default::default(),
        };
        let using = if tools.is_empty() { "the `bash` tool" } else { "your tools" };
        let task = match subject {
            Subject::Documents { folder, .. } => format!(
                "Answer what you are asked about the documents in the folder `{folder}`, using \
                 {using}. {whereabouts} Their paths have the form `{folder}/relative/path`."
            ),
            Subject::Tables(tables) => {
                let mut task = format!(
                    "Answer what you are asked about the PostgreSQL database, using {using}. \
                     The database is already chosen, and the login is read-only."
                );
                if tables.has_notes() {
                    task += &format!(" The team keeps notes of its rules. {whereabouts}");
                }
                if tables.files.iter().any(|(name, _)| name != NOTES) {
                    let place =
                        if tools.is_empty() { "in the working directory" } else { "attached" };
                    task += &format!(" Any file that a question names is {place}.");
                }
                task
            }
        };
        let manual = format!("{}\n\n{instructions}", manual().trim_end());
        let prompt = format!("{}\n\n# This task\n\n{task}", manual.trim_end());
        let source_lines = size::source_lines(self.sources);
        Ok(Some(PreparedArm { prompt, task, tools, source_lines }))
    }

    /// The one-time set-up, which is outside the loop.
    pub(super) async fn open(&self, site: &Site<'_>) -> Result<Box<dyn Shell>> {
        let variables = match self.tool {
            Tool::PostgresFs(mode) => {
                let settings = site.login.through(site.folder, true);
                let database = Database::open(Some(&settings))?;
                return Ok(Box::new(PostgresFs::open(&database, mode).await?));
            }
            Tool::Mcp => return Ok(Box::new(McpHost::open(site).await?)),
            Tool::Rag => {
                return Ok(Box::new(
                    site.index.ok_or_else(|| failure("there is no index"))?.clone(),
                ));
            }
            Tool::CtxdSkill => site.ctxd_variables(),
            Tool::Psql => vec![
                ("PGHOST", site.folder.to_string_lossy().into_owned()),
                ("PGPORT", PORT.to_string()),
                ("PGUSER", site.login.user.clone()),
                ("PGDATABASE", site.login.database.clone()),
            ],
        };
        Ok(Box::new(HostShell::open(site, variables).await?))
    }
}

#[async_trait(?Send)]
impl Shell for PostgresFs {
    async fn run(&mut self, command: &str, _: usize) -> Result<Reply> {
        let outcome = PostgresFs::run(self, command).await;
        Ok(Reply {
            stdout: outcome.stdout.into(),
            stderr: outcome.stderr.into(),
            exit_code: outcome.exit_code,
        })
    }
}
