//! The projects that an editor has open, and what the compiler finds in them.
//!
//! A large project is judged twice: at once with a memo, and once the typing has paused by a whole
//! build on another thread, since the emitters have a few findings of their own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use super::protocol::{self, path_of};
use crate::diagnostic::{Code, Diagnostic, Location, Severity, SourceFile};
use crate::load::{self, Drafts, SETTINGS, Sources, Unreadable};
use crate::validate::{self, Memo};

/// Up to this many documents, a whole build is quick enough to wait for.
const SMALL: usize = 30;
const PAUSE: Duration = Duration::from_millis(400);

pub(super) struct Project {
    root: PathBuf,
    pub sources: Arc<Sources>,
    pub findings: Vec<Diagnostic>,
}

/// The findings of a whole build.
pub(super) struct Late(Arc<Sources>, Vec<Diagnostic>);

/// As the protocol writes them, by their files' URIs.
pub(super) type Findings = BTreeMap<String, Vec<Value>>;

pub(super) struct Workspace {
    /// By their roots. `None` for one that is to be read again.
    projects: BTreeMap<PathBuf, Option<Project>>,
    memos: BTreeMap<PathBuf, Memo>,
    drafts: Drafts,
    /// The URI of each open file as the editor spells it, and its version.
    open: BTreeMap<PathBuf, (String, Option<i64>)>,
    /// The files that were edited since the last news, if there is any news.
    edited: Option<BTreeSet<String>>,
    builder: mpsc::Sender<(PathBuf, Arc<Sources>)>,
}

/// A place in a project's file.
pub(super) struct Spot<'w> {
    workspace: &'w Workspace,
    pub project: &'w Project,
    pub file: Arc<SourceFile>,
    pub offset: usize,
}

impl Spot<'_> {
    pub fn is_in(&self, at: &Location) -> bool {
        at.file.path == self.file.path && (at.bytes.start..=at.bytes.end).contains(&self.offset)
    }

    pub fn location(&self, at: &Location) -> Option<Value> {
        self.workspace.location(self.project, at)
    }
}

fn built(sources: &Sources) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    let _output = crate::compile(sources, false, &mut findings);
    findings
}

impl Workspace {
    /// `report` hands findings back to [`Self::add_late`], and says whether it could.
    pub fn new(
        stack_bytes: usize,
        report: impl Fn(Late) -> bool + Send + 'static,
    ) -> std::io::Result<Self> {
        let (builder, asked) = mpsc::channel::<(PathBuf, Arc<Sources>)>();
        std::thread::Builder::new()
            .stack_size(stack_bytes)
            .spawn(move || {
                while let Ok(first) = asked.recv() {
                    let later = std::iter::from_fn(|| asked.recv_timeout(PAUSE).ok());
                    let mut newest = BTreeMap::from([first]);
                    later.for_each(|(root, sources)| drop(newest.insert(root, sources)));
                    if !newest
                        .into_values()
                        .all(|it| report(Late(Arc::clone(&it), built(&it))))
                    {
                        return;
                    }
                }
            })?;
        Ok(Self {
            projects: BTreeMap::new(),
            drafts: Drafts::for_an_editor(),
            open: BTreeMap::new(),
            edited: None,
            memos: BTreeMap::new(),
            builder,
        })
    }

    pub fn add_project_of(&mut self, path: &Path) {
        if let Some(root) = path
            .ancestors()
            .find(|it| it.is_dir())
            .and_then(load::find_root)
        {
            self.projects.entry(root).or_default();
            self.edited.get_or_insert_default();
        }
    }

    /// Any file may have changed.
    pub fn touch(&mut self) {
        self.projects.values_mut().for_each(|it| *it = None);
        self.edited.get_or_insert_default();
    }

