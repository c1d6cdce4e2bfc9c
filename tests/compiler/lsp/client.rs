//! Just enough of an editor to talk to `opgen lsp`. `tests/interop` has a real one.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

use crate::support::Project;

pub struct Editor {
    pub project: Project,
    pub server: Child,
    messages: Receiver<Message>,
    /// By the URI of its file.
    published: BTreeMap<String, Value>,
    texts: BTreeMap<String, String>,
    version: i32,
}

impl Editor {
    pub fn on(project: Project) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_opgen"));
        command
            .args(["lsp", "--stdio"])
            .current_dir(std::env::temp_dir());
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                let _unread = sender.send(message);
            }
        });
        let (published, texts) = Default::default();
        let mut editor = Self {
            project,
            server,
            messages,
            published,
            texts,
            version: 0,
        };
        editor
            .request("initialize", json!({"capabilities": {}}))
            .unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, path: &str) -> String {
        let root = self.project.root().canonicalize().unwrap();
        url::Url::from_file_path(root.join(path)).unwrap().into()
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        let message = Message::from(Notification::new(method.to_owned(), params));
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Message {
        // The limit only keeps a broken test from hanging.
        let message = self.messages.recv_timeout(Duration::from_secs(60));
        let message = message.unwrap_or_else(|_| panic!("nothing follows {:#?}", self.published));
        if let Message::Notification(Notification { params, .. }) = &message {
            self.published
                .insert(params["uri"].as_str().unwrap().to_owned(), params.clone());
        }
        message
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        let message = Message::from(Request::new(1.into(), method.to_owned(), params));
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result;
            }
        }
    }

    /// Gives a file this text without saving it, and gives its findings.
    pub fn write(&mut self, path: &str, text: &str) -> Vec<Value> {
        self.version += 1;
        let (uri, version) = (self.uri(path), self.version);
        match self.texts.insert(uri.clone(), text.to_owned()) {
            None => self.notify("textDocument/didOpen", json!({"textDocument": {"uri": uri, "version": version, "text": text}})),
            Some(_) => self.notify("textDocument/didChange", json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]})),
        }
        self.until(path, |it| it["version"] == version)
    }

    /// A file's findings, once a notification about it passes a test.
    pub fn until(&mut self, path: &str, test: impl Fn(&Value) -> bool) -> Vec<Value> {
        let uri = self.uri(path);
        while !self.published.get(&uri).is_some_and(&test) {
            self.receive();
        }
        self.published[&uri]["diagnostics"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Asks about the place of the `|` in a text.
    pub fn ask(&mut self, method: &str, path: &str, text: &str) -> Value {
        let (before, after) = text.split_once('|').unwrap();
        self.write(path, &format!("{before}{after}"));
        let line = before.rsplit('\n').next().unwrap();
        let position =
            json!({"line": before.matches('\n').count(), "character": line.encode_utf16().count()});
        let params = json!({
            "textDocument": {"uri": self.uri(path)},
            "position": position,
            "range": {"start": position, "end": position},
            "context": {"includeDeclaration": true, "diagnostics": []},
        });
        self.request(&format!("textDocument/{method}"), params)
            .unwrap()
    }
}

/// A text after an edit.
pub fn applied(text: &str, edit: &Value) -> String {
    let offset = |end: &str| {
        let number = |key: &str| edit["range"][end][key].as_u64().unwrap() as usize;
        let start: usize = text
            .split_inclusive('\n')
            .take(number("line"))
            .map(str::len)
            .sum();
        let units = Vec::from_iter(text[start..].encode_utf16().take(number("character")));
        start + String::from_utf16(&units).unwrap().len()
    };
    [
        &text[..offset("start")],
        edit["newText"].as_str().unwrap(),
        &text[offset("end")..],
    ]
    .concat()
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}
