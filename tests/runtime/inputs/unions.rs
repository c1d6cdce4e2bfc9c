//! Recursive unions, declared as the generator declares them, are read without doubling.

use std::cell::Cell;

use hosting_api::runtime::{self, IndexMap};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

thread_local!(static READS: Cell<usize> = const { Cell::new(0) });

/// An integer that counts how often one is read.
#[derive(Debug, Serialize)]
struct Counted(i64);

impl<'de> Deserialize<'de> for Counted {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        READS.set(READS.get() + 1);
        assert!(READS.get() < 1_000_000, "the work doubles with each level");
        i64::deserialize(from).map(Self)
    }
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Tree {
    Name(Named),
    Id(Numbered),
    Map(Mapped),
    Other(Value),
}
runtime::union!(Tree { Name, Id, Map, } else Other);

#[derive(Debug, Serialize, Deserialize)]
struct Named {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    child: Option<Box<Tree>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Numbered {
    id: Counted,
    #[serde(skip_serializing_if = "Option::is_none")]
    child: Option<Box<Tree>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Mapped {
    size: Counted,
    #[serde(flatten)]
    more: IndexMap<String, Tree>,
}

#[test]
fn each_level_adds_work_and_does_not_double_it() {
    let levels = 60;
    for (member, also_named) in [("id", false), ("id", true), ("size", false)] {
        let value = (0..levels).fold(json!({member: 0}), |child, level| match also_named {
            true => json!({"child": child, member: level, "name": "n"}),
            false => json!({"child": child, member: level}),
        });
        READS.set(0);
        let tree = Tree::deserialize(&value).unwrap();
        assert!(READS.get() <= 2 * levels * levels, "{}", READS.get());
        assert_eq!(matches!(tree, Tree::Other(_)), also_named);
        assert_eq!(json!(tree), value);
    }
}
