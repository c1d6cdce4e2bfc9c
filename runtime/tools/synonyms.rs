//! Other words for what a query says, from `synonyms.txt` and from the form of its values.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::words::stem;

/// For a stem, or two with a `-` between them, the stems that a tool may have in its place.
static TABLE: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(|| {
    let mut table = HashMap::<_, Vec<_>>::new();
    let lines = include_str!("synonyms.txt")
        .lines()
        .filter(|it| !it.starts_with('#'));
    for (usual, others) in lines.filter_map(|it| it.split_once(':')) {
        for said in usual.split_whitespace().chain(others.split_whitespace()) {
            let key = Vec::from_iter(said.split('-').map(stem)).join("-");
            table
                .entry(key)
                .or_default()
                .extend(usual.split_whitespace().map(stem));
        }
    }
    table
});

pub(super) fn of(key: &str) -> impl Iterator<Item = &'static str> + use<> {
    TABLE.get(key).into_iter().flatten().map(String::as_str)
}

/// The word for a value that shows what it is, as `notes.txt` does.
pub(super) fn kind_of(value: &str) -> Option<&'static str> {
    let value = value.trim_end_matches(|it: char| !it.is_alphanumeric());
    let (name, end) = value.rsplit_once('.')?;
    Some(match end.to_lowercase().as_str() {
        _ if value.contains("://") => "url",
        _ if name.contains('@') => "email",
        _ if name.starts_with('v') && end.parse::<u32>().is_ok() => "version",
        "com" | "dev" | "io" | "net" | "org" => "domain",
        "gif" | "jpeg" | "jpg" | "png" => "image",
        _ if (2..=5).contains(&end.len()) && end.chars().all(|it| it.is_ascii_alphabetic()) => {
            "file"
        }
        _ => return None,
    })
}
