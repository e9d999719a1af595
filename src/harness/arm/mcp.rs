//! A host with no shell: the real `ctxd-skill mcp`, and a way to read the files that a user attached.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout};

use super::Site;
use crate::error::{IoContext, Result};
use crate::harness::shell::{Reply, Shell};
use crate::harness::toolbox::{self, ToolSpec};
use crate::harness::{document, failure};

const ATTACHMENT: &str = "attachment";

pub struct McpHost {
    requests: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
    sent: u64,
    instructions: String,
    attachments: Vec<(String, String)>,
    folder: PathBuf,
    _server: Child,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Attachment {
    name: String,
    #[serde(default)]
    offset: usize,
}

impl McpHost {
    pub async fn open(site: &Site<'_>) -> Result<Self> {
        let mut launch = site.launch("ctxd-skill", site.ctxd_variables())?;
        launch.args(["mcp", "--tools", "sql", "--files", "."]);
        launch.stderr(Stdio::null()).kill_on_drop(true);
        let mut server = launch.spawn().cannot("run", Path::new("ctxd-skill"))?;
        let text = |(name, bytes): &(String, Vec<u8>)| {
            (name.clone(), String::from_utf8_lossy(bytes).into())
        };
        let mut host = Self {
            requests: server.stdin.take().expect("piped by the site"),
            replies: BufReader::new(server.stdout.take().expect("piped by the site")).lines(),
            sent: 0,
            instructions: String::new(),
            attachments: site.files().iter().map(text).collect(),
            folder: site.folder.canonicalize().cannot("find", site.folder)?,
            _server: server,
        };
        let client = json!({ "name": "ctxd-bench", "version": env!("CARGO_PKG_VERSION") });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        let welcome = host.ask("initialize", hello).await?;
        // One prompt serves every trial, and each has a folder of its own. A bare name works in all.
        let own_folder = site.work().canonicalize().cannot("find", site.folder)?;
        host.instructions = (welcome["result"]["instructions"].as_str().unwrap_or_default())
            .replace(&*own_folder.to_string_lossy(), "the working directory");
        host.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await?;
        Ok(host)
    }

    /// The server's instructions, and all the tools.
    pub async fn offer(mut self) -> Result<(String, Vec<ToolSpec>)> {
        let listed = self.ask("tools/list", json!({})).await?["result"]["tools"].take();
        let mut tools: Vec<ToolSpec> = serde_json::from_value(listed)
            .map_err(|cause| failure(format!("the MCP server lists no tools: {cause}")))?;
        let names = Vec::from_iter(self.attachments.iter().map(|(name, _)| name));
        if !names.is_empty() {
            let properties = json!({
                "name": { "type": "string", "enum": names },
                "offset": { "type": "integer", "description": "Lines to skip" },
            });
            tools.push(ToolSpec::new(
                ATTACHMENT,
                "Read a file that the user attached.",
                properties,
            ));
        }
        Ok((self.instructions, tools))
    }

    async fn send(&mut self, message: Value) -> Result<()> {
        let sent = self.requests.write_all(format!("{message}\n").as_bytes()).await;
        sent.map_err(|cause| failure(format!("the MCP server is gone: {cause}")))
    }

    async fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        self.sent += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.sent, "method": method, "params": params }))
            .await?;
        while let Ok(Some(line)) = self.replies.next_line().await {
            match line.parse::<Value>() {
                Ok(reply) if reply["id"] == self.sent => return Ok(reply),
                _ => {}
            }
        }
        Err(failure("the MCP server ended without a reply")
            .with_hint("build ctxd-skill and ctxd-bench from the same source"))
    }

    fn read(&self, Attachment { name, offset }: Attachment, keep: usize) -> Result<String, String> {
        let found = self.attachments.iter().find(|(attached, _)| *attached == name);
        found
            .map(|(_, text)| toolbox::page(text, offset, keep))
            .ok_or(format!("{name} is not attached"))
    }
}

#[async_trait(?Send)]
impl Shell for McpHost {
    /// A reply's first block is its result, as standard output would be, and the rest its receipt.
    async fn run(&mut self, command: &str, keep: usize) -> Result<Reply> {
        let (name, json) = toolbox::split(command);
        if name == ATTACHMENT {
            return Ok(toolbox::arguments(json).and_then(|it| self.read(it, keep)).into());
        }
        let arguments: Map<String, Value> = match toolbox::arguments(json) {
            Ok(arguments) => arguments,
            Err(reason) => return Ok(Reply::complaint(&reason, 2)),
        };
        let reply = self.ask("tools/call", json!({ "name": name, "arguments": arguments })).await?;
        if let Some(reason) = reply["error"]["message"].as_str() {
            return Ok(Reply::complaint(reason, 2));
        }
        let blocks = reply["result"]["content"].as_array().into_iter().flatten();
        let mut texts = blocks.filter_map(|block| block["text"].as_str());
        Ok(Reply {
            stdout: texts.next().unwrap_or_default().to_owned().into(),
            stderr: Vec::from_iter(texts).join("\n").into(),
            exit_code: (reply["result"]["isError"] == true).into(),
        })
    }

    async fn fetch(&mut self, path: &str, keep: usize) -> Result<Reply> {
        let found = Path::new(path).canonicalize().ok().filter(|it| it.starts_with(&self.folder));
        let Some(file) = found.filter(|it| it.is_file()) else {
            return Ok(Reply::complaint("it is not a file that the server wrote", 1));
        };
        let bytes = document::bytes(&file, keep as u64 >> 20)?;
        Ok(Ok::<_, String>(String::from_utf8_lossy(&bytes).into_owned()).into())
    }
}
