//! The service over HTTP: guards first, then MCP, a fixed document or a REST operation.

mod conditions;
mod connections;
mod console;
mod documents;
mod guard;
mod intake;
mod line;
mod mcp;
mod outlet;
mod patterns;
mod rest;
mod sign_in;
mod stream;
mod watch;

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{OriginalUri, Request, State};
use axum::response::Response;
use axum::routing::any;
pub use conditions::check_if_match;
pub(crate) use connections::listen;
use futures_util::FutureExt;
pub(crate) use guard::Guard;
use http::header::COOKIE;
use http::request::Parts;
use http::{HeaderValue, Method, StatusCode};
use tokio::net::TcpListener;
use tokio::sync::watch::Receiver;
use tokio_util::sync::CancellationToken;
use watch::{ALIVE, METRICS, READY};

use self::documents::Document;
use super::audience::{Identified, is_insider, outage};
use super::engine::Engine;
use super::mcp::{OverHttp, over_http};
use super::respond::{json, prefix, respond_with, wrong_method};
use crate::calls::request_id;
use crate::contract::names::ARTIFACT_ROUTES;
use crate::contract::problem::Kind;
use crate::contract::{Auth, Place};
use crate::wire::{Found, MARK, MARK_SEEN, OPENAPI, Routes, names};
use crate::{Limits, Problem, StartError};

const MCP: &str = "/mcp";
const KEYS: &str = "/_ops/keys";
/// The fixed paths that take only GET and HEAD.
const PAGES: [&str; 5] = [READY, ALIVE, METRICS, OPENAPI, KEYS];
const LLMS_TXT: &str = "/llms.txt";

pub(super) struct Site {
    engine: Arc<Engine>,
    guard: Guard,
    routes: Routes,
    /// For outsiders, if they are others.
    public: Option<Routes>,
    mcp: OverHttp,
    /// Whether any credential or field travels in a cookie.
    reads_cookies: bool,
    /// The paths of the servers that single operations have.
    prefixes: std::collections::BTreeSet<String>,
}

/// A router that claims only the service's own paths.
pub(crate) fn embedded(engine: &Arc<Engine>, guard: Guard) -> Result<Router, StartError> {
    let operations = engine.calls.contract.operations.iter();
    let templates = operations.filter_map(|op| Some(op.rest()?.path.as_str()));
    let templates = templates.chain(engine.documents.llms_txt.as_ref().map(|_| LLMS_TXT));
    let templates = templates.chain(console::paths(&engine.documents).iter().copied());
    let transfers = ARTIFACT_ROUTES
        .into_iter()
        .filter(|_| engine.calls.contract.has_artifacts());
    let metadata = sign_in::paths(engine);
    let templates = templates
        .chain(transfers)
        .chain(metadata.iter().map(String::as_str));
    let templates = Vec::from_iter(templates.chain([MCP]).chain(PAGES));
    let prefix = engine.calls.contract.service.prefix();
    let routes = engine
        .calls
        .contract
        .operations
        .iter()
        .filter_map(|op| op.rest());
    let own = routes.filter_map(|it| Some(format!("{}{}", it.prefix()?, it.path)));
    let prefixed = Vec::from_iter(
        templates
            .iter()
            .map(|it| format!("{prefix}{it}"))
            .chain(own),
    );
    let patterns = patterns::covering(
        templates
            .into_iter()
            .chain(prefixed.iter().map(String::as_str)),
    );
    let add = |router: Router<Arc<Site>>, pattern: &String| {
        router.route(pattern, any(|State(site), request| serve(site, request)))
    };
    let router = patterns.iter().fold(Router::new(), add);
    Ok(router.with_state(Site::new(engine, guard)?))
}

/// Answers every path until `stop`, for the site that is the latest when a request comes.
pub(super) async fn standalone(
    limits: Limits,
    listener: TcpListener,
    latest: Receiver<Arc<Site>>,
    stop: CancellationToken,
) {
    let answer = move |request| serve(Arc::clone(&latest.borrow()), request).boxed();
    connections::accept(limits, listener, Arc::new(answer), stop).await;
}

async fn serve(site: Arc<Site>, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    let foreign = match site.guard.check(&head) {
        Ok(foreign) => foreign,
        Err(problem) => return respond_with(&problem),
    };
    site.prepare(&mut head, foreign.is_some());
    // Settled here, so that the adapters find the id that the response will have.
    let id = HeaderValue::try_from(request_id::of(&head.headers)).ok();
    if let Some(id) = &id {
        head.headers.insert(request_id::HEADER, id.clone());
    }
    let marked = head.headers.contains_key(MARK);
    let mut response = match foreign.as_ref().and_then(|_| guard::preflight(&head)) {
        Some(permission) => permission,
        None => (site.answer(&head, body).await).unwrap_or_else(|problem| respond_with(&problem)),
    };
    if let Some(id) = id {
        response.headers_mut().insert(request_id::HEADER, id);
    }
    sign_in::challenge(&site.engine, &head, &mut response);
    if marked {
        let kind = HeaderValue::from_static("agent");
        response.headers_mut().insert(MARK_SEEN, kind);
    }
    if let Some(origin) = foreign {
        guard::share(&mut response, origin);
    }
    response
}

