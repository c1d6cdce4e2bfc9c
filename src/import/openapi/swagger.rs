//! Respells a Swagger 2.0 document as OpenAPI 3.0. Its schemas stay where its references expect them.

use serde_json::{Value, json};

use crate::diagnostic::quote;
use crate::emit::json::stated;
use crate::import::Refusal;
use crate::import::draft::Members;
use crate::import::part::Part;
use crate::model::media;

/// What a parameter or a header says that is not of its schema.
const NOT_OF_SCHEMAS: [&str; 6] = [
    "allowEmptyValue",
    "collectionFormat",
    "description",
    "in",
    "name",
    "required",
];

/// Marks the place of a parameter that has gone into the body, so that the others keep their pointers.
pub const IN_BODY: &str = "x-opgen-in-body";

pub fn from_swagger(root: &Part) -> Result<Value, Refusal> {
    let version = root.text("swagger").unwrap_or_default();
    if !matches!(version.trim(), "2" | "2.0") {
        let message = format!("`swagger` is {}, and `import` reads 2.0", quote(&version));
        return Err(Refusal::invalid(
            message,
            "convert the document to Swagger 2.0 or OpenAPI 3",
        ));
    }
    let moved = [
        "swagger",
        "host",
        "basePath",
        "schemes",
        "consumes",
        "produces",
        "paths",
        "parameters",
        "responses",
        "securityDefinitions",
    ];
    let mut document = without(root, &moved);
    let paths = root.get("paths");
    let paths = match paths.value["$ref"].is_string() {
        true => paths.value.clone(),
        false => paths
            .members()
            .map(|(path, it)| (path, item(root, &it)))
            .collect(),
    };
    let schemes = root.get("securityDefinitions");
    let schemes = schemes
        .members()
        .map(|(name, it)| match it.follow().unwrap_or(it).value {
            scheme if scheme["type"] == "basic" => {
                (name, json!({"type": "http", "scheme": "basic"}))
            }
            scheme => (name, scheme.clone()),
        });
    let own = [
        ("openapi", json!("3.0.3")),
        ("servers", servers(root)),
        ("paths", paths),
        (
            "components",
            json!({"securitySchemes": Value::from_iter(schemes)}),
        ),
    ];
    document.extend(own.map(|(key, value)| (key.to_owned(), value)));
    // A schema may refer into these.
    for key in ["parameters", "responses"]
        .into_iter()
        .filter(|key| root.has(key))
    {
        document.insert(key.to_owned(), root.value[key].clone());
    }
    Ok(document.into())
}

fn without(part: &Part, keys: &[&str]) -> Members {
    let kept = part.members().filter(|(key, _)| !keys.contains(key));
    kept.map(|(key, it)| (key.to_owned(), it.value.clone()))
        .collect()
}

fn texts<'a>(part: &Part<'a>) -> Vec<&'a str> {
    part.items().filter_map(|it| it.value.as_str()).collect()
}

fn servers(root: &Part) -> Value {
    let base = root.text("basePath").unwrap_or_default();
    let Some(host) = root.text("host") else {
        return json!([{"url": base}]);
    };
    let stated = texts(&root.get("schemes"));
    let schemes = ["https", "http"]
        .into_iter()
        .filter(|it| stated.contains(it) || (stated.is_empty() && *it == "https"));
    schemes
        .map(|scheme| json!({"url": format!("{scheme}://{host}{}", base.trim_end_matches('/'))}))
        .collect()
}

/// What can't be followed stays a reference, which is then the reason to skip it.
fn item(root: &Part, written: &Part) -> Value {
    let Some(layers) = written
        .layers()
        .ok()
        .filter(|all| all.iter().all(|it| it.value.is_object()))
    else {
        return written.value.clone();
    };
    let mut item = Members::new();
    for (key, it) in layers
        .iter()
        .rev()
        .flat_map(Part::members)
        .filter(|it| it.0 != "$ref")
    {
        let value = match it.follow() {
            Ok(own) if super::METHODS.contains(&key) && own.value.is_object() => {
                operation(root, &layers, &own)
            }
            _ if key == "parameters" => parameters(layers.iter().rev()),
            _ => it.value.clone(),
        };
        item.insert(key.to_owned(), value);
    }
    item.into()
}

fn stated_by<'a>(holder: &Part<'a>) -> Vec<Part<'a>> {
    let list = holder.get("parameters");
    let list = list.follow().unwrap_or(list);
    let odd = list.value.is_object().then(|| list.clone());
    list.items()
        .chain(odd)
        .map(|it| it.follow().unwrap_or(it))
        .collect()
}

fn parameters<'p, 'a: 'p>(holders: impl Iterator<Item = &'p Part<'a>>) -> Value {
    let each = holders
        .flat_map(stated_by)
        .map(|it| match it.text("in").as_deref() {
            Some("body" | "formData") => json!({IN_BODY: true}),
            Some(_) => parameter(&it),
            None => it.value.clone(),
        });
    each.collect()
}

