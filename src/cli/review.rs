//! The review gate: `diff`, `lock`, and the lock's part in `check`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::report::{Format, Report, counted};
use super::{Shared, project};
use crate::diagnostic::Severity;
use crate::diff::render::Review;
use crate::diff::{self, Class};
use crate::emit::lock;
use crate::failure::Failure;
use crate::model::{Contract, Model};
use crate::sync::{self, Drift, DriftKind};
use crate::{load, validate};

#[derive(clap::Args)]
pub struct Diff {
    /// A git ref, or a contract.json
    #[arg(long, value_name = "REF|FILE")]
    against: String,
    /// The classes of change that fail
    #[arg(long, value_name = "CLASSES", value_delimiter = ',', value_parser = class())]
    #[arg(default_value = "breaking,weakened")]
    fail_on: Vec<Refusal>,
}

/// A word of `--fail-on`: a class, or `none`.
#[derive(Clone)]
struct Refusal(Option<Class>);

fn class() -> impl TypedValueParser<Value = Refusal> {
    let words = Class::ALL.map(Class::word).into_iter().chain(["none"]);
    let named = |word: String| Class::ALL.into_iter().find(|class| class.word() == word);
    PossibleValuesParser::new(words).map(move |word| Refusal(named(word)))
}

/// Warnings are for `build` and `check` to give, and would bury the changes here.
fn validated(shared: &Shared, report: &mut Report) -> Result<(PathBuf, Model), Failure> {
    if shared.deny_warnings {
        return project::compiled(shared, report).map(|(root, it)| (root, it.model));
    }
    let root = project::root(shared)?;
    report.set_root(&root);
    let (model, diagnostics) = validate::project(&load::project(&root)?);
    let errors = diagnostics
        .into_iter()
        .filter(|it| it.severity == Severity::Error);
    report.diagnostics().extend(errors);
    Ok((root, model.ok_or(Failure::Invalid)?))
}

pub fn diff(shared: &Shared, options: &Diff, report: &mut Report) -> Result<(), Failure> {
    let (root, model) = validated(shared, report)?;
    let base = load::base(
        &options.against,
        &shared.folder,
        &root,
        &model.options.output,
    )?;
    let refused: Vec<Class> = options.fail_on.iter().filter_map(|it| it.0).collect();
    let prefix = report.prefix().to_owned();
    let review = Review {
        changes: &diff::changes(&base, &model),
        against: &options.against,
        refused: &refused,
        prefix: &prefix,
    };
    let text = match shared.format {
        Format::Human => review.human(),
        Format::Github => {
            report.annotate(&review.github());
            String::new()
        }
        Format::Markdown => review.markdown(),
        Format::Json => String::new(),
    };
    report.result("changes", review.json(), text);
    report.say(review.summary());
    match review.is_refused() {
        true => Err(Failure::Refused),
        false => Ok(()),
    }
}

pub fn lock(shared: &Shared, report: &mut Report) -> Result<(), Failure> {
    let (root, model) = validated(shared, report)?;
    let drift = sync::compare_file(&root, lock::PATH, lock::text(&model.contract))?;
    if let Some(drift) = &drift {
        sync::replace(&root.join(lock::PATH), &drift.expected)?;
    }
    report.say(format!(
        "Locked {}: {} {}.",
        counted(model.contract.user_operations().count(), "operation"),
        lock::PATH,
        if drift.is_some() {
            "is written"
        } else {
            "is unchanged"
        }
    ));
    Ok(())
}

/// How the lock differs from the records, if the project has one.
pub fn lock_drift(root: &Path, contract: &Contract) -> Result<Option<Drift>, Failure> {
    let drift = sync::compare_file(root, lock::PATH, lock::text(contract))?;
    Ok(drift.filter(|drift| drift.kind != DriftKind::Missing))
}
