//! An MCP host: it starts the example's bridge, and talks to it on stdio.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::{invoke, names};
use crate::state::shop::text;
use crate::support::parse;

pub const REVISIONS: [&str; 2] = ["2025-11-25", "2026-07-28"];

pub struct Host {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    revision: &'static str,
}

impl Host {
    pub fn bridge(url: &str, token: &str, flags: &[&str], revision: &'static str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tested-cli"));
        command.args(["ops", "mcp", "--base-url", url]).args(flags);
        Self::start(command.env("HOSTING_TOKEN", token), revision)
    }

    pub fn start(command: &mut Command, revision: &'static str) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped.stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut host = Self {
            child,
            lines,
            revision,
        };
        let opened = if revision == REVISIONS[0] {
            let client = json!({"name": "test", "version": "1"});
            let params =
                json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client});
            let opened = host.rpc("initialize", params);
            host.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
            opened
        } else {
            host.rpc("server/discover", json!({}))
        };
        assert!(opened["result"].to_string().contains(revision), "{opened}");
        host
    }

    fn write(&mut self, message: Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn rpc(&mut self, method: &str, mut params: Value) -> Value {
        if self.revision == REVISIONS[1] {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": self.revision,
                "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        self.write(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        parse(&self.lines.next().unwrap().unwrap())
    }

    pub fn list(&mut self) -> Value {
        self.rpc("tools/list", json!({}))["result"].take()
    }

    pub fn names(&mut self) -> Vec<String> {
        names(&self.list())
    }

    /// A tool's structured content, or its problem.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        let reply = self.rpc("tools/call", invoke(tool, arguments));
        let result = reply.get("result").unwrap_or_else(|| panic!("{reply}"));
        match result["isError"] == true {
            true => Err(parse(&text(&result["content"][0]["text"]))),
            false => Ok(result["structuredContent"].clone()),
        }
    }

    /// Closes the program's input, and gives its exit status.
    pub fn leave(mut self) -> Option<i32> {
        self.child.stdin.take();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _already_gone = self.child.kill();
        self.child.wait().unwrap();
    }
}