    /// With no `text`, the file on disk counts again.
    pub fn set_text(&mut self, document: &Value, text: Option<&str>) {
        let Some((path, uri)) = path_of(&document["uri"]).zip(document["uri"].as_str()) else {
            return;
        };
        self.add_project_of(&path);
        let has = |it: &Option<Project>| it.as_ref().is_some_and(|it| it.name_of(&path).is_some());
        match self.projects.values().any(has) {
            true => self
                .projects
                .values_mut()
                .filter(|it| has(it))
                .for_each(|it| *it = None),
            false => self.touch(),
        }
        let edited = self.edited.get_or_insert_default();
        if let Some(text) = text {
            edited.insert(uri.to_owned());
            self.open
                .insert(path.clone(), (uri.to_owned(), document["version"].as_i64()));
            self.drafts.open.insert(path, text.to_owned());
        } else {
            self.open.remove(&path);
            self.drafts.open.remove(&path);
        }
    }

    pub fn version(&self, uri: &str) -> Option<i64> {
        self.open.values().find(|it| it.0 == uri)?.1
    }

    pub fn add_late(&mut self, Late(sources, found): Late) {
        let mut projects = self.projects.values_mut().flatten();
        if let Some(project) = projects.find(|it| Arc::ptr_eq(&it.sources, &sources)) {
            project.findings = found;
            self.edited.get_or_insert_default();
        }
    }

    fn refresh(&mut self) {
        for (root, slot) in self.projects.iter_mut().filter(|(_, it)| it.is_none()) {
            let (sources, unreadable) = match load::project_with(root, &mut self.drafts) {
                Ok(sources) => (Arc::new(sources), None),
                Err(cause) => (Arc::new(Sources::in_memory(Vec::new())), Some(cause)),
            };
            let findings = if let Some(Unreadable { path, source }) = unreadable {
                let message = format!("could not read {}: {source}", path.display());
                vec![Diagnostic::new(
                    Code::InvalidFolder,
                    None,
                    message,
                    "no record is checked until it can be",
                )]
            } else if sources.documents.len() <= SMALL {
                built(&sources)
            } else {
                let found =
                    validate::findings(&sources, self.memos.entry(root.clone()).or_default());
                if found.iter().all(|it| it.severity == Severity::Warning) {
                    let _has_stopped = self.builder.send((root.clone(), Arc::clone(&sources)));
                }
                found
            };
            *slot = Some(Project {
                root: root.clone(),
                sources,
                findings,
            });
        }
    }

    /// Every finding, and the files that were edited, unless nothing has happened.
    pub fn news(&mut self) -> Option<(Findings, BTreeSet<String>)> {
        let edited = self.edited.take()?;
        self.refresh();
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for project in self.projects.values().flatten() {
            for found in &project.findings {
                let name = found.location.as_ref().map_or(SETTINGS, |at| &at.file.path);
                let shown = protocol::diagnostic(found, |at| self.location(project, at));
                all.entry(self.uri(project, name)?).or_default().push(shown);
            }
        }
        Some((all, edited))
    }

    /// The start of an open file, if some project has it.
    pub fn spot(&mut self, uri: &Value) -> Option<Spot<'_>> {
        self.refresh();
        let path = path_of(uri)?;
        let mut projects = self.projects.values().flatten();
        let (project, name) = projects.find_map(|it| Some((it, it.name_of(&path)?)))?;
        let file = Arc::new(SourceFile::new(name, self.drafts.open.get(&path)?));
        Some(Spot {
            workspace: self,
            project,
            file,
            offset: 0,
        })
    }

    fn uri(&self, project: &Project, name: &str) -> Option<String> {
        let path = project.sources.paths.get(name).cloned();
        let path = path.unwrap_or_else(|| project.root.join(name));
        match self.open.get(&path) {
            Some((uri, _)) => Some(uri.clone()),
            None => Url::from_file_path(path).ok().map(Into::into),
        }
    }

    fn location(&self, project: &Project, at: &Location) -> Option<Value> {
        Some(json!({"uri": self.uri(project, &at.file.path)?, "range": protocol::range(at)}))
    }
}

impl Project {
    fn name_of(&self, path: &Path) -> Option<&String> {
        Some(self.sources.paths.iter().find(|(_, real)| *real == path)?.0)
    }
}
