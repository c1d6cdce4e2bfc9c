//! The log of a server that is a process of its own, and the export of its spans.

use std::fmt;
use std::io::IsTerminal;

use tracing::Level;
use tracing::field::Field;
use tracing::span::Record;
use tracing_subscriber::field::RecordFields;
use tracing_subscriber::filter::{EnvFilter, LevelFilter, filter_fn};
use tracing_subscriber::fmt::format::{DefaultFields, Writer};
use tracing_subscriber::fmt::{FormatFields, FormattedFields};
use tracing_subscriber::prelude::*;

use crate::calls::otlp::Exporter;
use crate::calls::{request_id, trace};

/// Logs as `RUST_LOG` says, unless the application has set up its own subscriber.
pub(super) fn start(exporter: &Exporter) {
    let wanted = EnvFilter::builder()
        .with_default_directive(LevelFilter::INFO.into())
        .from_env_lossy();
    // A filter that names only the application still gets the spans around its lines.
    let spans = [request_id::TARGET, trace::TARGET].map(|it| format!("{it}=error").parse());
    let wanted = spans
        .into_iter()
        .flatten()
        .fold(wanted, EnvFilter::add_directive);
    let safe = filter_fn(|it| match it.target() {
        // It reports each refusal, and each host that hangs up, which is how a host cancels.
        "rmcp::service" => false,
        // Below that level rmcp logs whole messages, with their secrets.
        target => !target.starts_with("rmcp") || *it.level() <= Level::WARN,
    });
    let lines = tracing_subscriber::fmt::layer()
        .fmt_fields(ForPeople(DefaultFields::new()))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false);
    let subscriber = tracing_subscriber::registry().with(wanted).with(safe);
    let _already_set = subscriber.with(lines).with(exporter.layer()).try_init();
}

/// Leaves out the fields that a span is given for its exporter.
struct ForPeople(DefaultFields);

impl<'w> FormatFields<'w> for ForPeople {
    fn format_fields<R: RecordFields>(&self, writer: Writer<'w>, fields: R) -> fmt::Result {
        self.0.format_fields(writer, fields)
    }

    fn add_fields(
        &self,
        current: &'w mut FormattedFields<Self>,
        added: &Record<'_>,
    ) -> fmt::Result {
        let mut is_for_export = false;
        added.record(&mut |field: &Field, _: &dyn fmt::Debug| {
            is_for_export |= field.name().starts_with("otel.")
        });
        if is_for_export {
            return Ok(());
        }
        current
            .fields
            .extend((!current.fields.is_empty()).then_some(' '));
        self.format_fields(current.as_writer(), added)
    }
}
