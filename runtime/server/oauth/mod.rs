//! Checks the tokens of the issuer that `auth.oauth` names.

mod claims;
mod jws;
mod keys;

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use self::claims::bare;
use self::jws::Jws;
use self::keys::Keys;
use crate::app::{Issued, Nobody, Settings, Tenancy, setting};
use crate::contract::names::{APPROVE_SCOPE, CONSOLE};
use crate::contract::problem::Kind;
use crate::contract::{Contract, OAuth, ServiceInfo};
use crate::issuer::{Issuer, People, Resource};
use crate::{Caller, Problem, StartError};

pub(crate) struct SignIn {
    /// With the operator's overrides.
    pub terms: OAuth,
    keys: Arc<Keys>,
}

impl SignIn {
    /// Puts it before the service's other authenticator. The issuer is not asked yet.
    pub fn open(
        settings: &mut Settings,
        contract: &Contract,
    ) -> Result<Option<Arc<Self>>, StartError> {
        let info = &contract.service;
        let Some(mut terms) = info
            .auth
            .oauth()
            .filter(|_| !settings.is_rehearsal)
            .cloned()
        else {
            return Ok(None);
        };
        override_terms(&mut terms, settings, info)?;
        let is_alone = contract.has_only_oauth();
        if is_alone && settings.authenticator.replace(Box::new(Nobody)).is_some() {
            return Err(StartError(UNUSED_AUTHENTICATOR.into()));
        }
        if ![Tenancy::Unstated, Tenancy::of(&terms)].contains(&settings.tenancy) {
            return Err(StartError(
                "`.tenants(…)` contradicts the `tenant` of `auth.oauth`; drop that call".into(),
            ));
        }
        settings.tenancy = Tenancy::of(&terms);
        let keys = Keys::new(Issuer::new(&terms.issuer).map_err(StartError)?);
        let sign_in = Arc::new(Self { terms, keys });
        settings.issued = Some(sign_in.clone());
        Ok(Some(sign_in))
    }

    /// The metadata of the service at `base`.
    pub fn resource(&self, contract: &Contract, base: &str) -> Value {
        let scopes = Vec::from_iter(contract.public_scopes().into_iter().map(str::to_owned));
        json!(Resource {
            resource: self.terms.resource().unwrap_or(base).to_owned(),
            audience: self
                .terms
                .resource()
                .is_none()
                .then(|| self.terms.audience.clone()),
            resource_name: contract.service.title.clone(),
            authorization_servers: vec![self.terms.issuer.clone()],
            bearer_methods_supported: vec!["header".into()],
            people: self.people(contract, &scopes, base),
            scopes_supported: scopes,
        })
    }

    fn people(&self, contract: &Contract, scopes: &[String], base: &str) -> Option<People> {
        let listed = &self.terms.people;
        let client = |name, usual| listed.iter().find(|it| *it == name).or(usual).cloned();
        let reviews = contract
            .operation("ops.approvals.list")
            .map(|_| APPROVE_SCOPE.to_owned());
        let more = self
            .terms
            .scopes
            .clone()
            .unwrap_or(reviews.into_iter().collect());
        let all: indexmap::IndexSet<String> = scopes.iter().cloned().chain(more).collect();
        Some(People {
            console_url: format!("{base}{CONSOLE}"),
            console: client("console", listed.first())?,
            cli: client("cli", listed.last())?,
            scopes: all.into_iter().collect(),
        })
    }

    /// For the console, whose page may connect to nothing that it was not told of.
    pub async fn endpoints(&self) -> Result<Value, Problem> {
        Ok(json!(self.keys.endpoints().await?))
    }
}

const UNUSED_AUTHENTICATOR: &str = "the service has an authenticator, but `auth` takes only an \
    issuer's tokens; add an alternative such as `bearer` to `auth`, or drop the authenticator";

fn override_terms(
    terms: &mut OAuth,
    settings: &Settings,
    info: &ServiceInfo,
) -> Result<(), StartError> {
    let given = |stated, variable| Some(setting(stated, info, variable)?.trim().to_owned());
    terms.issuer = given(&settings.issuer, "ISSUER").unwrap_or(terms.issuer.clone());
    terms.audience = given(&settings.audience, "AUDIENCE").unwrap_or(terms.audience.clone());
    if let Some(list) = given(&settings.people, "PEOPLE") {
        let ids = list
            .split([',', ' '])
            .filter(|it| !matches!(*it, "" | "none"));
        terms.people = ids.map(str::to_owned).collect();
    }
    terms.audience_fault().map_or(Ok(()), |(fault, help)| {
        Err(StartError(format!("{fault}; {help}")))
    })
}

#[async_trait]
impl Issued for SignIn {
    fn claims(&self, token: &str) -> bool {
        Jws::read(token)
            .is_some_and(|it| it.claims["iss"].as_str().map(bare) == Some(bare(&self.terms.issuer)))
    }

    /// The signature comes last, so that a token which is refused anyway costs the issuer nothing.
    async fn verify(&self, token: &str) -> Result<Caller, Problem> {
        let refused = |why: &str| Kind::Unauthenticated.because(format!("The token {why}."));
        let jws = Jws::read(token).ok_or_else(|| refused("is no JWT"))?;
        let algorithm = jws.algorithm().ok_or_else(|| {
            refused("is not signed with a public-key algorithm that the service knows")
        })?;
        let holder = claims::holder(
            &self.terms,
            &jws,
            chrono::Utc::now().timestamp_millis() as f64 / 1000.0,
        )
        .map_err(|it| refused(&it))?;
        match self
            .keys
            .any(|key| jws.is_signed_by(key, algorithm))
            .await?
        {
            true => Ok(holder.caller()),
            false => Err(refused("is not signed with a key of the issuer's")),
        }
    }

    fn recall(&self, credential_id: &str) -> Option<Caller> {
        claims::Holder::described_by(credential_id).map(claims::Holder::caller)
    }
}
