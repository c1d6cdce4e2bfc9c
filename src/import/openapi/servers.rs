//! The base URLs of a document, and that of one operation.

use indexmap::IndexSet;

use super::Route;
use crate::diagnostic::quote;
use crate::import::Notes;
use crate::import::part::Part;
use crate::model::is_base_url;

pub fn of_service(root: &Part, notes: &mut Notes) -> IndexSet<String> {
    let servers = root.get("servers");
    servers
        .items()
        .filter_map(|it| url(&it, notes))
        .filter(|it| it != "/")
        .collect()
}

/// The first of its own or of its path's, unless that is one of the service's.
pub fn of_operation(root: &Part, route: &Route, notes: &mut Notes) -> Option<String> {
    let stated = std::iter::once(&route.operation)
        .chain(&route.items)
        .map(|it| it.get("servers"))
        .find(Part::is_stated)?;
    let (own, usual) = (
        Vec::from_iter(stated.items().filter_map(|it| url(&it, notes))),
        of_service(root, notes),
    );
    let is_usual = |url: &String| {
        usual
            .iter()
            .any(|it| it.trim_end_matches('/') == url.trim_end_matches('/'))
            || (usual.is_empty() && url == "/")
    };
    if own.iter().any(is_usual) {
        return None;
    }
    if own.len() > 1 {
        notes.change(
            &stated.at,
            "of an operation's own servers, only the first is kept",
        );
    }
    own.into_iter().next()
}

/// With the defaults of its variables.
fn url(server: &Part, notes: &mut Notes) -> Option<String> {
    let mut url = server.text("url")?;
    for (name, variable) in server.get("variables").members() {
        url = url.replace(
            &format!("{{{name}}}"),
            &variable.text("default").unwrap_or_default(),
        );
        notes.change(
            &variable.at,
            "the server's variable is replaced by its default",
        );
    }
    let spelt = match url.strip_prefix('.').unwrap_or(&url) {
        other if other.starts_with("//") => format!("https:{other}"),
        other if !other.starts_with('/') && !other.contains([':', '.']) => format!("/{other}"),
        other => other.to_owned(),
    };
    if !is_base_url(&spelt) {
        notes.change(
            &server.at,
            format!(
                "the server {} is left out: it is no HTTP URL and no path",
                quote(&url)
            ),
        );
        return None;
    }
    Some(spelt)
}
