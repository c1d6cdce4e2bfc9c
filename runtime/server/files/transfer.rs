//! The two routes that carry a file's content, streamed: an upload and a download.

use std::sync::Arc;

use axum::body::{Body, BodyDataStream};
use axum::response::Response;
use futures_util::StreamExt;
use http::header::{self, HeaderName};
use http::request::Parts;
use http::{HeaderMap, Method, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tracing::Instrument;

use crate::calls::request_id;
use crate::contract::names::UPLOAD;
use crate::contract::problem::Kind;
use crate::files::{Files, LABEL_CHARACTERS, download as read, is_media_type, writer};
use crate::server::respond::{LINGER, discard, json, prefix, set, wrong_method};
use crate::wire::artifacts::{ROUTE, UNKNOWN_TYPE};
use crate::{ArtifactWriter, Call, Caller, Credentials, Limits, Problem};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// The content is a stranger's, so a browser saves it, and runs none of it if made to show it.
const INERT: [(HeaderName, &str); 5] = [
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (
        header::CONTENT_SECURITY_POLICY,
        "sandbox; default-src 'none'",
    ),
    (
        HeaderName::from_static("cross-origin-resource-policy"),
        "same-origin",
    ),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "private, no-store"),
];

/// Deleting a file is an operation like any other.
pub(super) fn serves(head: &Parts) -> bool {
    let rest = head.uri.path().strip_prefix(ROUTE);
    rest.is_some_and(|rest| {
        rest.is_empty() || rest.starts_with('/') && head.method != Method::DELETE
    })
}

pub(super) async fn answer(
    files: &Arc<Files>,
    head: &Parts,
    body: Body,
) -> Result<Response, Problem> {
    let id = head.uri.path().get(ROUTE.len() + 1..);
    let span = request_id::span(&request_id::of(&head.headers));
    match (id, &head.method) {
        (None, &Method::POST) => {
            let mut chunks = body.into_data_stream();
            let mut asked = !head.headers.contains_key(header::EXPECT);
            let uploaded = upload(files, head, &mut chunks, &mut asked);
            let uploaded = uploaded.instrument(span).await;
            // Reading would tell a client that waits for leave to send it all.
            if uploaded.is_err() && asked {
                tokio::spawn(tokio::time::timeout(LINGER, discard(chunks)));
            }
            uploaded
        }
        (None, _) => Ok(wrong_method("POST")),
        (Some(id), &Method::GET | &Method::HEAD) => {
            download(files, head, id).instrument(span).await
        }
        (Some(_), _) => Ok(wrong_method("DELETE, GET, HEAD")),
    }
}

async fn caller(files: &Files, head: &Parts) -> Result<Caller, Problem> {
    let credentials = Credentials::of_request(&files.access.contract.service.auth, head);
    Ok((files.access.app.identify(&credentials).await?).ok_or(Kind::Unauthenticated)?)
}

/// `asked` is set once the body is being read.
async fn upload(
    files: &Arc<Files>,
    head: &Parts,
    chunks: &mut BodyDataStream,
    asked: &mut bool,
) -> Result<Response, Problem> {
    let caller = caller(files, head).await?;
    if caller.code_token().is_some() {
        // Nothing would bound what a program stores.
        return Err(Problem::forbidden("A program in code mode may not upload."));
    }
    let (label, media_type) = (label(head)?, media_type(&head.headers)?);
    let stated = head.headers.get(header::CONTENT_LENGTH);
    let stated: Option<u64> = stated.and_then(|it| it.to_str().ok()?.parse().ok());
    within(&files.limits, stated.unwrap_or(0))?;
    let input = serde_json::json!({"label": label, "mediaType": media_type, "bytes": stated});
    let _free = files
        .access
        .app
        .decide(Call::new(UPLOAD, &caller, &input))
        .await?;
    let _slot = files.uploads.take(Some(&caller)).await?;
    let mut writer = (writer(files, &caller, (UPLOAD, 0), &label, media_type)).await?;
    let keeping = async {
        writer.reserve(stated.unwrap_or(0)).await?;
        *asked = true;
        copy(chunks, &mut writer, &files.limits).await?;
        writer.keep().await
    };
    let artifact = keeping.await;
    if let Some(undoing) = writer.undoing() {
        let _swept_otherwise = files.running.spawn(undoing).await;
    }
    let artifact = artifact?;
    let (id, bytes) = (&artifact.id, artifact.bytes);
    tracing::info!(
        tenant = caller.tenant(),
        caller = caller.name(),
        id,
        bytes,
        "upload"
    );
    let mut response = json(StatusCode::CREATED, serde_json::json!(artifact).to_string());
    let location = format!("{}{ROUTE}/{id}", prefix(head));
    set(&mut response, header::LOCATION, &location);
    Ok(response)
}

