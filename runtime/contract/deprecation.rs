//! An operation that callers should move away from, and what they are told of it.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Deprecated {
    Flag(bool),
    With(Deprecation),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Deprecation {
    /// The day on which it was deprecated, as in `2026-12-01`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub since: Option<NaiveDate>,
    /// The day from which it may be gone, as in `2027-06-01`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub sunset: Option<NaiveDate>,
    /// The id of the operation to call in its place.
    #[serde(default, rename = "use", skip_serializing_if = "Option::is_none")]
    pub successor: Option<String>,
}

impl Default for Deprecated {
    fn default() -> Self {
        Self::Flag(false)
    }
}

impl Deprecated {
    pub fn details(&self) -> Option<&Deprecation> {
        static NONE: Deprecation = Deprecation {
            since: None,
            sunset: None,
            successor: None,
        };
        match self {
            Self::Flag(is_set) => is_set.then_some(&NONE),
            Self::With(details) => Some(details),
        }
    }

    pub fn is_unset(&self) -> bool {
        self.details().is_none()
    }

    /// In sentences. `name` gives what an interface calls the successor, if not by its id.
    pub fn notice(&self, name: impl FnOnce(&str) -> Option<String>) -> Option<String> {
        let details = self.details()?;
        let mut notice = "Deprecated.".to_owned();
        notice.extend(
            details
                .sunset
                .map(|day| format!(" It may be gone from {day}.")),
        );
        if let Some(id) = &details.successor {
            notice += &format!(" Use `{}` instead.", name(id).as_ref().unwrap_or(id));
        }
        Some(notice)
    }

    /// The headers of RFC 9745 and RFC 8594. The first needs a date, so it has 1970 for "already".
    pub fn headers(&self) -> impl Iterator<Item = (&'static str, String)> {
        let start = |day: NaiveDate| day.and_time(Default::default()).and_utc();
        let both = self.details().map(|it| {
            let since = it.since.map_or(0, |day| start(day).timestamp());
            let sunset = it
                .sunset
                .map(|day| start(day).format("%a, %d %b %Y %T GMT"));
            [
                Some(("Deprecation", format!("@{since}"))),
                sunset.map(|time| ("Sunset", time.to_string())),
            ]
        });
        both.into_iter().flatten().flatten()
    }
}
