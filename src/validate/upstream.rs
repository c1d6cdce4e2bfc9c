//! Reads `upstream`, of the service and of one route, and keeps callers out of the gateway's own headers.

use super::auth;
use super::read::every;
use super::record_schema::keys;
use super::records::Records;
use super::report::Report;
use crate::diagnostic::{Code, Diagnostic, quote};
use crate::load::Node;
use crate::model::{Auth, Method, Place, ServiceInfo, Subject, Upstream, UpstreamRoute};

pub(super) fn of_service(node: &Node, report: &mut Report) -> Option<Upstream> {
    let keys = report.keys(
        node,
        "`upstream`",
        &["auth", "callerHeader", "tenantHeader", "reserved"],
    )?;
    let auth = keys.optional("auth", |node| auth::read(node, report));
    let schemes = auth.iter().flatten().flat_map(Auth::schemes);
    let mut taken = Vec::from_iter(schemes.filter_map(Auth::header).chain(["authorization"]));
    let caller_header = keys.optional("callerHeader", |node| header(node, &taken, report));
    taken.extend(caller_header.iter().flatten().map(String::as_str));
    let tenant_header = keys.optional("tenantHeader", |node| header(node, &taken, report));
    let reserved = keys.or("reserved", Vec::new(), |node| {
        every(report.list(node)?.iter().map(|it| route(it, report)))
    });
    Some(Upstream {
        reserved: reserved?,
        auth: auth?,
        caller_header: caller_header?,
        tenant_header: tenant_header?,
    })
}

fn route(node: &Node, report: &mut Report) -> Option<String> {
    let text = report.text(node)?;
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        [method, path]
            if path.starts_with('/') && Method::WORDS.iter().any(|it| it.0 == method) =>
        {
            Some(format!("{method} {path}"))
        }
        _ => report.refuse(
            Code::InvalidValue,
            &node.at,
            format!("{} is not a method and a path", quote(text)),
            "write both, as in `GET /users/search`",
        ),
    }
}

pub(super) fn of_route(node: &Node, report: &mut Report) -> Option<UpstreamRoute> {
    let keys = report.keys(node, "a route's `upstream`", keys!(UpstreamRoute))?;
    let server = keys.optional("server", |node| auth::base_url(node, report));
    let auth = keys.optional("auth", |node| auth::read(node, report));
    Some(UpstreamRoute {
        server: server?,
        auth: auth?,
    })
}

pub(super) fn header(node: &Node, taken: &[&str], report: &mut Report) -> Option<String> {
    let name = report.string(node)?;
    report.header(&name, &node.at, taken).map(|()| name)
}

/// A caller could otherwise put a name, a key or a credential of its own there.
pub(super) fn check_places(own: &Records, service: &ServiceInfo, report: &mut Report) {
    // CGI and its heirs take `X_Caller` for `X-Caller`.
    let same = |a: &str, b: &str| {
        a.replace('_', "-")
            .eq_ignore_ascii_case(&b.replace('_', "-"))
    };
    let stated = service.upstream.as_ref();
    for op in &own.operations {
        let Some(rest) = op.rest() else { continue };
        let auth = rest
            .upstream
            .auth
            .as_ref()
            .or(stated.and_then(|it| it.auth.as_ref()))
            .unwrap_or(&Auth::None);
        let in_headers = auth
            .schemes()
            .filter(|it| !matches!(it, Auth::Cookie { .. }))
            .filter_map(Auth::header);
        let headers = Vec::from_iter(
            stated
                .into_iter()
                .flat_map(Upstream::naming_headers)
                .chain(in_headers),
        );
        let key = op.policy.upstream_key.as_deref();
        let taken = rest.fields.iter().filter(|(_, wire)| match wire.place {
            Place::Header => headers
                .iter()
                .copied()
                .chain(key)
                .any(|it| same(it, &wire.name)),
            Place::Query => auth.takes_query(&wire.name),
            Place::Cookie => auth.takes_cookie(&wire.name),
            Place::Path | Place::Body => false,
        });
        let taken = taken.map(|(field, wire)| {
            (
                format!("/bindings/rest/fields/{}", opgen::json::pointer_step(field)),
                &*wire.name,
            )
        });
        let key = key
            .filter(|key| headers.iter().any(|it| same(it, key)))
            .map(|it| ("/upstreamKey".to_owned(), it));
        for (pointer, name) in taken.chain(key) {
            let at = own
                .origins
                .locate(&Subject::Operation(op.id.clone()), &pointer);
            let help = "remove this, or choose another name: the gateway itself fills it in for the upstream";
            report.push(Diagnostic::new(
                Code::ReservedName,
                at,
                format!("{} is reserved", quote(name)),
                help,
            ));
        }
    }
}
