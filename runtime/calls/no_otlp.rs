//! Stands in for `otlp` in a server that was built without it. It exports nothing.

use tracing::Span;
use tracing_subscriber::layer::Identity;

use crate::app::Trace;
use crate::{Problem, StartError};

#[derive(Default)]
pub(crate) struct Exporter(());

impl Exporter {
    pub fn start(_: &str) -> Result<Self, StartError> {
        Ok(Self(()))
    }

    pub fn layer(&self) -> Identity {
        Identity::new()
    }
}

pub(super) fn begin(
    _: &Span,
    _: Option<&Trace>,
    _: &str,
    _: impl FnOnce() -> String,
) -> Option<Trace> {
    None
}

pub(crate) fn current() -> Option<Trace> {
    None
}

pub(crate) fn describe(_: &Span, _: &[(&'static str, &str)], _: Option<&Problem>) {}
