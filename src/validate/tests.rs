//! What holds for any input, which takes more runs than a binary could be started for.

use crate::diagnostic::{self, Code, Severity};
use crate::load::Sources;

const FULL: &str = include_str!("../../tests/cases/records/full.yaml");
const SETTINGS: &str = "\
name: pantry
requires: '>=0.1'
version: 1.10
servers: [http://127.0.0.1:8080]
auth: {header: X-Api-Key, prefix: Token}
operations: [operations, ../common]
output: out/api
allow: [patch-default]
rust:
  types: {Size: domain::Size}
  dependencies: {domain: {path: ../domain, features: [serde]}}
";

#[test]
fn every_code_has_a_page() {
    for code in Code::ALL {
        assert!(code.explanation().contains("\n\n"), "{code:?}");
    }
}

/// The text with one or two of its words removed or replaced.
fn damaged(text: &str, random: &mut fastrand::Rng) -> String {
    let words: Vec<&str> = text.split_inclusive([' ', '\n', ',', '{', '[']).collect();
    let odd = [
        "null ", "[] ", "{} ", "true ", "-1 ", "1e99 ", "'#' ", "'' ", "&a ", "*a ", "<<: ", "é",
        "\t", "? ", "| ", "$ref: ", "allOf: ", "not: ", "\u{feff}", "\u{202e}", "%", "\"",
    ];
    let mut damaged = words.clone();
    for _ in 0..random.usize(1..3) {
        let at = random.usize(..damaged.len());
        damaged[at] = match random.u8(..3) {
            0 => "",
            1 => random.choice(odd).unwrap(),
            _ => random.choice(&words).unwrap(),
        };
    }
    damaged.concat()
}

/// The example's records, edited again and again: words are damaged, and lines and documents copied.
#[test]
fn a_memo_changes_no_finding() {
    let rounds = std::env::var("OPGEN_ROUNDS").map_or(200, |rounds| rounds.parse().unwrap());
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/operations")).unwrap();
    let read = |path: std::path::PathBuf| {
        (
            format!("operations/{}", path.file_name().unwrap().display()),
            std::fs::read_to_string(path).unwrap(),
        )
    };
    let mut sound = Vec::from_iter(folder.map(|it| read(it.unwrap().path())));
    sound.push((
        "opgen.yaml".to_owned(),
        "unknownMembers: refuse\n".to_owned(),
    ));
    sound.sort();
    let (mut random, mut memo, mut kept) = (fastrand::Rng::with_seed(7), super::Memo::default(), 0);
    for _ in 0..rounds {
        let mut files = sound.clone();
        let (at, other) = (
            random.usize(..files.len()),
            &sound[random.usize(..files.len())].1,
        );
        let mut lines = Vec::from_iter(sound[at].1.split_inclusive('\n'));
        let line = random.usize(..=lines.len().saturating_sub(1));
        files[at].1 = match random.u8(..4) {
            0 => format!(
                "{}\n---{}",
                sound[at].1,
                random.choice(Vec::from_iter(other.split("---"))).unwrap()
            ),
            1 if !lines.is_empty() => {
                lines.remove(line);
                lines.concat()
            }
            _ => damaged(&format!("{} ", sound[at].1), &mut random),
        };
        let sources = Sources::in_memory(files.clone());
        let (model, whole) = super::project(&sources);
        let shown =
            |all: &[diagnostic::Diagnostic]| Vec::from_iter(all.iter().map(diagnostic::json));
        assert_eq!(
            shown(&super::findings(&sources, &mut memo)),
            shown(&whole),
            "{files:?}"
        );
        if model.is_some() {
            (sound, kept) = (files, kept + 1);
        }
    }
    assert!(kept > rounds / 20, "{kept}");
}

/// Also shows that no operation is dropped without an error. `OPGEN_ROUNDS` makes it longer.
#[test]
fn damaged_files_get_findings_and_never_a_panic() {
    let rounds = std::env::var("OPGEN_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(7);
    let mut refused = 0;
    for round in 0..rounds {
        let mut files = [("operations/a.yaml", FULL), ("opgen.yaml", SETTINGS)]
            .map(|(path, text)| (path.to_owned(), text.to_owned()));
        let (_, text) = &mut files[usize::from(round % 5 == 0)];
        *text = damaged(text, &mut random);
        let (model, found) = super::project(&Sources::in_memory(files.to_vec()));
        let operations = model.map(|model| model.contract.user_operations().count());
        let failed = found.iter().any(|one| one.severity == Severity::Error);
        assert_eq!(operations, (!failed).then_some(2), "{files:?}");
        refused += usize::from(failed);
        for one in &found {
            let path = &one.location.as_ref().unwrap().file.path;
            assert!(diagnostic::human(one, false).contains(path), "{one:?}");
            assert!(!one.help.is_empty(), "{one:?}");
        }
    }
    assert!((rounds / 3..rounds).contains(&refused), "{refused}");
}
