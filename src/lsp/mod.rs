//! `opgen lsp`: the compiler's findings and names for an editor, on text that is not saved yet.

mod complete;
mod cursor;
mod hover;
mod protocol;
mod symbols;
mod workspace;

use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use protocol::{offset, path_of};
use serde_json::{Value, json};
use symbols::Symbol;
use workspace::{Findings, Late, Workspace};

use crate::emit::Defect;
use crate::failure::Failure;

enum Event {
    /// `None` once the editor has closed the input.
    Message(std::io::Result<Option<Message>>),
    Late(Late),
}

#[derive(PartialEq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

struct Server {
    phase: Phase,
    workspace: Workspace,
    can_watch: bool,
    /// The findings that the editor has.
    published: Findings,
}

/// Serves until the editor says `exit`, or closes the input. `folder` is where to look for a project.
pub fn serve(folder: &Path, stack_bytes: usize) -> Result<ExitCode, Failure> {
    let (sender, events) = mpsc::channel();
    let late = sender.clone();
    let report = move |found| late.send(Event::Late(found)).is_ok();
    let mut workspace = Workspace::new(stack_bytes, report).map_err(Defect::from)?;
    workspace.add_project_of(folder);
    std::thread::spawn(move || {
        let mut input = std::io::stdin().lock();
        loop {
            let read = Message::read(&mut input);
            let goes_on = matches!(read, Ok(Some(_)));
            if sender.send(Event::Message(read)).is_err() || !goes_on {
                return;
            }
        }
    });
    let mut server = Server {
        phase: Phase::Starting,
        workspace,
        can_watch: false,
        published: Findings::new(),
    };
    // Findings wait until no message does, so that a burst of edits is judged once.
    while let Some(event) = events.try_recv().ok().or_else(|| {
        server.publish();
        events.recv().ok()
    }) {
        match event {
            Event::Late(found) => server.workspace.add_late(found),
            Event::Message(Ok(Some(Message::Request(request)))) => send(server.answer(request)),
            Event::Message(Ok(Some(Message::Notification(note)))) if note.method == "exit" => break,
            Event::Message(Ok(Some(Message::Notification(note)))) => server.hear(&note),
            Event::Message(Ok(Some(Message::Response(_)))) => {}
            Event::Message(Ok(None)) => break,
            Event::Message(Err(error)) => {
                return Err(Failure::Usage(format!(
                    "the input is not the Language Server Protocol: {error}"
                )));
            }
        }
    }
    Ok(ExitCode::from(u8::from(server.phase != Phase::ShutDown)))
}

fn send(message: impl Into<Message>) {
    // An editor that has gone closes the input too.
    let _ = message.into().write(&mut std::io::stdout().lock());
}

