//! A client that shares no code with the server.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::Workspace;

pub struct Client {
    pub instructions: String,
    pub server: Child,
    replies: BufReader<ChildStdout>,
    last_id: u32,
}

impl Client {
    pub fn start(space: &Workspace) -> Self {
        Self::start_with(space.command(&["mcp"]))
    }

    pub fn start_with(mut command: Command) -> Self {
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut client = Self {
            replies: BufReader::new(server.stdout.take().unwrap()),
            server,
            last_id: 0,
            instructions: String::new(),
        };
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        let welcome = client.ask("initialize", hello)["result"].take();
        assert_eq!(welcome["serverInfo"]["name"], "ctxd-skill");
        client.instructions = welcome["instructions"].as_str().unwrap().to_owned();
        client.send(json!({ "method": "notifications/initialized" }));
        client
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_line(&message.to_string());
    }

    pub fn send_line(&mut self, line: &str) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    pub fn receive(&mut self) -> Value {
        (&mut self.replies).lines().next().unwrap().unwrap().parse().unwrap()
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        let id = self.last_id;
        std::iter::repeat_with(|| self.receive()).find(|reply| reply["id"] == id).unwrap()
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.ask("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    /// All texts of the reply, whether it is a failure or not.
    pub fn texts(&mut self, name: &str, arguments: Value) -> Vec<String> {
        let reply = self.ask("tools/call", json!({ "name": name, "arguments": arguments }));
        let parts = reply["result"]["content"].as_array().unwrap_or_else(|| panic!("{reply}"));
        parts.iter().map(|part| part["text"].as_str().unwrap().to_owned()).collect()
    }

    /// The reply's first text, or the error's.
    pub fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let reply = self.ask("tools/call", json!({ "name": name, "arguments": arguments }));
        match (reply["result"]["content"][0]["text"].as_str(), reply["result"]["isError"] == true) {
            (Some(text), false) => Ok(text.to_owned()),
            _ => Err(reply.to_string()),
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}
