//! Seeded damage to documents, and awkward text. `OPGEN_ROUNDS` asks for more rounds.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{answering, case, imported};
use crate::support::Project;

fn rounds(usual: u64) -> u64 {
    std::env::var("OPGEN_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        pointers(inner, format!("{at}/{}", key.replace('/', "~1")), all);
    }
    for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
        pointers(inner, format!("{at}/{index}"), all);
    }
    all.extend((at.matches('/').count() > 1).then_some(at));
}

#[test]
fn a_damaged_document_builds_unless_its_references_are_broken() {
    let text = std::fs::read_to_string(case("awkward.yaml")).unwrap();
    let whole: Value = serde_saphyr::from_str(&text).unwrap();
    let mut places = Vec::new();
    pointers(&whole, String::new(), &mut places);
    let junk =
        json!([null, true, false, -1, "", "object", [], {}, [null], {"type": "null"}, {"not": {}}]);
    for seed in 0..rounds(12) {
        let (mut random, mut document) = (Rng::with_seed(seed), whole.clone());
        for _ in 0..12 {
            let moved = whole.pointer(random.choice(&places).unwrap());
            let junk = random.choice(junk.as_array().unwrap());
            let value = if random.bool() { moved } else { junk };
            if let Some(place) = document.pointer_mut(random.choice(&places).unwrap()) {
                *place = value.unwrap().clone();
            }
        }
        let project = Project::empty();
        project.write("document", document.to_string());
        let mut run = project.run(&["import", "document"]);
        if !run.stderr.contains("[reference-cycle]") && !run.stderr.contains("broken or cut short")
        {
            run = if run.code == 0 {
                project.run(&["build"])
            } else {
                run
            };
            assert_eq!(run.code, 0, "seed {seed}: {}", run.stderr);
        }
    }
}

#[test]
fn any_text_is_the_same_text_in_the_records() {
    let pieces = [
        " ",
        " ",
        "\n",
        "\t",
        "\r",
        ": ",
        " #",
        "- ",
        "---",
        "...",
        "'",
        "\"",
        "\\",
        "{",
        "]",
        ",",
        ":",
        "?",
        "<<",
        "*",
        "|",
        "~",
        "null",
        "no",
        "0x1F",
        "1e3",
        "é",
        "🍓",
        "\u{85}",
        "\u{a0}",
        "\u{2028}",
        "\u{feff}",
        "\0",
        "jam",
        "jam",
        "a long run of plain words, to make a line fold",
    ];
    let mut random = Rng::with_seed(1);
    let mut text = || -> String {
        let length = random.usize(..10);
        (0..length)
            .map(|_| random.choice(pieces).unwrap())
            .collect()
    };
    let values = (0..rounds(12) * 100).map(|_| json!([text(), {text(): text()}, [text()]]));
    let values: Value = values
        .chain([json!({"k".repeat(1010): [1.5e300, u64::MAX]})])
        .collect();
    let (project, _) = imported(answering(json!({"x-values": values})).to_string());
    let contract = project.json("generated/contract.json");
    let kept = &contract["operations"][0]["outputSchema"]["x-values"];
    for (index, value) in values.as_array().unwrap().iter().enumerate() {
        assert_eq!(&kept[index], value);
    }
}
