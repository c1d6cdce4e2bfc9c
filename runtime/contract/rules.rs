//! What a record says of single calls: expressions that deny, hold or price one, and how many may come.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Each expression is CEL, over `input` and `caller`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Rules {
    /// The calls that are refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<Denial>,
    /// The condition on which a call waits for a person, in place of "every agent's call".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<String>,
    /// The credits that a call costs, in place of `cost`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Denial {
    /// The condition on which a call is refused.
    #[serde(rename = "if")]
    pub condition: String,
    /// What its caller is told.
    pub reason: String,
}

impl Rules {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// At most `calls` in any span as long as `period`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RateLimit {
    pub calls: u32,
    pub period: Duration,
}

const PERIODS: [(&str, u64); 4] = [("s", 1), ("m", 60), ("h", 60 * 60), ("d", 24 * 60 * 60)];
/// A server remembers the time of each call for one period.
const MOST_CALLS: u32 = 1_000_000;

impl FromStr for RateLimit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (calls, unit) = text.split_once('/')?;
            let calls = calls
                .trim()
                .parse()
                .ok()
                .filter(|it| (1..=MOST_CALLS).contains(it))?;
            let (_, seconds) = PERIODS.iter().find(|(name, _)| *name == unit.trim())?;
            Some(Self {
                calls,
                period: Duration::from_secs(*seconds),
            })
        };
        read().ok_or_else(|| {
            format!(
                "write a number from 1 to {MOST_CALLS}, `/`, and `s`, `m`, `h` or `d`, as in `60/m`"
            )
        })
    }
}

impl fmt::Display for RateLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = PERIODS
            .iter()
            .find(|(_, seconds)| *seconds == self.period.as_secs());
        write!(f, "{}/{}", self.calls, unit.map_or("", |it| it.0))
    }
}

impl TryFrom<String> for RateLimit {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<RateLimit> for String {
    fn from(limit: RateLimit) -> Self {
        limit.to_string()
    }
}
