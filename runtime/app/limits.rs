//! The server's bounds on size and time, and the flags that set them.

use std::time::Duration;

use clap::{Arg, ArgMatches};

use crate::Problem;
use crate::contract::ServiceInfo;
use crate::contract::problem::Kind;

const DAY: u64 = 24 * 60 * 60;

/// Declares each limit once, as a field, a flag and an environment variable.
macro_rules! limits {
    ($(#[doc = $help:literal] $name:ident: $type:ty = $default:expr, $parse:ident;)+) => {
        /// Bounds on size and time. A flag or variable of the same name overrides each.
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub struct Limits {
            $(#[doc = $help] pub $name: $type,)+
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $default),+ }
            }
        }

        impl Limits {
            pub(crate) fn flags(service: &ServiceInfo) -> Vec<Arg> {
                vec![$(
                    Arg::new(stringify!($name))
                        .long(stringify!($name).replace('_', "-"))
                        .env(service.variable(&stringify!($name).to_uppercase()))
                        .value_name(stringify!($parse).to_uppercase())
                        .value_parser($parse::<$type>)
                        .help($help.trim().trim_end_matches('.'))
                        .help_heading("Limits")
                ),+]
            }

            pub(crate) fn override_with(&mut self, flags: &ArgMatches) {
                $(if let Ok(Some(value)) = flags.try_get_one::<$type>(stringify!($name)) {
                    self.$name = *value;
                })+
            }
        }
    };
}

limits! {
    /// The size of a request's body, in bytes.
    max_body: usize = 4 << 20, number;
    /// The size of all large bodies that are held at once, in bytes, and that of unsent answers.
    max_in_flight: usize = 64 << 20, number;
    /// How many connections are open at once.
    max_connections: usize = 4096, number;
    /// How many mutations and calls with a cost or an approval run at once.
    max_calls: usize = 512, number;
    /// How many streams are open at once.
    max_streams: usize = 1024, number;
    /// How many parts a multipart body may have.
    max_parts: usize = 1000, number;
    /// How many of those may be files.
    max_files: usize = 100, number;
    /// How deep an input may nest.
    max_depth: usize = 64, number;
    /// The time for a request to arrive, a transfer to move, and an immediate handler, authenticator or policy.
    timeout: Duration = Duration::from_secs(30), time;
    /// How long a connection is kept between two requests.
    idle_timeout: Duration = Duration::from_secs(620), time;
    /// The time that running calls get to finish when the server stops.
    grace: Duration = Duration::from_secs(30), time;
    /// The time for one attempt of a task.
    task_timeout: Duration = Duration::from_secs(60 * 60), time;
    /// How often a task is tried.
    max_attempts: u32 = 5, number;
    /// The wait before a task's second attempt. It doubles with each further one.
    backoff: Duration = Duration::from_secs(1), time;
    /// How often a recovery that fails is tried.
    max_recoveries: u32 = 20, number;
    /// How many steps a task may finish.
    max_steps: usize = 1000, number;
    /// The size of the results of a task's steps together, in bytes.
    max_step_results: usize = 4 << 20, number;
    /// How many tasks one process runs at once.
    max_tasks: usize = 32, number;
    /// How many tasks one caller may have queued.
    max_caller_queue: u64 = 5000, number;
    /// How many tasks one tenant may have queued.
    max_tenant_queue: u64 = 20_000, number;
    /// How long a process may be silent before its calls count as abandoned.
    lease: Duration = Duration::from_secs(5), time;
    /// How long an approval waits for a person, and then for its use.
    approval_expiry: Duration = Duration::from_secs(DAY), time;
    /// How many approvals one caller may have pending.
    max_pending_approvals: u32 = 20, number;
    /// How long a code-mode token lasts.
    code_mode_expiry: Duration = Duration::from_secs(15 * 60), time;
    /// How long a prepared plan can be applied.
    plan_expiry: Duration = Duration::from_secs(60 * 60), time;
    /// How many plans one caller may have prepared and not applied.
    max_open_plans: u32 = 1000, number;
    /// How long keys, ended tasks and plans, and old approvals are kept.
    retention: Duration = Duration::from_secs(30 * DAY), time;
    /// How long to wait for a store that is locked.
    store_timeout: Duration = Duration::from_secs(5), time;
    /// The size that an SQLite store may grow to, in bytes.
    max_store: u64 = 1 << 40, number;
    /// The size of an uploaded file, in bytes.
    max_artifact: u64 = 2 << 30, number;
    /// How many uploads one process takes at once.
    max_uploads: usize = 64, number;
    /// The size of a file that MCP carries, in bytes.
    max_resource: u64 = 8 << 20, number;
    /// The size of one caller's files together, in bytes.
    max_caller_artifacts: u64 = 20 << 30, number;
    /// The size of one tenant's files together, in bytes.
    max_tenant_artifacts: u64 = 100 << 30, number;
    /// How long an upload is kept that no call has used.
    artifact_retention: Duration = Duration::from_secs(30 * DAY), time;
}

fn number<T: TryFrom<u64>>(text: &str) -> Result<T, &'static str> {
    let positive = text.parse::<u64>().ok().filter(|number| *number > 0);
    positive
        .and_then(|number| T::try_from(number).ok())
        .ok_or("expected a whole number above zero")
}

fn time<T: From<Duration>>(text: &str) -> Result<T, &'static str> {
    const EXPECTED: &str = "expected a time such as 500ms, 30s, 10m, 12h or 30d";
    let time = humantime::parse_duration(text)
        .ok()
        .filter(|it| !it.is_zero());
    Ok(time.ok_or(EXPECTED)?.into())
}

impl Limits {
    /// For an input that came in no body of its own.
    pub(crate) fn check_size(&self, input: &impl serde::Serialize) -> Result<(), Problem> {
        match serde_json::to_vec(input).is_ok_and(|text| text.len() > self.max_body) {
            true => Err(self.too_large()),
            false => Ok(()),
        }
    }

    /// How many bytes defaults may add to one request, which a list of `{}` multiplies.
    pub(crate) fn room_for_defaults(&self) -> usize {
        self.max_body.max(Self::default().max_body)
    }

    pub(crate) fn too_large(&self) -> Problem {
        Kind::TooLarge.because(format!("The limit is {} bytes.", self.max_body))
    }
}
