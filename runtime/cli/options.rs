//! The built-in flags. They go before a command, or after it when no field has taken the name.

use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches};

/// Each flag, the name of its value if it takes one, and its help.
const FLAGS: [(&str, Option<&str>, &str); 12] = [
    (
        "input-json",
        Some("JSON|@FILE|-"),
        "The input as a JSON object; flags override its members",
    ),
    (
        "null",
        Some("FIELD"),
        "Send null for this field; may be repeated",
    ),
    (
        "idempotency-key",
        Some("KEY"),
        "A repeat with this key gives the first answer again",
    ),
    ("wait", None, "Follow a task and print its output"),
    ("all-pages", None, "Fetch every page and print them as one"),
    (
        "save-to",
        Some("DIR"),
        "Download the output's files into this folder",
    ),
    (
        "jq",
        Some("FILTER"),
        "Print what this jq filter makes of the output",
    ),
    ("json", None, "Print a list as JSON on a terminal too"),
    ("dry-run", None, "Print the request and send nothing"),
    (
        "profile",
        Some("NAME"),
        "Take the base URL and the token from this profile",
    ),
    ("base-url", Some("URL"), "Where the service is"),
    (
        "timeout",
        Some("SECONDS"),
        "How long one request may take [default: 60]",
    ),
];

pub(super) struct Options {
    pub input_json: Option<String>,
    pub nulls: Vec<String>,
    pub key: Option<String>,
    pub wait: bool,
    pub all_pages: bool,
    pub save_to: Option<String>,
    pub jq: Option<String>,
    pub json: bool,
    pub dry_run: bool,
    pub profile: Option<String>,
    pub base_url: Option<String>,
    pub timeout: Option<Duration>,
}

/// Whether this argument is a built-in flag whose value is the next one.
pub(super) fn takes_value(argument: &str) -> bool {
    let name = argument.strip_prefix("--");
    FLAGS
        .iter()
        .any(|(flag, value, _)| Some(*flag) == name && value.is_some())
}

/// The built-in flags and `--help`, but for the names that are `taken`.
pub(super) fn arguments(taken: &[&str]) -> Vec<Arg> {
    let free = FLAGS.iter().filter(|(name, ..)| !taken.contains(name));
    let flags = free.map(|&(name, value, help)| {
        let flag = Arg::new(name).long(name).help(help).value_name(value);
        match (name, value) {
            ("null", _) => flag.action(ArgAction::Append),
            ("timeout", _) => flag.value_parser(seconds),
            (_, Some(_)) => flag.allow_negative_numbers(true),
            (_, None) => flag.action(ArgAction::SetTrue),
        }
    });
    let help = Arg::new("help")
        .short('h')
        .action(ArgAction::Help)
        .help("Print help");
    let help = help.long(Some("help").filter(|name| !taken.contains(name)));
    flags.chain([help]).collect()
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("give a number of seconds from 0.001 to 1000000")
}

impl Options {
    /// From each level of the command, outermost first. The last value given counts.
    pub fn read(levels: &[&ArgMatches]) -> Self {
        fn all<T: Clone + Send + Sync + 'static>(levels: &[&ArgMatches], name: &str) -> Vec<T> {
            let given = levels
                .iter()
                .filter_map(|level| level.try_get_many::<T>(name).ok()?);
            given.flatten().cloned().collect()
        }
        let text = |name| all::<String>(levels, name).pop();
        let set = |name| all::<bool>(levels, name).contains(&true);
        Self {
            input_json: text("input-json"),
            nulls: all(levels, "null"),
            key: text("idempotency-key"),
            wait: set("wait"),
            all_pages: set("all-pages"),
            save_to: text("save-to"),
            jq: text("jq"),
            json: set("json"),
            dry_run: set("dry-run"),
            profile: text("profile"),
            base_url: text("base-url"),
            timeout: all(levels, "timeout").pop(),
        }
    }
}