/// The time limit is on each silence, since a large file takes as long as it takes.
async fn copy(
    chunks: &mut BodyDataStream,
    writer: &mut ArtifactWriter,
    limits: &Limits,
) -> Result<(), Problem> {
    let stalled = |_| Problem::unavailable("The file did not arrive in time.");
    let mut bytes = 0;
    while let Some(chunk) =
        (tokio::time::timeout(limits.timeout, chunks.next()).await).map_err(stalled)?
    {
        let chunk = chunk.map_err(|_| Problem::invalid_input("", "the body broke off"))?;
        bytes += chunk.len() as u64;
        within(limits, bytes)?;
        writer.write(&chunk).await?;
    }
    Ok(())
}

fn within(limits: &Limits, bytes: u64) -> Result<(), Problem> {
    let limit = limits.max_artifact;
    match bytes > limit {
        true => Err(Kind::TooLarge.because(format!("The limit for a file is {limit} bytes."))),
        false => Ok(()),
    }
}

fn label(head: &Parts) -> Result<String, Problem> {
    let query = head.uri.query().unwrap_or_default();
    let mut pairs = form_urlencoded::parse(query.as_bytes());
    let label = pairs
        .find(|(name, _)| name == "label")
        .unwrap_or_default()
        .1;
    if label.chars().count() > LABEL_CHARACTERS || label.contains(char::is_control) {
        let detail = format!("must be at most {LABEL_CHARACTERS} characters, none a control one");
        return Err(Problem::invalid_input("/label", detail));
    }
    Ok(label.into_owned())
}

fn media_type(headers: &HeaderMap) -> Result<&str, Problem> {
    let refuse = |why| Err(Kind::UnsupportedMediaType.because(why));
    let stated = headers
        .get(header::CONTENT_TYPE)
        .filter(|it| !it.is_empty());
    let stated = stated.map_or(UNKNOWN_TYPE, |it| it.to_str().unwrap_or_default());
    if !is_media_type(stated) {
        return refuse("Content-Type must be a media type, such as image/png.");
    }
    if stated
        .to_ascii_lowercase()
        .starts_with("multipart/form-data")
    {
        return refuse("Send the file itself as the body, not a form that holds it.");
    }
    if (headers.get(header::CONTENT_ENCODING)).is_some_and(|it| it != "identity") {
        return refuse("Send the file as it is, with no Content-Encoding.");
    }
    Ok(stated)
}

async fn download(files: &Files, head: &Parts, id: &str) -> Result<Response, Problem> {
    let caller = caller(files, head).await?;
    let id = percent_decode_str(id).decode_utf8_lossy();
    let reader = read(files, &caller, &id).await?;
    let (artifact, bytes) = (reader.artifact().clone(), reader.bytes);
    let mut response = Response::new(match head.method {
        Method::HEAD => Body::empty(),
        _ => Body::from_stream(reader.pieces),
    });
    let name = artifact.label.replace(['/', '\\'], "_");
    let name = utf8_percent_encode(&name, ESCAPED);
    let disposition = format!("attachment; filename*=UTF-8''{name}");
    let media_type = Some(&*artifact.media_type).filter(|it| is_media_type(it));
    let own = [
        (header::CONTENT_TYPE, media_type.unwrap_or(UNKNOWN_TYPE)),
        (header::CONTENT_LENGTH, &bytes.to_string()),
        (header::CONTENT_DISPOSITION, &disposition),
    ];
    for (name, value) in own.into_iter().chain(INERT) {
        set(&mut response, name, value);
    }
    Ok(response)
}
