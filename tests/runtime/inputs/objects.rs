//! A generated struct reads and writes as one that derives serde's traits does.

use std::collections::BTreeMap;

use hosting_api::runtime::{self, Call, Caller, CallerKind, Maybe};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug)]
struct Short {
    id: u8,
    null: Option<String>,
    max_rows: Option<Vec<Short>>,
    maybe: Maybe<BTreeMap<u8, (bool, Value)>>,
}
runtime::object!(Short { id, null, max_rows = "maxRows"?, maybe? });

#[derive(Serialize, Deserialize)]
struct Derived {
    id: u8,
    null: Option<String>,
    #[serde(rename = "maxRows", skip_serializing_if = "Option::is_none")]
    max_rows: Option<Vec<Derived>>,
    #[serde(default, skip_serializing_if = "Maybe::is_absent")]
    maybe: Maybe<BTreeMap<u8, (bool, Value)>>,
}

fn object(random: &mut fastrand::Rng, depth: usize) -> Value {
    let rows = Vec::from_iter((0..random.usize(..=depth)).map(|_| object(random, depth - 1)));
    let mut members = vec![
        ("id", json!(random.u16(..270))),
        ("null", json!("a")),
        ("maxRows", rows.into()),
        ("maybe", json!({"7": [true, {"a": 1.5}]})),
        ("unknown", json!([1])),
    ];
    random.shuffle(&mut members);
    members.truncate(random.usize(3..9));
    if random.u8(..3) == 0 {
        let odd = json!([null, null, "b", {"x": [true, 1]}, {"1": [true]}, {"1": [true, 1, 2]}]);
        members[0].1 = odd[random.usize(..6)].clone();
    }
    Value::from_iter(members)
}

/// As a handler's input is read.
fn as_input(value: &Value) -> Result<Short, String> {
    let caller = Caller::new("a", CallerKind::Agent);
    let typed = runtime::generated::typed(&Call::new("a", &caller, value), |it| it);
    typed.map_err(|problem| {
        json!(problem)["errors"][0]["pointer"]
            .as_str()
            .unwrap()
            .to_owned()
    })
}

#[test]
fn on_random_values() {
    let (random, mut read) = (&mut fastrand::Rng::with_seed(2), 0);
    for _ in 0..3000 {
        let value = object(random, 2);
        let text = value.to_string();
        let wanted = serde_json::from_str::<Derived>(&text)
            .ok()
            .map(|it| json!(it).to_string());
        for short in [
            serde_json::from_str::<Short>(&text).ok(),
            as_input(&value).ok(),
        ] {
            assert_eq!(
                short.map(|it| serde_json::to_string(&it).unwrap()),
                wanted,
                "{text}"
            );
        }
        read += usize::from(wanted.is_some());
    }
    assert!((500..2500).contains(&read), "{read}");
}

#[test]
fn in_a_format_with_no_names_and_with_the_place_of_a_misfit() {
    let short: Short = serde_json::from_str(r#"[1, "a", [], null]"#).unwrap();
    assert_eq!(
        json!(short),
        json!({"id": 1, "null": "a", "maxRows": [], "maybe": null})
    );
    let wide = json!({"id": 1, "maxRows": [{"id": 1}, {"id": 256}]});
    assert_eq!(as_input(&wide).unwrap_err(), "/maxRows/1/id");
    let missing = serde_json::from_value::<Short>(json!({})).unwrap_err();
    assert_eq!(missing.to_string(), "missing field `id`");
}
