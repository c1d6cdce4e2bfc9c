//! Reads `auth`, of the service or of one route, and the base URLs beside it.

use super::names::{is_token, made_of};
use super::read::every;
use super::report::Report;
use crate::diagnostic::{Code, quote};
use crate::load::Node;
use crate::model::Auth;

/// That of a route or of an upstream.
pub(super) fn read(node: &Node, report: &mut Report) -> Option<Auth> {
    let auth = of_service(node, report)?;
    if auth.oauth().is_none() {
        return Some(auth);
    }
    let help =
        "on a route that takes its tokens, leave `auth` out; for an upstream, write `bearer`";
    report.refuse(
        Code::InvalidValue,
        &node.at,
        "only the service's own `auth` can name an issuer",
        help,
    )
}

pub(super) fn of_service(node: &Node, report: &mut Report) -> Option<Auth> {
    if node.text() == Some("none") {
        return Some(Auth::None);
    }
    if !node.is_list() {
        return alternative(node, report);
    }
    let mut any: Vec<Auth> = every(node.items().iter().map(|it| alternative(it, report)))?;
    if let Some(second) = node
        .items()
        .iter()
        .filter(|it| it.get("oauth").is_some())
        .nth(1)
    {
        return report.refuse(
            Code::InvalidValue,
            &second.at,
            "a service has one issuer",
            "remove this alternative",
        );
    }
    match any.len() {
        0 => report.refuse(
            Code::InvalidValue,
            &node.at,
            "this list has no alternative",
            "add one, such as `bearer`",
        ),
        1 => any.pop(),
        _ => Some(Auth::Any { any }),
    }
}

fn alternative(node: &Node, report: &mut Report) -> Option<Auth> {
    if let Some(terms) = node.get("oauth") {
        report.keys(node, "sign-in with OAuth", &["oauth"]);
        return Some(Auth::Oauth(Box::new(super::oauth::read(terms, report)?)));
    }
    let Some(list) = node.get("all") else {
        return scheme(node, report);
    };
    report.keys(node, "several credentials", &["all"]);
    let all: Vec<Auth> = every(report.list(list)?.iter().map(|it| scheme(it, report)))?;
    let shares_place = |(at, one): (usize, &Auth)| {
        all[..at].iter().any(|other| {
            let same_header = one
                .header()
                .zip(other.header())
                .is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
            one == other || (same_header && !matches!(one, Auth::Cookie { .. }))
        })
    };
    if all.len() < 2 || all.iter().enumerate().any(shares_place) {
        let message = "`all` needs two credentials or more, each in a place of its own";
        return report.refuse(
            Code::InvalidValue,
            &list.at,
            message,
            "write as in `all: [bearer, {header: X-App}]`",
        );
    }
    Some(Auth::All { all })
}

fn scheme(node: &Node, report: &mut Report) -> Option<Auth> {
    if !node.is_map() {
        let schemes = [
            ("bearer", &Auth::Bearer),
            ("basic", &Auth::Basic),
            ("none", &Auth::None),
        ];
        return match report.word(node, &schemes)? {
            Auth::None => report.refuse(
                Code::InvalidValue,
                &node.at,
                "`none` is no credential",
                "mark each open operation `anonymous`",
            ),
            scheme => Some(scheme.clone()),
        };
    }
    if node.get("oauth").is_some() {
        return report.refuse(
            Code::InvalidValue,
            &node.at,
            "`oauth` can't be a part of `all`",
            "make it an alternative of its own",
        );
    }
    if let Some(name) = node.get("query") {
        report.keys(node, "a credential in the query", &["query"]);
        return match report.text(name)? {
            query if made_of(query, "_-.$[]") => Some(Auth::Query {
                query: query.to_owned(),
            }),
            other => report.invalid_name(
                other,
                &name.at,
                "a credential's key",
                "use letters, digits, `_` and `-`",
            ),
        };
    }
    if let Some(name) = node.get("cookie") {
        report.keys(node, "a credential in a cookie", &["cookie"]);
        let cookie = report.string(name)?;
        return report
            .cookie(&cookie, &name.at)
            .map(|()| Auth::Cookie { cookie });
    }
    let keys = report.keys(
        node,
        "`auth`",
        &["header", "prefix", "query", "cookie", "all", "oauth"],
    )?;
    let prefix = keys.or("prefix", "", |node| {
        let prefix = report.text(node)?.trim();
        if prefix.is_empty() || prefix.split(' ').all(is_token) {
            return Some(prefix);
        }
        let help = "write the word that comes before the token, as in `Token`";
        report.invalid_name(prefix, &node.at, "a token's prefix", help)
    });
    keys.optional("query", Some)
        .and(keys.optional("cookie", Some))
        .and(keys.optional("all", Some))
        .and(keys.optional("oauth", Some))?;
    let node = keys.need("header", "X-Api-Key", report)?;
    let header = report.string(node)?;
    report.header(&header, &node.at, &["idempotency-key"])?;
    let prefix = prefix?.to_owned();
    Some(Auth::Header { header, prefix })
}

pub(super) fn base_url(node: &Node, report: &mut Report) -> Option<String> {
    let url = report.text(node)?;
    if crate::model::is_base_url(url) {
        return Some(url.to_owned());
    }
    let message = format!("{} is not a base URL", quote(url));
    let help = "write `http://` or `https://`, a host, and a path if there is one; or a path alone, as in `/api/v1`";
    report.refuse(Code::InvalidValue, &node.at, message, help)
}
