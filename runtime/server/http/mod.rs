//! The service over HTTP: guards first, then MCP, a fixed document or a REST operation.

#[cfg(feature = "artifacts")]
mod artifacts;
mod connections;
mod console;
mod guard;
mod mcp;
mod patterns;
mod rest;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, BodyDataStream, Bytes};
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use futures_util::StreamExt;
use http::header::{ALLOW, CONTENT_TYPE, WWW_AUTHENTICATE};
use http::request::Parts;
use http::{HeaderValue, Method, StatusCode};

use super::engine::Engine;
use super::mcp::{OverHttp, over_http};
use super::{Limits, StartError, request_id};
use crate::Problem;
use crate::contract::Auth;
use crate::problem::Kind;
use crate::wire::{Found, MARK, MARK_SEEN, OPENAPI, Routes};
pub(crate) use connections::accept;
pub(crate) use guard::Guard;
use watch::{ALIVE, METRICS, READY};

const MCP: &str = "/mcp";
const KEYS: &str = "/_ops/keys";
/// The fixed paths that take only GET and HEAD.
const PAGES: [&str; 5] = [READY, ALIVE, METRICS, OPENAPI, KEYS];
const LLMS_TXT: &str = "/llms.txt";
/// How long the rest of a body that is refused is read and dropped.
const LINGER: Duration = Duration::from_secs(5);

struct Site {
    engine: Arc<Engine>,
    guard: Guard,
    routes: Routes,
    mcp: OverHttp,
}

/// A router that claims only the service's own paths.
pub(crate) fn embedded(engine: &Arc<Engine>, guard: Guard) -> Result<Router, StartError> {
    let operations = engine.contract.operations.iter();
    let templates = operations.map(|operation| operation.bindings.rest.path.as_str());
    let templates = templates.chain(engine.documents.llms_txt.map(|_| LLMS_TXT));
    let templates = templates.chain(console::paths(&engine.documents).iter().copied());
    #[cfg(feature = "artifacts")]
    let templates = templates.chain(engine.artifacts.iter().flat_map(|_| artifacts::ROUTES));
    let patterns = patterns::covering(templates.chain([MCP]).chain(PAGES));
    let add = |router: Router<Arc<Site>>, pattern: &String| router.route(pattern, any(serve));
    let router = patterns.iter().fold(Router::new(), add);
    Ok(router.with_state(Site::new(engine, guard)?))
}

/// A router that answers every path.
pub(crate) fn standalone(engine: &Arc<Engine>, guard: Guard) -> Result<Router, StartError> {
    let site = Site::new(engine, guard)?;
    Ok(Router::new().fallback(serve).with_state(site))
}

async fn serve(State(site): State<Arc<Site>>, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    let foreign = match site.guard.check(&head) {
        Ok(foreign) => foreign,
        Err(problem) => return respond_with(&problem),
    };
    // Settled here, so that the adapters find the id that the response will have.
    let id = HeaderValue::try_from(request_id::of(&head.headers)).ok();
    if let Some(id) = &id {
        head.headers.insert(request_id::HEADER, id.clone());
    }
    let marked = head.headers.contains_key(MARK);
    let mut response = match foreign.as_ref().and_then(|_| guard::preflight(&head)) {
        Some(permission) => permission,
        None => (site.answer(head, body).await).unwrap_or_else(|problem| respond_with(&problem)),
    };
    if let Some(id) = id {
        response.headers_mut().insert(request_id::HEADER, id);
    }
    if response.status() == StatusCode::UNAUTHORIZED {
        let challenge = challenge(&site.engine.contract.service.auth);
        response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
    }
    if marked {
        let kind = HeaderValue::from_static("agent");
        response.headers_mut().insert(MARK_SEEN, kind);
    }
    if let Some(origin) = foreign {
        guard::share(&mut response, origin);
    }
    response
}

fn challenge(auth: &Auth) -> HeaderValue {
    HeaderValue::from_static(match auth {
        Auth::Bearer => "Bearer",
        Auth::Basic => r#"Basic realm="api", charset="UTF-8""#,
        Auth::Header { .. } | Auth::None => "ApiKey",
    })
}

