//! Generated Rust, compiled and run: whatever opgen accepts compiles, and its types lose nothing.

mod cases;
mod echo;
mod foreign;
mod random;
mod typescript;

use std::sync::LazyLock;

use echo::{Case, Service};
use serde_json::{Value, json};

/// Every case is in one crate, since compiling is the cost. The tests take turns at serving it.
static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let cases: Vec<Case> = cases::written()
        .into_iter()
        .chain(random::cases())
        .collect();
    echo::build(&cases);
    cases
});

#[test]
fn each_valid_value_comes_back_unchanged_and_each_invalid_one_is_refused() {
    let cases = &*CASES;
    let service = Service::start();
    let mut faults = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let send = |value| {
            service.send(
                "POST",
                &format!("/echo/{index}"),
                Some(&json!({"value": value})),
            )
        };
        for value in &case.accept {
            let (status, answer) = send(value);
            if status != 200 || answer["value"] != cases::whole(value) {
                faults.push(format!(
                    "{}\n  schema {}\n  sent {value}\n  got {answer}",
                    case.name, case.schema
                ));
            }
        }
        for value in &case.reject {
            let (_, answer) = send(value);
            let pointer = answer["errors"][0]["pointer"].as_str().unwrap_or_default();
            if answer["code"] != "invalid_input" || !pointer.starts_with("/value") {
                faults.push(format!("{}: {value} was not refused: {answer}", case.name));
            }
        }
    }
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults.join("\n")
    );
}

#[test]
fn a_mock_with_no_types_refuses_what_the_compiled_server_does() {
    let cases = &*CASES;
    let (service, mock, mut faults) = (Service::start(), Service::mock(), Vec::new());
    let edges = [
        json!(i64::MIN),
        json!(i64::MAX),
        json!(1u64 << 63),
        json!(u64::MAX),
    ];
    for (index, case) in cases.iter().enumerate() {
        let stretched = case
            .accept
            .iter()
            .flat_map(|it| edges.iter().map(|edge| with_integers(it, edge)));
        let values = case
            .accept
            .iter()
            .chain(&case.reject)
            .cloned()
            .chain(stretched);
        for value in indexmap::IndexSet::<_>::from_iter(values) {
            let (path, input) = (format!("/echo/{index}"), json!({"value": value}));
            let [compiled, mocked] =
                [&service, &mock].map(|it| it.send("POST", &path, Some(&input)));
            let is_beyond =
                |(_, problem): &(u16, Value)| problem.to_string().contains("beyond the range");
            // A type that falls back to `Value` holds more than its schema's integers do.
            let as_strict = is_beyond(&mocked)
                && (is_beyond(&compiled) || compiled.0 == 200 && !case.accept.contains(&value));
            if compiled != mocked && (compiled.0, mocked.0) != (200, 501) && !as_strict {
                faults.push(format!(
                    "{}: {}\n  {value}: {compiled:?}, but {mocked:?}",
                    case.name, case.schema
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// `value` with `edge` in place of each of its integers.
fn with_integers(value: &Value, edge: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|it| with_integers(it, edge)).collect(),
        Value::Object(members) => (members
            .iter()
            .map(|(name, it)| (name, with_integers(it, edge))))
        .collect(),
        _ if value.is_i64() => edge.clone(),
        _ => value.clone(),
    }
}

#[test]
fn each_rest_form_decodes_to_its_input() {
    LazyLock::force(&CASES);
    let service = Service::start();
    for case in cases::wire() {
        for call in &case.calls {
            let method = case.rest["method"].as_str().unwrap();
            let answer = service.send(method, &call.url, call.json.as_ref());
            assert_eq!(
                answer,
                (200, call.means.clone()),
                "{}: {}",
                case.name,
                call.url
            );
        }
    }
}

#[test]
fn a_rule_holds_in_the_compiled_server() {
    LazyLock::force(&CASES);
    let (status, problem) = Service::start().send("GET", "/n/rules", None);
    assert_eq!((status, &problem["detail"]), (403, &json!("*/ \"No\" {{")));
}

#[test]
fn a_union_is_read_as_the_variant_that_its_value_is() {
    let cases = &*CASES;
    let service = Service::start();
    let mut checked = 0;
    for (index, case) in cases.iter().enumerate() {
        for (value, variant) in case.accept.iter().zip(&case.variants) {
            let input = json!({"value": value, "debug": true});
            let (_, answer) = service.send("POST", &format!("/echo/{index}"), Some(&input));
            let shown = answer["detail"].as_str().unwrap().replace("Some(", "");
            assert!(
                shown.contains(&format!("value: {variant}(")),
                "{}: {shown}",
                case.name
            );
            checked += 1;
        }
    }
    assert!(checked > 10);
}

#[test]
fn the_crate_and_its_scaffold_pass_rustfmt_and_clippy() {
    LazyLock::force(&CASES);
    echo::cargo(&[
        "fmt",
        "--check",
        "--package",
        "probe-api",
        "--package",
        "probe-runtime",
    ]);
    assert_eq!(echo::compile(), "");
}

#[test]
#[ignore = "checks every dependency once more; .ci/slow runs it"]
fn rustdoc_has_no_warning() {
    LazyLock::force(&CASES);
    let arguments = ["doc", "--workspace", echo::FEATURES, "--no-deps", "--lib"];
    assert_eq!(echo::cargo(&arguments), "");
}
