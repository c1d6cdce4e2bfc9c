//! What this process has counted, in the text format that Prometheus reads.

use std::borrow::Cow;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::Problem;
use crate::calls::Interface;

const SECONDS: [f64; 10] = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0];

/// Every value comes from the contract or the runtime, so a caller can't add a series.
type Labels<const N: usize> = [(&'static str, Cow<'static, str>); N];

pub(crate) struct Metrics {
    calls: Family<Labels<2>, Counter>,
    durations: Family<Labels<2>, Histogram>,
    problems: Family<Labels<3>, Counter>,
    misfits: Family<Labels<1>, Counter>,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            calls: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(SECONDS)),
            problems: Family::default(),
            misfits: Family::default(),
        }
    }

    pub fn count(
        &self,
        operation: &str,
        interface: Interface,
        took: Duration,
        problem: Option<&Problem>,
    ) {
        let labels: Labels<2> = [
            ("operation", operation.to_owned().into()),
            ("interface", interface.word().into()),
        ];
        self.calls.get_or_create(&labels).inc();
        (self.durations.get_or_create(&labels)).observe(took.as_secs_f64());
        if let Some(problem) = problem {
            let [operation, interface] = labels;
            let code = ("code", problem.code().to_owned().into());
            (self.problems.get_or_create(&[operation, interface, code])).inc();
        }
    }

    pub fn count_misfit(&self, operation: &str) {
        self.misfits
            .get_or_create(&[("operation", operation.to_owned().into())])
            .inc();
    }

    pub fn registry(&self) -> Registry {
        let Metrics {
            calls,
            durations,
            problems,
            misfits,
        } = self;
        let mut registry = Registry::with_prefix("opgen");
        registry.register("calls", "Calls that were answered", calls.clone());
        let help = "The time from a decoded call to its answer";
        registry.register("call_duration_seconds", help, durations.clone());
        let help = "Calls that were answered with a problem";
        registry.register("problems", help, problems.clone());
        let help = "Successes of the upstream that do not fit their record";
        registry.register("upstream_misfits", help, misfits.clone());
        registry
    }
}
