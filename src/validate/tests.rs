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
