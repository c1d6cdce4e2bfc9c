//! Judges a project's documents, and builds the model if they have no error.
//!
//! A run reports all that it can. What could not be read is `None` from then on, and nothing is
//! concluded from it, so one slip gives one finding.

mod audience;
mod auth;
mod binding;
mod built_in;
mod catalog;
mod errors;
mod examples;
mod lifecycle;
mod memo;
mod merge;
mod names;
mod oauth;
mod operation;
mod policy;
mod read;
mod record_schema;
mod records;
mod report;
mod rules;
mod schema;
mod settings;
#[cfg(test)]
mod tests;
mod traits;
mod upstream;
mod usage;

pub use memo::Memo;
pub use record_schema::record_schema;
use records::Author;
pub use records::{defines, with_traits};
use report::Report;
pub use settings::KEYS as SETTING_KEYS;

use crate::diagnostic::{self, Diagnostic};
use crate::load::Sources;
use crate::model::{CONTRACT_FORMAT, Contract, Model, Subject, UnknownMembers};

/// The model if there is no error, and every finding, in the order of their places.
pub fn project(sources: &Sources) -> (Option<Model>, Vec<Diagnostic>) {
    let mut report = Report::default();
    let model = model(sources, None, &mut report).filter(|_| report.errors == 0);
    diagnostic::sort(&mut report.found);
    (model, report.found)
}

/// The findings of [`project`] that `allow` leaves, at a cost that follows what has changed.
pub fn findings(sources: &Sources, memo: &mut Memo) -> Vec<Diagnostic> {
    let mut report = Report::default();
    let outlined = model(sources, Some(memo), &mut report);
    if report.errors == 0 {
        memo.keep();
    }
    outlined
        .map(|it| it.options)
        .unwrap_or_default()
        .sift(&mut report.found);
    report.found
}

fn model(sources: &Sources, memo: Option<&mut Memo>, report: &mut Report) -> Option<Model> {
    // Another version's records may be right in ways that this one would call errors.
    if settings::requires_another(&sources.settings, report).is_some() {
        return None;
    }
    let (service, options) = settings::read(sources, report);
    let mut own = records::read(sources, Author::User(&service.auth), memo, report);
    upstream::check_places(&own, &service, report);
    usage::check(&mut own, &sources.settings, report);
    if report.errors > 0 {
        // With no model, the caller can't know what `allow` silences.
        let silenced = |found: &Diagnostic| options.allow.contains(found.code.name());
        report.found.retain(|found| !silenced(found));
        return None;
    }
    let built_in = built_in::needed(&own, &service.auth, &options);
    let built_in = records::read(&built_in, Author::Opgen, None, report);
    usage::count_tools(&own, &built_in, report);
    usage::check_agent_tools(&own, &built_in, report);

    let (mut operations, mut origins) = (own.operations, own.origins);
    let mut definitions = std::mem::take(&mut own.types.definitions);
    operations.extend(built_in.operations);
    operations.sort_by(|a, b| a.id.cmp(&b.id));
    let built_in_types = built_in.types.definitions.into_iter();
    definitions.extend(built_in_types.filter(|(key, _)| built_in.types.written.contains_key(key)));
    origins.insert(Subject::Service, &sources.settings);
    let errors = own.errors.into_iter().chain(built_in.errors);
    let errors = errors.filter_map(|(name, error)| Some((name, error.meaning?)));
    let mut written = Contract {
        format: CONTRACT_FORMAT,
        service,
        operations,
        errors: errors.collect(),
        unlisted: Default::default(),
        definitions,
    };
    let closed = match written.service.unknown_members {
        UnknownMembers::Allow => None,
        UnknownMembers::Refuse => {
            schema::close_inputs(&written, &mut own.types, &mut origins, report)
        }
    };
    let forms = Vec::from_iter(closed.iter().chain([&written]));
    written.unlisted = audience::unlisted(&forms, &own.inputs);
    let (contract, open) = match closed {
        Some(closed) => (
            Contract {
                unlisted: written.unlisted.clone(),
                ..closed
            },
            Some(written),
        ),
        None => (written, None),
    };
    Some(Model {
        contract,
        open,
        options,
        origins,
    })
}
