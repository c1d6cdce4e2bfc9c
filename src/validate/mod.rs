//! Judges a project's documents, and builds the model if they have no error.
//!
//! A run reports all that it can. What could not be read is `None` from then on, and nothing is
//! concluded from it, so one slip gives one finding.

mod binding;
mod built_in;
mod catalog;
mod errors;
mod examples;
mod names;
mod operation;
mod policy;
mod read;
mod record_schema;
mod records;
mod report;
mod schema;
mod settings;
#[cfg(test)]
mod tests;
mod usage;

pub use record_schema::record_schema;
use records::Author;
use report::Report;

use crate::diagnostic::{self, Diagnostic};
use crate::load::Sources;
use crate::model::{CONTRACT_FORMAT, Contract, Model, Subject};

/// The model if there is no error, and every finding, in the order of their places.
pub fn project(sources: &Sources) -> (Option<Model>, Vec<Diagnostic>) {
    let mut report = Report::default();
    let model = model(sources, &mut report).filter(|_| report.errors == 0);
    diagnostic::sort(&mut report.found);
    (model, report.found)
}

fn model(sources: &Sources, report: &mut Report) -> Option<Model> {
    // Another version's records may be right in ways that this one would call errors.
    if settings::requires_another(&sources.settings, report).is_some() {
        return None;
    }
    let (service, options) = settings::read(sources, report);
    let mut own = records::read(sources, Author::User(&service.auth), report);
    usage::check(&mut own, &sources.settings, report);
    if report.errors > 0 {
        // With no model, the caller can't know what `allow` silences.
        let silenced = |found: &Diagnostic| options.allow.contains(found.code.name());
        report.found.retain(|found| !silenced(found));
        return None;
    }
    let built_in = built_in::needed(&own, &service.auth, &options);
    let built_in = records::read(&built_in, Author::Opgen, report);
    usage::count_tools(&own, &built_in, report);
    usage::check_agent_tools(&own, &built_in, report);

    let (mut operations, mut origins) = (own.operations, own.origins);
    let mut definitions = own.types.definitions;
    operations.extend(built_in.operations);
    operations.sort_by(|a, b| a.id.cmp(&b.id));
    let built_in_types = built_in.types.definitions.into_iter();
    definitions.extend(built_in_types.filter(|(key, _)| built_in.types.written.contains_key(key)));
    origins.insert(Subject::Service, &sources.settings);
    let errors = own.errors.into_iter().chain(built_in.errors);
    let errors = errors.filter_map(|(name, error)| Some((name, error.meaning?)));
    let contract = Contract {
        format: CONTRACT_FORMAT,
        service,
        operations,
        errors: errors.collect(),
        definitions,
    };
    Some(Model {
        contract,
        options,
        origins,
    })
}
