//! Changes as text for people, as JSON, as GitHub annotations and as a pull-request comment.

use serde_json::{Value, json};

use super::change::{Change, Class, code, codes};
use crate::diagnostic::{Location, annotation, excerpt};
use crate::model::Subject;

/// Four lists of this many bytes fit in a GitHub comment.
const MOST_LIST_BYTES: usize = 15_000;

/// The changes, the worst first, and how they are judged.
pub struct Review<'a> {
    pub changes: &'a [Change],
    pub against: &'a str,
    pub refused: &'a [Class],
    /// From the repository's root to the project's: empty, or ending in `/`.
    pub prefix: &'a str,
}

impl Change {
    fn sentence(&self) -> String {
        let subject = match &self.subject {
            Subject::Service => "the service".to_owned(),
            Subject::Operation(id) => code(id),
            Subject::Definition(key) => format!("type {}", code(key)),
            Subject::Error(name) => format!("error {}", code(name)),
        };
        format!("{subject}: {}", self.message)
    }

    fn interface_names(&self) -> Vec<&'static str> {
        self.interfaces.iter().map(|it| it.word()).collect()
    }

    /// The interfaces, and for what is shared the operations.
    fn reach(&self) -> Vec<String> {
        let shared = matches!(self.subject, Subject::Definition(_) | Subject::Error(_));
        let named = shared && !self.operations.is_empty();
        let reaches = named.then(|| format!("reaches {}", codes(&self.operations)));
        let interfaces = (!self.interfaces.is_empty()).then(|| self.interface_names().join(", "));
        interfaces.into_iter().chain(reaches).collect()
    }

    fn line(&self, prefix: &str) -> Option<String> {
        let at = self.location.as_ref()?;
        Some(format!("{prefix}{}:{}", at.file.path, at.line()))
    }
}

impl Review<'_> {
    pub fn is_refused(&self) -> bool {
        self.changes
            .iter()
            .any(|it| self.refused.contains(&it.class))
    }

    fn classes(&self) -> impl Iterator<Item = (Class, &[Change])> {
        let groups = self.changes.chunk_by(|a, b| a.class == b.class);
        groups.filter_map(|group| Some((group.first()?.class, group)))
    }

    fn counts(&self, of: impl Fn(Class) -> bool) -> String {
        let classes = self.classes().filter(|(class, _)| of(*class));
        let counts = classes.map(|(class, all)| format!("{} {}", all.len(), class.word()));
        counts.collect::<Vec<_>>().join(", ")
    }

    pub fn summary(&self) -> String {
        let (counts, against) = (self.counts(|_| true), code(self.against));
        if self.changes.is_empty() {
            return format!("No change since {against}.");
        }
        match self.counts(|class| self.refused.contains(&class)).as_str() {
            "" => format!("Since {against}: {counts}. Nothing is refused."),
            refused => format!(
                "Since {against}: {counts}. Refused: {refused}; `--fail-on` sets the classes that fail."
            ),
        }
    }

    pub fn human(&self) -> String {
        let mut text = String::new();
        for (class, changes) in self.classes() {
            text += &format!("{} ({})\n", class.word(), changes.len());
            for change in changes {
                text += &format!("  {}\n", change.sentence());
                let line = change.line("").map(|line| excerpt(&line, 4096));
                let details: Vec<_> = line.into_iter().chain(change.reach()).collect();
                if !details.is_empty() {
                    text += &format!("      {}\n", details.join(" | "));
                }
            }
            text.push('\n');
        }
        text
    }

    pub fn json(&self) -> Value {
        let each = self.changes.iter().map(|change| {
            let at = change.location.as_ref();
            let (operation, message) = match change.subject {
                Subject::Operation(ref id) => (Some(id), change.message.clone()),
                Subject::Service => (None, change.sentence()),
                _ => (change.operations.first(), change.sentence()),
            };
            json!({
                "operation": operation,
                "operations": change.operations,
                "class": change.class.word(),
                "code": change.code,
                "message": message,
                "interfaces": change.interface_names(),
                "file": at.map(|at| &at.file.path),
                "line": at.map(Location::line),
                "column": at.map(Location::column),
            })
        });
        each.collect()
    }

    pub fn github(&self) -> String {
        let each = self.changes.iter().map(|change| {
            let level = match change.class {
                class if self.refused.contains(&class) => "error",
                Class::Compatible => "notice",
                _ => "warning",
            };
            let at = change.location.as_ref();
            let file = at.map(|at| format!("{}{}", self.prefix, at.file.path));
            let position = at.map(|at| (at.line(), at.column()));
            let title = format!("{} ({})", change.class.word(), change.code);
            let lines = [vec![change.sentence()], change.reach()]
                .concat()
                .join("\n");
            annotation(level, &file.unwrap_or_default(), position, &title, &lines) + "\n"
        });
        each.collect()
    }

    pub fn markdown(&self) -> String {
        if self.changes.is_empty() {
            return format!("### API review: no change\n\n{}\n", self.summary());
        }
        let verdict = if self.is_refused() {
            "refused"
        } else {
            "passed"
        };
        let (counts, against) = (self.counts(|_| true), code(self.against));
        let mut text = format!("### API review: {verdict}\n\nSince {against}: {counts}.\n");
        for (class, changes) in self.classes() {
            let mut list = String::new();
            for (shown, change) in changes.iter().enumerate() {
                if list.len() > MOST_LIST_BYTES {
                    let more = changes.len() - shown;
                    list += &format!("- and {more} more, which `opgen diff` lists\n");
                    break;
                }
                let line = change.line(self.prefix).map(|line| code(&line));
                let details: Vec<_> = line.into_iter().chain(change.reach()).collect();
                list += &match details.join(" · ").as_str() {
                    "" => format!("- {}\n", change.sentence()),
                    details => format!("- {}<br><sub>{details}</sub>\n", change.sentence()),
                };
            }
            let refused = self.refused.contains(&class);
            let meaning = match class {
                Class::Breaking => "Breaking: existing callers can fail",
                Class::Weakened => "Weakened: a rule is looser",
                Class::Risky => "Risky: needs a look",
                Class::Compatible => "Compatible",
            };
            let heading = format!("{meaning} ({})", changes.len());
            text += &match class {
                Class::Compatible if !refused && changes.len() < self.changes.len() => {
                    format!("\n<details><summary>{heading}</summary>\n\n{list}\n</details>\n")
                }
                _ => format!("\n#### {heading}\n\n{list}"),
            };
        }
        text
    }
}
