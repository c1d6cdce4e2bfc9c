//! Distinct identifiers for names that may be anything.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use heck::{ToPascalCase, ToShoutySnakeCase, ToSnakeCase};

/// Longer names are cut, so that a module's file name fits every file system.
const LONGEST: usize = 100;

const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do \
    dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut \
    override priv pub ref return self static struct super trait true try type typeof unsafe \
    unsized use virtual where while yield";

#[derive(Clone, Copy, PartialEq)]
pub enum Case {
    Snake,
    Pascal,
    Shouty,
}

/// A name that something would like to have.
#[derive(Clone, Debug)]
pub struct Wish {
    pub text: String,
    /// Given by `x-rust-name`: kept as it is written, and before any derived name.
    pub chosen: bool,
    /// What tells this one from the others of its scope, and changes only when it is renamed.
    pub identity: String,
}

impl Wish {
    pub fn new(text: &str, chosen: Option<&str>) -> Self {
        Self {
            text: chosen.unwrap_or(text).to_owned(),
            chosen: chosen.is_some(),
            identity: text.to_owned(),
        }
    }
}

/// Grants the wishes of one scope, in their order.
///
/// Where several would get one name, none does: each gets a suffix made from its identity. So
/// adding a name breaks the code that used its rival, instead of silently changing its meaning.
pub fn grant(wishes: &[Wish], case: Case, reserved: &[&str]) -> Vec<String> {
    let plain: Vec<String> = wishes
        .iter()
        .map(|wish| plain(wish, case, reserved))
        .collect();
    let mut rivals: HashMap<&str, (usize, usize)> = HashMap::new();
    for (wish, name) in wishes.iter().zip(&plain) {
        let (all, chosen) = rivals.entry(name).or_default();
        *all += 1;
        *chosen += usize::from(wish.chosen);
    }
    if rivals.len() == plain.len() {
        return plain;
    }
    let mut taken: HashSet<String> = plain.iter().cloned().collect();
    let granted = wishes.iter().zip(&plain).map(|(wish, name)| {
        let (all, chosen) = rivals[name.as_str()];
        if all == 1 || (wish.chosen && chosen == 1) {
            return name.clone();
        }
        let stem = name.trim_end_matches('_');
        let mut suffix = fingerprint(&wish.identity);
        loop {
            let candidate = match case {
                Case::Snake => format!("{stem}_{suffix:04x}"),
                Case::Pascal => format!("{stem}X{suffix:04x}"),
                Case::Shouty => format!("{stem}_{suffix:04X}"),
            };
            if taken.insert(candidate.clone()) {
                return candidate;
            }
            suffix += 1;
        }
    });
    granted.collect()
}

fn plain(wish: &Wish, case: Case, reserved: &[&str]) -> String {
    let mut name = if wish.chosen {
        wish.text.clone()
    } else {
        identifier(&wish.text, case)
    };
    static TAKEN: LazyLock<HashSet<&str>> = LazyLock::new(|| KEYWORDS.split(' ').collect());
    if reserved.contains(&name.as_str()) || TAKEN.contains(name.as_str()) {
        name.push('_');
    }
    name
}

fn identifier(text: &str, case: Case) -> String {
    if case == Case::Snake
        && (1..=LONGEST).contains(&text.len())
        && text.bytes().all(|it| it.is_ascii_lowercase())
    {
        return text.to_owned();
    }
    let mut words = words(text);
    if words.trim_start().starts_with(|c: char| c.is_ascii_digit()) {
        words = format!("n{}", words.trim_start());
    }
    let mut name = match case {
        Case::Snake => words.to_snake_case(),
        Case::Pascal => words.to_pascal_case(),
        Case::Shouty => words.to_shouty_snake_case(),
    };
    name.truncate(LONGEST);
    name
}

/// The text as ASCII words, with the symbols that carry meaning spelt out.
pub fn words(text: &str) -> String {
    if !text.is_empty() && text.bytes().all(|it| it.is_ascii_alphanumeric()) {
        return text.to_owned();
    }
    let ascii = deunicode::deunicode(text);
    let only_symbols = !ascii.contains(|c: char| c.is_ascii_alphanumeric());
    let mut words = String::new();
    for (index, c) in ascii.char_indices() {
        words.push_str(match c {
            '+' => " plus ",
            '*' => " star ",
            '<' => " lt ",
            '>' => " gt ",
            '=' => " eq ",
            '!' => " not ",
            '%' => " percent ",
            '-' if index == 0 => " minus ",
            '/' if only_symbols => " slash ",
            '.' if only_symbols => " dot ",
            _ if c.is_ascii_alphanumeric() => &ascii[index..=index],
            _ => " ",
        });
    }
    match (words.trim().is_empty(), text.is_empty()) {
        (true, true) => "empty".to_owned(),
        (true, false) => "symbol".to_owned(),
        (false, _) => words,
    }
}

/// FNV-1a, folded to 16 bits. The standard hasher may change between Rust releases.
fn fingerprint(text: &str) -> u32 {
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = text.bytes().fold(0x811c_9dc5, step);
    (hash >> 16) ^ (hash & 0xffff)
}