fn operation<'a>(root: &Part<'a>, items: &[Part<'a>], operation: &Part<'a>) -> Value {
    let types = |key| {
        texts(
            &[operation, root]
                .into_iter()
                .find(|it| it.has(key))
                .unwrap_or(root)
                .get(key),
        )
    };
    let mut own = without(
        operation,
        &["consumes", "produces", "parameters", "responses", "schemes"],
    );
    let (mut form, mut body) = (indexmap::IndexMap::new(), None);
    for parameter in items.iter().rev().chain([operation]).flat_map(stated_by) {
        match parameter.text("in").as_deref() {
            Some("body") => body = Some(parameter),
            Some("formData") => {
                drop(form.insert(parameter.text("name").unwrap_or_default(), parameter))
            }
            _ => {}
        }
    }
    // No operation has this key, so it is reported as left out.
    own.extend((body.is_some() && !form.is_empty()).then(|| ("formData".to_owned(), true.into())));
    let schemes = texts(&operation.get("schemes"));
    if !schemes.is_empty() && schemes.iter().all(|it| it.starts_with("ws")) {
        own.insert("x-websocket".to_owned(), true.into());
    }
    let body = body.map(|it| {
        stated(json!({
            "description": it.value["description"],
            "required": it.value["required"],
            "content": content(&types("consumes"), json!({"schema": it.value["schema"]})),
        }))
    });
    let body = body.or_else(|| (!form.is_empty()).then(|| form_body(&form, types("consumes"))));
    let responses = operation.get("responses");
    let responses = responses.members().map(|(status, it)| match it.follow() {
        Ok(own) if own.value.is_object() && !status.starts_with("x-") => {
            (status, response(status, &own, types("produces")))
        }
        _ => (status, it.value.clone()),
    });
    own.insert("parameters".to_owned(), parameters([operation].into_iter()));
    own.extend(body.map(|it| ("requestBody".to_owned(), it)));
    own.insert("responses".to_owned(), responses.collect());
    own.into()
}

fn content(types: &[&str], media: Value) -> Value {
    let types = types
        .iter()
        .copied()
        .chain(types.is_empty().then_some(media::JSON));
    types.map(|name| (name, media.clone())).collect()
}

fn schema(parameter: &Part) -> Value {
    let mut schema = without(parameter, &NOT_OF_SCHEMAS);
    if let Some(items) = schema
        .get_mut("items")
        .filter(|it| it.get("$ref").is_none())
    {
        *items = self::schema(&parameter.get("items"));
        if items["type"] == "array" {
            // No style spells a list of lists. As a keyword that no schema has, this is reported.
            items["collectionFormat"] = parameter
                .get("items")
                .text("collectionFormat")
                .unwrap_or("csv".into())
                .into();
        }
    }
    // Not Swagger's, but grpc-gateway and others write it.
    schema.shift_remove("schema").unwrap_or(schema.into())
}

/// A list is joined by commas unless it says otherwise.
fn style(parameter: &Part) -> Members {
    let (style, explode) = match parameter.text("collectionFormat").as_deref() {
        _ if parameter.value["type"] != "array" => return Members::new(),
        Some("multi") => (None, true),
        Some("ssv") => (Some("spaceDelimited"), false),
        Some("pipes") => (Some("pipeDelimited"), false),
        Some("tsv") => (Some("tabDelimited"), false),
        _ => (None, false),
    };
    let style = style.map(|it| ("style".to_owned(), it.into()));
    style
        .into_iter()
        .chain([("explode".to_owned(), explode.into())])
        .collect()
}

fn parameter(written: &Part) -> Value {
    let kept = ["name", "in", "description", "required"]
        .into_iter()
        .filter(|key| written.has(key));
    let mut own: Members = kept
        .map(|key| (key.to_owned(), written.value[key].clone()))
        .collect();
    own.extend(
        style(written)
            .into_iter()
            .chain([("schema".to_owned(), schema(written))]),
    );
    own.into()
}

fn form_body(fields: &indexmap::IndexMap<String, Part>, mut types: Vec<&str>) -> Value {
    let has_file = fields
        .values()
        .any(|it| it.value["type"] == "file" || it.value["items"]["type"] == "file");
    let needed = if has_file {
        media::MULTIPART
    } else {
        media::FORM
    };
    // These come from the document's top, and are for its other operations.
    types.retain(|it| !media::is_json(it) && (media::essence(it) != media::FORM || !has_file));
    if !types
        .iter()
        .any(|it| [needed, media::MULTIPART].contains(&&*media::essence(it)))
    {
        types = vec![needed];
    }
    let members = fields.iter().map(|(name, field)| {
        let mut own = schema(field);
        if let Some((members, text)) = own.as_object_mut().zip(field.text("description")) {
            members.insert("description".to_owned(), text.into());
        }
        (name, own)
    });
    let required = Vec::from_iter(
        fields
            .iter()
            .filter(|(_, it)| it.flag("required") == Some(true))
            .map(|(name, _)| name),
    );
    let encoding = Value::from_iter(fields.iter().map(|(name, it)| (name, style(it))));
    let schema = stated(
        json!({"type": "object", "required": (!required.is_empty()).then_some(&required), "properties": Value::from_iter(members)}),
    );
    json!({"required": !required.is_empty(), "content": content(&types, json!({"schema": schema, "encoding": encoding}))})
}

fn response(status: &str, written: &Part, mut types: Vec<&str>) -> Value {
    let mut own = without(written, &["schema", "headers", "examples"]);
    let headers = written.get("headers");
    let headers = headers.members().map(|(name, it)| {
        (
            name,
            stated(json!({"description": it.value["description"], "schema": schema(&it)})),
        )
    });
    own.insert("headers".to_owned(), headers.collect());
    // `produces` is of every response, and an API that gives a file still fails in JSON.
    let is_success = status.starts_with('2');
    let is_structured = written
        .get("schema")
        .follow()
        .is_ok_and(|it| it.value["type"] == "object" || it.has("properties"));
    if !is_success && is_structured && !types.iter().any(|it| media::is_json(it)) {
        types.clear();
    }
    let gives_bytes = is_success
        && status != "204"
        && !types.is_empty()
        && !types.iter().any(|it| media::is_json(it));
    if written.has("schema") || gives_bytes {
        let mut content = content(&types, stated(json!({"schema": written.value["schema"]})));
        for (name, example) in written.get("examples").members() {
            if let Some(media) = content.get_mut(name) {
                media["example"] = example.value.clone();
            }
        }
        own.insert("content".to_owned(), content);
    }
    own.into()
}
