//! A whole service. Serialised, [`Contract`] is `contract.json`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::auth::Auth;
use super::descriptor::Descriptor;
use super::names::{ARTIFACT, CODE_MODE_TOKEN};
use super::response::DeclaredError;
use super::schema::{Definitions, Schema};
use super::unlisted::Unlisted;
use super::upstream::Upstream;
use super::words::words;

/// The format of `contract.json` that this version writes and enforces.
pub const CONTRACT_FORMAT: u32 = 1;

/// The service as callers meet it. Serialised, this is `contract.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contract {
    pub format: u32,
    pub service: ServiceInfo,
    /// Sorted by id, the built-in `ops.` operations among them.
    pub operations: Vec<Descriptor>,
    /// The user's errors. The built-in ones have no entry.
    pub errors: BTreeMap<String, DeclaredError>,
    #[serde(
        default,
        rename = "internal",
        skip_serializing_if = "Unlisted::is_empty"
    )]
    pub unlisted: Unlisted,
    #[serde(rename = "$defs")]
    pub definitions: Definitions,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServiceInfo {
    pub name: String,
    pub version: String,
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<String>,
    pub auth: Auth,
    /// Stated if another API answers the calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upstream: Option<Upstream>,
    /// The compiler has applied it to the inputs' schemas.
    #[serde(
        default,
        rename = "unknownMembers",
        skip_serializing_if = "UnknownMembers::are_allowed"
    )]
    pub unknown_members: UnknownMembers,
}

words!(UnknownMembers { Allow = "allow", Refuse = "refuse" });

impl UnknownMembers {
    pub fn are_allowed(&self) -> bool {
        *self == Self::Allow
    }
}

impl Contract {
    /// Reads a contract to act on. A key that this version does not know might be a rule.
    pub fn parse(text: &str) -> Result<Self, String> {
        let contract: Self = serde_json::from_str(text).map_err(|it| it.to_string())?;
        if contract.format != CONTRACT_FORMAT {
            let format = contract.format;
            return Err(format!(
                "it has format {format}, and this runtime reads {CONTRACT_FORMAT}"
            ));
        }
        for op in &contract.operations {
            if let Some(key) = op.extensions.keys().find(|key| !key.starts_with("x-")) {
                return Err(format!(
                    "`{}` says `{key}`, which this runtime can't enforce",
                    op.id
                ));
            }
        }
        Ok(contract)
    }

    /// Of the operation that has this id, or had it.
    pub fn position(&self, id: &str) -> Option<usize> {
        let current = self
            .operations
            .binary_search_by(|op| op.id.as_str().cmp(id));
        let had_it = |op: &Descriptor| op.formerly.iter().any(|it| it == id);
        current
            .ok()
            .or_else(|| self.operations.iter().position(had_it))
    }

    /// The id that an operation has now, given one that was stored.
    pub fn current_id<'a>(&'a self, stored: &'a str) -> &'a str {
        self.operation(stored).map_or(stored, |op| &op.id)
    }

    pub fn has_internal(&self) -> bool {
        self.operations.iter().any(Descriptor::is_internal)
    }

    /// As much of it as an outsider may know.
    pub fn public(&self) -> Self {
        let mut public = self.clone();
        let Unlisted { types, errors } = std::mem::take(&mut public.unlisted);
        public.operations.retain(|op| !op.is_internal());
        public.definitions.retain(|key, _| !types.contains(key));
        public.errors.retain(|name, _| !errors.contains(name));
        public
    }

    pub fn operation(&self, id: &str) -> Option<&Descriptor> {
        self.operations.get(self.position(id)?)
    }

    /// The operations that the user wrote.
    pub fn user_operations(&self) -> impl Iterator<Item = &Descriptor> {
        self.operations.iter().filter(|op| !op.is_built_in())
    }

    /// Every input, output and error's data.
    pub fn schemas(&self) -> impl Iterator<Item = &Schema> {
        let data = self.errors.values().flat_map(|it| &it.data_schema);
        self.operations
            .iter()
            .flat_map(Descriptor::schemas)
            .chain(data)
    }

    pub fn has_artifacts(&self) -> bool {
        self.definitions.contains_key(ARTIFACT)
    }

    pub fn has_code_mode(&self) -> bool {
        self.operation(CODE_MODE_TOKEN).is_some()
    }

    /// How the credentials of an operation's route travel.
    pub fn auth_of<'a>(&'a self, op: &'a Descriptor) -> &'a Auth {
        op.rest()
            .and_then(|it| it.auth.as_ref())
            .unwrap_or(&self.service.auth)
    }

    /// How a gateway's own credential travels. Where no `upstream` says, it is as a caller's does.
    pub fn upstream_auth_of<'a>(&'a self, op: &'a Descriptor) -> &'a Auth {
        let own = op.rest().and_then(|it| it.upstream.auth.as_ref());
        match (
            own.or(self
                .service
                .upstream
                .as_ref()
                .and_then(|it| it.auth.as_ref())),
            self.auth_of(op),
        ) {
            (Some(stated), _) => stated,
            (None, Auth::None) => &Auth::Bearer,
            (None, usual) => usual,
        }
    }

    pub fn has_rules(&self) -> bool {
        self.operations.iter().any(|op| !op.policy.rules.is_empty())
    }

    /// The service's `auth`, and that of each route which has its own.
    pub fn auths(&self) -> impl Iterator<Item = &Auth> {
        let own = self
            .operations
            .iter()
            .filter_map(|op| op.rest()?.auth.as_ref());
        [&self.service.auth].into_iter().chain(own)
    }

    /// Whether every credential is an issuer's token, so that no other authenticator is asked.
    pub fn has_only_oauth(&self) -> bool {
        self.service.auth != Auth::None
            && self
                .auths()
                .flat_map(Auth::schemes)
                .all(|it| matches!(it, Auth::Oauth(_)))
    }

    /// The scopes that an outsider may know of.
    pub fn public_scopes(&self) -> BTreeSet<&str> {
        let public = self.operations.iter().filter(|op| !op.is_internal());
        public
            .flat_map(|op| op.policy.scope_sets().concat())
            .collect()
    }

    /// Whether the records need the store. Stored tokens may need it besides.
    pub fn needs_store(&self) -> bool {
        self.operations.iter().any(|op| op.policy.is_run())
            || self.has_code_mode()
            || self.has_artifacts()
    }
}

impl ServiceInfo {
    /// The path that every route is under, if the first of `servers` is one. It has no slash at its end.
    pub fn prefix(&self) -> &str {
        let relative = self.servers.first().filter(|it| it.starts_with('/'));
        relative.map_or("", |it| it.trim_end_matches('/'))
    }

    /// The name of one of the service's environment variables.
    pub fn variable(&self, suffix: &str) -> String {
        format!("{}_{suffix}", self.name.to_uppercase().replace('-', "_"))
    }
}
