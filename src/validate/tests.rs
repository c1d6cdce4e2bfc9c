//! What holds for any input, which takes more runs than a binary could be started for.

use crate::diagnostic::{self, Code, Severity};
use crate::load::Sources;

const FULL: &str = include_str!("../../tests/cases/records/full.yaml");

#[test]
fn every_code_has_a_page() {
    for code in Code::ALL {
        assert!(code.explanation().contains("\n\n"), "{code:?}");
    }
}

/// Also shows that no operation is dropped without an error.
#[test]
fn damaged_records_get_findings_and_never_a_panic() {
    let words: Vec<&str> = FULL.split_inclusive([' ', '\n', ',', '{', '[']).collect();
    let odd = [
        "null ", "[] ", "{} ", "true ", "-1 ", "1e99 ", "'#' ", "'' ", "&a ", "*a ", "<<: ", "é",
        "\t", "? ", "| ", "$ref: ", "allOf: ", "not: ", "\u{feff}", "\u{202e}", "%", "\"",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let mut refused = 0;
    for _ in 0..1500 {
        let mut damaged = words.clone();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..damaged.len());
            damaged[at] = match random.u8(..3) {
                0 => "",
                1 => random.choice(odd).unwrap(),
                _ => random.choice(&words).unwrap(),
            };
        }
        let records = damaged.concat();
        let file = ("operations/a.yaml".to_owned(), records.clone());
        let (model, found) = super::project(&Sources::in_memory(vec![file]));
        let whole = model.is_some_and(|model| model.contract.user_operations().count() == 2);
        let failed = found.iter().any(|one| one.severity == Severity::Error);
        assert_ne!(whole, failed, "{records}");
        refused += usize::from(failed);
        for one in &found {
            assert!(one.location.is_some() && !one.help.is_empty(), "{one:?}");
            assert!(
                diagnostic::human(one, false).contains("operations/a.yaml"),
                "{one:?}"
            );
        }
    }
    assert!((500..1500).contains(&refused), "{refused}");
}
