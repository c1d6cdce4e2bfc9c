//! Puts a span in its trace. With no exporter, the trace is only passed on.

use tracing::Span;

use super::otlp;
use crate::app::Trace;

/// Of a step's span.
pub(crate) const TARGET: &str = module_path!();

/// Makes `span` a child of `parent`, and gives what its own children follow.
///
/// `span` has not been entered. `kind` is one of OpenTelemetry's, and `name` is asked only for export.
pub(crate) fn follow(
    span: &Span,
    parent: Option<Trace>,
    kind: &str,
    name: impl FnOnce() -> String,
) -> Option<Trace> {
    let own = otlp::begin(span, parent.as_ref(), kind, name).or(parent)?;
    span.record("trace", tracing::field::display(own.id()));
    Some(own)
}

/// A step within a request.
pub(crate) fn step() -> Span {
    use tracing::field::Empty;
    tracing::error_span!("step", otel.name = Empty, otel.kind = Empty)
}