impl Server {
    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let refuse =
            |code: ErrorCode, why: &str| Response::new_err(id.clone(), code as i32, why.to_owned());
        let result = match (&self.phase, method.as_str()) {
            (Phase::Starting, "initialize") => Some(self.initialize(&params)),
            (Phase::Starting, _) => {
                return refuse(ErrorCode::ServerNotInitialized, "send `initialize` first");
            }
            (Phase::ShutDown, _) => {
                return refuse(ErrorCode::InvalidRequest, "the server is shut down");
            }
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                None
            }
            (_, "textDocument/codeAction") => self.fixes(&params),
            (_, "textDocument/completion") => self.at(&params, complete::items),
            (_, "textDocument/hover") => self.at(&params, hover::text),
            (_, "textDocument/definition") => self.places(&params, |it| it.is_definition),
            (_, "textDocument/references") => {
                let all = params["context"]["includeDeclaration"] == true;
                self.places(&params, |it| all || !it.is_definition)
            }
            _ => return refuse(ErrorCode::MethodNotFound, "opgen has no such method"),
        };
        Response::new_ok(id, result)
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.phase = Phase::Serving;
        self.can_watch = params["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"]
            == true;
        let folders = params["workspaceFolders"].as_array().into_iter().flatten();
        for folder in folders
            .map(|it| &it["uri"])
            .chain([&params["rootUri"]])
            .filter_map(path_of)
        {
            self.workspace.add_project_of(&folder);
        }
        json!({
            "serverInfo": {"name": "opgen", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                // Each change brings the whole text.
                "textDocumentSync": {"openClose": true, "change": 1, "save": true},
                "codeActionProvider": {"codeActionKinds": ["quickfix"]},
                "completionProvider": {"triggerCharacters": ["[", "{"]},
                "definitionProvider": true,
                "hoverProvider": true,
                "referencesProvider": true,
            },
        })
    }

    fn hear(&mut self, Notification { method, params }: &Notification) {
        let document = &params["textDocument"];
        let text = match method.as_str() {
            _ if self.phase != Phase::Serving => return,
            "initialized" if self.can_watch => return send(watching()),
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                return self.workspace.touch();
            }
            "textDocument/didOpen" => document["text"].as_str(),
            "textDocument/didChange" => {
                let last = params["contentChanges"].as_array().and_then(|it| it.last());
                let Some(change) = last else { return };
                change["text"].as_str()
            }
            "textDocument/didClose" => None,
            _ => return,
        };
        self.workspace.set_text(document, text);
    }

    /// Sends the findings of each file that has other ones now, or that has been edited.
    fn publish(&mut self) {
        if self.phase != Phase::Serving {
            return;
        }
        let Some((mut now, edited)) = self.workspace.news() else {
            return;
        };
        for uri in self.published.keys().chain(&edited) {
            now.entry(uri.clone()).or_default();
        }
        for (uri, found) in &now {
            if self.published.get(uri) != Some(found) || edited.contains(uri) {
                let mut params = json!({"uri": uri, "diagnostics": found});
                if let Some(version) = self.workspace.version(uri) {
                    params["version"] = version.into();
                }
                send(Notification::new(
                    "textDocument/publishDiagnostics".to_owned(),
                    params,
                ));
            }
        }
        now.retain(|_, found| !found.is_empty());
        self.published = now;
    }

    fn at(
        &mut self,
        params: &Value,
        answer: impl FnOnce(&workspace::Spot) -> Option<Value>,
    ) -> Option<Value> {
        let mut spot = self.workspace.spot(&params["textDocument"]["uri"])?;
        spot.offset = offset(&spot.file, &params["position"])?;
        answer(&spot)
    }

    /// Those places of the name under the cursor that pass a test.
    fn places(&mut self, params: &Value, test: impl Fn(&Symbol) -> bool) -> Option<Value> {
        self.at(params, |spot| {
            let all = symbols::of(&spot.project.sources.documents);
            let named = all.iter().find(|it| spot.is_in(it.at))?;
            let found = all.iter().filter(|it| it.is_like(named) && test(it));
            Some(found.filter_map(|it| spot.location(it.at)).collect())
        })
    }

    fn fixes(&mut self, params: &Value) -> Option<Value> {
        let spot = self.workspace.spot(&params["textDocument"]["uri"])?;
        let line = |end: &str| {
            params["range"][end]["line"]
                .as_u64()
                .map(|it| it as usize + 1)
        };
        let lines = line("start")?..=line("end")?;
        let fixes = spot.project.findings.iter().filter_map(|found| {
            let at = found.location.as_ref()?;
            let fix = found
                .fix
                .as_ref()
                .filter(|_| at.file.path == spot.file.path && lines.contains(&at.line()))?;
            let (place, text) = fix.edit(at)?;
            let place = spot.location(&place)?;
            let changes =
                json!({place["uri"].as_str()?: [{"range": place["range"], "newText": text}]});
            Some(json!({
                "title": fix.title(),
                "kind": "quickfix",
                "diagnostics": [protocol::diagnostic(found, |at| spot.location(at))],
                "edit": {"changes": changes},
            }))
        });
        Some(fixes.collect())
    }
}

/// Asks to be told of what other programs do to the records, as git does.
fn watching() -> Request {
    let registration = json!({
        "id": "records",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": {"watchers": [{"globPattern": "**/*.{yaml,yml,json}"}]},
    });
    Request::new(
        1.into(),
        "client/registerCapability".to_owned(),
        json!({"registrations": [registration]}),
    )
}
