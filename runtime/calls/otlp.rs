//! Ties `tracing`'s spans to OpenTelemetry's, and exports them over OTLP.

use std::collections::HashMap;

use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Status, TraceContextExt, TracerProvider};
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::{Span, Subscriber};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::Layer;
use tracing_subscriber::registry::LookupSpan;

use crate::app::Trace;
use crate::{Problem, StartError};

const ENDPOINTS: [&str; 2] = [
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
];
const PROTOCOLS: [&str; 2] = [
    "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL",
    "OTEL_EXPORTER_OTLP_PROTOCOL",
];

/// Sends what it still holds when it is dropped.
#[derive(Default)]
pub(crate) struct Exporter(Option<SdkTracerProvider>);

impl Exporter {
    /// As OpenTelemetry's variables say. It exports only if one names an endpoint.
    pub fn start(service: &str) -> Result<Self, StartError> {
        let variable = |name| std::env::var(name).unwrap_or_default();
        if variable("OTEL_TRACES_EXPORTER") == "none"
            || ENDPOINTS.iter().all(|it| variable(*it).is_empty())
            || variable("OTEL_SDK_DISABLED") == "true"
        {
            return Ok(Self(None));
        }
        let protocol = PROTOCOLS
            .map(variable)
            .into_iter()
            .find(|it| !it.is_empty());
        if let Some(other) = protocol.filter(|it| it != "http/protobuf") {
            return Err(StartError(format!(
                "can't export traces as {other:?}; set {}=http/protobuf, or OTEL_TRACES_EXPORTER=none",
                PROTOCOLS[0]
            )));
        }
        crate::outbound::choose_provider();
        let exporter = SpanExporter::builder().with_http().build();
        let exporter = exporter.map_err(|it| StartError(format!("can't export traces: {it}")))?;
        let mut resource = Resource::builder();
        if variable("OTEL_SERVICE_NAME").is_empty()
            && !variable("OTEL_RESOURCE_ATTRIBUTES").contains("service.name=")
        {
            resource = resource.with_service_name(service.to_owned());
        }
        let provider = SdkTracerProvider::builder()
            .with_batch_exporter(exporter)
            .with_resource(resource.build());
        Ok(Self(Some(provider.build())))
    }

    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        self.0.as_ref().map(|provider| {
            let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("opgen"));
            layer.with_location(false).with_threads(false)
        })
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        let _logged = self.0.take().map(|it| it.shutdown());
    }
}

/// `None` unless the subscriber has OpenTelemetry's layer.
pub(super) fn begin(
    span: &Span,
    parent: Option<&Trace>,
    kind: &str,
    name: impl FnOnce() -> String,
) -> Option<Trace> {
    let remote = |parent: &Trace| {
        let carrier: HashMap<_, _> = parent
            .headers()
            .map(|(name, it)| (name.to_owned(), it.to_owned()))
            .collect();
        TraceContextPropagator::new().extract_with_context(&Context::new(), &carrier)
    };
    span.set_parent(parent.map_or_else(Context::current, remote))
        .ok()?;
    span.record("otel.name", name()).record("otel.kind", kind);
    place_of(span)
}

/// Of the innermost span, which may be a handler's own.
pub(crate) fn current() -> Option<Trace> {
    place_of(&Span::current())
}

fn place_of(span: &Span) -> Option<Trace> {
    let context = span.context();
    let span = context.span();
    let own = Some(span.span_context()).filter(|it| it.is_valid())?;
    let parent = format!(
        "00-{}-{}-{:02x}",
        own.trace_id(),
        own.span_id(),
        own.trace_flags()
    );
    Trace::new(&parent, Some(&own.trace_state().header()))
}

/// A refusal is the caller's fault, and so no error of the span's.
pub(crate) fn describe(span: &Span, facts: &[(&'static str, &str)], problem: Option<&Problem>) {
    let context = span.context();
    let span = context.span();
    if !span.is_recording() {
        return;
    }
    let code = problem.map(|it| ("opgen.problem", it.code()));
    for (name, text) in facts
        .iter()
        .copied()
        .chain(code)
        .filter(|it| !it.1.is_empty())
    {
        span.set_attribute(opentelemetry::KeyValue::new(name, text.to_owned()));
    }
    if let Some(problem) = problem.filter(|it| it.status() >= 500) {
        span.set_status(Status::error(problem.code().to_owned()));
    }
}
