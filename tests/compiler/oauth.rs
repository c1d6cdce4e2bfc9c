//! `auth.oauth` in the documents, the lock, the diff and an import.

use serde_json::{Value, json};

use crate::import::own::comes_back;
use crate::support::Project;

const OAUTH: &str = "{oauth: {issuer: 'https://login.test/', audience: 'https://api.test', \
    people: [console], tenant: org_id, claims: [email]}}";
const RECORDS: &str =
    "{id: look, description: Look., effect: read, scopes: [notes], bindings: {rest: GET /look}}";

fn with_auth(auth: &str) -> Project {
    let project = Project::with(RECORDS);
    project.write(
        "opgen.yaml",
        format!("name: notes\nemit: [openapi-3.0]\nauth: {auth}\n"),
    );
    project.run(&["build"]).exits(0);
    project
}

#[test]
fn openapi_describes_the_scheme_and_imports_back() {
    let project = with_auth(&format!("[bearer, {OAUTH}]"));
    let document = project.json("generated/openapi.json");
    let scheme = &document["components"]["securitySchemes"]["oauth"];
    assert_eq!(
        [&scheme["type"], &scheme["openIdConnectUrl"]],
        [
            "openIdConnect",
            "https://login.test/.well-known/openid-configuration"
        ]
    );
    assert_eq!(
        document["paths"]["/look"]["get"]["security"],
        json!([{"token": ["notes"]}, {"oauth": ["notes"]}])
    );
    comes_back(&project.path("generated"));
    comes_back(&with_auth(&OAUTH.replace("org_id", "none")).path("generated"));

    let guarded = Project::empty();
    guarded.write("api.json", document.to_string());
    guarded.run(&["import", "api.json", "--guard"]).exits(0);
    guarded.run(&["build"]).exits(0);
    assert_eq!(
        guarded.json("generated/contract.json")["service"]["upstream"]["auth"],
        json!({"scheme": "bearer"})
    );
}

#[test]
fn each_change_has_its_class_and_one_of_who_may_call_needs_a_new_lock() {
    let edit = |from, to| (OAUTH.to_owned(), OAUTH.replace(from, to));
    for ((before, after), class, is_locked) in [
        (edit("login.test", "other.test"), "weakened", true),
        (edit("api.test", "other.test"), "weakened", true),
        (edit("org_id", "none"), "weakened", true),
        (edit("[console]", "[console, host]"), "weakened", true),
        (edit("[console]", "[]"), "breaking", true),
        (edit("[email]", "[]"), "risky", false),
        (edit("[email]", "[email, roles]"), "compatible", false),
        (edit("claims", "scopes: [openid], claims"), "risky", false),
        (
            ("bearer".into(), format!("[bearer, {OAUTH}]")),
            "weakened",
            true,
        ),
        (
            (OAUTH.into(), format!("[{OAUTH}, bearer]")),
            "weakened",
            true,
        ),
        (
            (format!("[{OAUTH}, bearer]"), OAUTH.into()),
            "breaking",
            true,
        ),
    ] {
        let (old, new) = (with_auth(&before), with_auth(&after));
        let base = old.path("generated/contract.json");
        let report = new
            .run(&[
                "diff",
                "--against",
                base.to_str().unwrap(),
                "--format",
                "json",
            ])
            .json();
        let told = report["changes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["class"], it["code"]]));
        assert_eq!(
            Value::from_iter(told),
            json!([[class, "auth-changed"]]),
            "{after}"
        );
        let [was, is] = [old, new].map(|it| {
            it.run(&["lock"]).exits(0);
            it.read("surface.lock")
        });
        assert_eq!(was != is, is_locked, "{after}");
    }
}