impl Site {
    pub fn new(engine: &Arc<Engine>, mut guard: Guard) -> Result<Arc<Self>, StartError> {
        guard.hosts.extend(engine.calls.app.address.hosts());
        let contract = &engine.calls.contract;
        let routes = || contract.operations.iter().filter_map(|op| op.rest());
        let mut schemes = contract.auths().flat_map(Auth::schemes);
        let mut fields = routes().flat_map(|it| it.fields.values());
        Ok(Arc::new(Self {
            engine: Arc::clone(engine),
            guard: guard.with_servers(&contract.service.servers),
            routes: Routes::new(contract),
            public: contract
                .has_internal()
                .then(|| Routes::among(contract, |op| !op.is_internal())),
            prefixes: routes()
                .filter_map(|it| Some(it.prefix()?.to_owned()))
                .collect(),
            mcp: over_http(engine)?,
            reads_cookies: schemes.any(|it| matches!(it, Auth::Cookie { .. }))
                || fields.any(|it| it.place == Place::Cookie),
        }))
    }

    /// That of an operation's own server if the request is for that operation, or else the service's.
    fn prefix_of(&self, head: &Parts) -> &str {
        let contract = &self.engine.calls.contract;
        let leads_to_its_own = |prefix: &&String| {
            let path = head.uri.path().strip_prefix(prefix.as_str());
            match path.map(|it| self.routes.find(head.method.as_str(), it)) {
                Some(Found::Operation { index, .. }) => {
                    contract.operations[index].rest().and_then(|it| it.prefix()) == Some(prefix)
                }
                _ => false,
            }
        };
        self.prefixes
            .iter()
            .rfind(leads_to_its_own)
            .map_or(contract.service.prefix(), |it| it)
    }

    /// Takes the prefix off the path, and settles which cookies count.
    fn prepare(&self, head: &mut Parts, is_foreign: bool) {
        let own = self.prefix_of(head);
        let target = head.uri.path_and_query().map_or("", |it| it.as_str());
        // An application may have nested the router there itself.
        if !prefix(head).ends_with(own)
            && let Some(Ok(inner)) = target
                .strip_prefix(own)
                .filter(|it| it.starts_with('/'))
                .map(str::parse)
        {
            let whole = std::mem::replace(&mut head.uri, inner);
            head.extensions.get_or_insert(OriginalUri(whole));
        }
        if !self.reads_cookies {
            return;
        }
        // A browser would add the visitor's to a form that another site's page sends.
        if (is_foreign && !guard::is_own_origin(head)) || guard::is_embedded_elsewhere(head) {
            head.headers.remove(COOKIE);
        }
        if let Some(stated) = head.headers.remove(names::COOKIE) {
            let others = Vec::from_iter(head.headers.get_all(COOKIE).into_iter().cloned());
            head.headers.insert(COOKIE, stated);
            for other in others {
                head.headers.append(COOKIE, other);
            }
        }
    }

    async fn answer(&self, head: &Parts, body: Body) -> Result<Response, Problem> {
        let engine = &self.engine;
        if let Some(file) = console::answer(engine, head)
            .await
            .or_else(|| sign_in::metadata(engine, head))
        {
            return Ok(file);
        }
        let is_read = [Method::GET, Method::HEAD].contains(&head.method);
        let document = |which| Box::pin(documents::answer(engine, head, which));
        match head.uri.path() {
            // Boxed, since every REST call would otherwise pay for this future's size.
            MCP => Box::pin(mcp::answer(&self.mcp, engine, head.clone(), body)).await,
            path if PAGES.contains(&path) && !is_read => Ok(wrong_method("GET, HEAD")),
            READY => Ok(watch::ready(engine).await),
            ALIVE => Ok(watch::alive()),
            METRICS => watch::metrics(engine, head).await,
            OPENAPI => document(Document::OpenApi).await,
            console::CONTRACT if !engine.documents.console.is_empty() => {
                document(Document::Contract).await
            }
            console::ISSUER if let Some(sign_in) = &engine.sign_in => {
                Ok(json(StatusCode::OK, sign_in.endpoints().await?.to_string()))
            }
            KEYS => {
                let keys = serde_json::json!({"keys": engine.state.public_keys().await?});
                Ok(json(StatusCode::OK, keys.to_string()))
            }
            _ if engine.state.files.is_transfer(head) => {
                Box::pin(engine.state.files.transfer(head, body)).await
            }
            path => match self.route(head).await? {
                (Found::Operation { index, params }, sender) => {
                    let endpoint = engine.calls.endpoints.get(index).ok_or(Kind::Internal)?;
                    rest::call(engine, endpoint, &params, (head, sender), body).await
                }
                // After the operations, so that it takes no input away from `GET /{name}`.
                _ if path == LLMS_TXT && engine.documents.llms_txt.is_some() => {
                    document(Document::Index).await
                }
                (Found::OtherMethods(methods), _) => Ok(wrong_method(&methods.join(", "))),
                (Found::Nothing, _) => Err(Problem::not_found("No operation has this path.")),
            },
        }
    }

    /// Among the routes that exist for the sender. With the sender, if that had to be asked.
    async fn route(&self, head: &Parts) -> Result<(Found, Option<Identified>), Problem> {
        let find = |routes: &Routes| routes.find(head.method.as_str(), head.uri.path());
        let found = find(&self.routes);
        let Some(public) = self.public.as_ref().map(find).filter(|it| *it != found) else {
            return Ok((found, None));
        };
        let contract = &self.engine.calls.contract;
        let auth_of = |found: &Found| match found {
            Found::Operation { index, .. } => contract.auth_of(&contract.operations[*index]),
            Found::OtherMethods(_) | Found::Nothing => &contract.service.auth,
        };
        let sender = rest::identify(&self.engine, auth_of(&found), head).await;
        match outage(&sender) {
            Some(problem) => Err(problem.clone()),
            None if is_insider(&sender) => Ok((found, Some(sender))),
            None => {
                let sender = Some(sender).filter(|_| auth_of(&public) == auth_of(&found));
                Ok((public, sender))
            }
        }
    }
}
