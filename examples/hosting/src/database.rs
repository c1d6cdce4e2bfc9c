//! Stands in for your database: one JSON file, which several processes may share.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use hosting_api::runtime::Problem;
use hosting_api::types::{Project, Service};
use serde::{Deserialize, Serialize};

pub struct Database {
    file: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Data {
    pub projects: Vec<Project>,
    pub services: Vec<Service>,
    /// The service that each domain points at.
    pub domains: BTreeMap<String, String>,
    /// The service that each launch made, by the launch's stable key.
    pub launches: BTreeMap<String, String>,
    last_ids: BTreeMap<char, u64>,
}

impl Database {
    pub fn at(file: PathBuf) -> Self {
        Self { file }
    }

    pub fn read(&self) -> Result<Data, Problem> {
        match fs::read(&self.file) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(Problem::internal),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Data::default()),
            Err(error) => Err(Problem::internal(error)),
        }
    }

    /// A transaction: what `change` did is kept only if it succeeds.
    pub fn write<T, E: From<Problem>>(
        &self,
        change: impl FnOnce(&mut Data) -> Result<T, E>,
    ) -> Result<T, E> {
        let beside = |ending| self.file.with_added_extension(ending);
        let lock = File::create(beside("lock")).map_err(Problem::internal)?;
        lock.lock().map_err(Problem::internal)?;

        let mut data = self.read()?;
        let output = change(&mut data)?;

        let bytes = serde_json::to_vec_pretty(&data).map_err(Problem::internal)?;
        fs::write(beside("new"), bytes).map_err(Problem::internal)?;
        fs::rename(beside("new"), &self.file).map_err(Problem::internal)?;
        Ok(output)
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
        }
    }
}
