//! Failures as RFC 9457 problems, and the one table of their statuses and exit codes.

// Only a server and a CLI tell the kinds apart.
#![cfg_attr(not(any(feature = "server", feature = "cli")), allow(dead_code))]

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::{LONGEST_NAME, LONGEST_TEXT, MOST_FAULTS, clip};

/// Declares the built-in problems: variant, code, HTTP status, CLI exit status and title.
macro_rules! kinds {
    ($($kind:ident $code:literal $status:literal $exit:literal $title:literal)+) => {
        /// A problem that the runtime itself defines.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Kind {
            $($kind),+
        }

        impl Kind {
            pub(crate) fn from_code(code: &str) -> Option<Self> {
                match code {
                    $($code => Some(Self::$kind),)+
                    _ => None,
                }
            }

            fn row(self) -> (&'static str, u16, u8, &'static str) {
                match self {
                    $(Self::$kind => ($code, $status, $exit, $title)),+
                }
            }
        }
    };
}

kinds! {
    InvalidInput "invalid_input" 400 2 "The input is not valid"
    IdempotencyKeyRequired "idempotency_key_required" 400 2 "This call needs an idempotency key"
    TooLarge "too_large" 413 2 "The request is too large"
    UnsupportedMediaType "unsupported_media_type" 415 2 "The body's media type is not accepted"
    MethodNotAllowed "method_not_allowed" 405 2 "The path does not take this method"
    Unauthenticated "unauthenticated" 401 3 "A valid token is needed"
    Forbidden "forbidden" 403 3 "The caller may not do this"
    NotFound "not_found" 404 4 "Not found"
    ApprovalDenied "approval_denied" 403 3 "The approval was denied"
    ApprovalExpired "approval_expired" 403 3 "The approval has expired"
    Conflict "conflict" 409 5 "This conflicts with the current state"
    AlreadyDelivered "already_delivered" 409 5 "The secret was already delivered"
    IdempotencyKeyReused "idempotency_key_reused" 422 5 "The key was used for another call"
    OverBudget "over_budget" 402 6 "The budget does not cover this call"
    ApprovalRequired "approval_required" 409 7 "A person must approve this call"
    OutcomeUnknown "outcome_unknown" 500 8 "The call may or may not have taken effect"
    InProgress "in_progress" 409 9 "A call with this key is still running"
    RateLimited "rate_limited" 429 9 "Too many calls"
    Unavailable "unavailable" 503 9 "The service is unavailable"
    Internal "internal" 500 1 "Internal error"
    NotImplemented "not_implemented" 501 1 "Not implemented"
}

/// Why a call failed. Every interface shows the same one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem(pub(crate) Box<Members>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Members {
    #[serde(rename = "type")]
    pub(crate) uri: String,
    pub(crate) code: String,
    pub(crate) status: u16,
    pub(crate) title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) detail: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) errors: Vec<Fault>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) data: Option<Value>,
}

/// One thing that is wrong with an input.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// A JSON pointer into the input.
    pub pointer: String,
    pub detail: String,
}

impl Problem {
    /// The input is wrong at `pointer`, in a way that its schema can't say.
    pub fn invalid_input(pointer: impl Into<String>, detail: impl Into<String>) -> Self {
        let (pointer, detail) = (pointer.into(), detail.into());
        Self::faults(vec![Fault { pointer, detail }])
    }

    pub fn forbidden(detail: impl Into<String>) -> Self {
        Kind::Forbidden.because(detail)
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Kind::NotFound.because(detail)
    }

    pub fn conflict(detail: impl Into<String>) -> Self {
        Kind::Conflict.because(detail)
    }

    /// Promises that nothing happened, so the caller may repeat the call with the same key.
    pub fn rate_limited(detail: impl Into<String>) -> Self {
        Kind::RateLimited.because(detail)
    }

