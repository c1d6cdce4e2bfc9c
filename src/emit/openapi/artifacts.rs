//! The two routes that carry a file's content. They have no records.

use serde_json::{Map, Value, json};

use super::COMPONENTS;
use super::response::{failure, problem};
use crate::emit::json::members;
use crate::model::names::{ARTIFACT_ROUTES, DOWNLOAD, UPLOAD};
use crate::model::{ARTIFACT, media};

pub fn paths() -> [(String, Map<String, Value>); 2] {
    let bytes = json!({"schema": super::binary()});
    let artifact = json!({"$ref": format!("{COMPONENTS}{ARTIFACT}")});
    let other = failure("Any other problem.", problem());
    let upload = json!({"post": {
        "operationId": UPLOAD,
        "tags": ["ops"],
        "description": "Upload a file: the body is its content, and `Content-Type` its media type. A repeat gives the same artifact.",
        "parameters": [{
            "name": "label",
            "in": "query",
            "description": "What to call the file.",
            "schema": {"type": "string", "maxLength": 255, "pattern": "^[^\\x00-\\x1f\\x7f-\\x9f]*$"},
        }],
        "requestBody": {"content": {media::BYTES: bytes}},
        "responses": {
            "201": {
                "description": "The reference to the file.",
                "headers": {"Location": {"description": "Where to download it.", "schema": {"type": "string"}}},
                "content": {"application/json": {"schema": artifact}},
            },
            "413": failure("`too_large`: The file is over the server's limit", problem()),
            "default": other,
        },
    }});
    let download = json!({"get": {
        "operationId": DOWNLOAD,
        "tags": ["ops"],
        "description": "Download a file.",
        "parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}],
        "responses": {
            "200": {"description": "Its content, as an attachment.", "content": {media::BYTES: bytes, "*/*": bytes}},
            "404": failure("`not_found`: Not found", problem()),
            "default": other,
        },
    }});
    [
        (ARTIFACT_ROUTES[0].to_owned(), members(&upload)),
        (ARTIFACT_ROUTES[1].to_owned(), members(&download)),
    ]
}