impl Site {
    fn new(engine: &Arc<Engine>, guard: Guard) -> Result<Arc<Self>, StartError> {
        Ok(Arc::new(Self {
            engine: Arc::clone(engine),
            guard: guard.with_servers(&engine.contract.service.servers),
            routes: Routes::new(engine.contract),
            mcp: over_http(engine)?,
        }))
    }

    async fn answer(&self, head: Parts, body: Body) -> Result<Response, Problem> {
        let engine = &self.engine;
        if let Some(file) = console::answer(&engine.documents, &head) {
            return Ok(file);
        }
        match head.uri.path() {
            // Boxed, since every REST call would otherwise pay for this future's size.
            MCP => Box::pin(mcp::answer(&self.mcp, &engine.limits, head, body)).await,
            path if PAGES.contains(&path)
                && ![Method::GET, Method::HEAD].contains(&head.method) =>
            {
                Ok(wrong_method("GET, HEAD"))
            }
            READY => Ok(watch::ready(engine).await),
            ALIVE => Ok(watch::alive()),
            METRICS => watch::metrics(engine, &head).await,
            OPENAPI => Ok(json(StatusCode::OK, engine.documents.openapi)),
            KEYS => {
                #[cfg(feature = "store")]
                let keys = engine.public_keys().await?;
                #[cfg(not(feature = "store"))]
                let keys: [(); 0] = [];
                let keys = serde_json::json!({"keys": keys});
                Ok(json(StatusCode::OK, keys.to_string()))
            }
            #[cfg(feature = "artifacts")]
            _ if artifacts::serves(engine, &head) => {
                Box::pin(artifacts::answer(engine, &head, body)).await
            }
            path => match self.routes.find(head.method.as_str(), path) {
                Found::Operation { index, params } => {
                    let endpoint = engine.endpoints.get(index).ok_or(Kind::Internal)?;
                    Ok(rest::call(engine, endpoint, &params, &head, body).await)
                }
                // After the operations, so that it takes no input away from `GET /{name}`.
                _ if let (LLMS_TXT, Some(index)) = (path, engine.documents.llms_txt) => {
                    Ok(match head.method {
                        Method::GET | Method::HEAD => {
                            typed(StatusCode::OK, "text/plain; charset=utf-8", index.into())
                        }
                        _ => wrong_method("GET, HEAD"),
                    })
                }
                Found::OtherMethods(methods) => Ok(wrong_method(&methods.join(", "))),
                Found::Nothing => Err(Problem::not_found("No operation has this path.")),
            },
        }
    }
}

/// The whole body, within the limits on size and time.
async fn read(body: Body, limits: &Limits) -> Result<Bytes, Problem> {
    let reading = async {
        let mut chunks = body.into_data_stream();
        let mut whole = Vec::new();
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Problem::invalid_input("", "the body broke off"))?;
            if whole.len() + chunk.len() > limits.max_body {
                tokio::spawn(tokio::time::timeout(LINGER, discard(chunks)));
                return Err(limits.too_large());
            }
            whole.extend_from_slice(&chunk);
        }
        Ok(whole.into())
    };
    let read = tokio::time::timeout(limits.timeout, reading).await;
    read.map_err(|_| Problem::unavailable("The request's body did not arrive in time."))?
}

/// A client that sends all before it reads would otherwise see a broken pipe, not the problem.
async fn discard(mut chunks: BodyDataStream) {
    while let Some(Ok(_)) = chunks.next().await {}
}

fn typed(status: StatusCode, media_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    let media_type = HeaderValue::from_static(media_type);
    response.headers_mut().insert(CONTENT_TYPE, media_type);
    response
}

fn json(status: StatusCode, body: impl Into<Body>) -> Response {
    typed(status, "application/json", body.into())
}

fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

fn respond_with(problem: &Problem) -> Response {
    let body = serde_json::json!(problem).to_string();
    let media_type = "application/problem+json";
    typed(status(problem.status()), media_type, body.into())
}

fn wrong_method(allowed: &str) -> Response {
    let problem = Kind::MethodNotAllowed.because(format!("This path takes {allowed}."));
    ([(ALLOW, allowed)], respond_with(&problem)).into_response()
}