    /// Promises that nothing happened, so the caller may repeat the call with the same key.
    pub fn unavailable(detail: impl Into<String>) -> Self {
        Kind::Unavailable.because(detail)
    }

    /// For a handler that is not written yet. Promises that nothing happened.
    pub fn not_implemented() -> Self {
        Kind::NotImplemented.into()
    }

    /// A failure that the caller can do nothing about. `cause` is logged and never sent.
    ///
    /// From a mutation it is answered as `outcome_unknown`, since the effect may have happened.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Kind::Internal.because(cause.to_string())
    }

    pub fn code(&self) -> &str {
        &self.0.code
    }

    /// The HTTP status.
    pub fn status(&self) -> u16 {
        self.0.status
    }

    pub fn title(&self) -> &str {
        &self.0.title
    }

    pub fn detail(&self) -> Option<&str> {
        self.0.detail.as_deref()
    }

    /// The faults of an invalid input.
    pub fn errors(&self) -> &[Fault] {
        &self.0.errors
    }

    /// A declared error's data, or the body of an error from a server that opgen did not make.
    pub fn data(&self) -> Option<&Value> {
        self.0.data.as_ref()
    }

    /// The status that the CLI exits with.
    #[cfg(feature = "cli")]
    pub(crate) fn exit_code(&self) -> u8 {
        match (self.kind(), self.status()) {
            (Some(kind), _) => kind.row().2,
            (None, 400) => 2,
            (None, 401 | 403) => 3,
            (None, 404) => 4,
            (None, 409) => 5,
            (None, _) => 6,
        }
    }

    pub(crate) fn new(code: &str, status: u16, title: &str) -> Self {
        Self(Box::new(Members {
            uri: format!("urn:opgen:problem:{code}"),
            code: code.to_owned(),
            status,
            title: title.to_owned(),
            detail: None,
            errors: Vec::new(),
            data: None,
        }))
    }

    /// The first of `faults`, cut short, so that the answer is small whatever the input holds.
    pub(crate) fn faults(faults: Vec<Fault>) -> Self {
        const MOST_BYTES: usize = 32 << 10;
        let mut problem = Self::from(Kind::InvalidInput);
        let mut bytes = 0;
        for Fault { pointer, detail } in faults.into_iter().take(MOST_FAULTS) {
            let names = Vec::from_iter(pointer.split('/').map(|it| clip(it, LONGEST_NAME)));
            let pointer = clip(&names.join("/"), LONGEST_TEXT).into_owned();
            let detail = clip(&detail, LONGEST_TEXT).into_owned();
            bytes += pointer.len() + detail.len();
            if bytes > MOST_BYTES {
                break;
            }
            problem.0.errors.push(Fault { pointer, detail });
        }
        problem
    }

    /// Worded for every interface, since all of them give the same problem.
    #[cfg(any(feature = "server", feature = "cli"))]
    pub(crate) fn key_required() -> Self {
        Kind::IdempotencyKeyRequired.because(
            "Give a new key for a new call and the same key for a repeat: the header \
             `Idempotency-Key`, the tool argument `idempotencyKey` or the flag `--idempotency-key`.",
        )
    }

    pub(crate) fn with_data(mut self, data: Value) -> Self {
        self.0.data = Some(data);
        self
    }

    pub(crate) fn kind(&self) -> Option<Kind> {
        Kind::from_code(self.code())
    }
}

impl Kind {
    pub(crate) fn because(self, detail: impl Into<String>) -> Problem {
        let mut problem = Problem::from(self);
        problem.0.detail = Some(detail.into());
        problem
    }
}

impl From<Kind> for Problem {
    fn from(kind: Kind) -> Self {
        let (code, status, _, title) = kind.row();
        Self::new(code, status, title)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}",
            self.code(),
            self.detail().unwrap_or(self.title())
        )?;
        self.errors()
            .iter()
            .try_for_each(|fault| write!(f, "; {}: {}", fault.pointer, fault.detail))
    }
}

impl std::error::Error for Problem {}
