//! A file's content on its way in and out, streamed, and the two routes that do nothing else.

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use futures_util::TryStreamExt;
use http::request::Parts;
use http::{HeaderMap, Method, StatusCode, header};
use percent_encoding::percent_decode_str;
use tracing::Instrument;

use crate::calls::request_id;
use crate::contract::names::UPLOAD;
use crate::contract::problem::Kind;
use crate::contract::{MediaTypes, media};
use crate::files::{Files, LABEL_CHARACTERS, download as read, writer};
use crate::server::incoming::{Arrival, Incoming, Pieces};
use crate::server::respond::{INERT, json, prefix, set, wrong_method};
use crate::wire::artifacts::ROUTE;
use crate::{Artifact, ArtifactReader, Call, Caller, Credentials, Limits, Problem, wire};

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
            let mut incoming = Incoming::new(head, body);
            let uploaded = upload(files, head, &mut incoming).instrument(span).await;
            incoming.discard();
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

async fn upload(
    files: &Arc<Files>,
    head: &Parts,
    incoming: &mut Incoming,
) -> Result<Response, Problem> {
    let caller = caller(files, head).await?;
    let (label, media_type) = (label(head)?, media_type(&head.headers)?);
    let arrival = Arrival {
        label,
        media_type: media_type.to_owned(),
        bytes: incoming.stated,
    };
    let artifact = receive(files, &caller, arrival, incoming.pieces(&files.limits)).await?;
    let mut response = json(StatusCode::CREATED, serde_json::json!(artifact).to_string());
    let location = format!("{}{ROUTE}/{}", prefix(head), artifact.id);
    set(&mut response, header::LOCATION, &location);
    Ok(response)
}

/// Keeps an upload, whichever route it came by.
pub(super) async fn receive(
    files: &Arc<Files>,
    caller: &Caller,
    arrival: Arrival,
    mut pieces: Pieces<'_>,
) -> Result<Artifact, Problem> {
    if caller.code_token().is_some() {
        // Nothing would bound what a program stores.
        return Err(Problem::forbidden("A program in code mode may not upload."));
    }
    let Arrival {
        label,
        media_type,
        bytes: stated,
    } = arrival;
    within(&files.limits, stated.unwrap_or(0))?;
    let input = serde_json::json!({"label": label, "mediaType": media_type, "bytes": stated});
    let _free = files
        .access
        .app
        .decide(Call::new(UPLOAD, caller, &input))
        .await?;
    let _slot = files.uploads.take(Some(caller)).await?;
    let mut writer = (writer(files, caller, (UPLOAD, 0), &label, &media_type)).await?;
    let keeping = async {
        writer.reserve(stated.unwrap_or(0)).await?;
        let mut bytes = 0;
        while let Some(piece) = pieces.try_next().await? {
            bytes += piece.len() as u64;
            within(&files.limits, bytes)?;
            writer.write(&piece).await?;
        }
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
    Ok(artifact)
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
    let stated = stated.map_or(media::BYTES, |it| it.to_str().unwrap_or_default());
    if !media::is_valid(stated) {
        return refuse("Content-Type must be a media type, such as image/png.");
    }
    if stated
        .to_ascii_lowercase()
        .starts_with("multipart/form-data")
    {
        return refuse("Send the file itself as the body, not a form that holds it.");
    }
    wire::refuse_compressed(headers)?;
    Ok(stated)
}

async fn download(files: &Files, head: &Parts, id: &str) -> Result<Response, Problem> {
    let caller = caller(files, head).await?;
    let id = percent_decode_str(id).decode_utf8_lossy();
    Ok(content(
        read(files, &caller, &id).await?,
        head,
        &MediaTypes::default(),
    ))
}

/// A response whose body is the file, as one of `types` if any is given.
pub(super) fn content(reader: ArtifactReader, head: &Parts, types: &MediaTypes) -> Response {
    let (artifact, bytes) = (reader.artifact().clone(), reader.bytes);
    let mut response = Response::new(match head.method {
        Method::HEAD => Body::empty(),
        _ => Body::from_stream(reader.pieces),
    });
    let media_type = Some(&*artifact.media_type).filter(|it| media::is_valid(it));
    let disposition = wire::headers::attachment(&artifact.label.replace(['/', '\\'], "_"));
    let own = [
        (
            header::CONTENT_TYPE,
            types.for_file(media_type.unwrap_or(media::BYTES)),
        ),
        (header::CONTENT_LENGTH, &bytes.to_string()),
        (header::CONTENT_DISPOSITION, &disposition),
    ];
    for (name, value) in own.into_iter().chain(INERT) {
        set(&mut response, name, value);
    }
    if !artifact.sha256.is_empty() {
        set(
            &mut response,
            header::ETAG,
            &format!("\"{}\"", artifact.sha256),
        );
    }
    response
}
