//! How far a project's own files may send opgen.
//!
//! Whoever wrote a pull request chose its links and its settings, and what lies around the
//! checkout on the machine that tests it is not theirs to read or to change.

use std::io;
use std::path::{Path, PathBuf};

use super::Unreadable;

/// The git repository that holds a project, or the project alone where there is none.
pub struct Checkout {
    top: PathBuf,
    pub is_repository: bool,
}

impl Checkout {
    pub fn of(root: &Path) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        let repository = root.ancestors().find(|dir| dir.join(".git").exists());
        Self {
            is_repository: repository.is_some(),
            top: repository.unwrap_or(&root).to_owned(),
        }
    }

    /// The way from the top to a path that has no link in it. Git's own files are not inside.
    pub fn below<'a>(&self, real: &'a Path) -> Option<&'a Path> {
        let below = real.strip_prefix(&self.top).ok();
        below.filter(|path| !path.iter().any(|part| part.eq_ignore_ascii_case(".git")))
    }

    /// Refuses a path that goes through a link which [`Self::follow_link`] refuses.
    pub fn follow(&self, path: &Path) -> Result<(), Unreadable> {
        let mut links = path.ancestors().filter(|step| step.is_symlink());
        links.try_for_each(|link| self.follow_link(link))
    }

    /// Refuses a link of the checkout's, unless it leads to a folder or a document in the checkout.
    pub fn follow_link(&self, link: &Path) -> Result<(), Unreadable> {
        let folder = link.parent().filter(|it| !it.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new(".")).canonicalize();
        if folder.is_ok_and(|folder| self.below(&folder).is_none()) {
            return Ok(());
        }
        // One to nowhere is refused in the same words, which so tell nothing of what exists.
        let real = link.canonicalize().ok();
        let inside = real.filter(|real| self.below(real).is_some());
        if inside.is_some_and(|real| real.is_dir() || is_document(&real)) {
            return Ok(());
        }
        let bounds = match self.is_repository {
            true => "repository",
            false => "project",
        };
        Err(Unreadable {
            path: link.to_owned(),
            source: io::Error::other(format!(
                "it is a link, and leads to no folder or YAML or JSON file inside the {bounds}; \
                 replace it with a copy, or name the real place"
            )),
        })
    }
}

pub fn is_document(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let mut known = ["yaml", "yml", "json"].iter();
    known.any(|it| extension.eq_ignore_ascii_case(it))
}
