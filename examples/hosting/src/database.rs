//! Stands in for your database: one JSON file, which several processes may share.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use hosting_api::runtime::{Artifact, Context, Problem};
use hosting_api::types::{Project, Service};
use serde::{Deserialize, Serialize};

#[derive(Clone)]
pub struct Database {
    file: PathBuf,
}

/// The runtime keeps its own state apart by tenant. The application's data is for it to keep apart.
#[derive(Default, Serialize, Deserialize)]
struct Everything {
    /// Of the callers that have no tenant.
    #[serde(flatten)]
    common: Data,
    #[serde(default)]
    tenants: BTreeMap<String, Data>,
}

/// All that one tenant's callers can reach.
#[derive(Default, Serialize, Deserialize)]
pub struct Data {
    pub projects: Vec<Project>,
    pub services: Vec<Service>,
    /// The service that each domain points at.
    pub domains: BTreeMap<String, String>,
    /// The service that each launch made, by the launch's stable key.
    pub launches: BTreeMap<String, String>,
    /// Each service's bundles, the newest last.
    #[serde(default)]
    pub bundles: BTreeMap<String, Vec<Artifact>>,
    /// The ids of the payments that have been counted.
    #[serde(default)]
    pub payments: BTreeSet<String>,
    last_ids: BTreeMap<char, u64>,
}

impl Database {
    pub fn at(file: PathBuf) -> Self {
        Self { file }
    }

    /// The data of the caller's tenant.
    pub fn read(&self, context: &Context) -> Result<Data, Problem> {
        Ok(std::mem::take(self.load()?.of(context.caller().tenant())))
    }

    /// A domain has one owner among all tenants, and anyone may ask whether it is taken.
    pub fn registered(&self) -> Result<BTreeSet<String>, Problem> {
        Ok(self.load()?.registered())
    }

    fn load(&self) -> Result<Everything, Problem> {
        match fs::read(&self.file) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(Problem::internal),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Everything::default()),
            Err(error) => Err(Problem::internal(error)),
        }
    }

    /// A transaction on the data of the caller's tenant: what `change` did is kept only if it succeeds.
    pub fn write<T, E: From<Problem>>(
        &self,
        context: &Context,
        change: impl FnOnce(&mut Data) -> Result<T, E>,
    ) -> Result<T, E> {
        self.write_for(context.caller().tenant(), change)
    }

    pub fn write_for<T, E: From<Problem>>(
        &self,
        tenant: Option<&str>,
        change: impl FnOnce(&mut Data) -> Result<T, E>,
    ) -> Result<T, E> {
        self.change(|everything| change(everything.of(tenant)))
    }

    /// Points a domain at a service of the caller's tenant. Says whether the domain was free.
    pub fn register(&self, context: &Context, name: &str, service: &str) -> Result<bool, Problem> {
        self.change(|everything| {
            let free = !everything.registered().contains(name);
            let data = everything.of(context.caller().tenant());
            data.service(service)?;
            if free {
                data.domains.insert(name.to_owned(), service.to_owned());
            }
            Ok(free)
        })
    }

    fn change<T, E: From<Problem>>(
        &self,
        change: impl FnOnce(&mut Everything) -> Result<T, E>,
    ) -> Result<T, E> {
        let beside = |ending| self.file.with_added_extension(ending);
        let lock = File::create(beside("lock")).map_err(Problem::internal)?;
        lock.lock().map_err(Problem::internal)?;

        let mut data = self.load()?;
        let output = change(&mut data)?;

        let bytes = serde_json::to_vec_pretty(&data).map_err(Problem::internal)?;
        fs::write(beside("new"), bytes).map_err(Problem::internal)?;
        fs::rename(beside("new"), &self.file).map_err(Problem::internal)?;
        Ok(output)
    }
}

impl Everything {
    fn of(&mut self, tenant: Option<&str>) -> &mut Data {
        match tenant {
            Some(tenant) => self.tenants.entry(tenant.to_owned()).or_default(),
            None => &mut self.common,
        }
    }

    fn registered(&self) -> BTreeSet<String> {
        let all = self.tenants.values().chain([&self.common]);
        all.flat_map(|data| data.domains.keys().cloned()).collect()
    }
}

impl Data {
    /// `p1`, `p2` and so on. An id is never given twice.
    pub fn new_id(&mut self, prefix: char) -> String {
        let last = self.last_ids.entry(prefix).or_default();
        *last += 1;
        format!("{prefix}{last}")
    }

    pub fn project(&mut self, id: &str) -> Result<&mut Project, Problem> {
        let found = self.projects.iter_mut().find(|project| project.id == id);
        found.ok_or_else(|| Problem::not_found(format!("There is no project `{id}`.")))
    }

    pub fn service(&mut self, id: &str) -> Result<&mut Service, Problem> {
        let found = self.services.iter_mut().find(|service| service.id == id);
        found.ok_or_else(|| Problem::not_found(format!("There is no service `{id}`.")))
    }

    pub fn services_of(&self, project_id: &str) -> impl Iterator<Item = &Service> {
        let services = self.services.iter();
        services.filter(move |service| service.project_id == project_id)
    }

    /// Removes services, and the domains that point at them.
    pub fn remove_services(&mut self, doomed: impl Fn(&Service) -> bool) {
        for removed in self.services.extract_if(.., |service| doomed(service)) {
            self.domains.retain(|_, id| *id != removed.id);
            self.bundles.remove(&removed.id);
        }
    }
}
