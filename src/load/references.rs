//! Gathers the local files that an API description refers to into the description itself.
//!
//! Each stands under [`FILES`] by its path, and each reference becomes a pointer from the root.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use opgen::json::pointer_step;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::checkout::is_document;
use super::disk::text;
use super::{DOCUMENT_LIMITS, Document, Unreadable};
use crate::diagnostic::{Diagnostic, quote};

pub const FILES: &str = "$files";
/// A list of the reasons why files were not read. A reference to such a file points to its reason.
pub const UNREAD: &str = "$unread";
/// What such a key holds is an example or a value, in which `$ref` means nothing.
const DATA: [&str; 5] = ["const", "default", "enum", "example", "value"];
/// The keys below these are the author's names, and no keywords.
const NAMING: [&str; 11] = [
    "",
    "$defs",
    "definitions",
    "examples",
    "headers",
    "parameters",
    "patternProperties",
    "properties",
    "requestBodies",
    "responses",
    "schemas",
];

struct Bundle {
    /// No file outside it is opened.
    tree: PathBuf,
    /// The pointer of each file that is known, by its real path.
    places: HashMap<PathBuf, String>,
    pending: Vec<(PathBuf, String)>,
    unread: Vec<Value>,
}

/// `file` is where `document` was read from. A file that it refers to may be malformed.
pub fn bundle(
    mut document: Document,
    file: &Path,
    tree: Option<&Path>,
) -> Result<Result<Document, Vec<Diagnostic>>, Unreadable> {
    let real = |path: &Path| {
        path.canonicalize().map_err(|source| Unreadable {
            path: path.to_owned(),
            source,
        })
    };
    // A pipe has no folder.
    let Ok(file) = real(file) else {
        return Ok(Ok(document));
    };
    let own = file.parent().unwrap_or(&file).to_owned();
    let tree = tree.map_or(Ok(own), real)?;
    let mut bundle = Bundle {
        tree,
        places: [(file.clone(), String::new())].into(),
        pending: Vec::new(),
        unread: Vec::new(),
    };
    bundle.rewrite(&mut document.value, "", &file);
    let (mut files, mut bytes) = (Map::new(), 0);
    while let Some((path, name)) = bundle.pending.pop() {
        let read = text(&path, name.clone(), DOCUMENT_LIMITS)?.map_err(|(_, found)| vec![found]);
        let read = read.and_then(|source| {
            bytes += source.text.len();
            match bytes > DOCUMENT_LIMITS.bytes {
                true => Err(vec![DOCUMENT_LIMITS.too_large_together(&name)]),
                false => super::document(source.into()),
            }
        });
        let Document { mut value, rounded } = match read {
            Ok(inner) => inner,
            Err(found) => return Ok(Err(found)),
        };
        bundle.rewrite(&mut value, "", &path);
        document.rounded.extend(
            rounded
                .iter()
                .map(|at| format!("{}{at}", bundle.places[&path])),
        );
        files.insert(name, value);
    }
    if let Value::Object(root) = &mut document.value {
        root.extend([
            (FILES.to_owned(), files.into()),
            (UNREAD.to_owned(), bundle.unread.into()),
        ]);
    }
    Ok(Ok(document))
}

impl Bundle {
    /// `value` stands under `key` in `file`.
    fn rewrite(&mut self, value: &mut Value, key: &str, file: &Path) {
        for item in value.as_array_mut().into_iter().flatten() {
            self.rewrite(item, "-", file);
        }
        for (name, member) in value.as_object_mut().into_iter().flatten() {
            match member {
                Value::String(to)
                    if name == "$ref"
                        || (key == "mapping" && (to.contains('#') || is_document(to.as_ref()))) =>
                {
                    if let Some(pointer) = self.pointer(to, file) {
                        *to = pointer;
                    }
                }
                _ if DATA.contains(&name.as_str()) && !NAMING.contains(&key) => {}
                _ => self.rewrite(member, name, file),
            }
        }
    }

    /// `None` for a URL, which stays as it is.
    fn pointer(&mut self, reference: &str, from: &Path) -> Option<String> {
        let (path, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        if path.contains(':')
            || path.starts_with("//")
            || !(fragment.is_empty() || fragment.starts_with('/'))
        {
            return None;
        }
        let place = match path {
            "" => Ok(self.places.get(from)?.clone()),
            _ => self.place(&from.with_file_name(&*percent_decode_str(path).decode_utf8_lossy())),
        };
        Some(match place {
            Ok(place) => format!("#{}{fragment}", place.replace('%', "%25")),
            Err(why) => {
                self.unread
                    .push(format!("the reference {} {why}", quote(reference)).into());
                format!("#/{UNREAD}/{}", self.unread.len() - 1)
            }
        })
    }

    fn place(&mut self, path: &Path) -> Result<String, &'static str> {
        const OUTSIDE: &str = "leaves the document's folder, and `--root` names none that holds it";
        let mut plain = PathBuf::new();
        for part in path.components() {
            match part {
                Component::ParentDir => drop(plain.pop()),
                _ => plain.push(part),
            }
        }
        if let Some(known) = self.places.get(&plain) {
            return Ok(known.clone());
        }
        // Before the disk is asked, so that the answer tells nothing of what exists outside.
        plain.strip_prefix(&self.tree).map_err(|_| OUTSIDE)?;
        let real = plain.canonicalize().map_err(|_| {
            if plain.is_symlink() {
                OUTSIDE
            } else {
                "names no file"
            }
        })?;
        let inside = real.strip_prefix(&self.tree).map_err(|_| OUTSIDE)?;
        if !real.is_file() || !is_document(&real) {
            return Err("names no file that ends in .json, .yaml or .yml");
        }
        let name = Vec::from_iter(inside.iter().map(|it| it.to_string_lossy())).join("/");
        let place = self.places.entry(real.clone()).or_insert_with(|| {
            self.pending.push((real.clone(), name.clone()));
            format!("/{FILES}/{}", pointer_step(&name))
        });
        Ok(place.clone())
    }
}
