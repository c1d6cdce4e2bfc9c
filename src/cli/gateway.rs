//! What `import --guard` tells its user to do next.

use std::collections::BTreeSet;

use crate::diagnostic::{excerpt, log};
use crate::model::names::UPSTREAM_TOKEN;
use crate::model::{Auth, Contract, Effect};

const MOST_SCOPES: usize = 8;

/// A line each.
pub fn next_steps(contract: &Contract) -> Vec<String> {
    let (service, own) = (&contract.service, || contract.user_operations());
    let token = service.variable(UPSTREAM_TOKEN);
    let stated = service.upstream.as_ref().and_then(|it| it.auth.as_ref());
    let travels = match stated.and_then(|it| it.schemes().next()) {
        Some(Auth::Header { header, prefix }) if prefix.is_empty() => format!(
            "the whole `{header}` header, so with any word such as `Bearer` that the API wants before it"
        ),
        Some(Auth::Basic) => "`basic`, so as `user:password`".to_owned(),
        Some(scheme) => format!("`{}`", scheme.summary()),
        None => "a caller's does, since opgen.yaml has no `upstream`".to_owned(),
    };
    let mutations = own()
        .filter(|op| op.policy.effect == Effect::Mutation)
        .count();
    let mut steps = vec![
        "Next:".to_owned(),
        "  opgen admin tokens create --name bot --kind agent".to_owned(),
        "  opgen admin tokens create --name me --kind human --scope ops:approve".to_owned(),
        format!("  {token}=… opgen serve --upstream URL"),
        format!("{token} is the gateway's own credential for the API. It travels as {travels}."),
        "Every caller can read all that this credential can. Delete the records of what none should reach.".to_owned(),
        format!("An agent's call of any of the {mutations} mutations waits for a person, at /_ops/console. To let some through, give a record `rules: {{hold: …}}` or `approval: never`."),
    ];
    let scopes = BTreeSet::from_iter(own().flat_map(|op| op.policy.scope_sets().concat()));
    if !scopes.is_empty() {
        let named = Vec::from_iter(scopes.iter().take(MOST_SCOPES).map(|it| excerpt(it, 80)));
        let more = if scopes.len() > MOST_SCOPES {
            " and more"
        } else {
            ""
        };
        steps.push(format!("Records need the document's scopes: {}{more}. Give each token, an approver's too, a `--scope` for those that it may use.", named.join(", ")));
    }
    steps
        .iter()
        .map(|it| log::one_line(it).to_string())
        .collect()
}
